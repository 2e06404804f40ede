//! Shows what a taught tool's definition matches, proposes one, and offers the text's other numbers.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;
use toml::Table;

use super::inputs::Inputs;
use super::marks::{Piece, pieces};
use super::reading::Read;
use super::taught::{Taught, UNNAMED, metrics_of, text_of};
use super::tone::Tone;
use super::words::for_page;
use crate::read::{proposal, source_lines};
use crate::record::{Better, Record, printable};
use crate::render::{count, test_label};
use crate::tools::{Definition, Registry, Teachable, teachable_numbers};

const MOST_MATCHES: usize = 6;
const MOST_OFFERED_LINES: usize = 12;
/// Of the first few documents, so many bytes of text are searched for a proposal, and so many lines for numbers.
const DOCUMENTS_SEARCHED: usize = 3;
const BYTES_SEARCHED: usize = 64 << 10;
const LINES_SEARCHED: usize = 2000;

#[derive(Serialize)]
struct Match {
    line: u32,
    pieces: Vec<Piece>,
    /// What was read from it.
    reading: String,
}

#[derive(Serialize)]
struct TaughtMetric {
    /// Its name in the text of the definition.
    key: String,
    /// Its line or its column.
    source: String,
    is_lower_better: bool,
}

/// A piece of a line. For a number, it has what to add to the definition's text to teach it.
#[derive(Serialize)]
struct Offer(String, Option<String>);

#[derive(Default, Serialize)]
pub(super) struct Lesson {
    /// What `agg teach` would propose, while nothing is taught. The rest is then about that, and the answer is not.
    proposed: Option<String>,
    name: String,
    metrics: Vec<TaughtMetric>,
    /// How many figures it finds, or why it finds none.
    status: Option<String>,
    /// The first matches, or else the lines that come nearest.
    lines: Vec<Match>,
    /// As a file for `--tools`.
    definition: Option<String>,
    offers: Vec<Vec<Offer>>,
}

fn proposed(read: &Read, inputs: &Inputs) -> Option<String> {
    let files = inputs.of_run(&read.key).take(DOCUMENTS_SEARCHED);
    let texts: Vec<(&str, &[u8])> =
        files.map(|own| (if own.is_pasted { UNNAMED } else { &*own.name }, &*own.bytes)).collect();
    proposal(&texts, &Registry::built_in(), BYTES_SEARCHED).map(|own| own.source())
}

fn matches(records: &[Record<'_>]) -> Vec<Match> {
    let of_document = |records: &[Record<'_>]| -> Vec<Match> {
        let lines = source_lines(records[0].document);
        let found = |Record { result, .. }: &Record<'_>| Match {
            line: result.line(),
            pieces: pieces(lines.get(result.figure.row), &[(result.printed(), Tone::Open)]),
            reading: printable(&format!(
                "{} = {} {}, on {}",
                test_label(result.metric(), &result.figure.params),
                result.printed(),
                result.unit(),
                result.device().unwrap_or("an unknown card")
            )),
        };
        records.iter().map(found).collect()
    };
    records.chunk_by(|left, right| left.document.id == right.document.id).flat_map(of_document).collect()
}

/// The status and the lines of a lesson.
fn findings(read: &Read, definition: &Definition) -> (String, Vec<Match>, bool) {
    let found: Vec<Record<'_>> = read.records().filter(|own| own.result.benchmark() == definition.name()).collect();
    if !found.is_empty() {
        let shown = &found[..found.len().min(MOST_MATCHES)];
        let first = if shown.len() < found.len() { format!(" The first {}:", shown.len()) } else { String::new() };
        return (format!("This finds {}.{first}", count(found.len(), "figure")), matches(shown), true);
    }
    let near = read.documents.iter().flat_map(|document| &document.parsed.unmatched).flat_map(|own| &own.lines);
    let line = |near: &crate::record::NearLine| Match {
        line: near.line,
        pieces: pieces(&printable(&near.text), &[]),
        reading: if near.is_match { "matches, but is a known tool's output or source code" } else { "" }.to_owned(),
    };
    let lines: Vec<Match> = near.take(MOST_MATCHES).map(line).collect();
    let next = if lines.is_empty() { "No line comes near it." } else { "The nearest lines are:" };
    let diagnostics = read.documents.iter().flat_map(|document| &document.parsed.diagnostics);
    let why = diagnostics.filter(|own| lines.iter().any(|near| near.line == own.line)).take(1);
    let why: String = why.map(|own| format!(" Line {}: {}.", own.line, for_page(&own.message))).collect();
    (format!("This finds nothing.{why} {next}"), lines, false)
}

fn metrics(unedited: &Definition, read: &Read, taught: &Taught) -> Vec<TaughtMetric> {
    let mut table: Table = unedited.source.parse().unwrap_or_default();
    let of_table = |metric: &mut Table| {
        let key = text_of(metric, "name")?.to_owned();
        let edit = taught.metrics.get(&key).cloned().unwrap_or_default();
        let name = Some(edit.name.trim()).filter(|name| !name.is_empty()).unwrap_or(&key);
        let first = read.records().find(|own| !own.result.run.benchmark.is_built_in && own.result.metric() == name);
        let is_lower_better = edit.is_lower_better.or(first.map(|own| own.result.figure.better == Better::Lower));
        let source = printable(text_of(metric, "line").or(text_of(metric, "column"))?);
        Some(TaughtMetric { key, source, is_lower_better: is_lower_better.unwrap_or(false) })
    };
    metrics_of(&mut table).filter_map(of_table).collect()
}

/// What makes the text of `taught` read this number too.
fn addition(number: &Teachable, taught: &Taught, known: &[TaughtMetric]) -> String {
    // Two lines with one name would be pooled.
    let mut names = [number.name.clone()].into_iter().chain((2..).map(|count| format!("{}_{count}", number.name)));
    let name = names.find(|name| known.iter().all(|own| own.key != *name)).unwrap_or_default();
    match () {
        _ if taught.text.trim().is_empty() => format!("name = \"{UNNAMED}\"\n{}", number.source(&name)),
        _ if taught.is_definition() => format!("\n{}", number.source(&name)),
        _ => format!("\n{}", number.line),
    }
}

/// One line of each kind that has a number which is not read.
fn offers(read: &Read, taught: &Taught, known: &[TaughtMetric]) -> Vec<Vec<Offer>> {
    let (mut all, mut seen): (_, BTreeSet<String>) =
        (Vec::new(), known.iter().map(|own| own.source.to_lowercase()).collect());
    for document in read.documents.iter().take(DOCUMENTS_SEARCHED) {
        let of_known_tool = Record::all_in(document).filter(|own| own.result.run.benchmark.is_built_in);
        let taken: BTreeSet<usize> = of_known_tool.map(|own| own.result.figure.row.0 as usize).collect();
        let lines = source_lines(document).0;
        for (_, line) in lines.iter().enumerate().take(LINES_SEARCHED).filter(|(row, _)| !taken.contains(row)) {
            let (mut offer, mut done) = (Vec::new(), 0);
            for number in teachable_numbers(line).iter().filter(|own| seen.insert(own.line.to_lowercase())) {
                offer.push(Offer(line[done..number.place.start].to_owned(), None));
                offer.push(Offer(line[number.place.clone()].to_owned(), Some(addition(number, taught, known))));
                done = number.place.end;
            }
            if !offer.is_empty() && all.len() < MOST_OFFERED_LINES {
                offer.push(Offer(line[done..].to_owned(), None));
                all.push(offer);
            }
        }
    }
    all
}

impl Lesson {
    pub fn new(read: &Read, inputs: &Inputs, taught: &Taught) -> Self {
        let is_unknown = taught.text.trim().is_empty() && read.documents.iter().all(|own| !own.has_results());
        let Some(text) = is_unknown.then(|| proposed(read, inputs)).flatten() else { return Self::of(read, taught) };
        let proposal = Taught { text: text.clone(), ..Taught::default() };
        let tools = Registry::with_taught(proposal.definition().into_iter().flatten().map(Arc::new).collect());
        Self { proposed: Some(text), ..Self::of(&Read::new(inputs, &read.key, &read.supplied, &tools), &proposal) }
    }

    fn of(read: &Read, taught: &Taught) -> Self {
        let unedited = taught.unedited().ok().flatten();
        let metrics = unedited.as_ref().map(|own| metrics(own, read, taught)).unwrap_or_default();
        let name = unedited.map(|own| printable(own.name())).unwrap_or_default();
        let lesson = Self { offers: offers(read, taught, &metrics), name, metrics, ..Self::default() };
        match taught.definition() {
            Ok(Some(definition)) => {
                let (status, lines, has_found) = findings(read, &definition);
                Self { status: Some(status), lines, definition: has_found.then_some(definition.source), ..lesson }
            }
            other => Self { status: other.err(), ..lesson },
        }
    }
}
