//! A finished report: its rows, and what it left out.

use std::collections::BTreeMap;

use super::head::Head;
use super::normalize::{LeftOut, Normalize};
use super::row::ReportRow;
use crate::record::Filter;

/// What a report is asked for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Query<'q> {
    pub normalize: Normalize,
    pub filter: &'q Filter,
    /// The names of the fields that make a row. With none, a row is one card at one clock.
    pub by: &'q [String],
    /// A row is only the best of its runs.
    pub best: bool,
}

impl<'q> Query<'q> {
    /// Each card's figures as they were measured.
    pub fn plain(filter: &'q Filter) -> Self {
        Self { normalize: Normalize::None, filter, by: &[], best: false }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Report {
    pub normalize: Normalize,
    /// By benchmark, metric and parameters, and within those the best first.
    pub rows: Vec<ReportRow>,
    /// By benchmark and reason: how many results, and of which devices.
    pub left_out: BTreeMap<(String, LeftOut), (usize, Vec<String>)>,
    /// The benchmarks and metrics that there are, whatever the filter.
    pub tests: BTreeMap<String, Vec<String>>,
}

impl Report {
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
            let (total, devices) = self.left_out.entry((head.benchmark.to_string(), reason)).or_default();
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
        let start = self.rows.partition_point(|row| row.benchmark.as_str() < benchmark);
        &self.rows[start..self.rows.partition_point(|row| row.benchmark.as_str() <= benchmark)]
    }

    /// The rows of each benchmark.
    pub fn benchmarks(&self) -> impl Iterator<Item = &[ReportRow]> {
        self.rows.chunk_by(|left, right| left.benchmark == right.benchmark)
    }
}
