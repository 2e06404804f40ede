//! bandwidthTest and oclBandwidthTest, as tables and as `--csv` lines.

use nom::Parser;
use nom::branch::alt;
use nom::character::complete::space1;
use nom::combinator::{opt, verify};

use super::reader::{Reader, Tool};
use super::text::{
    Res, after, capability, choice, end, fixed, grouped, has, integer, is_elision, number, split, starts, strip, words,
};
use crate::record::{
    Benchmark, Bound, Caveat, Dimension, Expectation, FieldValue, Headlines, Limit, Metric, Params, Quantity, Role,
    Unit, units,
};

pub(super) fn tool() -> Tool {
    let cuda = Benchmark {
        counts: Some("d2d counts the read and the write; the MB of 2^20 bytes is that of CUDA 5.5 and before"),
        ..benchmark("bandwidthTest", &[&NEW_MB_S, &OLD_MB_S, &units::GB_S])
    };
    let opencl = benchmark("oclBandwidthTest", &[&OLD_MB_S, &units::GB_S]);
    Tool {
        names: &["bandwidthTest", "oclBandwidthTest"],
        versions: "CUDA 2 to 13; quick, range, shmoo and CSV; one or several devices",
        about: "How fast data is copied from the host to the card, back, and within the card's memory.",
        markers: &["(bytes)", "dthtest-", "32000000", "33554432"],
        read,
        strays: &[(
            r"^(?:[0-9]{1,7}000|33554432|16777216|67108864)[ \t]+[0-9]+[.,][0-9]$",
            "looks like a row of bandwidthTest, but no English heading gives its direction and unit",
        )],
        benchmarks: vec![cuda, opencl],
    }
}

/// Up to CUDA 5.5, and in the OpenCL sample.
const OLD_MB_S: Unit = Unit::new("MB/s", 1_048_576.0, Dimension::Bytes);
/// Later versions also take a second to be 1024 ms.
const NEW_MB_S: Unit = Unit::new("MB/s", 1_024_000.0, Dimension::Bytes);

const HEADINGS: [(&str, &str); 3] =
    [("host to device bandwidth", "h2d"), ("device to host bandwidth", "d2h"), ("device to device bandwidth", "d2d")];

const PARAMETERS: &[(&str, Role)] = &[
    ("memory", Role::Series),
    ("bytes", Role::TransferSize),
    ("devices", Role::GpuCount),
    ("write_combined", Role::Identity),
    ("access", Role::Identity),
];

fn benchmark(name: &str, units: &[&'static Unit]) -> Benchmark {
    let caveats = &[Caveat::PinsWith("--memory=pinned")];
    let over_link = Limit::Varies(host_copy, &[Bound::PinnedCopy, Bound::PageableCopy]);
    let metrics = vec![
        Metric { caveats, ..Metric::new("h2d", units, over_link) },
        Metric { caveats, ..Metric::new("d2h", units, over_link) },
        Metric::new("d2d", units, Expectation::DRAM),
    ];
    Benchmark {
        headlines: Headlines {
            method: Some("largest transfer"),
            ranked_live: &["h2d pinned", "d2d"],
            ..Headlines::in_order(&["h2d pinned", "d2h pinned", "d2d", "h2d", "d2h"])
        },
        has_plain_tests: true,
        counts: Some("d2d counts the read and the write"),
        ..Benchmark::built_in(name, PARAMETERS, metrics)
    }
}

fn host_copy(_: &str, params: &Params) -> Expectation {
    if params.get("memory") == Some("pinned") { Expectation::PINNED } else { Expectation::PAGEABLE }
}

/// What a table's heading or a CSV line says about its copies.
#[derive(Clone, Copy)]
struct Copies {
    metric: &'static str,
    memory: Option<&'static str>,
    devices: u64,
    is_opencl: bool,
    is_write_combined: bool,
    is_mapped: bool,
}

impl Copies {
    fn new(metric: &'static str, description: &str) -> Self {
        let memory =
            if has(description, "pinned") { Some("pinned") } else { has(description, "page").then_some("pageable") };
        let is_mapped = has(description, "mapped");
        let is_opencl = is_mapped || has(description, "direct");
        Self {
            metric,
            memory: memory.filter(|_| metric != "d2d"),
            devices: 1,
            is_opencl,
            is_write_combined: has(description, "combined"),
            is_mapped,
        }
    }

    fn push(self, reader: &mut Reader<'_>, at: usize, bytes: u64, rate: Quantity) {
        let params = Params::NONE
            .with_optional("memory", self.memory)
            .with_number("bytes", bytes)
            .with_total("devices", self.devices)
            .with_optional("write_combined", (self.is_write_combined && self.metric != "d2d").then_some("true"))
            .with_optional("access", self.is_mapped.then_some("mapped"));
        reader.push(at, self.metric, params, rate);
    }
}

fn read(reader: &mut Reader<'_>) {
    let (start, is_opencl) = if has(reader.line(), "bandwidthtest-") { read_csv(reader) } else { read_tables(reader) };
    let has_megabytes = reader.pending().iter().any(|figure| figure.quantity.unit == &NEW_MB_S);
    if has_megabytes && (is_opencl || is_cuda_5_or_older(reader, start)) {
        reader.pending().iter_mut().for_each(|figure| figure.quantity.unit = &OLD_MB_S);
    }
    if !reader.pending().is_empty() && !starts(reader.line(), "result = pass") {
        reader.apply_verdict(3);
    }
    reader.finish(if is_opencl { "oclBandwidthTest" } else { "bandwidthTest" }, start);
}

/// By the path in the command line, or else by the post's last listing.
fn is_cuda_5_or_older(reader: &Reader<'_>, start: usize) -> bool {
    let in_path = |text| {
        ["cuda samples\\v", "nvidia_cuda-", "/cuda-"]
            .iter()
            .find_map(|lead| split(text, lead))
            .map(|(_, version)| version)
    };
    let listed = || match reader.last_listing()?.field("cuda_runtime_version")? {
        FieldValue::Text(version) => Some(version.as_str()),
        _ => None,
    };
    let paths = reader.behind(start, 12).map(|(_, text)| text).filter(|text| text.contains(['/', '\\']));
    paths
        .filter_map(in_path)
        .chain(listed())
        .find_map(|version| capability(version).ok())
        .is_some_and(|(_, version)| version.0 <= 5)
}

fn rate_unit(input: &str) -> Res<'_, &'static Unit> {
    choice(&[("mb/s", &NEW_MB_S), ("gb/s", &units::GB_S)])(input)
}

fn columns(input: &str) -> Res<'_, &'static Unit> {
    (after("transfer size (bytes) bandwidth ("), rate_unit).map(|(_, unit)| unit).parse(input)
}

fn row(input: &str) -> Res<'_, (u64, f64)> {
    let rate = || (space1, fixed(1), end).map(|(_, rate, _)| rate);
    // Read without groups, `512 345.6` is a size and a rate; with more parts than that, spaces group the size.
    let plain = verify(integer, |bytes| *bytes >= 1000 || input.split_ascii_whitespace().count() == 2);
    alt(((plain, rate()), (grouped, rate()))).parse(input)
}

fn looks_like_row(text: &str) -> bool {
    let has_rate = |rest: &str| rest.split_whitespace().count() <= 1 || fixed(1)(rest).is_ok();
    let is_all_digits = text.len() > 8 && text.chars().all(|c| c.is_ascii_digit() || " \t.,'".contains(c));
    is_all_digits || grouped(text).is_ok_and(|(rest, bytes)| bytes >= 1000 && has_rate(rest))
}

/// Reads a heading up to its column titles.
fn heading(reader: &mut Reader<'_>) -> Option<(Copies, &'static Unit)> {
    let (rest, metric) = choice(&HEADINGS)(reader.line()).ok()?;
    let is_own = |(index, text): &(usize, &str)| {
        *index == reader.at || (choice(&HEADINGS)(text).is_err() && !reader.is_other_output(*index, "bandwidthTest"))
    };
    let (last, unit) =
        reader.ahead(8).take_while(is_own).find_map(|(index, text)| Some((index, columns(text).ok()?.1)))?;
    // With write-combined memory, the sample runs its note into the column titles.
    let titles = if starts(reader.text(last), "transfer") { "" } else { reader.text(last) };
    let description: String =
        [rest, titles].into_iter().chain((reader.at + 1..last).map(|index| reader.text(index))).collect();
    let devices = (words(","), integer, words("device")).parse(rest).map_or(1, |(_, (_, count, _))| count);
    // Up to SDK 4 the memory is named in the heading itself.
    let is_old = !starts(reader.text(reader.at + 1), "p") || has(rest, "memory");
    reader.at = last + 1;
    Some((
        Copies { devices, ..Copies::new(metric, &description) },
        if is_old && unit == &NEW_MB_S { &OLD_MB_S } else { unit },
    ))
}

fn read_tables(reader: &mut Reader<'_>) -> (usize, bool) {
    let titles = reader.at;
    if columns(reader.line()).is_err() {
        if starts(reader.line(), "transfer size (bytes)") && has(reader.line(), "bandwidth") {
            reader.complain(titles, "other text stands between the columns of this bandwidthTest table");
        }
        return (titles, false);
    }
    let Some((start, _)) = reader.behind(titles, 6).find(|(_, text)| choice(&HEADINGS)(text).is_ok()) else {
        let is_run_together = HEADINGS.iter().any(|(heading, _)| has(reader.line(), heading));
        let problem = if is_run_together {
            "this bandwidthTest table has lost its line breaks"
        } else {
            "the heading that gives this bandwidthTest table's direction is missing"
        };
        reader.complain(titles, problem);
        return (titles, false);
    };
    let mut is_opencl = reader.behind(start, 8).any(|(_, text)| has(text, "oclband"));
    reader.at = start;
    let mut seen: Vec<&str> = Vec::new();
    let (mut unit_label, mut names_access) = (None, None);
    let is_filler = |text: &str| {
        is_elision(text) || starts(text, "quick mode") || starts(text, "range mode") || starts(text, "shmoo mode")
    };
    while choice(&HEADINGS)(reader.line()).is_ok_and(|(_, metric)| !seen.contains(&metric)) {
        let heading_at = reader.at;
        let Some((copies, unit)) = heading(reader) else { break };
        // One run prints all its tables alike, so a table that differs is the start of another.
        let is_other_sample =
            copies.metric != "d2d" && *names_access.get_or_insert(copies.is_opencl) != copies.is_opencl;
        if *unit_label.get_or_insert(unit.label) != unit.label || is_other_sample {
            reader.at = heading_at;
            break;
        }
        seen.push(copies.metric);
        is_opencl |= copies.is_opencl;
        let first_row = reader.at;
        while !reader.is_at_end() {
            let (at, text) = (reader.at, reader.line());
            if let Some((bytes, rate)) = reader.take(row) {
                copies.push(reader, at, bytes, Quantity::new(rate, unit));
            } else if looks_like_row(text) {
                reader.unreadable("bandwidthTest");
            } else if is_filler(text) {
                reader.at += 1;
            } else {
                // The line stays for the next tool, whose output may have run into it.
                if at == first_row && grouped(text).is_ok_and(|(_, bytes)| bytes >= 1000) {
                    reader.complain(at, "looks like a result of bandwidthTest, but other text has run into it");
                }
                break;
            }
        }
    }
    (start, is_opencl)
}

fn csv_line(input: &str) -> Res<'_, (Copies, u64, Quantity)> {
    let directions = [("h2d", "h2d"), ("d2h", "d2h"), ("d2d", "d2d")];
    let (rest, (ocl, _, metric)) = (opt(words("ocl")), words("bandwidthtest-"), choice(&directions)).parse(input)?;
    let (rest, tag) = nom::bytes::complete::take_until(",")(rest)?;
    let (rest, (_, rate, unit, _, bytes, _, devices)) =
        (words(", bandwidth ="), number, rate_unit, after("size ="), integer, words("bytes, numdevsused ="), integer)
            .parse(rest)?;
    Ok((
        rest,
        (Copies { devices, is_opencl: ocl.is_some(), ..Copies::new(metric, tag) }, bytes, Quantity::new(rate, unit)),
    ))
}

fn read_csv(reader: &mut Reader<'_>) -> (usize, bool) {
    let (start, mut is_opencl) = (reader.at, false);
    let is_line = |text: &str| starts(strip(text, "ocl").unwrap_or(text), "bandwidthtest-") && has(text, "=");
    while is_line(reader.line()) || (!reader.is_at_end() && reader.at > start && is_elision(reader.line())) {
        let at = reader.at;
        if !is_line(reader.line()) {
            reader.at += 1;
        } else if let Some((copies, bytes, rate)) = reader.expect("bandwidthTest", csv_line) {
            is_opencl |= copies.is_opencl;
            copies.push(reader, at, bytes, rate);
        }
    }
    (start, is_opencl)
}
