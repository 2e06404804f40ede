//! BlackScholes.

use nom::Parser;

use super::reader::{Reader, Tool};
use super::text::{Res, end, fixed, number, starts, words};
use crate::record::{Benchmark, Bound, Metric, Params, Quantity, units};

pub(super) fn tool() -> Tool {
    let metrics = vec![
        Metric::new("bandwidth", &[&units::GB_S], Bound::Cache.at_any_share()),
        Metric::new("option_rate", &[&units::GOPTIONS_S], Bound::Cache.at_any_share()),
    ];
    Tool {
        names: &["BlackScholes"],
        versions: "SDK 2 to CUDA 13",
        about: "How many financial options a second the cores price.",
        markers: &["effective memory", "gigaoptions", "goptions/s"],
        read,
        strays: &[],
        benchmarks: vec![Benchmark::built_in("BlackScholes", &[], metrics)],
    }
}

fn bandwidth(input: &str) -> Res<'_, f64> {
    (words("effective memory bandwidth:"), number, words("gb/s")).map(|(_, rate, _)| rate).parse(input)
}

fn options(input: &str) -> Res<'_, f64> {
    (words("gigaoptions per second:"), fixed(6), end).map(|(_, rate, _)| rate).parse(input)
}

fn summary(input: &str) -> Res<'_, f64> {
    (words("blackscholes, throughput ="), number, words("goptions/s")).map(|(_, rate, _)| rate).parse(input)
}

fn read(reader: &mut Reader<'_>) {
    let start = reader.at;
    let is_sample = starts(reader.text(start + 1), "gigaoptions")
        || starts(reader.text(start.saturating_sub(1)), "blackscholesgpu");
    if is_sample
        && starts(reader.line(), "effective memory bandwidth:")
        && let Some(rate) = reader.expect("BlackScholes", bandwidth)
    {
        reader.push(start, "bandwidth", Params::NONE, Quantity::new(rate, &units::GB_S));
    }
    // The summary repeats the option rate, rounded. It counts only where the full figure is missing.
    let mut rate = None;
    if starts(reader.line(), "gigaoptions per second:") {
        rate = Some(reader.at).zip(reader.expect("BlackScholes", options));
    }
    if starts(reader.line(), "blackscholes, throughput") {
        rate = rate.or(Some(reader.at).zip(reader.expect("BlackScholes", summary)));
    }
    if let Some((at, rate)) = rate {
        reader.push(at, "option_rate", Params::NONE, Quantity::new(rate, &units::GOPTIONS_S));
    }
    reader.apply_verdict(18);
    reader.finish("BlackScholes", start);
}
