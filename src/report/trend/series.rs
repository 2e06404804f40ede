//! One test of one GPU, day by day.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use compact_str::CompactString;
use foldhash::HashMap;

use super::curve::{Curve, Day};
use crate::record::{Role, day_of};
use crate::report::{Field, Report, ReportRow};

/// What the rows of a trend's report are by.
pub(crate) const FIELDS: [Field; 5] = [Field::Device, Field::KnownNode, Field::Author, Field::Gpu, Field::Date];

/// A node, or the machine of a member of a forum. With neither, it is the one machine that the logs are taken to be of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Machine {
    pub node: Option<CompactString>,
    pub author: Option<CompactString>,
}

impl Machine {
    pub fn name(&self) -> Option<&str> {
        self.node.as_deref().or(self.author.as_deref())
    }
}

#[derive(Debug)]
pub(crate) struct Series<'r> {
    pub machine: Machine,
    pub gpu: Option<u32>,
    /// In the order of their days.
    pub points: Vec<(NaiveDate, &'r ReportRow)>,
}

pub(super) fn day(date: NaiveDate) -> Day {
    date.num_days_from_ce()
}

impl<'r> Series<'r> {
    /// A row that stands for its test and its card.
    pub fn row(&self) -> &'r ReportRow {
        self.points[0].1
    }

    /// The two GPUs of a copy between GPUs.
    pub fn pair(&self) -> Option<(u64, u64)> {
        self.row().test().ends().filter(|(from, to)| from != to)
    }

    pub(super) fn curve(&self) -> Curve {
        self.points.iter().map(|(date, row)| (day(*date), row.better.merit(row.median.ln()))).collect()
    }

    /// Its run on this day, or else the last one before it, or else its first.
    pub fn on(&self, date: NaiveDate) -> &'r ReportRow {
        self.points[self.points.partition_point(|(own, _)| *own <= date).saturating_sub(1)].1
    }

    /// The days on which its driver or platform is another than before.
    pub(super) fn events(&self) -> Vec<Day> {
        let software = |row: &'r ReportRow| row.pool.occasions().next().map(|own| (&own.driver, &own.platform));
        let changes = self.points.windows(2).filter(|pair| software(pair[0].1) != software(pair[1].1));
        changes.map(|pair| day(pair[1].0)).collect()
    }
}

/// The series of each test and card, in the order of the report. The cells of a matrix count as one test. Also the
/// number of results that have no date.
pub(super) fn by_test(report: &Report) -> (Vec<Vec<Series<'_>>>, usize) {
    let (mut tests, mut positions, mut undated) = (Vec::<BTreeMap<_, Series<'_>>>::new(), HashMap::default(), 0);
    for row in report.rows.iter().filter(|row| row.median > 0.0) {
        let Some(occasion) = row.pool.occasions().next() else { continue };
        let Some(date) = occasion.date.as_deref().and_then(day_of) else {
            undated += row.runs;
            continue;
        };
        let test =
            (&row.benchmark, row.measure(), row.test().params_without(Role::is_end), row.limited_by, &row.device);
        let position = *positions.entry(test).or_insert(tests.len());
        if position == tests.len() {
            tests.push(BTreeMap::new());
        }
        let (machine, gpu) =
            (Machine { node: occasion.node.clone(), author: occasion.author.clone() }, occasion.gpu_index);
        // Only its node shows that an unknown device is the same from one day to the next.
        let place = row.place.as_ref().filter(|_| machine.node.is_none());
        let series = tests[position].entry((machine.clone(), gpu, &row.params, place));
        series.or_insert(Series { machine, gpu, points: Vec::new() }).points.push((date, row));
    }
    let finish = |all: BTreeMap<_, _>| {
        let mut all: Vec<Series<'_>> = all.into_values().collect();
        for series in &mut all {
            series.points.sort_by_key(|(date, _)| *date);
            series.points.dedup_by_key(|(date, _)| *date);
        }
        all.retain(|series| series.points.len() > 1);
        all
    };
    (tests.into_iter().map(finish).filter(|all| !all.is_empty()).collect(), undated)
}
