//! MersenneTwister, and its successor on cuRAND, which measures something else and says so in `generator`.

use nom::Parser;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{Res, after, has, integer, number, starts, words};
use crate::record::{Benchmark, Dimension, Expectation, Metric, Params, Quantity, Role, Unit, units};

pub(super) fn tool() -> Tool {
    let rate = Metric::new("number_rate", &[&units::GNUMBERS_S, &SAMPLES_A_SECOND], Expectation::CORES);
    let parameters = &[("generator", Role::Identity), ("devices", Role::GpuCount)];
    Tool {
        names: &["MersenneTwister"],
        versions: "SDK 2 to 4, and MersenneTwisterGP11213",
        about: "How many random numbers a second the cores generate.",
        markers: &["gnumbers/s", "randomgpu()"],
        read,
        strays: &[],
        benchmarks: vec![Benchmark::built_in("MersenneTwister", parameters, vec![rate])],
    }
}

const SAMPLES_A_SECOND: Unit = Unit::new("samples per second", 1.0, Dimension::Numbers);

fn throughput(input: &str) -> Res<'_, (Quantity, u64)> {
    let devices = (after("numdevsused ="), integer).map(|(_, count)| count);
    (after("throughput ="), number, words("gnumbers/s"), opt(devices))
        .map(|(_, rate, _, devices)| (Quantity::new(rate, &units::GNUMBERS_S), devices.unwrap_or(1)))
        .parse(input)
}

fn samples(input: &str) -> Res<'_, (Quantity, u64)> {
    let (rest, (_, rate)) = (words("samples per second:"), number).parse(input)?;
    // A line cut in the exponent leaves a rate that no run gives.
    if rate < 1e3 { super::text::fail() } else { Ok((rest, (Quantity::new(rate, &SAMPLES_A_SECOND), 1))) }
}

fn read(reader: &mut Reader<'_>) {
    let (start, text) = (reader.at, reader.line());
    let is_old = starts(text, "randomgpu() time");
    if !is_old && !starts(text, "mersennetwister") {
        return;
    }
    reader.at += usize::from(is_old);
    let at = reader.at;
    if let Some((rate, devices)) = reader.expect("MersenneTwister", if is_old { samples } else { throughput }) {
        let params = Params::NONE
            .with_optional("generator", has(text, "gp11213").then_some("curand"))
            .with_total("devices", devices);
        reader.push(at, "number_rate", params, rate);
        reader.apply_verdict(14);
        reader.finish("MersenneTwister", start);
    }
}
