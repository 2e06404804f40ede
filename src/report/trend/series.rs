//! One test of one GPU, day by day.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use super::axis::Axis;
use super::curve::{Curve, Day, value_on};
use crate::record::{Role, day_of};
use crate::report::facts::undated_parts;
use crate::report::{Field, Report, ReportRow};

/// What the rows of a trend's report are by.
pub(crate) const FIELDS: [Field; 6] =
    [Field::Device, Field::KnownNode, Field::Author, Field::Gpu, Field::Date, Field::File];

/// A node, or the machine of a member of a forum. With neither, it is the one machine that the logs are taken to be of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Machine {
    pub node: Option<CompactString>,
    pub author: Option<CompactString>,
    /// Logs that run side by side are of different machines or GPUs. This is the part of their paths that tells which.
    pub log: Option<CompactString>,
}

impl Machine {
    pub fn name(&self) -> Option<String> {
        let parts: Vec<&str> =
            [self.node.as_deref().or(self.author.as_deref()), self.log.as_deref()].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(" "))
    }
}

#[derive(Debug)]
pub(crate) struct Series<'r> {
    pub machine: Machine,
    pub gpu: Option<u32>,
    /// In the order of their days.
    pub points: Vec<(Day, &'r ReportRow)>,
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
        self.points.iter().map(|(date, row)| (*date, row.better.merit(row.median.ln()))).collect()
    }

    pub fn on(&self, date: Day) -> &'r ReportRow {
        value_on(&self.points, date)
    }

    /// The days on which its driver or platform is another than before.
    pub(super) fn events(&self) -> Vec<Day> {
        let software = |row: &'r ReportRow| row.pool.occasions().next().map(|own| (&own.driver, &own.platform));
        let changes = self.points.windows(2).filter(|pair| software(pair[0].1) != software(pair[1].1));
        changes.map(|pair| pair[1].0).collect()
    }
}

/// Logs that each go on for several days are of different GPUs if their days overlap, or if only their folders differ.
fn parted_by_log(series: Series<'_>) -> Vec<Series<'_>> {
    if series.machine.author.is_some() {
        return vec![series];
    }
    let days: HashSet<Day> = series.points.iter().map(|(date, _)| *date).collect();
    let has_overlap = days.len() < series.points.len();
    if !has_overlap && series.machine.node.is_some() {
        return vec![series];
    }
    let mut by_log: BTreeMap<Vec<String>, Vec<(Day, &ReportRow)>> = BTreeMap::new();
    for point in &series.points {
        let file = point.1.pool.occasions().next().map_or("", |occasion| &occasion.file);
        by_log.entry(undated_parts(file)).or_default().push(*point);
    }
    let goes_on = |points: &&Vec<(Day, _)>| points.iter().any(|(date, _)| *date != points[0].0);
    let has_one_name = by_log.keys().map(|parts| parts.first()).collect::<HashSet<_>>().len() == 1;
    if by_log.values().filter(goes_on).count() < 2 || !(has_overlap || has_one_name) {
        return vec![series];
    }
    let is_shared = |part: &String| by_log.keys().all(|parts| parts.contains(part));
    let of_log = |(parts, points): (&Vec<String>, &Vec<_>)| {
        let own: Vec<&str> = parts.iter().rev().filter(|part| !is_shared(part)).map(String::as_str).collect();
        let machine = Machine { log: Some(own.join("/").into()), ..series.machine.clone() };
        Series { machine, gpu: series.gpu, points: points.clone() }
    };
    by_log.iter().map(of_log).collect()
}

/// Of several logs of one day, the middle one stands for all.
fn with_one_point_a_day(mut series: Series<'_>) -> Series<'_> {
    series.points.sort_by(|left, right| left.0.cmp(&right.0).then(left.1.median.total_cmp(&right.1.median)));
    series.points = series.points.chunk_by(|one, next| one.0 == next.0).map(|day| day[day.len() / 2]).collect();
    series
}

/// A GPU whose results end under one name and go on under another.
#[derive(Debug)]
pub(crate) struct Replacement<'r> {
    pub machine: Machine,
    pub gpu: Option<u32>,
    pub old: (&'r str, NaiveDate),
    pub new: (&'r str, NaiveDate),
}

pub(super) fn replacements(report: &Report) -> Vec<Replacement<'_>> {
    // The first and the last day of each card.
    let mut cards: BTreeMap<_, BTreeMap<&str, (NaiveDate, NaiveDate)>> = BTreeMap::new();
    for row in &report.rows {
        let Some((own, device)) = row.pool.occasions().next().zip(row.device.as_deref()) else { continue };
        let Some(date) = own.date.as_deref().and_then(day_of) else { continue };
        let span =
            cards.entry((&own.node, &own.author, own.gpu_index)).or_default().entry(device).or_insert((date, date));
        *span = (span.0.min(date), span.1.max(date));
    }
    let mut found = Vec::new();
    for ((node, author, gpu), spans) in cards {
        let mut spans = Vec::from_iter(spans);
        spans.sort_by_key(|(_, span)| *span);
        for pair in spans.windows(2).filter(|pair| pair[0].1.1 < pair[1].1.0) {
            let machine = Machine { node: node.clone(), author: author.clone(), log: None };
            found.push(Replacement { machine, gpu, old: (pair[0].0, pair[0].1.1), new: (pair[1].0, pair[1].1.0) });
        }
    }
    found
}

/// The series of each test and card, in the order of the report. The cells of a matrix count as one test. Also the
/// number of results that have no place on the axis.
pub(super) fn by_test<'r>(report: &'r Report, axis: &Axis) -> (Vec<Vec<Series<'r>>>, usize) {
    let (mut tests, mut positions, mut undated) = (Vec::<BTreeMap<_, Series<'_>>>::new(), HashMap::default(), 0);
    for row in report.rows.iter().filter(|row| row.median > 0.0 && !row.test().is_on_curve()) {
        let Some(occasion) = row.pool.occasions().next() else { continue };
        let Some(date) = axis.day_of(row) else {
            undated += row.runs;
            continue;
        };
        let test = (
            &row.benchmark,
            row.measure(),
            row.test().params_without(|role| role.is_end() || role == Role::Finding),
            row.limited_by,
            &row.device,
        );
        let position = *positions.entry(test).or_insert(tests.len());
        if position == tests.len() {
            tests.push(BTreeMap::new());
        }
        let (machine, gpu) =
            (Machine { node: occasion.node.clone(), author: occasion.author.clone(), log: None }, occasion.gpu_index);
        // Only its node shows that an unknown device is the same from one day to the next. Who gives each run a
        // label to follow says so too.
        let place = row.place.as_ref().filter(|_| machine.node.is_none() && axis.is_of_dates());
        let series = tests[position].entry((machine.clone(), gpu, row.test().settings(), place));
        series.or_insert(Series { machine, gpu, points: Vec::new() }).points.push((date, row));
    }
    let finish = |all: BTreeMap<_, _>| {
        let mut all: Vec<Series<'_>> = all.into_values().flat_map(parted_by_log).map(with_one_point_a_day).collect();
        all.retain(|series| series.points.len() > 1);
        all.sort_by(|left, right| (&left.machine, left.gpu).cmp(&(&right.machine, right.gpu)));
        all
    };
    (tests.into_iter().map(finish).filter(|all| !all.is_empty()).collect(), undated)
}
