//! A report as tables: the overview and the full ranking.

mod lead;
mod line;
mod notes;

use std::collections::BTreeSet;

pub(crate) use notes::omissions;

use super::words::{is_marked_above_peak, method_label};
use super::{Cell, Scale, Table, count, test_label};
use crate::record::{Better, Bound, Role, rounded, size_label};
use crate::report::overview::Overview;
use crate::report::{Field, LeftOut, Normalize, Report, ReportRow};
use line::Line;
use notes::{Omission, legend};

/// About a screen.
const OVERVIEW_LINES: usize = 32;
const OVERVIEW_COLUMNS: usize = 6;
const RANKED_BY: &str = "Ranked by";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// A screen for each benchmark.
    Screen,
    /// Every card and headline column.
    Overview,
    /// Every row.
    Full,
}

pub(crate) struct ReportTables {
    pub extent: Extent,
    pub normalize: Normalize,
    pub is_mixed: bool,
    /// Each line gets its runs' authors, dates and links.
    pub has_credits: bool,
    /// The column that an overview is ranked by, where it has that, in place of its first.
    pub ranked_by: Option<String>,
}

impl ReportTables {
    pub fn tables(&self, report: &Report) -> Vec<Table> {
        let with_rows = report.benchmarks().map(|rows| rows[0].benchmark.as_str());
        let benchmarks: BTreeSet<&str> = with_rows.chain(report.left_out.keys().map(String::as_str)).collect();
        let applies = |omission: &Omission<'_>| omission.reason != LeftOut::DoesNotApply;
        let mut tables: Vec<Table> =
            benchmarks.into_iter().flat_map(|benchmark| self.with_omissions(report, benchmark, applies)).collect();
        // A sign means the same in every table, so it is explained below the first that has it.
        let mut said: BTreeSet<String> = BTreeSet::new();
        for table in &mut tables {
            table.notes.retain(|note| {
                note.starts_with(RANKED_BY) || note.starts_with("Left out") || said.insert(note.clone())
            });
        }
        tables.retain(|table| !table.rows.is_empty() || !table.notes.is_empty());
        tables.extend(notes::inapplicable(report));
        tables
    }

    /// There is at least one table, which may have only notes.
    pub fn of_benchmark(&self, report: &Report, benchmark: &str) -> Vec<Table> {
        self.with_omissions(report, benchmark, |_| true)
    }

    fn with_omissions(&self, report: &Report, benchmark: &str, is_told: impl Fn(&Omission<'_>) -> bool) -> Vec<Table> {
        let rows = report.rows_of(benchmark);
        let mut tables: Vec<Table> = match self.extent {
            _ if rows.is_empty() => vec![Table::new(benchmark, &[])],
            Extent::Full => {
                let metrics = rows.chunk_by(|left, right| left.measure() == right.measure());
                let mut tables: Vec<Table> = metrics.map(|rows| self.ranking(rows)).collect();
                // One sentence would not do for several models or presets.
                if let [only] = &Overview::new(report.overview_rows(benchmark)).by_contest(self.normalize)[..] {
                    tables[0].lead = lead::lead(only, self.normalize, true);
                }
                tables
            }
            _ => self.overview(rows, report.overview_rows(benchmark)),
        };
        let last = tables.last_mut().expect("each benchmark has a table");
        for omission in notes::omissions_of(report, benchmark).filter(is_told) {
            last.notes.push(omission.note);
            last.hints.extend(omission.hint.map(str::to_owned));
        }
        tables
    }

    fn line<'l>(&self, rows: &'l [&'l ReportRow]) -> Line<'l> {
        Line { rows, normalize: self.normalize, is_mixed: self.is_mixed }
    }

    fn overview<'r>(&self, rows: &[ReportRow], overview_rows: &'r [ReportRow]) -> Vec<Table> {
        let as_asked =
            |overview: Overview<'r>| match overview.columns.iter().position(|own| Some(own) == self.ranked_by.as_ref())
            {
                Some(column) => overview.ranked_by(column),
                None => overview,
            };
        let overviews =
            Vec::from_iter(Overview::new(overview_rows).by_contest(self.normalize).into_iter().map(as_asked));
        let (mut tables, mut shown_lines) = (Vec::new(), 0);
        for overview in &overviews {
            // A table's title and heading take about three lines.
            let is_full = shown_lines > 0 && shown_lines + overview.lines.len() > OVERVIEW_LINES;
            let has_own = self.is_mixed && overview.lines.iter().flatten().flatten().any(|row| row.is_own());
            if self.extent == Extent::Screen && is_full && !has_own {
                continue;
            }
            shown_lines += overview.lines.len() + 3;
            let columns: Vec<usize> = (0..overview.columns.len()).collect();
            let parts =
                columns.chunks(OVERVIEW_COLUMNS).take(if self.extent == Extent::Screen { 1 } else { usize::MAX });
            let first = tables.len();
            tables.extend(parts.map(|columns| self.overview_part(overview, columns)));
            tables[first].lead = lead::lead(overview, self.normalize, overview.columns.len() > 1);
        }
        if overviews.len() > 1 {
            gather_notes(&mut tables);
        }
        let lines = || overviews.iter().flat_map(|own| &own.lines);
        let columns = overviews.iter().map(|own| own.columns.len()).max().unwrap_or(0);
        let is_cut =
            tables.len() < overviews.len() || overviews[0].lines.len() > OVERVIEW_LINES || columns > OVERVIEW_COLUMNS;
        let (benchmark, hints) =
            (as_argument(&rows[0].benchmark), &mut tables.last_mut().expect("rows give a column").hints);
        if self.extent == Extent::Screen && is_cut {
            let is_of_cards =
                overviews.len() == 1 && overviews[0].workload_names().is_empty() && rows[0].by().is_empty();
            hints.push(format!(
                "Cut to a screen: --benchmark {benchmark} shows all {} and {}.",
                count(lines().count(), if is_of_cards { "card" } else { "line" }),
                count(columns, "column")
            ));
        } else if lines().flatten().flatten().count() < rows.len() {
            hints.push(format!(
                "--benchmark {benchmark} --all shows all {}; --metric, --param and --device pick from them.",
                count(rows.len(), "row")
            ));
        }
        tables
    }

    /// A table without rows, and the scale of each of its columns of figures.
    fn overview_heading(&self, overview: &Overview<'_>, columns: &[usize]) -> (Table, Vec<Scale>) {
        let samples: Vec<&ReportRow> =
            columns.iter().filter_map(|column| overview.lines.iter().find_map(|line| line[*column])).collect();
        let scales: Vec<Scale> = samples.iter().map(|row| Scale::of(row, self.normalize)).collect();
        let shared_unit = scales.iter().all(|scale| scale.unit == scales[0].unit).then(|| scales[0].in_words());
        let is_per_unit = shared_unit.is_none() && scales.iter().any(|scale| scale.unit.ends_with(" per CU"));
        let details =
            shared_unit.clone().filter(|unit| !unit.is_empty()).into_iter().chain(overview.method.map(method_label));
        let details: Vec<String> = details.chain(is_per_unit.then(|| "per unit".to_owned())).collect();
        let contest = Some(overview.contest_label()).filter(|label| !label.is_empty());
        let benchmark =
            contest.map_or(samples[0].benchmark.to_string(), |label| format!("{}, {label}", samples[0].benchmark));
        let title = if details.is_empty() { benchmark } else { format!("{benchmark}: {}", details.join(", ")) };

        let mut headers = Line::opening_headers(samples[0].by());
        headers.extend(overview.workload_names().into_iter().map(str::to_owned));
        headers.push("runs".to_owned());
        for ((column, sample), scale) in columns.iter().zip(&samples).zip(&scales) {
            let unit = shared_unit
                .as_ref()
                .map_or_else(|| format!(" ({})", scale.unit.trim_end_matches(" per CU")), |_| String::new());
            headers.push(format!("{}{}{unit}", overview.columns[*column], dagger(sample)));
        }
        headers.push("limit".to_owned());
        headers.extend(Line::CLOSING_HEADERS.map(String::from));
        (Table { headers, ..Table::new(title, &[]) }, scales)
    }

    fn overview_part(&self, overview: &Overview<'_>, columns: &[usize]) -> Table {
        let ((mut table, scales), workload) = (self.overview_heading(overview, columns), overview.workload_names());
        let of_line =
            |line: &Vec<Option<_>>| columns.iter().map(|column| line[*column]).collect::<Vec<Option<&ReportRow>>>();
        let filled = overview.lines.iter().map(of_line).filter(|line| line.iter().any(Option::is_some));
        let mut lines: Vec<(usize, Vec<Option<&ReportRow>>)> = Vec::new();
        for (rank, line) in filled.enumerate() {
            let is_users = || self.is_mixed && line.iter().flatten().any(|row| row.is_own());
            if self.extent != Extent::Screen
                || rank < OVERVIEW_LINES
                || (is_users() && lines.len() < OVERVIEW_LINES + 8)
            {
                lines.push((rank, line));
            }
        }
        let shown: Vec<&ReportRow> = lines.iter().flat_map(|(_, line)| line.iter().flatten().copied()).collect();
        let has_pools = shown.iter().any(|row| row.best_of.unwrap_or(row.runs) > 1);
        for (rank, figures) in &lines {
            let rows: Vec<&ReportRow> = figures.iter().flatten().copied().collect();
            let (line, mut cells) = (self.line(&rows), Vec::new());
            // A line without the first figure has no place among the others.
            cells.extend(line.opening(Some(*rank).filter(|_| figures[0].is_some())));
            cells.extend(workload.iter().map(|name| Cell::or_dash(rows[0].params.get(name))));
            cells.push(line.runs(has_pools));
            cells.extend(figures.iter().zip(&scales).map(|(row, scale)| match row {
                Some(row) => self.figure(row, self.overview_figure(row, scale)),
                None => Cell::or_dash(None::<&str>),
            }));
            cells.push(if columns.len() == 1 { self.limit(rows[0]) } else { Cell::default() });
            cells.extend(line.closing(self.has_credits));
            table.rows.push(cells);
        }
        let first = lines.iter().find_map(|(_, line)| line[0]).filter(|row| row.time_order().is_none());
        if let Some(row) =
            first.filter(|row| lines.len() > 1 && (columns.len() > 1 || row.by().contains(&Field::Author)))
        {
            let end = if row.better == Better::Higher { "highest" } else { "lowest" };
            table.notes.push(format!("{RANKED_BY} {}, the {end} first.", overview.columns[columns[0]]));
        }
        table.notes.extend(legend(&shown, self.normalize, true));
        if shown.iter().any(|row| self.share_of_limit(row).is_some()) {
            table.notes.push("%: the share of the card's limit.".to_owned());
        }
        table.without_empty_columns()
    }

    /// `rows` are of one metric.
    fn ranking(&self, rows: &[ReportRow]) -> Table {
        let (first, scale) = (&rows[0], Scale::of(&rows[0], self.normalize));
        let mut table = Table::new(
            format!("{} {}{}: {}", first.benchmark, first.metric, dagger(first), scale.in_words()),
            &["parameters"],
        );
        table.headers.extend(Line::opening_headers(first.by()));
        let figure = if first.best_of.is_some() { "best" } else { "median" };
        let headers = ["runs", figure, "min", "max", &first.unit, "limit"];
        table.headers.extend(headers.into_iter().chain(Line::CLOSING_HEADERS).map(String::from));
        let has_ranges = rows.iter().any(|row| row.min != row.max);
        for of_test in rows.chunk_by(|left, right| left.test().settings() == right.test().settings()) {
            let mut of_test: Vec<&ReportRow> = of_test.iter().collect();
            of_test.sort_by_cached_key(|row| (row.is_apart, row.time_order()));
            for (rank, row) in of_test.iter().enumerate() {
                let line = self.line(std::slice::from_ref(row));
                let range_end = |value: f64| Cell::from(if has_ranges { scale.show(value) } else { String::new() });
                let mut cells = vec![test_label("", &row.params).trim().into()];
                cells.extend(line.opening(Some(rank)));
                cells.extend([
                    line.runs(true),
                    self.figure(row, scale.show(row.median)),
                    range_end(row.min),
                    range_end(row.max),
                ]);
                let has_other_unit = self.normalize == Normalize::PerClock && scale.unit != row.unit;
                cells.push(if has_other_unit { format!("{:.5}", row.median) } else { String::new() }.into());
                cells.push(self.limit(row));
                cells.extend(line.closing(self.has_credits));
                table.rows.push(cells);
            }
        }
        table.notes = legend(&rows.iter().collect::<Vec<_>>(), self.normalize, false);
        table.without_empty_columns()
    }

    fn figure(&self, row: &ReportRow, text: String) -> Cell {
        let mark = if is_marked_above_peak(row, self.normalize) { " !" } else { "" };
        Cell { figure: Some(row.clone()), ..(text + mark).into() }
    }

    /// Per clock, an architecture stands beside its limit. The chips of one generation may have different ones.
    fn limit(&self, row: &ReportRow) -> Cell {
        if self.normalize != Normalize::PerClock || !row.by().contains(&Field::Architecture) {
            return Cell::default();
        }
        row.limits_per_clock().into_iter().map(rounded).collect::<Vec<_>>().join(", ").into()
    }

    /// A rate of tokens or the like says little by itself, as it depends on the model. Its share of the limit does not.
    fn share_of_limit(&self, row: &ReportRow) -> Option<f64> {
        let peak = row.peak.filter(|_| self.normalize == Normalize::None && row.work().is_some())?;
        Some(row.median * row.dimension.usual_unit().scale / peak)
    }

    fn overview_figure(&self, row: &ReportRow, scale: &Scale) -> String {
        let figure = scale.with_range(row);
        let best_size = row
            .test()
            .number(Role::TransferSize)
            .filter(|_| row.description.headlines.takes_best_size && row.has_one_setting());
        match (self.share_of_limit(row), best_size) {
            (Some(share), _) => format!("{figure} = {:.0}%", 100.0 * share),
            (None, Some(bytes)) => format!("{figure} at {}", size_label(bytes)),
            (None, None) => figure,
        }
    }
}

/// The tables of one benchmark mostly have the same notes, so each is said once, below the last that it holds for.
fn gather_notes(tables: &mut [Table]) {
    let mut said: BTreeSet<String> = BTreeSet::new();
    for table in tables.iter_mut().rev() {
        table.notes.retain(|note| note.starts_with(RANKED_BY) || said.insert(note.clone()));
    }
}

fn dagger(row: &ReportRow) -> &'static str {
    if row.limited_by == Bound::Broadcast { "†" } else { "" }
}

/// A name that a user has chosen, as a shell takes it for one word.
pub(crate) fn as_argument(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "_-.=/:".contains(c));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}
