//! What `agg run` prints.

use nom::Parser;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{
    Res, after, choice, end, fail, has, identifier, is_elision, number, small, starts, strip, tidy, words,
};
use super::{Announcement, aligned_types};
use crate::record::{
    Basis, Benchmark, Bound, Evidence, Expectation, Headlines, Id, Megahertz, Metric, Params, PcieLink, Quantity,
    Repeats, Role, Unit, UnitCount, units,
};

pub(super) fn tool() -> Tool {
    Tool {
        names: &["agg run"],
        versions: "all",
        about: "One of agg's own OpenCL kernels, whose result is checked against the host's.",
        markers: &["(spread", "failed its check"],
        read,
        strays: &[],
        benchmarks: benchmarks(),
    }
}

const BENCHMARKS: [&str; 9] = [
    "LDSBandwidth",
    "bandwidthTest",
    "simpleMultiCopy",
    "clpeak",
    "alignedCopy",
    "textureFetch",
    "randomNumbers",
    "mandelbrotSet",
    "mathFunctions",
];

const UNITS: [&Unit; 8] = [
    &units::GB_S,
    &units::GFLOP_S,
    &units::GOP_S,
    &units::MPIXEL_S,
    &units::GNUMBERS_S,
    &units::GITERATIONS_S,
    &units::MICROSECONDS,
    &units::ULP,
];

/// The benchmarks that only `agg run` has. The others are described beside the tools that they follow.
fn benchmarks() -> Vec<Benchmark> {
    // Narrow and misaligned types are slow by design.
    let aligned =
        vec![Metric::new("bandwidth", &[&units::GB_S], Bound::DramCopy.at_any_share().repeating(Repeats::OnCard))];
    let texture = vec![
        Metric::new("fetch_rate", &[&units::MPIXEL_S], Expectation::NONE),
        Metric::new("bandwidth", &[&units::GB_S], Bound::Dram.at_any_share().repeating(Repeats::OnCard)),
    ];
    let random = vec![Metric::new("number_rate", &[&units::GNUMBERS_S], Expectation::STEADY_CORES)];
    let fractal = vec![Metric::new("iteration_rate", &[&units::GITERATIONS_S], Expectation::STEADY_CORES)];
    let math = vec![
        Metric::new("rate", &[&units::GOP_S], Expectation::STEADY_CORES),
        Metric::new("max_error", &[&units::ULP], Expectation::NONE),
    ];
    let math = Benchmark::built_in("mathFunctions", &[("function", Role::Identity), ("mode", Role::Identity)], math);
    vec![
        Benchmark::built_in("alignedCopy", &[("type", Role::Variant)], aligned),
        Benchmark::built_in("textureFetch", &[("filter", Role::Identity)], texture),
        Benchmark::built_in("randomNumbers", &[("generator", Role::Identity)], random),
        Benchmark::built_in("mandelbrotSet", &[("precision", Role::Identity)], fractal),
        Benchmark { headlines: Headlines::in_order(&["rate"]), ..math },
    ]
}

struct FigureLine {
    metric: String,
    params: Params,
    quantity: Quantity,
    spread_percent: f64,
}

fn benchmark(text: &str) -> Option<(&'static str, &str)> {
    let (rest, name) = identifier(text).ok()?;
    BENCHMARKS.into_iter().find(|known| known.eq_ignore_ascii_case(name)).map(|known| (known, rest))
}

/// `LDSBandwidth linear_read vector=2 : 33400.1 GB/s (spread 0.1%)`
fn row(input: &str) -> Res<'_, FigureLine> {
    let Some((_, rest)) = benchmark(input) else { return fail() };
    let (mut rest, metric) = identifier(rest)?;
    let mut params = Params::NONE;
    while let Ok((more, (key, (), value))) = (identifier, words("="), identifier).parse(rest) {
        let type_name = aligned_types::TYPES.into_iter().find(|name| name.eq_ignore_ascii_case(value));
        params = params.with(&key.to_lowercase(), &type_name.map_or_else(|| value.to_lowercase(), str::to_owned));
        rest = more;
    }
    let (rest, ((), printed)) = (words(":"), number).parse(rest)?;
    let Some((rest, unit)) = UNITS.into_iter().find_map(|unit| Some((strip(rest, &unit.label.to_lowercase())?, unit)))
    else {
        return fail();
    };
    let (rest, (_, spread_percent, _)) = (words("(spread"), number, words("%)")).parse(rest)?;
    Ok((
        rest,
        FigureLine { metric: metric.to_lowercase(), params, quantity: Quantity::new(printed, unit), spread_percent },
    ))
}

/// Reads one line of the header, or a clock that holds from here on.
fn read_property(text: &str, evidence: Evidence, header: &mut Announcement, identity: &mut Option<Id>) -> bool {
    let bases = [("measured", Basis::Measured), ("given", Basis::User)];
    if let Ok((name, (_, _, _))) = (words("device"), small::<u16>, words(":")).parse(text) {
        header.name = Some(tidy(name));
        header.row = evidence.row.unwrap_or_default();
    } else if let Ok((_, (_, clock, _, basis))) =
        (words("clock:"), number, words("mhz,"), opt(choice(&bases))).parse(text)
    {
        header.clock = Some(Evidence { basis: basis.unwrap_or(Basis::Printed), ..evidence }.of(Megahertz(clock)));
    } else if let Ok((_, (_, count, _))) = (words("compute units:"), small, end).parse(text) {
        header.units = Some(evidence.of(UnitCount(count)));
    } else if let Ok((_, (_, generation, _, lanes))) = (words("link: pcie"), number, words("x"), small).parse(text) {
        header.link = Some(PcieLink { generation: generation as u8, lanes });
    } else if let Ok((id, _)) = (words("agg run"), after("id")).parse(text) {
        *identity = id.trim().parse().ok();
    } else if let Some(version) = strip(text, "driver:") {
        header.driver = Some(tidy(version));
    } else if let Some(kind) = strip(text, "type:") {
        header.is_cpu = starts(kind, "cpu");
    } else {
        return ["link:", "clock:", "throttling:", "platform:", "timer:"].iter().any(|label| starts(text, label));
    }
    true
}

fn read(reader: &mut Reader<'_>) {
    if benchmark(reader.line()).is_none() {
        return;
    }
    let (mut header, mut identity) = (Announcement::default(), None);
    let is_property = |text: &str| {
        read_property(text, Evidence::USER, &mut Announcement::default(), &mut None) || has(text, "skipped")
    };
    for (index, text) in reader.behind(reader.at, 40).take_while(|(_, text)| is_property(text)) {
        reader.at = index;
        if starts(text, "agg run") {
            break;
        }
    }
    let (first, mut start, mut open) = (reader.at, reader.at, None);
    let platform = reader.ahead(8).find_map(|(_, text)| strip(text, "platform:")).map(tidy);
    loop {
        let (at, text) = (reader.at, reader.line());
        let name = benchmark(text).map(|(name, _)| name).filter(|_| text.contains(':'));
        if let Some(finished) = open.take_if(|open| name != Some(*open))
            && let Some(block) = reader.finish(finished, start)
        {
            block.devices.extend((header != Announcement::default()).then(|| header.clone()));
            (block.identity, block.platform) = (identity, platform.clone());
            start = at;
        }
        if reader.is_at_end() || (at > first && starts(text, "agg run")) {
            return;
        }
        let Some(name) = name else {
            if !(is_elision(text) || read_property(text, Evidence::printed(reader.row(at)), &mut header, &mut identity))
            {
                return;
            }
            reader.at += 1;
            continue;
        };
        open = Some(name);
        if has(text, "skipped") {
            reader.at += 1;
        } else if let Some(row) = reader.expect("agg run", row) {
            reader.push(at, &row.metric, row.params, row.quantity).spread_percent = Some(row.spread_percent as f32);
        }
    }
}
