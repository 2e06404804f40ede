//! A finished report: its rows, and what it left out.

use std::collections::BTreeMap;

use super::head::Head;
use super::normalize::{LeftOut, Normalize};
use super::row::ReportRow;
use crate::record::Filter;

const CSV_COLUMNS: &str = "device benchmark metric params compute_units clock_mhz clock_basis origin runs median min max \
    unit unit_name vendor limited_by kind above_peak differs best_of url platform";

/// What a report is asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Query<'q> {
    pub normalize: Normalize,
    pub filter: &'q Filter,
    /// The names of the fields that make a row. With none, a row is one card at one clock.
    pub by: &'q [String],
    /// A row is only the best of its runs.
    pub best: bool,
    /// Tables or charts will show it, and so need [`Report::overview_rows`].
    pub is_shown: bool,
}

impl<'q> Query<'q> {
    /// Each card's figures as they were measured.
    pub fn plain(filter: &'q Filter) -> Self {
        Self { normalize: Normalize::None, filter, by: &[], best: false, is_shown: true }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub normalize: Normalize,
    /// By benchmark, metric and parameters, and within those the best first.
    pub rows: Vec<ReportRow>,
    /// What takes the place of `rows` in an overview, where they pool several cards.
    pub(super) condensed: Option<Vec<ReportRow>>,
    /// By benchmark and reason: how many results, and of which devices.
    pub left_out: BTreeMap<String, BTreeMap<LeftOut, (usize, Vec<String>)>>,
    /// The benchmarks and metrics that there are, whatever the filter.
    pub tests: BTreeMap<String, Vec<String>>,
}

fn of_benchmark<'r>(rows: &'r [ReportRow], benchmark: &str) -> &'r [ReportRow] {
    let start = rows.partition_point(|row| row.benchmark.as_str() < benchmark);
    &rows[start..rows.partition_point(|row| row.benchmark.as_str() <= benchmark)]
}

impl Report {
    /// The keys of a row that its CSV has, parted by spaces.
    pub fn csv_columns(&self) -> String {
        let by = self.rows.first().map_or(&[][..], ReportRow::by).iter().map(|field| field.name());
        let usual = || CSV_COLUMNS.split(' ');
        usual().chain(by.filter(|name| !usual().any(|own| own == *name))).collect::<Vec<_>>().join(" ")
    }

    pub fn empty(normalize: Normalize) -> Self {
        Self { normalize, ..Self::default() }
    }

    pub(super) fn note_test(&mut self, head: &Head) {
        if !self
            .tests
            .get(head.benchmark.as_str())
            .is_some_and(|metrics| metrics.iter().any(|metric| *metric == head.metric))
        {
            self.tests.entry(head.benchmark.to_string()).or_default().push(head.metric.to_string());
        }
    }

    pub(super) fn leave_out(&mut self, head: &Head, reason: LeftOut, count: usize) {
        /// If more devices than this were left out, the note does not name them.
        const NAMED: usize = 4;
        if count > 0 {
            let (total, devices) =
                self.left_out.entry(head.benchmark.to_string()).or_default().entry(reason).or_default();
            *total += count;
            if let Some(device) = head
                .device
                .as_ref()
                .filter(|device| devices.len() <= NAMED && !devices.iter().any(|known| known == *device))
            {
                devices.push(device.to_string());
            }
        }
    }

    pub fn rows_of(&self, benchmark: &str) -> &[ReportRow] {
        of_benchmark(&self.rows, benchmark)
    }

    /// The rows to make a benchmark's overview of.
    pub fn overview_rows(&self, benchmark: &str) -> &[ReportRow] {
        of_benchmark(self.condensed.as_ref().unwrap_or(&self.rows), benchmark)
    }

    /// The rows of each benchmark.
    pub fn benchmarks(&self) -> impl Iterator<Item = &[ReportRow]> {
        self.rows.chunk_by(|left, right| left.benchmark == right.benchmark)
    }
}
