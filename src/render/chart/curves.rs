//! The charts of a curve: against the size of a buffer, and against the time under load.

use std::collections::{BTreeMap, BTreeSet};

use super::panels::{Axis, Panel, Panels};
use super::picker::{MOST_CHARTS, Picker};
use super::sweeps::MOST_PANELS;
use super::{Body, Chart, ChartKind};
use crate::record::{Basis, Dimension, Role, median, size_label};
use crate::render::Scale;
use crate::render::words::{remarks, subject_label, workload_labels};
use crate::report::{Normalize, ReportRow};

/// For each state of a sustained load, the points of one reading.
type States<'r> = BTreeMap<&'r str, Vec<(f64, f64)>>;

impl<'r> Picker<'r> {
    fn panel_name(&self, row: &ReportRow) -> (String, String) {
        (subject_label(row), remarks(row, self.wanted.is_mixed).iter().map(|remark| format!(", {remark}")).collect())
    }

    /// The caches of one card, each at the largest buffer that it has held.
    fn caches(&self, name: &(String, String)) -> Vec<(f64, String)> {
        let mut largest: BTreeMap<&str, u64> = BTreeMap::new();
        for row in self.rows {
            let holds = row.pool.heads().filter_map(|head| head.test().number(Role::Finding)).max();
            let cache = row.test().value(Role::Level).zip(holds);
            if let Some((level, bytes)) = cache.filter(|_| self.panel_name(row) == *name) {
                largest.entry(level).and_modify(|known| *known = bytes.max(*known)).or_insert(bytes);
            }
        }
        let by_size: BTreeMap<u64, &str> = largest.into_iter().map(|(level, bytes)| (bytes, level)).collect();
        by_size.into_iter().map(|(bytes, level)| (bytes as f64, level.to_owned())).collect()
    }

    /// A chart for each metric, with a panel for each card.
    pub(super) fn by_buffer_size(&self) -> Vec<Chart> {
        let of_metric = |rows: &[ReportRow]| {
            let scale = Scale::of(&rows[0], self.normalize);
            let mut cards: BTreeMap<(String, String), BTreeMap<u64, Vec<f64>>> = BTreeMap::new();
            for (row, bytes) in rows.iter().filter_map(|row| Some((row, row.test().number(Role::BufferSize)?))) {
                let figures = cards.entry(self.panel_name(row)).or_default().entry(bytes).or_default();
                figures.extend(std::iter::repeat_n(row.median * scale.factor, row.runs));
            }
            cards.retain(|_, curve| curve.len() > 1);
            let has_pools = cards.values().flat_map(BTreeMap::values).any(|figures| figures.len() > 1);
            let panel = |(name, curve): ((String, String), BTreeMap<u64, Vec<f64>>)| {
                let rules = self.caches(&name);
                let sizes: String =
                    rules.iter().map(|(bytes, level)| format!(", {level} {}", size_label(*bytes as u64))).collect();
                let curve =
                    curve.into_iter().map(|(bytes, mut figures)| (bytes as f64, median(&mut figures))).collect();
                Panel { rules, lines: vec![curve], title: name.0, detail: name.1 + &sizes }
            };
            let panels: Vec<Panel> = cards.into_iter().take(MOST_PANELS).map(panel).collect();
            let notes = [
                Some(format!("Each plateau is a level of memory; {} is better", rows[0].better.name())),
                panels
                    .iter()
                    .any(|own| !own.rules.is_empty())
                    .then(|| "a vertical line marks the largest buffer that a cache held".to_owned()),
                has_pools.then(|| "the median of several runs".to_owned()),
            ];
            let shares_scale = self.normalize == Normalize::PerClock;
            let panels = Panels {
                panels,
                series: Vec::new(),
                axis: Axis::Buffer,
                unit: scale.unit,
                shares_scale,
                parameter: String::new(),
            };
            let (subject, subtitle) =
                (format!("{} by buffer size", rows[0].metric), Vec::from_iter(notes.into_iter().flatten()).join("; "));
            (!panels.panels.is_empty()).then(|| self.chart(ChartKind::Size, &subject, subtitle, Body::Panels(panels)))
        };
        self.rows.chunk_by(|left, right| left.measure() == right.measure()).filter_map(of_metric).collect()
    }

    /// A chart for each of the latest runs under a sustained load.
    pub(super) fn over_seconds(&self) -> Vec<Chart> {
        let mut runs: BTreeMap<_, Vec<&'r ReportRow>> = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.test().number(Role::Elapsed).is_some()) {
            for run in row.pool.occasions() {
                runs.entry((row.is_own(), &run.date, &run.file, subject_label(row), run.gpu_index))
                    .or_default()
                    .push(row);
            }
        }
        let latest = runs.into_iter().rev().take(MOST_CHARTS);
        let chart = |((_, _, file, subject, gpu), rows): (
            (bool, _, &compact_str::CompactString, String, Option<u32>),
            Vec<&'r ReportRow>,
        )| {
            let gpu = gpu.filter(|_| rows[0].by().is_empty()).map(|index| format!(", GPU {index}")).unwrap_or_default();
            self.one_load(&format!("{subject}{gpu}"), file, &rows)
        };
        latest.map(chart).collect()
    }

    fn one_load(&self, card: &str, file: &str, rows: &[&'r ReportRow]) -> Chart {
        let mut readings: BTreeMap<(bool, &str, String), States<'r>> = BTreeMap::new();
        for row in rows {
            let (test, scale, is_rate) =
                (row.test(), Scale::of(row, self.normalize), row.dimension != Dimension::Other);
            let (state, second) =
                (test.value(Role::Series).unwrap_or_default(), test.number(Role::Elapsed).unwrap_or(0) as f64);
            let mut add = |key, value| readings.entry(key).or_default().entry(state).or_default().push((second, value));
            add((!is_rate, row.metric.as_str(), scale.unit), row.median * scale.factor);
            if let Some(clock) = row.clock_mhz.filter(|_| is_rate && row.clock_basis == Some(Basis::Measured)) {
                add((true, "clock", "MHz".to_owned()), clock.0);
            }
        }
        let states: BTreeSet<&str> = readings.values().flat_map(BTreeMap::keys).copied().collect();
        let panel = |((_, name, unit), lines): ((bool, &str, String), States<'_>)| Panel {
            title: name.to_owned(),
            detail: unit,
            lines: states.iter().map(|state| lines.get(state).cloned().unwrap_or_default()).collect(),
            rules: Vec::new(),
        };
        let panels = readings.into_iter().map(panel).collect();
        let label = |state: &&str| {
            let always = if states.len() == 1 && !state.is_empty() { " throughout" } else { "" };
            format!("throttling{always}: {}", if state.is_empty() { "not reported" } else { state }.replace('_', " "))
        };
        let pooled =
            if rows.iter().any(|row| row.runs > 1) { ". Some points are the median of several runs" } else { "" };
        let subtitle =
            format!("{}, from {file}. The axes need not start at zero{pooled}", workload_labels(rows[0]).join(", "));
        let panels = Panels {
            panels,
            series: states.iter().map(label).collect(),
            axis: Axis::Seconds,
            unit: String::new(),
            shares_scale: false,
            parameter: String::new(),
        };
        self.chart(ChartKind::Time, &format!("load on {card}"), subtitle, Body::Panels(panels))
    }
}
