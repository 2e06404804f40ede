//! Charts with one bar for each architecture, from the oldest to the newest.

use std::collections::{BTreeMap, BTreeSet};

use super::bars::{Bar, Bars};
use super::picker::{Picker, Ranking};
use super::source::source;
use super::{Body, Chart, ChartKind};
use crate::record::{Better, Bound, median, rounded};
use crate::render::words::device_label;
use crate::render::{Scale, count};
use crate::report::{Normalize, Report, ReportRow};

/// Fewer are as easily told apart in the ranking of the cards.
const FEWEST_ARCHITECTURES: usize = 4;

/// The rows by their architecture's first year, its name, and its limit for each unit and clock.
type ByArchitecture<'r> = BTreeMap<(u16, &'r str, Option<u64>), Vec<&'r ReportRow>>;

impl Picker<'_> {
    /// Unless it is asked for, a chart is drawn only in a normalization that takes a card's size and clock out.
    pub(super) fn by_architecture(&self, rankings: &[Ranking<'_>]) -> Vec<Chart> {
        let is_asked_for = self.wanted.any_by_architecture;
        if !is_asked_for && !matches!(self.normalize, Normalize::PerClock | Normalize::Peak) {
            return Vec::new();
        }
        // A metric that no column of the overview has is drawn as it is ranked.
        let has_headline = self
            .rows
            .iter()
            .any(|row| row.test().headline(row.limited_by).is_some() && row.test().width_parameter().is_none());
        let headlines = has_headline.then(|| self.headlines());
        headlines
            .as_deref()
            .unwrap_or(rankings)
            .iter()
            .filter_map(|ranking| self.ranking_by_architecture(ranking))
            .collect()
    }

    fn ranking_by_architecture(&self, Ranking { subject, rows, .. }: &Ranking<'_>) -> Option<Chart> {
        let (mut groups, is_asked_for) = (ByArchitecture::new(), self.wanted.any_by_architecture);
        let is_drawn = |row: &ReportRow| row.is_kind("gpu") && (is_asked_for || is_the_architectures(row.limited_by));
        let (apart, rows): (Vec<&ReportRow>, Vec<_>) =
            rows.iter().filter(|row| is_drawn(row)).partition(|row| row.is_apart);
        for row in &rows {
            let limit = row.peak_per_clock.filter(|_| self.normalize == Normalize::PerClock);
            if let Some(architecture) = row.architecture {
                let key = (architecture.first_year, architecture.name.as_str(), limit.map(f64::to_bits));
                groups.entry(key).or_default().push(row);
            }
        }
        let fewest = if is_asked_for { 1 } else { FEWEST_ARCHITECTURES };
        let scale = Scale::of(rows.first().filter(|_| groups.len() >= fewest)?, self.normalize);
        let bar = |((year, name, limit), rows): (&(u16, &str, Option<u64>), &Vec<&ReportRow>)| {
            let cards: BTreeSet<String> = rows.iter().map(|row| device_label(row)).collect();
            let mut figures: Vec<f64> = rows.iter().map(|row| row.median * scale.factor).collect();
            let value = median(&mut figures);
            Bar {
                label: format!(
                    "{year}  {name}{}: {}",
                    // The chips of one generation may have different limits.
                    limit.filter(|_| groups.keys().filter(|other| other.1 == *name).count() > 1).map_or_else(
                        String::new,
                        |limit| format!(" with a limit of {}", rounded(f64::from_bits(limit)))
                    ),
                    if cards.len() == 1 { device_label(rows[0]) } else { count(cards.len(), "card") }
                ),
                value,
                figure: rounded(value) + if self.above_peak_note(rows).is_some() { " !" } else { "" },
                range: figures.iter().fold((value, value), |(least, most), own| (least.min(*own), most.max(*own))),
                vendor: rows[0].vendor,
                is_estimate: rows.iter().all(|row| row.is_estimate() && row.limited_by.scales_with_cores()),
                marks: Vec::from_iter(limit.map(f64::from_bits)),
                ..Bar::default()
            }
        };
        let bars = Bars {
            bars: groups.iter().map(bar).collect(),
            axis: scale.in_words(),
            mark: "the architecture's limit",
            reference: (self.normalize == Normalize::Peak).then_some(100.0),
            is_lower_better: rows[0].better == Better::Lower,
            ..Bars::default()
        };
        let above_peak = self.above_peak_note(&rows).map(|note| format!("; {note}")).unwrap_or_default();
        let subtitle = format!("The median of each architecture's cards{above_peak}{}", left_out(&apart));
        Some(self.chart(ChartKind::Architectures, &format!("{subject} by architecture"), subtitle, Body::Bars(bars)))
    }
}

/// For a subtitle: the cards whose figures would be the highest, and rest on a wrong clock.
fn left_out(apart: &[&ReportRow]) -> String {
    match Vec::from_iter(apart.iter().map(|row| device_label(row)).collect::<BTreeSet<String>>()).as_slice() {
        [] => String::new(),
        [only] => format!("; a run of the {only} is left out, as it ran above the clock given"),
        cards => format!("; runs of {} are left out, as they ran above the clock given", count(cards.len(), "card")),
    }
}

/// A link belongs to the host as much as to the card, and local memory has a chart of its own.
fn is_the_architectures(bound: Bound) -> bool {
    let is_local = matches!(bound, Bound::LocalMemory | Bound::Broadcast);
    matches!(bound, Bound::Dram | Bound::DramCopy) || (bound.scales_with_cores() && !is_local)
}

/// Each architecture's best local-memory figure, against its limit.
pub(super) fn of_local_memory(report: &Report) -> Option<Chart> {
    let mut best: BTreeMap<(u16, &str, u64), &ReportRow> = BTreeMap::new();
    for row in report.rows.iter().filter(|row| {
        report.normalize == Normalize::PerClock && row.limited_by == Bound::LocalMemory && row.is_kind("gpu")
    }) {
        if let Some((architecture, limit)) = row.architecture.zip(row.peak_per_clock) {
            let known = best.entry((architecture.first_year, &architecture.name, limit.to_bits())).or_insert(row);
            *known = if row.median > known.median { row } else { known };
        }
    }
    let bar = |((year, name, _), row): (&(u16, &str, u64), &&ReportRow)| {
        let per_subslice = row.architecture.and_then(|architecture| architecture.units_per_subslice);
        let factor = 1000.0 * f64::from(per_subslice.unwrap_or(1));
        Bar {
            label: format!(
                "{year}  {name}, per {}: {}",
                if per_subslice.is_some() { "subslice" } else { row.unit_name.as_deref().unwrap_or("unit") },
                device_label(row)
            ),
            value: row.median * factor,
            figure: rounded(row.median * factor) + if row.above_peak > 0 { " !" } else { "" },
            range: (row.median * factor, row.median * factor),
            vendor: row.vendor,
            is_estimate: row.is_estimate(),
            marks: Vec::from_iter(row.peak_per_clock.map(|limit| limit * factor / 1000.0)),
            ..Bar::default()
        }
    };
    let benchmark = &best.values().next().filter(|_| best.len() > 1)?.benchmark;
    let is_of_one = best.values().all(|row| row.benchmark == benchmark);
    let title = format!("{} across architectures", if is_of_one { benchmark } else { "Local memory" });
    let is_local = |row: &&ReportRow| matches!(row.limited_by, Bound::LocalMemory | Bound::Broadcast);
    let highest = report.rows.iter().filter(is_local).max_by(|one, other| one.median.total_cmp(&other.median))?;
    let why_absent = match () {
        _ if highest.limited_by == Bound::Broadcast => Some("it is a broadcast, which counts once for each reader"),
        _ if !highest.is_kind("gpu") => Some("it is not of a GPU's own local memory"),
        _ if highest.architecture.and(highest.peak_per_clock).is_none() => Some("its architecture has no known limit"),
        _ => None,
    };
    let absent =
        why_absent.map(|why| format!("; the higher figure of the {} is left out, as {why}", device_label(highest)));
    let subtitle = format!(
        "The best local-memory bandwidth of each architecture, at any vector width{}{}",
        absent.unwrap_or_default(),
        if best.values().any(|row| row.above_peak > 0) { "; ! that card ran above the clock given" } else { "" }
    );
    let (bars, axis) = (best.iter().map(bar).collect(), "bytes per unit and clock".to_owned());
    let bars = Body::Bars(Bars { bars, axis, mark: "the architecture's limit", ..Bars::default() });
    let chart =
        Chart::new(ChartKind::Architectures, &["local memory by architecture"], benchmark, [title, subtitle], bars);
    Some(Chart { source: source(best.into_values()), ..chart })
}
