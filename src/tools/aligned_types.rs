//! alignedTypes.

use nom::Parser;

use super::reader::{Reader, Tool, verdict};
use super::text::{Res, after, has, is_elision, number, starts, words};
use crate::record::{Benchmark, Bound, Metric, Params, Quantity, Role, Status, units};

pub(super) fn tool() -> Tool {
    let bandwidth = Metric::new("bandwidth", &[&units::BINARY_GB_S], Bound::DramCopy.at_any_share());
    let benchmark = Benchmark::built_in("alignedTypes", &[("type", Role::Variant)], vec![bandwidth]);
    Tool {
        names: &["alignedTypes"],
        versions: "CUDA 2 to 13",
        about: "How fast a kernel copies structures of different size and alignment within the card's memory.",
        markers: &["copy throughput"],
        read,
        strays: &[],
        benchmarks: vec![Benchmark { counts: Some("each byte once"), spellings: TYPES.to_vec(), ..benchmark }],
    }
}

pub(crate) const TYPES: [&str; 12] = [
    "uint8",
    "uint16",
    "RGBA8_misaligned",
    "LA32_misaligned",
    "RGB32_misaligned",
    "RGBA32_misaligned",
    "RGBA8",
    "I32",
    "LA32",
    "RGB32",
    "RGBA32",
    "RGBA32_2",
];

fn element_type(text: &str) -> Option<&'static str> {
    TYPES.into_iter().find(|name| text.trim_end_matches(['.', '…']).eq_ignore_ascii_case(name))
}

fn rate(input: &str) -> Res<'_, f64> {
    (after("/ copy throughput:"), number, words("gb/s")).map(|(_, rate, _)| rate).parse(input)
}

fn read(reader: &mut Reader<'_>) {
    if !has(reader.line(), "ms / copy throughput") {
        return;
    }
    let Some((start, _)) = reader.behind(reader.at, 1).find(|(_, text)| element_type(text).is_some()) else {
        return reader.complain(reader.at, "the line that names this alignedTypes result's type is missing");
    };
    reader.at = start;
    while let Some(name) = element_type(reader.line()) {
        let params = Params::NONE.with("type", name);
        if reader.pending().iter().any(|figure| figure.params == params) {
            break;
        }
        reader.at += 1;
        let at = reader.at;
        if !starts(reader.line(), "avg") && !has(reader.line(), "throughput") {
            continue;
        }
        let Some(rate) = reader.expect("alignedTypes", rate) else { continue };
        let status = verdict(reader.line());
        reader.at += usize::from(status.is_some());
        let rate = Quantity::new(rate, &units::BINARY_GB_S);
        reader.push(at, "bandwidth", params, rate).status = status.unwrap_or(Status::Ok);
        while !reader.is_at_end() && (starts(reader.line(), "testing aligned") || is_elision(reader.line())) {
            reader.at += 1;
        }
    }
    reader.finish("alignedTypes", start);
}
