//! Where the results of a run stand among the corpus's, in words and as a chart.

use anyhow::Result;
use serde::Serialize;

use super::reading::Read;
use super::view::View;
use crate::corpus;
use crate::record::{Record, printable};
use crate::render::chart::standing::{self, Standing};
use crate::render::html::picture::Picture;
use crate::render::report::omissions;
use crate::render::{Scale, subject_label};
use crate::report::{Normalize, ReportRow};

/// Figures within this factor of each other are about the same.
const ALIKE: f64 = 1.1;

#[derive(Default, Serialize)]
pub(super) struct Stood {
    /// The place, or why there is none.
    statement: String,
    chart: Option<Picture>,
    /// All that it could be drawn for.
    #[serde(skip)]
    pub tests: Vec<String>,
}

/// The nearest other card, and how it stands to that.
fn beside_nearest(own: &ReportRow, rows: &[&ReportRow], alike: &str) -> Option<String> {
    let distance = |row: &ReportRow| (row.median / own.median).ln().abs();
    let is_other_card =
        |row: &&&ReportRow| !row.is_own() && !row.is_apart && row.device.is_some() && row.device != own.device;
    let nearest = rows.iter().filter(is_other_card).min_by(|one, other| distance(one).total_cmp(&distance(other)))?;
    let relation = match () {
        _ if distance(nearest) < ALIKE.ln() => alike,
        _ if own.goodness() > nearest.goodness() => "ahead of",
        _ => "behind",
    };
    Some(format!(", and {relation} the {}", subject_label(nearest)))
}

/// `records` are those that the report was made of.
fn among_same_card(
    own: &ReportRow,
    rows: &[&ReportRow],
    records: &[Record<'_>],
    normalize: Normalize,
) -> Option<String> {
    let is_same_card =
        |row: &&&ReportRow| !row.is_own() && row.device == own.device && row.test().gpus() == own.test().gpus();
    let runs = rows.iter().filter(is_same_card).flat_map(|row| row.pool.records().iter().zip(row.pool.heads()));
    let figures: Vec<f64> =
        runs.map(|(at, head)| normalize.scaling(head).of(records[*at as usize].result.value())).collect();
    own.device.as_ref()?;
    let Some(best) =
        figures.iter().copied().max_by(|one, other| own.better.merit(*one).total_cmp(&own.better.merit(*other)))
    else {
        return Some("The corpus has no other run of this card in this test.".to_owned());
    };
    let (ahead, scale) = (
        figures.iter().filter(|figure| own.better.merit(**figure) > own.goodness()).count(),
        Scale::of(own, normalize),
    );
    Some(format!(
        "Among the runs of this card it is number {} of {}; the corpus's best has {} {}.",
        ahead + 1,
        figures.len() + 1,
        scale.show(best),
        scale.in_words()
    ))
}

fn statement(standing: &Standing<'_>, records: &[Record<'_>], normalize: Normalize) -> String {
    let (rows, places, test) = (standing.rows(), standing.own_places(), standing.subject().replace('_', " "));
    let (own, place) = (rows[places[0]], format!("number {} of {}", places[0] + 1, rows.len()));
    let (basis, alike) = match normalize {
        Normalize::None => ("", "about as fast as"),
        Normalize::PerCu => (" per unit, which ranks a unit's speed and not the card's,", "about level with"),
        Normalize::PerClock => (" per unit and clock, which ranks efficiency and not speed,", "about as efficient as"),
        Normalize::Peak => {
            (" as a share of each card's own limit, which ranks efficiency and not speed,", "about as efficient as")
        }
    };
    let who = match () {
        _ if own.is_apart => {
            return "This result is above its limit, so its clock was higher than is given, and it has no rank."
                .to_owned();
        }
        _ if places.len() > 1 => "the best of these".to_owned(),
        _ if own.device.is_some() => format!("the {}", subject_label(own)),
        _ => "this result".to_owned(),
    };
    let like = beside_nearest(own, rows, alike).unwrap_or_default();
    let same_card = among_same_card(own, rows, records, normalize).filter(|_| places.len() == 1).unwrap_or_default();
    format!("In {test}{basis} {who} is {place}{like}. {same_card}").trim_end().to_owned()
}

/// `test` is drawn if the corpus has it, and without one the first that it has.
pub(super) fn stood(read: &Read, view: &View, test: Option<&str>) -> Result<Stood> {
    let own = view.records([read]);
    let mut corpus = corpus::of_benchmark(&view.benchmark, &read.catalog);
    corpus::drop_known_blocks(&mut corpus, own.iter().map(|record| record.result.figure_key()));
    let records: Vec<Record<'_>> = own.iter().copied().chain(corpus.iter().flat_map(Record::all_in)).collect();
    let report = view.report(&records, &[], &read.tools)?;
    let standings = standing::all_in(&report);
    let tests = standings.iter().map(|own| own.subject().to_owned()).collect();
    let Some(shown) = standings.iter().find(|own| test.is_none_or(|test| own.subject() == test)) else {
        let alone = view.report(&own, &[], &read.tools)?;
        let has_work = own.iter().any(|record| record.result.figure.expectation.work.is_some());
        let statement = match () {
            _ if own.is_empty() => {
                format!("{} has no result of this benchmark.", crate::record::capitalized(&read.name))
            }
            _ if alone.rows.is_empty() => omissions(&alone).map(|own| own.note).collect::<Vec<_>>().join(" "),
            _ if has_work && report.normalize == Normalize::None && report.rows.len() > alone.rows.len() => {
                "The corpus has no other run of this workload. “% of peak” ranks it among those of others.".to_owned()
            }
            _ => "The corpus has no other result of this test.".to_owned(),
        };
        return Ok(Stood { statement: printable(&statement), chart: None, tests });
    };
    let (statement, chart) =
        (statement(shown, &records, report.normalize), Picture::savable(&shown.chart(), &read.mask)?);
    Ok(Stood { statement: printable(&statement), chart: Some(chart), tests })
}
