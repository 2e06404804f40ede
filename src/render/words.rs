//! How rows are named and their figures written, the same in tables and charts.

use std::collections::BTreeMap;

use compact_str::CompactString;

use crate::record::{Better, Bound, Dimension, Origin, Params, rounded, shortened, units};
use crate::report::overview::Method;
use crate::report::{Difference, Field, Normalize, ReportRow};

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn test_label(metric: &str, params: &Params) -> String {
    format!("{metric} {}", params.as_str().replace(';', " ")).trim_end().to_owned()
}

pub(super) fn device_label(row: &ReportRow) -> String {
    let name = match (&row.device, row.place()) {
        (Some(device), _) => short_name(device),
        (None, Some(place)) => {
            format!("unknown ({})", shortened(place.rsplit(['/', '\\']).next().unwrap_or(place), 40))
        }
        (None, None) => "several cards".to_owned(),
    };
    match row.test().gpus() {
        1 => name,
        devices => format!("{devices} × {name}"),
    }
}

fn short_name(name: &str) -> String {
    shortened(&name.replace("(R)", "").replace("(TM)", "").replace("(tm)", ""), 44)
}

/// A row's value of one field of `--by`.
pub(super) fn slice_label(row: &ReportRow, field: &Field, value: Option<&str>) -> String {
    match (field, value) {
        (Field::Device, _) => device_label(row),
        (Field::File, Some(file)) => file.to_owned(),
        (_, value) => value.map_or_else(|| "unknown".to_owned(), short_name),
    }
}

/// What a row is of: its card, or its values of the fields of `--by`.
pub(crate) fn subject_label(row: &ReportRow) -> String {
    let label = |(field, value): (&Field, Option<CompactString>)| {
        let label = slice_label(row, field, value.as_deref());
        let is_bare = value.is_none() || field.is_number() || label.bytes().all(|byte| byte.is_ascii_digit());
        match field {
            Field::Device => label,
            Field::Year if value.is_some() => label,
            _ if is_bare => format!("{} {label}", field.name()),
            _ => label,
        }
    };
    let mut parts: Vec<String> = row.slice().map(label).collect();
    if parts.is_empty() || (row.place.is_some() && !row.by().contains(&Field::Device)) {
        parts.push(device_label(row));
    }
    parts.join(", ")
}

/// Such as `2 drivers`.
pub(super) fn counted_difference(difference: &Difference<'_>) -> String {
    let (values, name) = (difference.values.len(), difference.field.name());
    match difference.field {
        Field::Units => format!("{values} unit counts"),
        Field::Gpu => format!("{values} GPU indices"),
        Field::Label(_) => format!("{values} values of {name}"),
        _ => count(values, name),
    }
}

/// What differs among a row's runs. Two values are named, and more are counted. Different cards have different
/// drivers and the like as a matter of course, so there those are only counted.
pub(super) fn differences_label(row: &ReportRow) -> String {
    let differences = row.pool.differences();
    let has_devices = differences.iter().any(|own| *own.field == Field::Device);
    let label = |mut difference: Difference<'_>| {
        difference.sort();
        let name =
            |value: Option<&str>| value.map_or_else(|| "unknown".to_owned(), |value| shortened(&short_name(value), 28));
        let is_named = match difference.field {
            Field::Device | Field::Kind => true,
            field => !has_devices && *field != Field::File,
        };
        match difference.values[..] {
            [one, other] if is_named => format!("{} {} / {}", difference.field.name(), name(one), name(other)),
            _ => counted_difference(&difference),
        }
    };
    differences.into_iter().map(label).collect::<Vec<_>>().join("; ")
}

pub(super) const ABOVE_PEAK: &str = "! above the card's peak. The card ran faster than its clock or memory speed is given, \
    as one that boosts or is overclocked does, or the tool counts more than was done. It is not the better design for that, so such a figure has no rank where the clock counts.";

/// A figure as measured is right whatever the clock was, so only one that rests on the clock is marked for it.
pub(super) fn is_marked_above_peak(row: &ReportRow, normalize: Normalize) -> bool {
    row.above_peak > 0
        && (matches!(normalize, Normalize::PerClock | Normalize::Peak) || !row.limited_by.scales_with_cores())
}

pub(super) fn clock_label(row: &ReportRow) -> Option<String> {
    row.clock_mhz.map(|clock| format!("{}{:.0}", if row.is_estimate() { "~" } else { "" }, clock.0))
}

pub(super) fn units_label(row: &ReportRow) -> Option<String> {
    row.compute_units.map(|units| format!("{units} {}", row.unit_name.as_deref().unwrap_or("units")))
}

/// For the brackets behind a name, which in `Apple M4 Max (40 cores)` has the count already.
fn units_beside_name(row: &ReportRow) -> Option<String> {
    units_label(row).filter(|units| row.device.as_ref().is_none_or(|name| !name.contains(units.as_str())))
}

/// What a reader has to know about a row before comparing it.
pub(super) fn remarks(row: &ReportRow, is_mixed: bool) -> Vec<String> {
    origins(row, is_mixed).into_iter().chain(cautions(row)).collect()
}

/// Where a row is from, as far as that sets it apart from others of its card.
fn origins(row: &ReportRow, is_mixed: bool) -> Vec<String> {
    let platform = row.named_platform().filter(|_| !row.by().contains(&Field::Platform)).map(short_name);
    let origin = match row.origin {
        Some(Origin::Live) => Some("yours, live"),
        Some(Origin::Ingested) if is_mixed => Some("ingested"),
        _ => None,
    };
    platform.into_iter().chain(origin.map(str::to_owned)).collect()
}

fn cautions(row: &ReportRow) -> Vec<String> {
    let marks = [(row.is_kind("cpu"), "CPU"), (row.is_kind("emulated"), "emulated"), (row.is_named_by_path, "by path")];
    let marks = marks.into_iter().filter(|(holds, _)| *holds).map(|(_, mark)| mark).chain(row.test().marks());
    let gpus = row.test().gpus();
    let is_total_unsaid = gpus > 1 && !row.is_of_card();
    marks.map(str::to_owned).chain(is_total_unsaid.then(|| format!("{gpus} GPUs together"))).collect()
}

/// What a row has run, such as a model. A bare number gets its parameter's name.
pub(super) fn workload_labels(row: &ReportRow) -> Vec<String> {
    let label = |(name, value): (&str, &str)| match value.parse() {
        Ok(number) => count(number, name.trim_end_matches('s')),
        Err(_) => value.to_owned(),
    };
    row.test().workload().map(label).collect()
}

pub(crate) fn card_label(row: &ReportRow, is_mixed: bool) -> String {
    format!("{}{}", subject_label(row), details_label(row, is_mixed))
}

/// Each row's name, with no more than tells it from its namesakes among these rows. What keeps a figure from being
/// compared, such as emulated memory, is always said.
pub(super) fn distinct_labels(rows: &[&ReportRow], is_mixed: bool) -> Vec<String> {
    let workloads: Vec<Vec<String>> = rows.iter().map(|row| workload_labels(row)).collect();
    let shared: Vec<&String> =
        workloads.iter().take(1).flatten().filter(|label| workloads.iter().all(|own| own.contains(label))).collect();
    let name = |(row, workload): (&&ReportRow, &Vec<String>)| {
        let own = workload.iter().filter(|label| !shared.contains(label)).cloned();
        let card = row.device.as_ref().filter(|_| row.by() == [Field::Author]).map(|_| device_label(row));
        let name = [subject_label(row)].into_iter().chain(own).collect::<Vec<_>>().join(", ");
        (name, Vec::from_iter(card.into_iter().chain(cautions(row))))
    };
    let mut namesakes: BTreeMap<(String, Vec<String>), Vec<usize>> = BTreeMap::new();
    rows.iter()
        .zip(&workloads)
        .map(name)
        .enumerate()
        .for_each(|(index, name)| namesakes.entry(name).or_default().push(index));
    let details = |row: &ReportRow| -> Vec<String> {
        let hardware = [units_beside_name(row), clock_label(row).map(|clock| clock + " MHz")];
        hardware.into_iter().flatten().filter(|_| row.is_of_card()).chain(origins(row, is_mixed)).collect()
    };
    let mut labels = vec![String::new(); rows.len()];
    for ((name, always), members) in namesakes {
        let all: Vec<Vec<String>> = members.iter().map(|index| details(rows[*index])).collect();
        let common: Vec<&String> = all[0].iter().filter(|part| all.iter().all(|own| own.contains(part))).collect();
        for (index, own) in members.into_iter().zip(&all) {
            let parts: Vec<&str> =
                own.iter().filter(|part| !common.contains(part)).chain(&always).map(String::as_str).collect();
            labels[index] = if parts.is_empty() { name.clone() } else { format!("{name} ({})", parts.join(", ")) };
        }
    }
    labels
}

/// The site of an address, without a login.
pub(super) fn host(url: &str) -> &str {
    let host = url.split('/').nth(2).and_then(|site| site.rsplit('@').next());
    host.unwrap_or("link").trim_start_matches("www.")
}

/// The brackets behind a row's name. A card's units and clock stand there if they bear on the figure.
/// Any other row names its card there, if it has just one.
fn details_label(row: &ReportRow, is_mixed: bool) -> String {
    let is_of_card = row.is_of_card();
    let hardware = [units_beside_name(row), clock_label(row).map(|clock| clock + " MHz")]
        .into_iter()
        .flatten()
        .filter(|_| is_of_card && row.limited_by.scales_with_cores())
        .chain(row.device.as_ref().filter(|_| !is_of_card).map(|_| device_label(row)));
    let pooled = (row.runs > 1).then(|| count(row.runs, "run"));
    let differences = row.pool.differences();
    let differences = differences.iter().filter(|own| *own.field != Field::File).take(2).map(counted_difference);
    let details: Vec<String> = hardware.chain(remarks(row, is_mixed)).chain(pooled).chain(differences).collect();
    if details.is_empty() { String::new() } else { format!(" ({})", details.join(", ")) }
}

/// The unit that people see. Per clock it is the vendors' own, such as bytes per clock.
#[derive(Clone, Debug)]
pub(crate) struct Scale {
    pub unit: String,
    pub factor: f64,
}

impl Scale {
    pub fn of(row: &ReportRow, normalize: Normalize) -> Self {
        let counted = match row.dimension {
            Dimension::Bytes => "B",
            Dimension::Flops => "FLOP",
            Dimension::Operations => "OP",
            Dimension::Hashes => "H",
            _ => "",
        };
        if row.dimension == Dimension::Time && !row.description.has_known_tests() {
            Self::of_time(row)
        } else if row.limited_by == Bound::Latency && normalize == Normalize::None {
            Self {
                unit: units::NANOSECONDS.label.to_owned(),
                factor: units::MICROSECONDS.scale / units::NANOSECONDS.scale,
            }
        } else if normalize == Normalize::PerClock && row.dimension == Dimension::Hashes && row.median < 0.01 {
            // A slow hash takes a million clocks.
            let Self { unit, factor } = Self::of_hashes(&row.unit.replace("CU·MHz", "CU·GHz"), 1e3 * row.median);
            Self { unit, factor: 1e3 * factor }
        } else if normalize == Normalize::PerClock && !counted.is_empty() && row.better == Better::Higher {
            Self { unit: format!("{counted}/clk per CU"), factor: row.dimension.usual_unit().scale / 1e6 }
        } else if normalize == Normalize::PerClock && row.unit.ends_with("per CU·MHz") {
            // For each megahertz, frames and the like are tiny fractions.
            Self { unit: row.unit.replace("CU·MHz", "CU·GHz"), factor: 1e3 }
        } else if row.dimension == Dimension::Hashes && normalize != Normalize::Peak {
            Self::of_hashes(&row.unit, row.median)
        } else {
            Self { unit: row.unit.to_string(), factor: 1.0 }
        }
    }

    /// One kind of hash is a million times as fast as another.
    fn of_hashes(unit: &str, median: f64) -> Self {
        let (label, factor) = match median {
            1e4.. => ("GH/s", 1e-3),
            10.0.. => ("MH/s", 1.0),
            0.01.. => ("kH/s", 1e3),
            _ => ("H/s", 1e6),
        };
        Self { unit: unit.replacen(Dimension::Hashes.usual_unit().label, label, 1), factor }
    }

    /// Reports count in microseconds, but a taught tool may time anything from one load to a whole job.
    fn of_time(row: &ReportRow) -> Self {
        let (label, factor) = match row.median {
            1e6.. => ("s", 1e-6),
            1e3.. => ("ms", 1e-3),
            1.0.. => ("us", 1.0),
            _ => ("ns", 1e3),
        };
        Self { unit: row.unit.replacen(Dimension::Time.usual_unit().label, label, 1), factor }
    }

    /// For a title, an axis or a sentence.
    pub fn in_words(&self) -> String {
        const WORDS: [(&str, &str); 8] = [
            ("B/clk per CU", "bytes per unit and clock"),
            ("FLOP/clk per CU", "FLOP per unit and clock"),
            ("OP/clk per CU", "operations per unit and clock"),
            ("H/clk per CU", "hashes per unit and clock"),
            ("per CU·GHz", "per unit and GHz"),
            ("per CU", "per unit"),
            ("× CU·MHz", "× units × MHz"),
            ("× CU", "× units"),
        ];
        let in_words = |(short, long): &(&str, &str)| Some(format!("{}{long}", self.unit.strip_suffix(short)?));
        WORDS.iter().find_map(in_words).unwrap_or_else(|| self.unit.clone())
    }

    pub fn show(&self, value: f64) -> String {
        rounded(value * self.factor)
    }

    /// The median, and the range where the runs differ.
    pub fn with_range(&self, row: &ReportRow) -> String {
        let (least, most) = (self.show(row.min), self.show(row.max));
        if least == most { least } else { format!("{} ({least}–{most})", self.show(row.median)) }
    }
}

pub(super) fn method_label(method: Method) -> String {
    match method {
        Method::HeadlineWidth(width) => format!("vector width {width}, the tool's default"),
        Method::NarrowestWidth => "narrowest vector width".to_owned(),
        Method::Described(words) => words.to_owned(),
    }
}
