//! What a page tells about a figure: its runs, how each was worked out, and the lines that it comes from.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use crate::record::{Better, Id, ReadDocument, Record, SourceLines, peaks, printable, rounded};
use crate::render::records::{Quote, hardware, occasion, quotes};
use crate::render::words::{differences_label, subject_label};
use crate::render::{Scale, markup, test_label};
use crate::report::{Normalize, ReportRow};

const MOST_RUNS_A_FIGURE: usize = 10;

#[derive(Serialize)]
struct ToldFigure {
    title: String,
    /// How it follows from its runs.
    statement: String,
    /// For sorting and for bars. Unlike the figure shown, it is in one unit for all the rows of a column.
    value: f64,
    is_lower_better: bool,
    runs: Vec<usize>,
    more: usize,
}

#[derive(Serialize)]
struct ToldRun {
    place: String,
    url: Option<String>,
    facts: Vec<String>,
    /// The calculation, for each normalization.
    worked: BTreeMap<&'static str, String>,
    quotes: Vec<Quote>,
}

#[derive(Default, Serialize)]
pub(crate) struct Told {
    figures: Vec<ToldFigure>,
    runs: Vec<ToldRun>,
}

pub(crate) struct Figures<'f> {
    records: &'f [Record<'f>],
    lines_of: fn(&ReadDocument) -> SourceLines,
    /// By document and copy.
    lines: HashMap<(Id, Option<Id>), SourceLines>,
    /// By normalization and records.
    figure_indices: HashMap<(&'static str, Vec<u32>), usize>,
    run_indices: HashMap<u32, usize>,
    told: Told,
}

impl<'f> Figures<'f> {
    pub fn new(records: &'f [Record<'f>], lines_of: fn(&ReadDocument) -> SourceLines) -> Self {
        let (lines, figure_indices, run_indices, told) = Default::default();
        Self { records, lines_of, lines, figure_indices, run_indices, told }
    }

    /// The index of the row's figure.
    pub fn add(&mut self, row: &ReportRow, normalize: Normalize) -> usize {
        let (key, next) = ((normalize.name(), row.pool.records().to_vec()), self.told.figures.len());
        if *self.figure_indices.entry(key.clone()).or_insert(next) != next {
            return self.figure_indices[&key];
        }
        let (scale, mut runs) = (Scale::of(row, normalize), Vec::new());
        for (position, head) in row.pool.records().iter().zip(row.pool.heads()).take(MOST_RUNS_A_FIGURE) {
            let (record, run) = (self.records[*position as usize], self.run(*position));
            let figure = format!("{} {}", scale.show(normalize.scaling(head).of(record.result.value())), scale.unit);
            self.told.runs[run].worked.insert(normalize.name(), printable(&worked_out(record, normalize, &figure)));
            runs.push(run);
        }
        self.told.figures.push(ToldFigure {
            title: printable(&format!(
                "{}: {} {}",
                subject_label(row),
                row.benchmark,
                if row.has_one_setting() { test_label(&row.metric, &row.params) } else { row.metric.to_string() }
            )),
            statement: printable(&statement(row, &scale)),
            value: row.median,
            is_lower_better: row.better == Better::Lower,
            more: row.runs - runs.len(),
            runs,
        });
        next
    }

    fn run(&mut self, position: u32) -> usize {
        *self.run_indices.entry(position).or_insert_with(|| {
            let record = self.records[position as usize];
            let document = record.document;
            let lines = self.lines.entry((document.id, document.copy)).or_insert_with(|| (self.lines_of)(document));
            let hardware = hardware(record).into_iter().filter_map(|(label, value)| Some((label, value?)));
            self.told.runs.push(ToldRun {
                place: printable(&format!("{}, line {}", document.name, record.result.line())),
                url: record.result.run.byline.url.as_deref().and_then(markup::safe_url),
                facts: hardware
                    .chain(occasion(record))
                    .map(|(label, value)| printable(&format!("{label}: {value}")))
                    .collect(),
                worked: BTreeMap::new(),
                quotes: quotes(record, lines, 2),
            });
            self.told.runs.len() - 1
        })
    }

    pub fn finish(self) -> Told {
        self.told
    }
}

fn statement(row: &ReportRow, scale: &Scale) -> String {
    let figure = format!("{} {}", scale.show(row.median), scale.unit);
    let differences = Some(differences_label(row)).filter(|label| !label.is_empty());
    match row.best_of {
        Some(runs @ 2..) => format!("{figure} is the best of {runs} runs."),
        _ if row.runs == 1 => format!("{figure}, from one run."),
        _ => format!(
            "{figure} is the median of {} runs, from {} to {}.{}",
            row.runs,
            scale.show(row.min),
            scale.show(row.max),
            differences.map(|label| format!(" They differ in: {label}.")).unwrap_or_default()
        ),
    }
}

/// The way from what was printed to `figure`.
fn worked_out(record: Record<'_>, normalize: Normalize, figure: &str) -> String {
    let (result, setup, expectation) = (record.result, record.setup(), record.result.figure.expectation);
    let (printed, shown) = (format!("{} {}", result.printed(), result.unit()), result.show(result.value()));
    if normalize == Normalize::None {
        return format!("Printed as {printed}, which is {figure}.");
    }
    let is_as_printed = result.figure.quantity.unit.scale == result.figure.quantity.unit.dimension.usual_unit().scale;
    let start = if is_as_printed { printed } else { format!("{printed} = {shown}; {shown}") };
    let units = setup.units.map(|units| format!("{} {}", units.value.0, setup.spec.unit_name())).unwrap_or_default();
    let clock = setup.clock.map(|clock| clock.value.to_string()).unwrap_or_default();
    let work = |what: &str| expectation.work.map(|work| format!("{} {what} each", rounded(work.into())));
    if normalize.counts_clocks(expectation.bound) {
        return format!("{start} × {clock} = {figure}");
    }
    if normalize.is_per_unit() {
        let by = if result.figure.better == Better::Higher { "÷" } else { "×" };
        let work = work("operations").map(|work| format!(" × {work}")).unwrap_or_default();
        let clock = if normalize == Normalize::PerClock { format!(" {by} {clock}") } else { String::new() };
        return format!("{start}{work} {by} {units}{clock} = {figure}");
    }
    let (bound, limit) = (expectation.bound, result.show(record.peak().unwrap_or_default()));
    let limit_is = match peaks::per_clock(bound, &setup.spec) {
        Some(each) => format!("{} a clock × {units} × {clock}", rounded(each)),
        None if bound == crate::record::Bound::FirstSeconds => "the rate of the first seconds".to_owned(),
        None => format!("that of the card's {}", bound.part().name().replace('_', " ")),
    };
    let halved = if bound == crate::record::Bound::DramCopy { ", halved as a copy moves each byte twice" } else { "" };
    let gpus = Some(result.test().gpus()).filter(|gpus| *gpus > 1).map(|gpus| format!(", for {gpus} GPUs"));
    let work = work(if bound.scales_with_cores() { "operations" } else { "bytes" }).map(|work| format!(", at {work}"));
    format!(
        "{start} ÷ {limit} = {figure}. The limit is {limit_is}{halved}{}{}.",
        gpus.unwrap_or_default(),
        work.unwrap_or_default()
    )
}
