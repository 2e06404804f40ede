//! The sentences that a benchmark's tables open with: who leads, and what a family of cards has in common.

use std::collections::{BTreeMap, BTreeSet};

use crate::record::{Better, capitalized};
use crate::render::Scale;
use crate::render::words::{distinct_labels, is_marked_above_peak, subject_label};
use crate::report::overview::Overview;
use crate::report::{Field, Normalize, ReportRow};

/// A family's figures agree if they are within this factor of each other, though its clocks are not within the second.
const ALIKE: f64 = 1.05;
const UNLIKE_CLOCKS: f64 = 1.15;
const SMALLEST_FAMILY: usize = 3;
/// The leaders are told from their namesakes among so many rows. Naming all the nodes of a cluster would take long.
const MOST_NAMESAKES: usize = 200;

/// It is about the overview's first column. `names_test` is for tables that have other figures too.
pub(super) fn lead(overview: &Overview<'_>, normalize: Normalize, names_test: bool) -> Option<String> {
    let rows = overview.ranking(0);
    let (first, scale) = (*rows.first()?, Scale::of(rows[0], normalize));
    let labels = distinct_labels(&rows[..rows.len().min(MOST_NAMESAKES)], false);
    let is_card = |row: &ReportRow| row.device.is_some() && matches!(row.by(), [] | [Field::Device, ..]);
    let name = |place: usize| format!("{}{}", if is_card(rows[place]) { "the " } else { "" }, labels[place]);
    let words = scale.in_words();
    let (unit, basis) = match words.split_once("per unit") {
        Some((unit, rest)) => (unit.trim_end(), format!("Per unit{rest}, ")),
        None => (words.as_str(), String::new()),
    };
    let figure = match normalize {
        Normalize::Peak => format!("{}% of its limit", scale.show(first.median)),
        _ => format!("{} {unit}", scale.show(first.median)).trim_end().to_owned(),
    };
    let test = if names_test { format!(" in {}", overview.columns[0]) } else { String::new() };
    let share = share_of_limit(first).filter(|_| normalize != Normalize::Peak);
    let share = share.map(|share| format!(", {:.0}% of its limit", 100.0 * share)).unwrap_or_default();
    let doubt = if first.is_estimate() && first.rests_on_clock(normalize) { " at its reference clock" } else { "" };
    let statement = match rows.get(1).filter(|second| !second.is_apart) {
        _ if first.is_apart => format!("{} is above its limit{test}, so its clock was higher than is given", name(0)),
        None => format!("{} gives {figure}{test}{doubt}{share}", name(0)),
        Some(second) if scale.show(second.median) == scale.show(first.median) => {
            format!("{} and {} are level{test}, each with {figure}", name(0), name(1))
        }
        Some(second) if share.is_empty() || rows.len() == 2 => {
            let other = scale.show(second.median) + if normalize == Normalize::Peak { "%" } else { "" };
            format!("{} leads{test} with {figure}{doubt}{share}, against {other} for {}", name(0), name(1))
        }
        Some(_) => format!("{} leads{test} with {figure}{doubt}{share}", name(0)),
    };
    // A member's or a node's name keeps its letters.
    let statement = if basis.is_empty() && is_card(first) { capitalized(&statement) } else { basis + &statement };
    let line = overview.lines.iter().find(|line| line[0].is_some_and(|row| std::ptr::eq(row, first)))?;
    let is_marked = |row: &Option<&ReportRow>| row.is_some_and(|row| is_marked_above_peak(row, normalize));
    let above = line.iter().position(is_marked).filter(|_| !first.is_apart).map(|column| {
        format!(" But a run of it is above its peak in {}, so it ran faster than is given.", overview.columns[column])
    });
    let family = (normalize == Normalize::PerClock).then(|| family(&rows, &scale)).flatten();
    Some(format!("{statement}.{}{}", above.unwrap_or_default(), family.unwrap_or_default()))
}

/// That of the median, where all the runs have one limit.
fn share_of_limit(row: &ReportRow) -> Option<f64> {
    let has_limit = row.peak.is_some() && row.most_of_peak > 0.0 && row.better == Better::Higher;
    has_limit.then(|| row.most_of_peak * row.median / row.max)
}

fn span(numbers: impl Iterator<Item = f64>) -> (f64, f64) {
    numbers.fold((f64::MAX, f64::MIN), |(least, most), own| (least.min(own), most.max(own)))
}

/// The largest family of cards whose figures agree at very different clocks, which is what dividing by the clock shows.
fn family(rows: &[&ReportRow], scale: &Scale) -> Option<String> {
    let mut families: BTreeMap<&str, Vec<&ReportRow>> = BTreeMap::new();
    for row in rows.iter().filter(|row| row.by().is_empty()) {
        row.architecture.into_iter().for_each(|own| families.entry(&own.name).or_default().push(row));
    }
    let sentence = |(name, rows): (&str, Vec<&ReportRow>)| {
        let (least, most) = span(rows.iter().map(|row| row.median));
        let (slowest, fastest) = span(rows.iter().filter_map(|row| Some(row.clock_mhz?.0)));
        let cards: BTreeSet<String> = rows.iter().map(|row| subject_label(row)).collect();
        let agrees = rows.len() >= SMALLEST_FAMILY
            && cards.len() > 1
            && most <= ALIKE * least
            && fastest >= UNLIKE_CLOCKS * slowest;
        let (least, most) = (scale.show(least), scale.show(most));
        let figures = if least == most { least } else { format!("{least} to {most}") };
        agrees.then(|| {
            (
                rows.len(),
                format!(" The {name} cards all give {figures}, at any clock from {slowest:.0} to {fastest:.0} MHz."),
            )
        })
    };
    families.into_iter().filter_map(sentence).max().map(|(_, words)| words)
}
