//! Where the user's own results stand among the corpus's: their bars, and those of their neighbours.

use super::picker::{MOST_BARS, Picker, Ranking, Wanted};
use super::source::source;
use super::{Body, Chart};
use crate::render::test_label;
use crate::report::overview::Overview;
use crate::report::{Normalize, Report, ReportRow};

/// A chart has about so many bars of other cards.
const NEIGHBOURS: usize = 12;

/// One test in which own results and the corpus's can be ranked together.
pub(crate) struct Standing<'r> {
    ranking: Ranking<'r>,
    normalize: Normalize,
}

/// Leaves out what the own rows cannot be held against: CPUs, and as measured the runs of other models.
fn comparable(mut ranking: Ranking<'_>, normalize: Normalize) -> Option<Standing<'_>> {
    let kind = |row: &ReportRow| {
        (
            row.is_kind("cpu"),
            row.test().gpus() > 1,
            (normalize == Normalize::None).then(|| format!("{:?}", row.contest())),
        )
    };
    let own_kinds: std::collections::BTreeSet<_> =
        ranking.rows.iter().filter(|row| row.is_own()).map(|row| kind(row)).collect();
    ranking.rows.retain(|row| own_kinds.contains(&kind(row)));
    ranking.rows.iter().any(|row| !row.is_own()).then_some(Standing { ranking, normalize })
}

/// The columns of the overview or, where the own runs have none of those, the single tests. The report is of one benchmark.
pub(crate) fn all_in(report: &Report) -> Vec<Standing<'_>> {
    if report.rows.is_empty() {
        return Vec::new();
    }
    let overview = Overview::new(&report.rows);
    let of_column = |(index, column): (usize, &String)| {
        let ranking = Ranking { subject: column.clone(), method: overview.method, rows: overview.ranking(index) };
        comparable(ranking, report.normalize)
    };
    let headlines: Vec<Standing<'_>> = overview.columns.iter().enumerate().filter_map(of_column).collect();
    if !headlines.is_empty() {
        return headlines;
    }
    let tests = report.rows.chunk_by(|left, right| left.measure() == right.measure() && left.params == right.params);
    let ranking = |rows: &'_ [ReportRow]| test_label(&rows[0].metric, &rows[0].params);
    let rankings = tests.map(|rows| Ranking { subject: ranking(rows), method: None, rows: rows.iter().collect() });
    rankings.filter_map(|ranking| comparable(ranking, report.normalize)).collect()
}

impl Standing<'_> {
    pub fn subject(&self) -> &str {
        &self.ranking.subject
    }

    /// The best first.
    pub fn rows(&self) -> &[&ReportRow] {
        &self.ranking.rows
    }

    pub fn own_places(&self) -> Vec<usize> {
        (0..self.ranking.rows.len()).filter(|place| self.ranking.rows[*place].is_own()).take(MOST_BARS / 2).collect()
    }

    /// The own rows, the corpus's rows of the same cards, the leader, and the nearest of the others.
    fn shown_places(&self) -> Vec<usize> {
        let (rows, own) = (&self.ranking.rows, self.own_places());
        let is_same_card = |place: usize| own.iter().any(|at| rows[*at].device == rows[place].device);
        let distance = |place: usize| own.iter().map(|at| at.abs_diff(place)).min();
        let mut others: Vec<usize> = (0..rows.len()).filter(|place| !rows[*place].is_own()).collect();
        others.sort_by_cached_key(|place| (*place != 0, !is_same_card(*place), distance(*place)));
        let mut shown: Vec<usize> = others.into_iter().take(NEIGHBOURS).chain(own).collect();
        shown.sort_unstable();
        shown
    }

    pub fn chart(&self) -> Chart {
        let (Ranking { subject, method, rows }, places) = (&self.ranking, self.shown_places());
        let first = std::slice::from_ref(rows[0]);
        let picker = Picker { rows: first, overview_rows: first, normalize: self.normalize, wanted: Wanted::default() };
        let shown = places.iter().map(|place| rows[*place]).collect();
        let mut chart = picker.bars(&Ranking { subject: subject.clone(), method: *method, rows: shown });
        if let Body::Bars(bars) = &mut chart.body {
            for (bar, place) in bars.bars.iter_mut().zip(&places) {
                let rank = if bar.is_apart { String::new() } else { format!("{}. ", place + 1) };
                (bar.label, bar.is_own) = (rank + &bar.label, rows[*place].is_own());
            }
        }
        chart.subtitle += "; the pasted results are in bold";
        if places.len() < rows.len() {
            chart.subtitle += &format!(", among {} of all {} places", places.len(), rows.len());
        }
        chart.source = source(places.iter().map(|place| rows[*place]));
        chart.name += "-among-corpus";
        chart
    }
}
