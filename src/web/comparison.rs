//! One benchmark's ranking over all the runs, with its charts, and the standing of the run that is shown.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foldhash::HashMap;
use serde::Serialize;

use super::reading::Read;
use super::standing::{Stood, stood};
use super::view::View;
use crate::read::source_lines;
use crate::record::{Id, Record};
use crate::render::chart::{self, Wanted};
use crate::render::html::figures::{Figures, Told};
use crate::render::html::grid::Grid;
use crate::render::html::picture::Picture;
use crate::render::report::{Extent, ReportTables};
use crate::render::{Mask, count, format};
use crate::report::overview::Overview;
use crate::report::{Report, ReportRow};

/// Of all the tables of a view together. More would make the page slow.
const MOST_ROWS: usize = 500;

#[derive(Serialize)]
pub(super) struct Comparison {
    /// What the reader can rank by, and which of them it is.
    tests: Vec<String>,
    test: Option<String>,
    standing: Stood,
    /// It has more than one card, clock, run or member.
    has_rivals: bool,
    tables: Vec<Grid>,
    /// Says what did not fit.
    note: Option<String>,
    charts: Vec<Picture>,
    /// As `agg report` writes the tables.
    markdown: String,
    bbcode: String,
    /// For each figure, the questions that correct its runs.
    questions: BTreeMap<usize, BTreeSet<Id>>,
    #[serde(flatten)]
    figures: Told,
}

/// The overview's column of the worst figure that is wrong, if it is of this benchmark.
fn worst_test(read: &Read, benchmark: &str) -> Option<String> {
    read.with_answer(|answer| {
        let leads = answer.findings.iter().filter_map(|finding| answer.judgements[finding.members[0]].record());
        leads.filter(|own| own.result.benchmark() == benchmark).find_map(|own| own.result.test().headline(own.bound()))
    })
}

/// Two runs of one card are before and after, and must not be pooled.
fn ranked<'r>(runs: &'r [Read], view: &View) -> Result<(Vec<Record<'r>>, Report)> {
    let by: &[&str] = match () {
        _ if view.is_by_member => &["author", "device"],
        _ if runs.iter().filter(|run| !view.records([*run]).is_empty()).count() > 1 => &["device", "file"],
        _ => &[],
    };
    let records = view.records(runs);
    let report = view.report(&records, by, &runs[0].tools)?;
    Ok((records, report))
}

/// As `agg report --format csv` writes it.
pub(super) fn csv(runs: &[Read], view: &View) -> Result<String> {
    let ((_, report), mut text) = (ranked(runs, view)?, Vec::new());
    format::csv::rows(&report.rows, &report.csv_columns(), &mut text)?;
    Ok(String::from_utf8(text)?)
}

fn columns(report: &Report) -> Vec<String> {
    let overviews = |rows: &[ReportRow]| {
        let all = Overview::new(report.overview_rows(&rows[0].benchmark)).by_contest(report.normalize);
        Vec::from_iter(all.into_iter().flat_map(|own| own.columns))
    };
    report.benchmarks().flat_map(overviews).collect()
}

pub(super) fn comparison(runs: &[Read], shown: &Read, view: &View) -> Result<Comparison> {
    let (records, report) = ranked(runs, view)?;
    let has_rivals = report.rows.iter().any(|row| row.line() != report.rows[0].line());
    let mut tests = columns(&report);
    let worst = || worst_test(shown, &view.benchmark).filter(|own| !has_rivals && tests.contains(own));
    let test = view.test.clone().or_else(worst).or(tests.first().filter(|_| has_rivals).cloned());
    let standing = stood(shown, view, test.as_deref())?;
    let test = test.or(standing.tests.first().or(tests.first()).cloned());
    let mut seen = BTreeSet::new();
    tests.extend(standing.tests.iter().chain(&test).cloned());
    tests.retain(|own| seen.insert(own.clone()));

    let (extent, normalize) = (if view.is_full { Extent::Full } else { Extent::Overview }, report.normalize);
    let ranked_by = test.clone().filter(|_| has_rivals);
    let mut tables = ReportTables { extent, normalize, is_mixed: false, has_credits: true, ranked_by }.tables(&report);
    let mask = &Mask::of_documents(runs.iter().flat_map(|run| &run.documents));
    let (markdown, bbcode) = (format::markdown::tables(&tables, mask), format::bbcode::tables(&tables, mask));

    let (total, mut room): (usize, _) = (tables.iter().map(|table| table.rows.len()).sum(), MOST_ROWS);
    tables.retain_mut(|table| {
        let has_room = room > 0;
        table.rows.truncate(room);
        room -= table.rows.len();
        has_room
    });
    let stretches = runs.iter().flat_map(|run| &run.stretches);
    let by_target: HashMap<(Id, Id), Id> =
        stretches.flat_map(|own| own.targets.iter().map(|target| ((own.document, *target), own.id))).collect();
    let question = |position: &u32| {
        let Record { result, document } = records[*position as usize];
        [result.figure.id, result.run.block].iter().find_map(|target| by_target.get(&(document.id, *target)).copied())
    };
    // A member's row holds only their best run, and its correction is for the others too.
    let owner = |at: u32| {
        (records[at as usize].result.run.author().map(str::to_lowercase), records[at as usize].result.device())
    };
    let mut by_owner: HashMap<_, BTreeSet<Id>> = HashMap::default();
    for at in (0..records.len() as u32).filter(|_| view.is_by_member) {
        by_owner.entry(owner(at)).or_default().extend(question(&at));
    }
    let (mut figures, mut questions) = (Figures::new(&records, source_lines), BTreeMap::new());
    let mut index_of = |row: &ReportRow| {
        let index = figures.add(row, normalize);
        let (own, of_member) = (row.pool.records(), by_owner.get(&owner(row.pool.records()[0])));
        questions.insert(index, of_member.cloned().unwrap_or_else(|| own.iter().filter_map(question).collect()));
        Some(index)
    };
    let grids = tables.into_iter().map(|table| Grid::new(table, &mut index_of)).collect();
    let mut charts = chart::for_report(&report, Wanted::default());
    // One bar compares nothing.
    charts.retain(|chart| chart.bars().is_none_or(|own| own.bars.len() > 1));
    Ok(Comparison {
        tests,
        test,
        standing,
        has_rivals,
        tables: grids,
        note: (total > MOST_ROWS)
            .then(|| format!("The first {MOST_ROWS} of {}. A copy has them all.", count(total, "row"))),
        charts: charts.iter().map(|chart| Picture::savable(chart, mask)).collect::<Result<_>>()?,
        markdown,
        bbcode,
        questions,
        figures: figures.finish(),
    })
}
