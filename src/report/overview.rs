//! Condenses a benchmark's rows to one line for each card, clock and workload, or for each slice, with a few headline columns.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::head::natural_order;
use super::{Field, Normalize, ReportRow};
use crate::record::Role;

#[derive(Debug)]
pub(crate) struct Overview<'r> {
    pub columns: Vec<String>,
    /// Ranked by the first column, or in the order of time. Each line has a row, or none, for each column.
    pub lines: Vec<Vec<Option<&'r ReportRow>>>,
    pub method: Option<Method>,
    /// The parameters that set its lines apart from the benchmark's other overviews.
    pub contest: Vec<(&'r str, &'r str)>,
}

/// Rows by their line, and then by their column.
type Cells<'r> = BTreeMap<usize, BTreeMap<usize, &'r ReportRow>>;

/// How the figure of a column was picked.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Method {
    HeadlineWidth(u64),
    /// No run has the headline width.
    NarrowestWidth,
    /// In the benchmark's own words.
    Described(&'static str),
}

/// The vector width that stands for all, in a benchmark that sweeps one.
fn shown_width(rows: &[ReportRow]) -> Option<(u64, Method)> {
    if let Some(width) = rows.iter().find_map(|row| row.test().headline_width()) {
        return Some((width, Method::HeadlineWidth(width)));
    }
    let narrowest = rows.iter().filter_map(|row| row.test().width_parameter()).map(|(width, _)| width).min()?;
    Some((narrowest, Method::NarrowestWidth))
}

/// The column that a row is a candidate for; `None` if the overview leaves it to the full table.
fn column(row: &ReportRow, shown_width: Option<u64>) -> Option<String> {
    let test = row.test();
    if test.width_parameter().is_some_and(|(width, _)| Some(width) != shown_width) {
        return None;
    }
    test.headline(row.limited_by)
}

/// A taught tool may print one metric in units that cannot be converted. Each of those gets a column of its own.
fn part_by_unit(candidates: &mut [(&ReportRow, String)]) {
    let mut measures: BTreeMap<String, BTreeSet<(&str, bool)>> = BTreeMap::new();
    for (row, column) in candidates.iter() {
        let (_, base_unit, is_lower_better) = row.measure();
        measures.entry(column.clone()).or_default().insert((base_unit, is_lower_better));
    }
    for (row, column) in candidates {
        let own = &measures[column.as_str()];
        if own.iter().filter(|(base_unit, _)| *base_unit == row.base_unit).count() > 1 {
            *column += &format!(" in {}, {} is better", row.base_unit, row.better.name());
        } else if own.len() > 1 {
            *column += &format!(" in {}", row.base_unit);
        }
    }
}

/// Of the candidates for a cell, the largest transfer is shown, and of those the one with the best `figure`.
pub(super) fn claim_to_cell(row: &ReportRow, figure: f64) -> (Option<u64>, f64) {
    let size = row.test().number(Role::TransferSize).filter(|_| !row.description.headlines.takes_best_size);
    (size, row.better.merit(figure))
}

/// For each line, the rows that could stand in each of its columns. Also how a width was picked, if one was.
pub(super) fn candidates(rows: &[ReportRow]) -> (Vec<BTreeMap<String, Vec<&ReportRow>>>, Option<Method>) {
    let (width, by_width) = shown_width(rows).unzip();
    let mut candidates: Vec<(&ReportRow, String)> =
        rows.iter().filter_map(|row| Some((row, column(row, width)?))).collect();
    if candidates.is_empty() {
        candidates.extend(rows.iter().map(|row| (row, row.metric.to_string())));
    }
    part_by_unit(&mut candidates);
    let mut lines: BTreeMap<_, BTreeMap<String, Vec<&ReportRow>>> = BTreeMap::new();
    candidates
        .into_iter()
        .for_each(|(row, column)| lines.entry(row.line()).or_default().entry(column).or_default().push(row));
    (lines.into_values().collect(), by_width)
}

/// A line is ranked by the first column that it has, behind the lines that have an earlier one. Those that are
/// ranked apart come last.
fn rank(line: &[Option<&ReportRow>]) -> Option<(bool, usize, f64)> {
    line.iter().enumerate().find_map(|(column, row)| Some(((*row)?.is_apart, column, -(*row)?.goodness())))
}

impl<'r> Overview<'r> {
    /// `rows` are of one benchmark.
    pub fn new(rows: &'r [ReportRow]) -> Self {
        let headlines = &rows[0].description.headlines;
        let (by_line, by_width) = candidates(rows);
        let distinct: BTreeSet<&String> = by_line.iter().flat_map(BTreeMap::keys).collect();
        let mut columns: Vec<String> = distinct.into_iter().cloned().collect();
        let position =
            |column: &str| headlines.order.iter().position(|start| column.starts_with(start)).unwrap_or(usize::MAX);
        columns.sort_by(|left, right| position(left).cmp(&position(right)).then_with(|| natural_order(left, right)));

        let claim = |row: &ReportRow| claim_to_cell(row, row.median);
        let best = |rows: &Vec<&'r ReportRow>| {
            rows.iter().copied().reduce(|shown, row| if claim(row) > claim(shown) { row } else { shown })
        };
        let lines =
            by_line.iter().map(|cells| columns.iter().map(|column| best(cells.get(column)?)).collect()).collect();
        Self { columns, lines, method: by_width.or(headlines.method.map(Method::Described)), contest: Vec::new() }
            .ranked()
    }

    /// Members are ranked by the column that most of them have.
    fn ranked(self) -> Self {
        let is_of_members = self.lines.iter().flatten().flatten().any(|row| row.by().contains(&Field::Author));
        let filled = |column: &usize| self.lines.iter().filter(|line| line[*column].is_some()).count();
        let fullest = (0..self.columns.len()).rev().max_by_key(filled).filter(|_| is_of_members);
        self.ranked_by(fullest.unwrap_or(0))
    }

    /// That column comes first.
    pub fn ranked_by(mut self, column: usize) -> Self {
        self.columns[..=column].rotate_right(1);
        self.lines.iter_mut().for_each(|line| line[..=column].rotate_right(1));
        self.lines.sort_by(|left, right| rank(left).partial_cmp(&rank(right)).unwrap_or(Ordering::Equal));
        self.lines.sort_by_cached_key(|line| line.iter().flatten().next().and_then(|row| row.time_order()));
        self
    }

    /// An overview for each model or preset, the one with the most lines first. Shares of a limit need no parting.
    pub fn by_contest(self, normalize: Normalize) -> Vec<Self> {
        let mut contests: BTreeMap<Vec<(&str, &str)>, Cells<'r>> = BTreeMap::new();
        for (place, line) in self.lines.iter().enumerate() {
            for (column, row) in line.iter().enumerate().filter_map(|(column, row)| Some((column, (*row)?))) {
                contests.entry(row.contest()).or_default().entry(place).or_default().insert(column, row);
            }
        }
        let is_by_work = self.lines.iter().flatten().flatten().all(|row| row.work().is_some());
        if contests.len() < 2 || (normalize == Normalize::Peak && is_by_work) {
            return vec![self];
        }
        let of_contest = |(contest, lines): (Vec<(&'r str, &'r str)>, Cells<'r>)| {
            let columns: BTreeSet<usize> = lines.values().flat_map(BTreeMap::keys).copied().collect();
            let title = |column: &usize| {
                contest.iter().fold(self.columns[*column].clone(), |title, (_, value)| {
                    title.replacen(&format!(" {value}"), "", 1)
                })
            };
            let lines = lines.values().map(|cells| columns.iter().map(|column| cells.get(column).copied()).collect());
            Self { columns: columns.iter().map(title).collect(), lines: lines.collect(), method: self.method, contest }
                .ranked()
        };
        let mut all: Vec<Self> = contests.into_iter().map(of_contest).collect();
        all.sort_by_key(|own| std::cmp::Reverse(own.lines.len()));
        all
    }

    /// Such as `preset 4K`. Empty where the benchmark has no other overview.
    pub fn contest_label(&self) -> String {
        self.contest
            .iter()
            .map(|(name, value)| format!("{} {value}", name.replace('_', " ")))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The parameters that say what the lines have run, in the benchmark's order.
    pub fn workload_names(&self) -> Vec<&'static str> {
        let rows = || self.lines.iter().flatten().flatten();
        let parameters = rows().next().map_or(&[][..], |row| row.description.parameters);
        let names = parameters.iter().filter(|(_, role)| role.has_own_lines()).map(|(name, _)| *name);
        let names = names.filter(|name| self.contest.iter().all(|(shared, _)| shared != name));
        names.filter(|name| rows().any(|row| row.params.get(name).is_some())).collect()
    }

    /// One column's rows, the best first, and then those that are ranked apart.
    pub fn ranking(&self, column: usize) -> Vec<&'r ReportRow> {
        let mut rows: Vec<&ReportRow> = self.lines.iter().filter_map(|line| line[column]).collect();
        rows.sort_by(|left, right| {
            left.is_apart.cmp(&right.is_apart).then(right.goodness().total_cmp(&left.goodness()))
        });
        rows
    }
}
