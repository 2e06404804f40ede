//! Samples that show their frame rate in the window's title, copied from there or typed under a heading.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{Res, after, choice, fail, has, is_source_code, number, words};
use crate::record::{Benchmark, Expectation, Metric, Params, Quantity, Role, units};

const SAMPLES: &[&str] = &["postProcessGL", "fluidsD3D", "fluidsGL", "Mandelbrot"];

pub(super) fn tool() -> Tool {
    let frame_rate = Metric::new("frame_rate", &[&units::FPS], Expectation::CORES);
    let benchmark = |name: &&str| Benchmark::built_in(name, &[("precision", Role::Identity)], vec![frame_rate.clone()]);
    Tool {
        names: SAMPLES,
        versions: "window titles, and rates or ranges typed under the sample's name",
        about: "The frames a second that a graphical CUDA sample draws.",
        markers: &["fluids", "mandelbrot", "post processing", "postprocessgl"],
        read,
        strays: &[],
        benchmarks: SAMPLES.iter().map(benchmark).collect(),
    }
}

/// How far below the sample's name, or below its last rate, a typed rate may stand.
const REACH: usize = 5;
const PRECISIONS: [(&str, &str); 3] =
    [("double-single precision", "double_single"), ("single precision", "single"), ("double precision", "double")];

fn sample(text: &str) -> Option<&'static str> {
    if has(text, "fluids") {
        let is_direct3d = has(text, "d3d") || has(text, "direct3d");
        if is_direct3d {
            Some("fluidsD3D")
        } else {
            (has(text, "fluidsgl") || has(text, "/gl") || has(text, "opengl")).then_some("fluidsGL")
        }
    } else if has(text, "mandelbrot") {
        Some("Mandelbrot")
    } else {
        (has(text, "gl post processing") || has(text, "postprocessgl")).then_some("postProcessGL")
    }
}

/// The two figures of a line, of which the second may be missing.
type Rate = (f64, Option<f64>);

/// `60 fps`, `55-60 fps` or `55fps〜60fps`, with at most a short word after it.
fn rate(input: &str) -> Res<'_, Rate> {
    let dash = choice(&[("-", ()), ("~", ()), ("〜", ()), ("～", ()), ("–", ()), ("to", ())]);
    let range = (opt(words("fps")), dash, number, words("fps")).map(|(_, _, high, _)| Some(high));
    let (rest, (low, high)) = (number, alt((range, words("fps").map(|()| None)))).parse(input)?;
    if rest.chars().count() <= 8 && high.is_none_or(|high| high >= low) { Ok((rest, (low, high))) } else { fail() }
}

fn window_title(input: &str) -> Res<'_, Rate> {
    (alt((after("):"), after("set>"))), rate).map(|(_, rate)| rate).parse(input)
}

fn typed(input: &str) -> Res<'_, (Option<&'static str>, Rate)> {
    let way = opt(choice(&[("hardware", ()), ("emulated", ())]));
    let precision = (way, choice(&PRECISIONS), opt(words(":"))).map(|(_, precision, _)| precision);
    (opt(precision), rate).parse(input)
}

fn push(reader: &mut Reader<'_>, at: usize, precision: Option<&str>, (low, high): Rate) {
    let params = Params::NONE.with_optional("precision", precision);
    reader.push(at, "frame_rate", params, Quantity::new(low, &units::FPS)).printed_max = high;
    reader.at = at + 1;
}

fn read(reader: &mut Reader<'_>) {
    let (start, text) = (reader.at, reader.line());
    let Some(benchmark) = sample(text).filter(|_| text.len() < 100 && !is_source_code(text)) else { return };
    if let Ok((_, rate)) = window_title(text) {
        push(reader, start, None, rate);
        reader.finish(benchmark, start);
        return;
    }
    if text.split_whitespace().count() > 5 {
        return;
    }
    // A heading with a number in it may be a card's name.
    let is_next_section = |reader: &Reader<'_>, index: usize| {
        let text = reader.text(index);
        sample(text).is_some()
            || reader.is_other_output(index, benchmark)
            || (reader.is_heading(index) && !text.contains(|c: char| c.is_ascii_digit()))
    };
    let mut from = start + 1;
    while let Some(first) = (from..from + REACH)
        .take_while(|index| !is_next_section(reader, *index))
        .find(|index| typed(reader.text(*index)).is_ok())
    {
        reader.at = first;
        while let Ok((_, (precision, rate))) = typed(reader.line()) {
            push(reader, reader.at, precision, rate);
        }
        reader.finish(benchmark, first);
        from = reader.at;
    }
}
