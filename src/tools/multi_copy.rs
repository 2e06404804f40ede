//! simpleMultiCopy.

use nom::Parser;

use super::reader::{Reader, Tool};
use super::text::{Res, after, choice, has, number, starts, words};
use crate::record::{Benchmark, Bound, Expectation, Headlines, Metric, Params, Quantity, units};

pub(super) fn tool() -> Tool {
    Tool {
        names: &["simpleMultiCopy"],
        versions: "CUDA 3 to 13",
        about: "How fast data moves between the host and the card, alone and while a kernel runs.",
        markers: &["memcpy host", "memcpy device", "serialized execution"],
        read,
        strays: &[],
        benchmarks: vec![benchmark()],
    }
}

const LABELS: [(&str, &str); 5] = [
    ("memcpy host to device:", "h2d"),
    ("memcpy device to host:", "d2h"),
    ("kernel:", "kernel"),
    ("fully serialized execution:", "serialized"),
    ("overlapped using", "overlapped"),
];
/// The most lines that the sample prints between two of its rates.
const GAP: usize = 14;

fn benchmark() -> Benchmark {
    let metric = |name: &str, expectation: Expectation| Metric::new(name, &[&units::GB_S], expectation);
    let metrics = vec![
        metric("h2d", Expectation::PINNED),
        metric("d2h", Expectation::PINNED),
        // The kernel counts five passes over the buffer, which the compiler or the cache may spare it.
        metric("kernel", Bound::Cache.at_any_share()),
        metric("serialized", Bound::PinnedCopy.at_any_share()),
        metric("overlapped", Bound::HostBothWays.at_any_share()),
    ];
    Benchmark {
        headlines: Headlines { ranked_live: &["overlapped"], ..Headlines::in_order(&["h2d", "d2h"]) },
        ..Benchmark::built_in("simpleMultiCopy", &[], metrics)
    }
}

fn rate(input: &str) -> Res<'_, f64> {
    let (rest, ()) = after(":")(input)?;
    let rest = after("ms (")(rest).map_or(rest, |(rest, ())| rest);
    (number, words("gb/s")).map(|(rate, ())| rate).parse(rest)
}

fn read(reader: &mut Reader<'_>) {
    // The sample's notes above its results name other cards.
    let start = reader
        .behind(reader.at, 8)
        .find(|(_, text)| starts(text, "relevant properties"))
        .map_or(reader.at, |(index, _)| index);
    let mut labels = &LABELS[..];
    let mut reach = 1;
    while let Some((at, metric)) = reader
        .ahead(reach)
        .take_while(|(_, text)| reach == 1 || !(has(text, "starting") || starts(text, "measured timings")))
        .take_while(|(index, _)| !reader.is_other_output(*index, "simpleMultiCopy"))
        .find_map(|(index, text)| Some((index, choice(labels)(text).ok()?.1)))
    {
        reader.at = at;
        if let Some(rate) = reader.expect("simpleMultiCopy", rate) {
            reader.push(at, metric, Params::NONE, Quantity::new(rate, &units::GB_S));
        }
        labels = &labels[labels.iter().take_while(|(_, name)| *name != metric).count() + 1..];
        reach = if metric == "kernel" { GAP } else { 1 };
    }
    reader.apply_verdict(3);
    reader.finish("simpleMultiCopy", start);
}
