//! transpose.

use compact_str::CompactString;
use nom::Parser;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{Res, choice, end, fail, has, is_elision, number, split, starts, words};
use crate::record::{Benchmark, Bound, Metric, Params, Quantity, Role, Status, units};

pub(super) fn tool() -> Tool {
    let bandwidth = Metric::new("bandwidth", &[&units::BINARY_GB_S], Bound::Cache.at_any_share());
    let benchmark =
        Benchmark::built_in("transpose", &[("kernel", Role::Identity), ("loop", Role::Identity)], vec![bandwidth]);
    Tool {
        names: &["transpose"],
        versions: "SDK 2.2 to CUDA 13",
        about: "How fast kernels of different cleverness transpose a matrix in memory.",
        markers: &["throughput =", "loop over kernel"],
        read,
        strays: &[],
        benchmarks: vec![Benchmark { counts: Some("read and write"), ..benchmark }],
    }
}

/// The kernel, and its rates. Old versions repeat the launch (`outer`) and also loop inside the kernel (`inner`).
type Rates = (CompactString, [Option<(Option<&'static str>, f64)>; 2]);

fn kernel_name(text: &str) -> Option<CompactString> {
    let is_name = text.bytes().all(|byte| byte.is_ascii_alphabetic() || b" \t-".contains(&byte));
    let words: Vec<&str> = text.split_whitespace().collect();
    (is_name && (1..=5).contains(&words.len())).then(|| words.join(" ").to_lowercase().into())
}

fn line(input: &str) -> Res<'_, Rates> {
    let (rest, (_, repeat)) =
        (words("transpose"), opt(choice(&[("-outer-", "outer"), ("-inner-", "inner")]))).parse(input)?;
    let Some((name, rest)) = split(rest, ", throughput =") else { return fail() };
    let (rest, (rate, ())) = (number, words("gb/s")).parse(rest)?;
    kernel_name(name).map_or_else(fail, |name| Ok((rest, (name, [Some((repeat, rate)), None]))))
}

fn old_row(input: &str) -> Res<'_, Rates> {
    let (name, rest) = input.split_at(input.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let (rest, (outer, _, inner, _, _)) = (number, words("gb/s"), number, words("gb/s"), end).parse(rest)?;
    kernel_name(name)
        .map_or_else(fail, |name| Ok((rest, (name, [Some((Some("outer"), outer)), Some((Some("inner"), inner))]))))
}

fn read(reader: &mut Reader<'_>) {
    let start = reader.at;
    let is_old = starts(reader.line(), "kernel loop over kernel");
    reader.at += usize::from(is_old);
    let is_row = |text: &str| {
        if is_old {
            has(text, "gb/s") && !text.contains([':', '='])
        } else {
            starts(text, "transpose") && has(text, ", throughput")
        }
    };
    let is_failure = |text: &str| has(text, "kernel failed");
    while is_row(reader.line()) || (reader.at > start && !reader.is_at_end()) {
        let (at, text) = (reader.at, reader.line());
        if !is_row(text) {
            // The remainder of a wrapped row has no rate in it.
            if !(is_failure(text)
                || is_elision(text)
                || (has(text, "workgroup") && !has(text, "/s"))
                || is_row(reader.text(at + 1)) && text.len() < 8 && !text.ends_with(':'))
            {
                break;
            }
            reader.at += 1;
            continue;
        }
        let Some((kernel, rates)) = reader.expect("transpose", if is_old { old_row } else { line }) else { continue };
        let status = if is_failure(reader.text(at.saturating_sub(1))) { Status::Failed } else { Status::Ok };
        for (repeat, rate) in rates.into_iter().flatten() {
            let params = Params::NONE.with("kernel", &kernel).with_optional("loop", repeat);
            reader.push(at, "bandwidth", params, Quantity::new(rate, &units::BINARY_GB_S)).status = status;
        }
    }
    reader.finish("transpose", start);
}
