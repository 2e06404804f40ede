//! reduction.

use nom::Parser;

use super::reader::{Reader, Tool};
use super::text::{Res, integer, number, starts, words};
use crate::record::{Benchmark, Bound, Metric, Params, Quantity, Role, units};

pub(super) fn tool() -> Tool {
    let bandwidth = Metric::new("bandwidth", &[&units::GB_S], Bound::Cache.at_any_share());
    let parameters = &[("elements", Role::ProblemSize { tolerance: 1.25 })];
    Tool {
        names: &["reduction"],
        versions: "SDK 2 to CUDA 13",
        about: "How fast a kernel sums a large array, which depends on the bandwidth of the card's memory.",
        markers: &["throughput =", "reducing array"],
        read,
        strays: &[],
        benchmarks: vec![Benchmark::built_in("reduction", parameters, vec![bandwidth])],
    }
}

fn throughput(input: &str) -> Res<'_, f64> {
    (super::text::choice(&[("reduction, throughput =", ()), ("bandwidth:", ())]), number, words("gb/s"))
        .map(|(_, rate, _)| rate)
        .parse(input)
}

fn read(reader: &mut Reader<'_>) {
    // SDK 2 prints a bare `Bandwidth:`, as other samples do; only its first line tells it apart.
    let is_result = |(index, text): &(usize, &str)| {
        starts(text, "reduction, throughput") || (*index > reader.at && starts(text, "bandwidth:"))
    };
    let reach = if starts(reader.line(), "reducing array") { 8 } else { 1 };
    let is_own = |(index, _): &(usize, &str)| *index == reader.at || !reader.is_other_output(*index, "reduction");
    let Some((at, _)) = reader.ahead(reach).take_while(is_own).find(is_result) else { return };
    let elements = reader.behind(at, 5).find_map(|(_, text)| (integer, words("elements")).parse(text).ok());
    reader.at = at;
    if let Some(rate) = reader.expect("reduction", throughput) {
        let params =
            elements.into_iter().fold(Params::NONE, |params, (_, (count, ()))| params.with_number("elements", count));
        reader.push(at, "bandwidth", params, Quantity::new(rate, &units::GB_S));
        reader.apply_verdict(5);
        reader.finish("reduction", at);
    }
}
