//! The text as it was read, with each figure and its evidence marked.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use serde::Serialize;

use super::reading::Read;
use super::tone::Tone;
use super::words::hardware_sentence;
use crate::judge::{Judgement, Subject};
use crate::read::source_lines;
use crate::record::{ReadDocument, Record, Row, printable};

use crate::render::{check, count};
use crate::tools::numbers_in;

/// Of all the documents together. More would make the page slow.
const MOST_LINES: usize = 1500;
/// A text of up to so many lines is shown whole.
const SHORT_TEXT: usize = 200;
/// In a longer one, so many lines stand above a mark.
const CONTEXT: u32 = 3;
/// A line with so many upright bars is a row of a table.
const FEWEST_BARS: usize = 3;
/// Of the figures of one line, so many are explained.
const MOST_EXPLAINED: usize = 8;

#[derive(Default)]
struct Marks<'m> {
    /// A figure of a curve or a copy has no judgement.
    figures: Vec<(Record<'m>, Option<&'m Judgement<'m>>)>,
    /// What it is the evidence for.
    shows: BTreeSet<&'static str>,
    /// Verdicts on a listing that stands here.
    of_listing: Vec<&'m Judgement<'m>>,
    remarks: Vec<String>,
}

/// A piece of a line. One with a tone is a figure.
#[derive(Serialize)]
pub(super) struct Piece(String, Option<Tone>);

#[derive(Serialize)]
struct Line {
    row: u32,
    /// The line of the file.
    number: u32,
    /// So many lines above it are left out.
    skipped: u32,
    pieces: Vec<Piece>,
    tone: Option<Tone>,
    is_evidence: bool,
    /// It is a row of a table, and so must not wrap.
    has_cells: bool,
    /// The verdict, or what the line shows.
    tag: String,
    explanations: Vec<String>,
    /// The rows that give its card and clock.
    evidence: Vec<u32>,
}

#[derive(Serialize)]
struct MarkedText {
    name: String,
    lines: Vec<Line>,
    /// So many lines below the last are left out.
    skipped: usize,
}

#[derive(Serialize)]
pub(super) struct Marked {
    texts: Vec<MarkedText>,
    /// Says what did not fit.
    note: Option<String>,
}

/// Cuts a line at the numbers that were read from it.
pub(super) fn pieces(text: &str, figures: &[(f64, Tone)]) -> Vec<Piece> {
    let (mut all, mut done) = (Vec::new(), 0);
    for (place, number) in numbers_in(text).take_while(|_| !figures.is_empty()) {
        let tone = figures.iter().filter(|(printed, _)| *printed == number).map(|(_, tone)| *tone).max();
        if tone.is_some() && place.start >= done {
            all.extend([Piece(text[done..place.start].to_owned(), None), Piece(text[place.clone()].to_owned(), tone)]);
            done = place.end;
        }
    }
    all.push(Piece(text[done..].to_owned(), None));
    all
}

fn evidence(record: Record<'_>) -> impl Iterator<Item = (Row, &'static str)> {
    let setup = record.setup();
    let rows = [
        (setup.device.as_ref().and_then(|device| device.evidence.row), "card"),
        (setup.clock.and_then(|clock| clock.evidence.row), "clock"),
        (setup.units.and_then(|units| units.evidence.row), "units"),
    ];
    rows.into_iter().filter_map(|(row, what)| Some((row?, what)))
}

fn tone(judgement: Option<&Judgement<'_>>) -> Tone {
    judgement.map_or(Tone::Open, |own| Tone::of(own.verdict))
}

fn explanation(judgement: &Judgement<'_>) -> String {
    printable(&format!(
        "{}: {}. {}",
        check::figure(judgement, check::Voice::Page, true),
        check::verdict_word(judgement),
        check::reason(judgement, check::Voice::Page)
    ))
}

impl Marks<'_> {
    /// The worst first.
    fn judgements(&self) -> Vec<&Judgement<'_>> {
        let mut all: Vec<_> = self.figures.iter().filter_map(|(_, own)| *own).chain(self.of_listing.clone()).collect();
        all.sort_by_key(|own| own.verdict);
        all
    }

    fn fill(&self, line: &mut Line, text: &str) {
        let printed: Vec<_> = self.figures.iter().map(|(record, own)| (record.result.printed(), tone(*own))).collect();
        line.pieces = pieces(text, &printed);
        let (judgements, first) = (self.judgements(), self.figures.first().map(|(record, _)| *record));
        line.tone = (first.is_some() || !judgements.is_empty()).then(|| tone(judgements.first().copied()));
        line.is_evidence = first.is_none() && !(self.shows.is_empty() && judgements.is_empty());
        let verdict = judgements.first().map(|own| check::verdict_word(own)).or(first.map(|_| "not judged"));
        line.tag = verdict.into_iter().chain(self.shows.iter().copied()).collect::<Vec<_>>().join(", ");
        line.explanations.extend(judgements.iter().take(MOST_EXPLAINED).map(|own| explanation(own)));
        if judgements.len() > MOST_EXPLAINED {
            line.explanations.push(format!("And {}.", count(judgements.len() - MOST_EXPLAINED, "more figure")));
        }
        if let Some(record) = first {
            let author = record.result.run.author().map(|author| format!(" Posted by {}.", printable(author)));
            line.explanations.push(hardware_sentence(record) + &author.unwrap_or_default());
            line.evidence = evidence(record).map(|(row, _)| row.0).collect();
        }
        line.explanations.extend(self.remarks.iter().cloned());
    }
}

fn marks_of<'m>(document: &'m ReadDocument, judgements: &[&'m Judgement<'m>]) -> BTreeMap<Row, Marks<'m>> {
    let (mut marks, mut by_figure) = (BTreeMap::<Row, Marks<'m>>::new(), HashMap::default());
    for judgement in judgements.iter().copied() {
        match judgement.subject {
            Subject::Result(record) => _ = by_figure.insert(record.result.figure.id, judgement),
            Subject::Listing(listing, ..) => marks.entry(listing.row).or_default().of_listing.push(judgement),
            Subject::Sign(sign) => marks.entry(sign.row).or_default().of_listing.push(judgement),
            Subject::Lacking(_) | Subject::Dead(..) | Subject::Node => {}
        }
    }
    for record in Record::all_in(document) {
        let figure = record.result.figure;
        marks.entry(figure.row).or_default().figures.push((record, by_figure.get(&figure.id).copied()));
        evidence(record).for_each(|(row, what)| _ = marks.entry(row).or_default().shows.insert(what));
    }
    for listing in &document.parsed.listings {
        marks.entry(listing.row).or_default().shows.insert("card");
    }
    for sign in judgements.iter().filter_map(|own| own.evidence.as_ref()).flat_map(|evidence| evidence.message.signs())
    {
        if document.signs.as_ptr_range().contains(&std::ptr::from_ref(sign)) {
            let own = marks.entry(sign.row).or_default();
            if own.shows.insert("clue") {
                own.remarks.push(printable(&format!("This line {}.", check::shows(sign))));
            }
        }
    }
    marks
}

/// At most `room` lines: first those that are wrong, then the other marks, then what stands around them.
fn shown_rows(marks: &BTreeMap<Row, Marks<'_>>, length: usize, room: usize) -> BTreeSet<Row> {
    let is_wrong = |own: &Marks<'_>| own.judgements().first().is_some_and(|worst| worst.is_alarm());
    let wrong = marks.iter().filter(|(_, own)| is_wrong(own)).map(|(row, _)| *row);
    let context = marks.keys().flat_map(|row| row.0.saturating_sub(CONTEXT)..row.0).map(Row);
    let start = if length <= SHORT_TEXT || marks.is_empty() { length.min(SHORT_TEXT) } else { 0 };
    let mut rows = BTreeSet::new();
    for row in wrong.chain(marks.keys().copied()).chain(context).chain((0..start as u32).map(Row)) {
        if rows.len() == room {
            break;
        }
        rows.insert(row);
    }
    rows
}

fn marked_text(document: &ReadDocument, marks: &BTreeMap<Row, Marks<'_>>, room: usize) -> MarkedText {
    let (source, mut lines, mut next) = (source_lines(document), Vec::new(), 0);
    for row in shown_rows(marks, source.0.len(), room) {
        let mut line = Line {
            row: row.0,
            number: document.parsed.layout.line(row),
            skipped: row.0 - next,
            pieces: Vec::new(),
            tone: None,
            is_evidence: false,
            has_cells: source.get(row).matches('|').count() >= FEWEST_BARS,
            tag: String::new(),
            explanations: Vec::new(),
            evidence: Vec::new(),
        };
        marks.get(&row).unwrap_or(&Marks::default()).fill(&mut line, source.get(row));
        lines.push(line);
        next = row.0 + 1;
    }
    MarkedText { name: printable(&document.name), lines, skipped: source.0.len().saturating_sub(next as usize) }
}

pub(super) fn of(read: &Read) -> Marked {
    read.with_answer(|answer| {
        let mut by_file: HashMap<&str, Vec<&Judgement<'_>>> = HashMap::default();
        answer.judgements.iter().for_each(|own| by_file.entry(own.file).or_default().push(own));
        let judgements = |document: &ReadDocument| by_file.get(&*document.name).map_or(&[][..], Vec::as_slice);
        let mut documents: Vec<&ReadDocument> = read.documents.iter().collect();
        documents.sort_by_cached_key(|document| !judgements(document).iter().any(|own| own.is_alarm()));

        let (mut texts, mut room, mut is_cut) = (Vec::new(), MOST_LINES, false);
        for document in documents {
            if room == 0 {
                is_cut = true;
                break;
            }
            let marks = marks_of(document, judgements(document));
            let text = marked_text(document, &marks, room);
            (is_cut, room) = (marks.len() > room, room - text.lines.len());
            texts.push(text);
        }
        let note =
            format!("Only {MOST_LINES} lines are shown, with the faults first. The CSV has every figure's line.");
        Marked { texts, note: is_cut.then_some(note) }
    })
}
