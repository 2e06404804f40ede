//! The matrix multiplications: matrixMul, matrixMulCUBLAS and cudaTensorCoreGemm.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{Res, after, end, fixed, has, integer, number, split, starts, words};
use crate::record::{Benchmark, Bound, Dimension, Expectation, Metric, Params, Quantity, Role, Unit, units};

pub(super) fn tool() -> Tool {
    let plain = |name: &str| {
        let flops = Metric::new("flops", &[&GFLOP_S], Bound::Fp32.at_any_share());
        Benchmark::built_in(name, &[("ops", Role::ProblemSize { tolerance: 1.25 })], vec![flops])
    };
    let flops = Metric::new("flops", &[&units::TFLOPS], Expectation::CORES);
    let tensor = Benchmark::built_in("cudaTensorCoreGemm", &[("kernel", Role::Identity)], vec![flops]);
    Tool {
        names: &["matrixMul", "matrixMulCUBLAS", "cudaTensorCoreGemm"],
        versions: "SDK 3 to CUDA 13",
        about: "How fast the card multiplies two matrices.",
        markers: &["gflop/s,", "tflops:"],
        read,
        strays: &[],
        benchmarks: vec![plain("matrixMul"), plain("matrixMulCUBLAS"), tensor],
    }
}

const GFLOP_S: Unit = Unit::new("GFlop/s", 1e9, Dimension::Flops);
/// These print the same line as matrixMul, for another kernel or interface.
const LOOK_ALIKES: [&str; 5] =
    ["matrixmuldrv", "matrixmul_nvrtc", "matrixmuldynlink", "globaltoshmemasynccopy", "running kernel ="];

fn performance(input: &str) -> Res<'_, (f64, u64)> {
    let lead = alt((after("performance="), after("throughput ="), words("cublas"), words("cuda matrixmul")));
    (lead, number, words("gflop/s, time"), after("size="), integer, words("ops"))
        .map(|(_, rate, _, _, size, _)| (rate, size))
        .parse(input)
}

fn read(reader: &mut Reader<'_>) {
    let (at, text) = (reader.at, reader.line());
    if starts(text, "tflops:") {
        return read_tensor(reader);
    }
    let is_old = ["matrixmul, throughput", "cublas", "cuda matrixmul"].iter().any(|lead| starts(text, lead));
    let above = reader.behind(at, 8).map(|(_, text)| text);
    if !(is_old || has(text, "performance="))
        || above.clone().take(6).any(|text| LOOK_ALIKES.iter().any(|name| has(text, name)))
    {
        return;
    }
    // People copy the line into their own programs, and put their kernel's name before it.
    let label = split(text, "performance=").map_or("", |(label, _)| label.trim());
    let label = if has(label, "done") { "" } else { label };
    if label.ends_with(char::is_alphabetic) && !label.contains(|c: char| c.is_ascii_digit()) {
        return reader.complain(at, "words before `Performance=` show that another program than matrixMul printed it");
    }
    // The line is long, so its end may be wrapped or cut.
    let wrapped = [text, reader.text(at + 1)].concat();
    let is_cublas = if is_old {
        starts(text, "cublas")
    } else {
        let library = above
            .clone()
            .find_map(|text| split(text, "computing result using"))
            .map(|(_, rest)| starts(rest, "cublas"));
        !has(&wrapped, "ops,") && library.unwrap_or(true)
    };
    let benchmark = if is_cublas { "matrixMulCUBLAS" } else { "matrixMul" };
    if let Some((rate, size)) = reader.expect(benchmark, performance) {
        reader.push(at, "flops", Params::NONE.with_number("ops", size), Quantity::new(rate, &GFLOP_S));
        let is_wrong = |text: &str| {
            starts(text, "error! matrix") || (has(text, "compares fail") && starts(text, "cublas") == is_cublas)
        };
        if reader.ahead(6).any(|(_, text)| is_wrong(text)) {
            reader.pending()[0].status = crate::record::Status::Failed;
        } else if !is_old || starts(text, "matrixmul") {
            reader.apply_verdict(8);
        }
        if let Some(block) = reader.finish(benchmark, at) {
            block.label = (!label.is_empty()).then(|| label.into());
        }
    }
}

fn teraflops(input: &str) -> Res<'_, f64> {
    (words("tflops:"), fixed(2), end).map(|(_, rate, _)| rate).parse(input)
}

/// The bf16, tf32 and fp64 samples end in the same line, so the kernel's name decides.
fn read_tensor(reader: &mut Reader<'_>) {
    let at = reader.at;
    let kernel = reader.behind(at, 3).find(|(_, text)| starts(text, "computing")).map(|(_, text)| text);
    let is_fast = |text: &str| (after("compute_gemm"), end).parse(text).is_ok();
    let is_simple = |text: &str| (after("simple_wmma_gemm"), opt(words("kernel")), end).parse(text).is_ok();
    let named = || {
        reader
            .behind(at, 14)
            .find(|(_, text)| has(text, "tensorcoregemm"))
            .is_some_and(|(_, text)| has(text, "cudatensorcoregemm"))
    };
    if !kernel.map_or_else(
        || named() && starts(reader.text(at.saturating_sub(1)), "time:"),
        |text| is_fast(text) || is_simple(text),
    ) {
        return;
    }
    if let Some(rate) = reader.expect("cudaTensorCoreGemm", teraflops) {
        let params = Params::NONE.with_optional("kernel", kernel.is_some_and(is_simple).then_some("simple"));
        reader.push(at, "flops", params, Quantity::new(rate, &units::TFLOPS));
        reader.finish("cudaTensorCoreGemm", at);
    }
}
