//! Follows each test of each GPU over time, and names its drifts and steps. docs/slicing.md gives the rules.

mod axis;
mod change;
mod curve;
mod search;
mod series;

use std::collections::BTreeSet;

pub(crate) use axis::Axis;
pub(crate) use change::{Altered, Change};
pub(crate) use curve::{Day, Shape, value_on};
pub(crate) use series::{FIELDS, Machine, Replacement, Series};

use super::Report;
use crate::parallel;
use crate::record::median;

/// The chance that normal noise alone gives a change anywhere, however many series there are.
const FALSE_ALARM: f64 = 0.002;

#[derive(Debug)]
pub(crate) struct Trend<'r> {
    pub axis: Axis,
    /// The series of each test and card that have two days or more.
    pub tests: Vec<Vec<Series<'r>>>,
    /// By date.
    pub changes: Vec<Change>,
    pub replacements: Vec<Replacement<'r>>,
    /// How many results have no place on the axis.
    pub undated: usize,
    pub tolerance_percent: f64,
}

impl<'r> Trend<'r> {
    /// `report` is by [`FIELDS`], and by the label that is the axis.
    pub fn new(report: &'r Report, axis: Axis, tolerance_percent: f64) -> Self {
        let (tests, undated) = series::by_test(report, &axis);
        let points: usize = tests.iter().flatten().map(|series| series.points.len()).sum();
        let (penalty, tolerance) =
            (2.0 * (points.max(1) as f64 / FALSE_ALARM).ln(), (tolerance_percent / 100.0).ln_1p());
        let sightings = parallel::map(&tests, |all| search::sightings(all, penalty, tolerance));
        let (changes, replacements) = (change::gather(&tests, sightings, axis.noun()), series::replacements(report));
        Self { axis, changes, replacements, tests, undated, tolerance_percent }
    }

    pub fn dates(&self) -> BTreeSet<Day> {
        self.tests.iter().flatten().flat_map(|series| &series.points).map(|(date, _)| *date).collect()
    }

    pub fn machine_count(&self) -> usize {
        self.tests.iter().flatten().map(|series| &series.machine).collect::<BTreeSet<_>>().len()
    }

    pub fn gpu_count(&self) -> usize {
        self.tests
            .iter()
            .flatten()
            .map(|series| (&series.machine, series.gpu.unwrap_or(0)))
            .collect::<BTreeSet<_>>()
            .len()
    }

    /// How many series have several runs on each of their days. Those may be of GPUs that the log does not number.
    pub fn pooled_count(&self) -> usize {
        self.tests
            .iter()
            .flatten()
            .filter(|series| series.gpu.unwrap_or(0) == 0 && series.points.iter().all(|(_, row)| row.runs > 1))
            .count()
    }

    /// The series in which a change shows most clearly.
    pub fn evidence(&self, change: &Change) -> Vec<&Series<'r>> {
        let (test, members) = &change.shown_by[0];
        members.iter().map(|index| &self.tests[*test][*index]).collect()
    }
}

/// The median of some series on each day that any of them has.
pub(crate) fn medians<'s, 'r: 's>(all: impl IntoIterator<Item = &'s Series<'r>>) -> Vec<(Day, f64)> {
    let mut by_date: std::collections::BTreeMap<Day, Vec<f64>> = Default::default();
    for (date, row) in all.into_iter().flat_map(|series| &series.points) {
        by_date.entry(*date).or_default().push(row.median);
    }
    by_date.into_iter().map(|(date, mut figures)| (date, median(&mut figures))).collect()
}
