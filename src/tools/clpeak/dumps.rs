//! clpeak's JSON and CSV, and the way from a figure in any of its files to the record that its text output gives.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::device::{name_device, read_property};
use super::sections::{Section, unit};
use crate::record::{Dimension, Evidence, Quantity, Unit};
use crate::tools::Announcement;
use crate::tools::cells::Separator;
use crate::tools::json::{JsonText, plain};
use crate::tools::reader::Reader;
use crate::tools::text::{decimal, is_elision, starts, tidy};

/// Version 3 writes its figures in these.
pub(super) static BASE_UNITS: [Unit; 4] = [
    Unit::new("B/s", 1.0, Dimension::Bytes),
    Unit::new("FLOPS", 1.0, Dimension::Flops),
    Unit::new("OPS", 1.0, Dimension::Operations),
    Unit::new("s", 1.0, Dimension::Time),
];

/// The tests whose heading in the text output is not just their name. What follows is a CPU's instruction set.
const HEADINGS: [(&str, &str); 7] = [
    ("single_precision_compute", "Single-precision compute"),
    ("half_precision_compute", "Half-precision compute"),
    ("double_precision_compute", "Double-precision compute"),
    ("integer_compute_fast", "Integer compute Fast 24bit"),
    ("integer_compute_char", "Integer char compute"),
    ("integer_compute_short", "Integer short compute"),
    ("integer_compute", "Integer compute"),
];

/// One device under one backend, as a file names it.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Target {
    pub backend: String,
    pub platform: String,
    pub device: String,
    pub driver: String,
}

/// One figure, as a file has it.
pub(super) struct Entry<'e> {
    pub at: usize,
    pub test: &'e str,
    /// The heading that the text output has for the test, where the file gives it.
    pub heading: Option<&'e str>,
    pub row: &'e str,
    pub unit: &'e str,
    pub value: &'e str,
}

/// The figures of one target, as far as they have been read.
#[derive(Default)]
pub(super) struct OpenTarget {
    target: Target,
    device: Announcement,
    /// The line after that of its last figure.
    end: usize,
}

impl OpenTarget {
    /// `at` is the line that names the target.
    pub fn new(target: Target, reader: &Reader<'_>, at: usize) -> Self {
        let mut open = Self { target, ..Self::default() };
        open.device.row = reader.row(at);
        let (name, driver) = (open.target.device.clone(), open.target.driver.clone());
        name_device(&mut open.device, &name, &format!("backend: {} {}", open.target.backend, open.target.platform));
        if !driver.is_empty() {
            open.take_property(reader, at, "driver version", &driver);
        }
        open
    }

    pub fn take_property(&mut self, reader: &Reader<'_>, at: usize, name: &str, value: &str) {
        read_property(&format!("{name}: {value}"), Evidence::printed(reader.row(at)), &mut self.device);
    }

    pub fn push(&mut self, reader: &mut Reader<'_>, entry: &Entry<'_>) {
        let Ok(("", (printed, _))) = decimal(entry.value.trim()) else {
            return reader.report(entry.at, "looks like a result of clpeak, but its figure is no number");
        };
        // Early builds give the integer tests the unit `gflops`.
        let label = if starts(entry.test, "integer") && starts(entry.unit, "gflops") { "giops" } else { entry.unit };
        let base = BASE_UNITS.iter().find(|own| own.label.eq_ignore_ascii_case(label));
        let unit = base.or_else(|| unit(label).ok().filter(|(rest, _)| rest.is_empty()).map(|(_, unit)| unit));
        let section = Section::titled(&heading(entry), self.device.is_cpu);
        let row = if entry.row.eq_ignore_ascii_case("latency") { "dispatch" } else { entry.row };
        let params = section.as_ref().and_then(|section| section.params(row));
        let (Some(unit), Some(section), Some(params)) = (unit, section, params) else {
            return reader.report(entry.at, "this row or its unit is not known in this test of clpeak");
        };
        // A map or an unmap that moved nothing has zero.
        if printed > 0.0 {
            reader.push(entry.at, section.metric(unit), params, Quantity::new(printed, unit));
            self.end = entry.at + 1;
        }
    }

    /// Makes a block of the figures. The cursor stays where it is.
    pub fn finish(self, reader: &mut Reader<'_>, start: usize) {
        let cursor = std::mem::replace(&mut reader.at, self.end);
        if let Some(block) = reader.finish("clpeak", start) {
            let Target { platform, backend, .. } = &self.target;
            block.platform = [platform, backend].into_iter().find(|name| !name.is_empty()).map(|name| tidy(name));
            block.devices.extend(self.device.name.is_some().then_some(self.device));
        }
        reader.at = cursor;
    }

    /// As [`Self::finish`], for the last target of a file. Its block takes in the lines down to the cursor.
    pub fn finish_file(self, reader: &mut Reader<'_>, start: usize) {
        Self { end: reader.at, ..self }.finish(reader, start);
    }
}

fn heading(entry: &Entry<'_>) -> String {
    let test = entry.test.to_lowercase();
    let known = HEADINGS.iter().find_map(|(name, heading)| Some((heading, test.strip_prefix(name)?)));
    match (entry.heading, known) {
        (Some(heading), _) => heading.to_owned(),
        (_, Some((heading, ""))) => (*heading).to_owned(),
        (_, Some((heading, variant))) if !variant.contains("int8") => format!("{heading} ({variant})"),
        _ => entry.test.replace(['_', '-'], " "),
    }
}

/// A row of the CSV, or an entry of the JSON before version 3, by its keys.
struct FlatEntry {
    at: usize,
    values: BTreeMap<String, String>,
}

impl FlatEntry {
    fn get(&self, key: &str) -> &str {
        self.values.get(key).map_or("", String::as_str)
    }

    fn target(&self) -> Target {
        let [backend, platform, device, driver] =
            ["backend", "platform", "device", "driver"].map(|key| self.get(key).to_owned());
        Target { backend, platform, device, driver }
    }
}

#[derive(Deserialize)]
struct Property<'j> {
    #[serde(alias = "k")]
    key: String,
    #[serde(alias = "v", borrow)]
    value: &'j RawValue,
}

/// An element of `devices`. From version 3 on it holds its tests.
#[derive(Deserialize)]
struct Described<'j> {
    #[serde(default)]
    backend: String,
    #[serde(default)]
    platform: String,
    #[serde(alias = "name", borrow)]
    device: &'j RawValue,
    #[serde(default)]
    driver: String,
    #[serde(default, alias = "props", borrow)]
    properties: Vec<Property<'j>>,
    #[serde(default, borrow)]
    tests: Vec<Measured<'j>>,
}

/// A test, or one of its rows.
#[derive(Deserialize)]
struct Measured<'j> {
    id: String,
    unit: Option<String>,
    #[serde(borrow)]
    value: Option<&'j RawValue>,
    #[serde(default, borrow)]
    metrics: Vec<Measured<'j>>,
}

impl Described<'_> {
    fn open(&self, reader: &Reader<'_>, json: &JsonText) -> OpenTarget {
        let target = Target {
            backend: self.backend.clone(),
            platform: self.platform.clone(),
            device: plain(self.device),
            driver: self.driver.clone(),
        };
        let mut open = OpenTarget::new(target, reader, json.line_of(self.device.get()));
        for Property { key, value } in &self.properties {
            open.take_property(reader, json.line_of(value.get()), key, &plain(value));
        }
        open
    }
}

pub(super) fn read(reader: &mut Reader<'_>) {
    let start = reader.at;
    if !reader.line().starts_with(['{', '[', '"']) || !reader.line().contains("\":") && !reader.line().contains("\" :")
    {
        let entries = csv_entries(reader);
        return read_flat(reader, start, &entries, &[]);
    }
    let json = JsonText::take(reader, "\"metric\"");
    let described: Vec<Described<'_>> = json.objects("\"tests\"", reader, "clpeak");
    for device in &described {
        let mut open = device.open(reader, &json);
        for (test, row) in device.tests.iter().flat_map(|test| test.metrics.iter().map(move |row| (test, row))) {
            let (Some(value), Some(unit)) = (row.value, row.unit.as_ref().or(test.unit.as_ref())) else { continue };
            open.push(
                reader,
                &Entry {
                    at: json.line_of(value.get()),
                    test: &test.id,
                    heading: None,
                    row: &row.id,
                    unit,
                    value: value.get(),
                },
            );
        }
        open.finish(reader, json.start);
    }
    let known: Vec<OpenTarget> = json
        .objects::<Described<'_>>("\"props\"", reader, "clpeak")
        .iter()
        .map(|own| own.open(reader, &json))
        .collect();
    let flat = |object: BTreeMap<String, &RawValue>| {
        let at = json.line_of(object.get("value")?.get());
        Some(FlatEntry { at, values: object.into_iter().map(|(key, value)| (key, plain(value))).collect() })
    };
    let entries: Vec<FlatEntry> = json.objects("\"metric\"", reader, "clpeak").into_iter().filter_map(flat).collect();
    read_flat(reader, json.start, &entries, &known);
}

fn csv_entries(reader: &mut Reader<'_>) -> Vec<FlatEntry> {
    let separator = Separator::Mark(if reader.line().contains(';') { b';' } else { b',' });
    let titles: Vec<String> = separator.split(reader.line()).iter().map(|title| title.to_lowercase()).collect();
    if !["platform", "device", "driver", "test", "metric", "unit", "value"]
        .iter()
        .all(|key| titles.iter().any(|own| own == key))
    {
        if starts(reader.line(), "format_version") {
            reader.report(reader.at, "the titles of clpeak's CSV are cut or wrapped; give the file as clpeak wrote it");
            reader.at += 1;
        }
        return Vec::new();
    }
    let mut entries = Vec::new();
    reader.at += 1;
    while !reader.is_at_end() {
        let cells = separator.split(reader.line());
        if is_elision(reader.line()) {
            reader.at += 1;
        } else if 2 * cells.len() < titles.len()
            || reader.line().starts_with(['{', '['])
            || cells.iter().any(|cell| cell.eq_ignore_ascii_case("metric"))
            || (cells.len() != titles.len() && reader.is_other_output(reader.at, "clpeak"))
        {
            break;
        } else if cells.len() == titles.len() {
            entries.push(FlatEntry {
                at: reader.at,
                values: titles.iter().cloned().zip(cells.into_iter().map(Into::into)).collect(),
            });
            reader.at += 1;
        } else {
            reader.unreadable("clpeak");
        }
    }
    entries
}

/// `known` are the targets whose properties the file gives.
fn read_flat(reader: &mut Reader<'_>, start: usize, entries: &[FlatEntry], known: &[OpenTarget]) {
    let mut targets = entries.chunk_by(|one, next| one.target() == next.target()).peekable();
    while let Some(entries) = targets.next() {
        let mut open = OpenTarget::new(entries[0].target(), reader, entries[0].at);
        if let Some(described) = known.iter().take(1000).find(|own| own.target == open.target) {
            open.device = described.device.clone();
        }
        for own in
            entries.iter().filter(|own| own.get("status").is_empty() || own.get("status").eq_ignore_ascii_case("ok"))
        {
            open.push(
                reader,
                &Entry {
                    at: own.at,
                    test: own.get("test"),
                    heading: None,
                    row: own.get("metric"),
                    unit: own.get("unit"),
                    value: own.get("value"),
                },
            );
        }
        if targets.peek().is_some() { open.finish(reader, start) } else { open.finish_file(reader, start) }
    }
}
