//! What `agg run` prints.

mod benchmarks;
pub(crate) mod printing;

use nom::Parser;
use nom::combinator::opt;

use super::reader::{Reader, Tool};
use super::text::{
    Res, after, choice, end, fail, has, identifier, is_elision, number, small, starts, strip, tidy, words,
};
use super::{Announcement, BROWSER_BACKEND, aligned_types};
use crate::record::{Basis, Evidence, Id, Loss, Megahertz, Params, PcieLink, Quantity, Status, Unit, UnitCount, units};

pub(super) fn tool() -> Tool {
    Tool {
        names: &["agg run"],
        versions: "all",
        about: "One of agg's own OpenCL kernels, whose result is checked against the host's.",
        markers: &["(spread", "failed its check", "sustained rate kernel="],
        read,
        strays: &[],
        benchmarks: benchmarks::all(),
    }
}

const BENCHMARKS: [&str; 13] = [
    "LDSBandwidth",
    "bandwidthTest",
    "simpleMultiCopy",
    "clpeak",
    "alignedCopy",
    "textureFetch",
    "randomNumbers",
    "mandelbrotSet",
    "mathFunctions",
    "matrixUnits",
    "memoryLevels",
    "memoryTest",
    "sustained",
];

const UNITS: [&Unit; 10] = [
    &units::GB_S,
    &units::GFLOP_S,
    &units::GOP_S,
    &units::MPIXEL_S,
    &units::GNUMBERS_S,
    &units::GITERATIONS_S,
    &units::MICROSECONDS,
    &units::NANOSECONDS,
    &units::ULP,
    &units::PER_CENT,
];

struct FigureLine {
    metric: String,
    params: Params,
    quantity: Quantity,
    spread_percent: f64,
    /// What the sensors showed during a stretch of a sustained load.
    clock: Option<Megahertz>,
    readings: Vec<(&'static str, Quantity)>,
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
        let mut spellings = aligned_types::TYPES.into_iter().chain(benchmarks::LEVELS).chain([BROWSER_BACKEND]);
        let spelled = spellings.find(|name| name.eq_ignore_ascii_case(value));
        params = params.with(&key.to_lowercase(), &spelled.map_or_else(|| value.to_lowercase(), str::to_owned));
        rest = more;
    }
    let (rest, ((), printed)) = (words(":"), number).parse(rest)?;
    let Some((rest, unit)) = UNITS.into_iter().find_map(|unit| Some((strip(rest, &unit.label.to_lowercase())?, unit)))
    else {
        return fail();
    };
    let (rest, (_, spread_percent, _)) = (words("(spread"), number, words("%)")).parse(rest)?;
    let reading = |label: &'static str| opt((words(","), number, words(label)).map(|((), value, ())| value));
    let (rest, (clock, watts, degrees)) = (reading("mhz"), reading("w"), reading("c")).parse(rest)?;
    // The rest of a wrapped row has its readings.
    if starts(rest.trim_start(), ",") {
        return fail();
    }
    let readings = [("power", watts, &benchmarks::WATTS), ("temperature", degrees, &benchmarks::CELSIUS)];
    let line = FigureLine {
        metric: metric.to_lowercase(),
        params,
        quantity: Quantity::new(printed, unit),
        spread_percent,
        clock: clock.map(Megahertz),
        readings: readings
            .into_iter()
            .filter_map(|(name, value, unit)| Some((name, Quantity::new(value?, unit))))
            .collect(),
    };
    Ok((rest, line))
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
    } else if let Ok((_, (_, index, _))) = (words("gpu index:"), small, end).parse(text) {
        header.index = Some(index);
    } else if let Ok((_, (_, generation, _, lanes))) = (words("link: pcie"), number, words("x"), small).parse(text) {
        header.link = Some(PcieLink { generation: generation as u8, lanes });
    } else if let Ok((id, _)) = (words("agg run"), after("id")).parse(text) {
        *identity = id.trim().parse().ok();
    } else if let Some(version) = strip(text, "driver:") {
        header.driver = Some(tidy(version));
    } else if let Some(kind) = strip(text, "type:") {
        header.is_cpu = starts(kind, "cpu");
    } else {
        return ["link:", "clock:", "throttling:", "platform:", "adapter:", "timer:", "other programs:"]
            .iter()
            .any(|label| starts(text, label));
    }
    true
}

/// The start of a row that a console has wrapped before its spread, if the line at the cursor is the rest of one.
fn start_of_wrapped(reader: &Reader<'_>) -> Option<usize> {
    reader.behind(reader.at, 1).find(|(_, text)| benchmark(text).is_some()).map(|(index, _)| index)
}

/// The header's longest line is in brackets, and may be wrapped too.
fn is_rest_of_property(reader: &Reader<'_>, index: usize) -> bool {
    let above = reader.text(index.wrapping_sub(1));
    starts(above, "other programs:") && above.contains('(') && !above.contains(')')
}

fn read(reader: &mut Reader<'_>) {
    if benchmark(reader.line()).is_none() {
        let Some(start) = start_of_wrapped(reader) else { return };
        reader.at = start;
    }
    let (mut header, mut identity, mut is_shared) = (Announcement::default(), None, false);
    let is_property = |(index, text): &(usize, &str)| {
        read_property(text, Evidence::USER, &mut Announcement::default(), &mut None)
            || has(text, "skipped")
            || is_rest_of_property(reader, *index)
    };
    let mut first = reader.at;
    for (index, text) in reader.behind(reader.at, 40).take_while(is_property) {
        first = index;
        if starts(text, "agg run") {
            break;
        }
    }
    reader.at = first;
    let (mut start, mut open) = (first, None);
    let platform = reader.ahead(8).find_map(|(_, text)| strip(text, "platform:")).map(tidy);
    loop {
        let (at, text) = (reader.at, reader.line());
        let name = benchmark(text).map(|(name, _)| name).filter(|_| text.contains([':', '=']));
        // A block has one clock, and a row of a sustained load brings its own.
        let own_clock = name.filter(|_| has(text, "second=")).and_then(|_| reader.take(row)?.clock);
        reader.at = at;
        let new_clock = own_clock.filter(|own| header.clock.is_none_or(|clock| clock.value != *own));
        if let Some(finished) = open.take_if(|open| name != Some(*open) || new_clock.is_some())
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
            is_shared |= starts(text, "other programs: working");
            let is_property = read_property(text, Evidence::printed(reader.row(at)), &mut header, &mut identity);
            if !(is_property || is_elision(text) || is_rest_of_property(reader, at)) {
                return;
            }
            reader.at += 1;
            continue;
        };
        open = Some(name);
        if let Some(clock) = new_clock {
            header.clock = Some(Evidence { basis: Basis::Measured, ..Evidence::printed(reader.row(at)) }.of(clock));
        }
        if has(text, "skipped") {
            reader.at += 1;
        } else if has(text, "failed its check") {
            reader.tell(
                at,
                "this kernel gave a wrong result or did not run, so it has no figure",
                Some(Loss::Dead(None)),
            );
            reader.at += 1;
        } else if let Some(row) = reader.expect("agg run", row) {
            let figure = reader.push(at, &row.metric, row.params.clone(), row.quantity);
            figure.spread_percent = Some(row.spread_percent as f32);
            // The course of a load stays in the charts, as it shows when the other program ran.
            if is_shared && row.params.get("second").is_none() {
                figure.status = Status::Sick;
            }
            row.readings
                .into_iter()
                .for_each(|(metric, reading)| _ = reader.push(at, metric, row.params.clone(), reading));
        }
    }
}
