//! clpeak: the walk over a device's sections and their rows.

mod device;
mod dumps;
mod metrics;
mod sections;
mod xml;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::opt;

use super::announcement;
use super::reader::{Reader, Tool};
use super::text::{Res, ambiguous_number, decimal, end, has, is_elision, number, starts, words};
use crate::record::{Params, Quantity, Row, Unit, units};
use device::{LONGEST_HEADER, device_line, header};
use sections::{Section, has_other_label, is_noise, unit};

pub(super) fn tool() -> Tool {
    Tool {
        names: &["clpeak"],
        versions: "1 and 2, all backends, text output",
        about: "The most arithmetic a second that the cores reach in each precision, and the bandwidth of memory.",
        markers: &[
            "(gbps)",
            "flops)",
            "(giops)",
            "(gops)",
            "(tops)",
            "launch latency",
            "-precision compute",
            "global memory bandwidth",
            "backend:",
            "float4 :",
            "float4  :",
            "float4   :",
        ],
        read,
        strays: &[
            (
                r"^(?:(?:float|half|double|int|char|short)[0-9]*|enqueue[a-z() -]+|memcpy (?:from|to) mapped ptr|[dh]2[dh](?:_pinned)?)[ \t]*:[ \t]*[0-9]+[.,][0-9]{2}$",
                "looks like a row of clpeak, but the heading of its section is missing",
            ),
            (
                r"^[a-z][0-9a-z_: ]{1,30}[ \t]:[ \t]+[0-9.,]{1,4} (?:[gtp](?:fl)?ops)$",
                "looks like a row of clpeak, but the heading of its section or the line of its device is missing",
            ),
        ],
        benchmarks: vec![metrics::benchmark()],
    }
}

pub(super) fn dumps() -> Tool {
    Tool {
        names: &["clpeak"],
        versions: "1 to 3, as XML, JSON or CSV",
        about: "",
        markers: &[
            "<clpeak",
            "<test name=",
            "_compute unit=",
            "_bandwidth unit=",
            "\"clpeak_version\"",
            "\"global_memory_bandwidth\"",
            "\"single_precision_compute\"",
            "test,metric,",
            "test;metric;",
        ],
        read: |reader| if reader.line().starts_with('<') { xml::read(reader) } else { dumps::read(reader) },
        strays: &[],
        benchmarks: Vec::new(),
    }
}

/// The most lines that `--describe` prints between a heading and its first row, or below a row.
const LONGEST_NOTE: usize = 12;

/// A row's name and what follows its colon. A name may hold a colon itself, as `int8 2:4` does.
fn split_row(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_once(':')?;
    let is_ratio = name.ends_with(" 2") && rest.starts_with('4');
    let at = if is_ratio { name.len() + 1 + rest.find(':')? } else { name.len() };
    Some((text[..at].trim_ascii_end(), &text[at + 1..]))
}

/// A row's number, its count of decimals, and its unit where it has its own.
fn figure(input: &str) -> Res<'_, (f64, usize, Option<&'static Unit>)> {
    // Most rows end with their number, which spares them the search for a unit.
    let rest = alt((end.map(|()| None), (opt(unit), alt((end, words("(was")))).map(|(unit, ())| unit)));
    (decimal, rest).map(|((value, decimals), unit)| (value, decimals, unit)).parse(input)
}

/// Whether the line is a row that needs no unit from its heading: it has its own, or says why it has no figure.
fn is_complete_row(text: &str) -> bool {
    split_row(text).is_some_and(|(_, rest)| {
        figure(rest).is_ok_and(|(_, (_, _, unit))| unit.is_some())
            || starts(rest, "[unsupported")
            || starts(rest, "[skipped")
            || starts(rest, "[error")
    })
}

fn is_row(text: &str) -> bool {
    split_row(text).is_some_and(|(_, rest)| figure(rest).is_ok()) || is_complete_row(text)
}

/// The name, the parameters and the rest of the line, if it is a row of this section.
fn row_of<'t>(section: &Section, text: &'t str) -> Option<(&'t str, Params, &'t str)> {
    let (name, rest) = split_row(text).filter(|(_, rest)| rest.len() < 16 || !has(rest, "groups x"))?;
    // Any words can be a row's name in a section that version 1 lacks, so there the line has to look like a row.
    let is_spaced = text[name.len()..].starts_with([' ', '\t']);
    let has_value = rest.len() < 12 || rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == '[');
    Some((name, section.params(name)?, rest)).filter(|_| section.is_standard || (is_spaced && has_value))
}

fn starts_other_output(text: &str) -> bool {
    device_line(text).is_ok()
        || announcement(text, Row::default()).is_some()
        || ["platform", "backend:", "$ "].iter().any(|lead| starts(text, lead) && text.contains([':', '$']))
}

fn latency(input: &str) -> Res<'_, f64> {
    (words("kernel launch latency:"), number, words("us")).map(|(_, time, _)| time).parse(input)
}

fn read(reader: &mut Reader<'_>) {
    if reader.line().starts_with(['<', '{', '"']) {
        return;
    }
    if has(reader.line(), ") float:") {
        return reader
            .complain(reader.at, "this output of clpeak has lost its line breaks; copy it again from the terminal");
    }
    let marked = reader.at;
    if !starts(reader.line(), "backend:") {
        back_to_first_section(reader);
    } else if !skip_header(reader) {
        return;
    }
    if !read_device(reader) {
        reader.at = if starts(reader.text(marked), "backend:") { marked } else { reader.at.max(marked) };
        return;
    }
    // The next device of this backend may start with a section that holds no marker.
    loop {
        let next = reader.at;
        let is_numbered = |(_, text): (usize, &str)| device_line(text).is_ok_and(|(_, index)| index.is_some());
        if !(reader.ahead(2).any(is_numbered) && skip_header(reader) && read_device(reader)) {
            reader.at = next;
            return;
        }
    }
}

/// Moves the cursor past the lines about a device that start at it, if there is a device among them.
fn skip_header(reader: &mut Reader<'_>) -> bool {
    let mut lines = reader.ahead(3).take_while(|(_, text)| starts_other_output(text));
    let Some((device, _)) = lines.find(|(_, text)| device_line(text).is_ok()) else { return false };
    reader.at = device + 1;
    let is_property = |(index, text): &(usize, &str)| {
        text.contains(':')
            && !starts_other_output(text)
            && !starts(text, "kernel launch")
            && !reader.is_other_output(*index, "clpeak")
    };
    reader.at += reader.ahead(LONGEST_HEADER - 1).take_while(is_property).count();
    true
}

/// In the newest layout most headings hold no marker, so a device's first sections may lie above the cursor. Moves the
/// cursor to the first of them.
fn back_to_first_section(reader: &mut Reader<'_>) {
    let marked = reader.at;
    if !Section::titled(reader.line(), false).is_some_and(|section| section.is_standard) {
        return;
    }
    let mut has_rows = false;
    for (index, text) in reader.behind(marked, 400) {
        match () {
            _ if is_complete_row(text) && !has_other_label(text) => has_rows = true,
            _ if has_rows && Section::titled(text, false).is_some() => (reader.at, has_rows) = (index, false),
            _ => break,
        }
    }
    // Without a device above them, these may be the lines of any program.
    if reader.at < marked && header(reader).is_none_or(|header| !header.is_version_2) {
        reader.at = marked;
    }
}

/// What the lines so far have shown about one device's output.
struct SectionWalk {
    /// Any heading with rows below it is a section, and not only the ones that version 1 prints.
    is_surely_clpeak: bool,
    is_version_2: bool,
    is_cpu: bool,
    /// `--describe` has put a note below a heading, so there are notes below the rows too.
    is_described: bool,
}

/// Reads the sections from the cursor on, and says whether they held a figure.
fn read_device(reader: &mut Reader<'_>) -> bool {
    let header = header(reader);
    let start = header.as_ref().map_or(reader.at, |header| header.start);
    let platform = header.as_ref().and_then(|_| device::platform(reader));
    let mut walk = SectionWalk {
        is_surely_clpeak: header.as_ref().is_some_and(|header| header.device.name.is_some()),
        is_version_2: header.as_ref().is_some_and(|header| header.is_version_2),
        is_cpu: header.as_ref().is_some_and(|header| header.device.is_cpu),
        is_described: false,
    };
    // A heading that comes again with the same first row is another run's.
    let mut seen: Vec<(&str, Option<&str>)> = Vec::new();
    while !reader.is_at_end() {
        let (at, text) = (reader.at, reader.line());
        if starts(text, "kernel launch latency:") {
            if let Some(time) = reader.expect("clpeak", latency) {
                let time = Quantity::new(time, &units::MICROSECONDS);
                reader.push(at, "launch_latency", Params::NONE, time);
            }
            break;
        }
        let Some((section, first_row)) = walk.section_at(reader, at) else {
            if seen.is_empty() || !is_noise(text) || reader.is_other_output(at, "clpeak") {
                break;
            }
            reader.at += 1;
            continue;
        };
        let heading = (text, split_row(reader.text(first_row)).map(|(name, _)| name).filter(|_| walk.is_version_2));
        if seen.contains(&heading) || seen.len() > 1000 {
            break;
        }
        seen.push(heading);
        walk.is_described |= (at + 1..first_row).any(|index| !is_noise(reader.text(index)));
        reader.at = if (at + 1..first_row).any(|index| is_elision(reader.text(index))) { at + 1 } else { first_row };
        walk.read_rows(reader, &section);
        walk.is_surely_clpeak |= !reader.pending().is_empty();
    }
    let Some(block) = reader.finish("clpeak", start) else { return false };
    block.devices.extend(header.map(|header| header.device));
    block.platform = platform;
    true
}

impl SectionWalk {
    /// The section whose heading is on this line, and the index of the line at which its rows start.
    fn section_at(&self, reader: &Reader<'_>, at: usize) -> Option<(Section, usize)> {
        let text = reader.text(at);
        let section =
            Section::titled(text, self.is_cpu).filter(|section| section.is_standard || self.is_surely_clpeak)?;
        let first_row = self.row_after_note(reader, at + 1);
        if section.unit.is_some() {
            return Some((section, first_row.unwrap_or(at + 1)));
        }
        // Without a unit, a heading is told from a line of prose by its brevity and by what follows it.
        let first_row = first_row
            .filter(|row| is_complete_row(reader.text(*row)) && row_of(&section, reader.text(*row)).is_some())?;
        let last_line = reader.text(first_row - 1);
        let has_note = self.is_version_2
            && text.split_whitespace().count() <= 7
            && (last_line.ends_with('.') || is_noise(last_line));
        let is_heading =
            (first_row == at + 1 || has_note) && !starts_other_output(text) && !reader.is_other_output(at, "clpeak");
        (is_heading && !text.ends_with(['.', ',', ';', ':']) && !text.starts_with('[')).then_some((section, first_row))
    }

    /// The first row from this line on, if only a note of `--describe` or noise stands before it.
    fn row_after_note(&self, reader: &Reader<'_>, from: usize) -> Option<usize> {
        let reach = if self.is_version_2 { LONGEST_NOTE } else { 3 };
        for index in from..=from + reach {
            let text = reader.text(index);
            let is_heading = || {
                Section::titled(text, false).is_some_and(|section| {
                    section.unit.is_some()
                        || (section.is_standard && text.split(' ').count() <= 4 && !text.ends_with('.'))
                })
            };
            if reader.is_other_output(index, "clpeak") {
                break;
            } else if is_row(text) {
                return Some(index);
            } else if text.is_empty()
                || text.ends_with(':')
                || text.contains(" : ")
                || text.starts_with('[') && !is_elision(text)
                || starts_other_output(text)
                || is_heading()
            {
                break;
            }
        }
        None
    }

    /// The line after the note that starts at the cursor, if a row or a heading follows the note.
    fn end_of_note(&self, reader: &Reader<'_>) -> Option<usize> {
        if !self.is_described {
            return None;
        }
        let ends_sentence = |index: &usize| reader.text(*index).trim_end_matches([')', '"']).ends_with('.');
        let note = reader.ahead(LONGEST_NOTE).take_while(|(index, text)| {
            !is_row(text) && !starts_other_output(text) && !reader.is_other_output(*index, "clpeak")
        });
        let mut ends = note.map(|(index, _)| index).filter(ends_sentence).map(|index| index + 1);
        ends.find(|next| is_row(reader.text(*next)) || self.section_at(reader, *next).is_some())
    }

    fn read_rows(&self, reader: &mut Reader<'_>, section: &Section) {
        let mut names: Vec<&str> = Vec::new();
        let mut last: Option<(&str, f64)> = None;
        let mut follows_gap = false;
        while !reader.is_at_end() && names.len() < 1000 {
            let (at, text) = (reader.at, reader.line());
            if reader.is_other_output(at, "clpeak") {
                return;
            }
            let Some((name, params, rest)) = row_of(section, text) else {
                if self.section_at(reader, at).is_some() || !self.skip_other_line(reader) {
                    return;
                }
                follows_gap |= is_elision(text);
                continue;
            };
            // clpeak prints two decimals, so `12,038` is not as it printed it.
            let is_ambiguous = ambiguous_number(rest).is_some_and(|number| number.contains(','));
            let Some((_, (printed, decimals, own_unit))) = figure(rest).ok().filter(|_| !is_ambiguous) else {
                if is_noise(rest.trim()) || is_noise(text) {
                    reader.at += 1
                } else {
                    reader.unreadable("clpeak")
                }
                continue;
            };
            let is_cut = decimals < 2 && own_unit.is_none() && !reader.text(at + 1).contains([':', '(']);
            let Some(unit) = own_unit.or(section.unit).filter(|_| !is_cut) else {
                reader.unreadable("clpeak");
                continue;
            };
            // Sections share their rows' names, so after a gap a row must go on where the last one stopped.
            let goes_on = |(last_name, last_value): (&str, f64)| {
                (name.len(), name) > (last_name.len(), last_name) && (0.2..5.0).contains(&(printed / last_value))
            };
            let metric = section.metric(unit);
            if names.contains(&name) || (follows_gap && metric != "transfer" && !last.is_none_or(goes_on)) {
                return reader
                    .complain(at, "the heading of this row's section of clpeak is missing, or a gap hides it");
            }
            // Version 2 prints zero for a map or an unmap that moved nothing.
            if printed > 0.0 || metric != "transfer" || name.contains([' ', '(']) {
                reader.push(at, metric, params, Quantity::new(printed, unit));
            }
            names.push(name);
            (last, follows_gap) = (Some((name, printed)), false);
            reader.at += 1;
        }
    }

    /// Moves past a line in a section that is none of its rows, unless that line ends the section.
    fn skip_other_line(&self, reader: &mut Reader<'_>) -> bool {
        let text = reader.line();
        if is_noise(text) {
            reader.at += 1;
        } else if self.is_version_2 && is_row(text) && text.contains(" :") && !has_other_label(text) {
            reader.complain(reader.at, "this row is not known in this section of clpeak");
            reader.at += 1;
        } else if let Some(next) = self.end_of_note(reader) {
            reader.at = next;
        } else {
            return false;
        }
        true
    }
}
