//! simplePitchLinearTexture and simpleTexture.

use nom::Parser;
use nom::combinator::consumed;

use super::reader::{Reader, Tool};
use super::text::{Res, after, end, fail, has, number, starts, words};
use crate::record::{Benchmark, Bound, Dimension, Expectation, Metric, Params, Quantity, Role, Unit, units};

pub(super) fn tool() -> Tool {
    let pitch_linear = vec![
        Metric::new("bandwidth", &[&units::GB_S], Bound::Cache.at_any_share()),
        Metric::new("fetch_rate", &[&units::MPIXEL_S], Expectation::CORES),
    ];
    let simple = vec![Metric::new("pixel_rate", &[&MPIXELS_SEC], Expectation::CORES)];
    Tool {
        names: &["simplePitchLinearTexture", "simpleTexture"],
        versions: "CUDA 2 to 13",
        about: "How many pixels a second the texture units fetch.",
        markers: &["for pitch", "mpixels/sec"],
        read,
        strays: &[],
        benchmarks: vec![
            Benchmark::built_in("simplePitchLinearTexture", &[("source", Role::Identity)], pitch_linear),
            Benchmark::built_in("simpleTexture", &[], simple),
        ],
    }
}

const MPIXELS_SEC: Unit = Unit::new("Mpixels/sec", 1e6, Dimension::Pixels);
const LABELS: [(&str, &str); 2] = [
    ("bandwidth (gb/s) for pitch linear", "bandwidth"),
    ("texture fetch rate (mpix/s) for pitch linear", "fetch_rate"),
];

/// The two rates are printed alike, so a shorter second one was cut.
fn both_rates(input: &str) -> Res<'_, [f64; 2]> {
    let (rest, (_, (first, pitch), _, (second, array))) =
        (after("linear:"), consumed(number), words("; for array:"), consumed(number)).parse(input)?;
    if second.trim().len() < first.trim().len() && first.contains(['e', 'E']) {
        fail()
    } else {
        Ok((rest, [pitch, array]))
    }
}

fn pixel_rate(input: &str) -> Res<'_, f64> {
    (number, words("mpixels/sec"), end).map(|(rate, _, _)| rate).parse(input)
}

fn read(reader: &mut Reader<'_>) {
    let start = reader.at;
    if has(reader.line(), "mpixels/sec") {
        return read_simple(reader);
    }
    for (label, metric) in LABELS {
        let at = reader.at;
        if !starts(reader.line(), label) {
            continue;
        }
        let unit = if metric == "bandwidth" { &units::GB_S } else { &units::MPIXEL_S };
        let rates = reader.expect("simplePitchLinearTexture", both_rates);
        for (source, rate) in ["pitch_linear", "array"].into_iter().zip(rates.into_iter().flatten()) {
            reader.push(at, metric, Params::NONE.with("source", source), Quantity::new(rate, unit));
        }
    }
    reader.apply_verdict(3);
    reader.finish("simplePitchLinearTexture", start);
}

/// Several samples print this line. Only simpleTexture's counts.
fn read_simple(reader: &mut Reader<'_>) {
    let at = reader.at;
    let names_sibling =
        |text: &str| has(text, "simplesurfacewrite") || has(text, "simpletexturedrv") || has(text, "simpletexture3d");
    let nearest_name =
        reader.behind(at, 12).map(|(_, text)| text).find(|text| has(text, "simple") && !has(text, "completed"));
    let is_sibling =
        nearest_name.is_some_and(names_sibling) || reader.ahead(3).any(|(_, text)| starts(text, "wrote 'output.pgm"));
    let follows_timing = starts(reader.text(at.saturating_sub(1)), "processing time");
    if is_sibling
        || !(follows_timing
            || nearest_name.is_some_and(|text| has(text, "simpletexture")) && pixel_rate(reader.line()).is_ok())
    {
        return;
    }
    if let Some(rate) = reader.expect("simpleTexture", pixel_rate) {
        reader.push(at, "pixel_rate", Params::NONE, Quantity::new(rate, &MPIXELS_SEC));
        reader.apply_verdict(6);
        reader.finish("simpleTexture", at);
    }
}
