//! What the page says first: the answer of a check, its questions, and what could not be read.

use std::collections::BTreeSet;

use foldhash::HashSet;
use serde::Serialize;

use super::change;
use super::forecast::run_of_model;
use super::gauge::{Gauge, gauges};
use super::measuring::remark;
use super::questions::Questions;
use super::reading::Read;
use super::runs::{is_addition, summary};
use super::tone::Tone;
use super::ways::{Way, way_on};
use super::words::{for_page, sentence};
use crate::judge::Answer;
use crate::record::{Basis, ReadDocument, Record, Topic, printable};
use crate::render::check::{Reply, Voice, listed};
use crate::render::html::grid::Grid;
use crate::render::{Mask, Table, format};

const MOST_FINDINGS: usize = 300;
const MOST_NOTICES: usize = 50;

#[derive(Serialize)]
struct Benchmark {
    name: String,
    about: &'static str,
    /// Several members have posted it.
    has_authors: bool,
}

/// The part of the page that comes first.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Opening {
    Answer,
    Ranking,
    Lesson,
    Way,
}

#[derive(Serialize)]
pub(super) struct Told {
    opens_on: Opening,
    way: Option<&'static Way>,
    /// For each run, what it holds.
    summaries: Vec<String>,
    /// It adds to the run before it, as a listing or another page does, and is no run of its own.
    is_addition: bool,
    gauges: Vec<Gauge>,
    change: Option<Grid>,
    /// What the answer rests on, beside the text.
    cautions: Vec<String>,
    /// It has the speed of a language model, for which other cards can be asked about.
    has_model: bool,
    refusals: Vec<String>,
    has_text: bool,
    /// Results or a listing were found.
    has_results: bool,
    tone: Tone,
    reply: Reply,
    /// Where the reply leaves findings out, one that lists them.
    long_reply: Option<Reply>,
    /// As `agg check` writes them.
    markdown: String,
    bbcode: String,
    questions: Questions,
    notices: Vec<String>,
    /// That of the worst finding first.
    benchmarks: Vec<Benchmark>,
}

fn for_reader(answer: &Answer<'_>, lists_all: bool) -> Reply {
    let mut reply = Reply::new(answer, lists_all, Voice::Page);
    reply.entries.truncate(MOST_FINDINGS);
    let of_entries = reply.entries.iter_mut().flat_map(|entry| entry.lines.iter_mut().chain([&mut entry.place]));
    let of_notes = reply.notes.iter_mut().map(|(_, text)| text);
    of_entries.chain(of_notes).chain([&mut reply.opening]).for_each(|text| *text = printable(text));
    reply
}

/// The diagnostics, apart from those that a question stands for.
fn notices(documents: &[ReadDocument]) -> Vec<String> {
    let mut all: Vec<String> = documents.iter().filter_map(ReadDocument::superseded_notice).collect();
    let pages = documents.iter().filter(|own| !own.parsed.posts.is_empty()).count().max(1);
    for document in documents {
        let unresolved = document.parsed.runs.iter().filter_map(|run| run.unresolved.as_ref());
        let asked: HashSet<String> = unresolved.filter(|own| own.lack.is_some()).map(|own| own.message()).collect();
        let file = if documents.len() > 1 { format!("{}, line", document.name) } else { "Line".to_owned() };
        let is_told =
            |own: &&crate::Diagnostic| !asked.contains(&own.message) && (own.topic != Topic::OtherPages || pages == 1);
        let others = document.parsed.diagnostics.iter().filter(is_told);
        all.extend(others.map(|own| format!("{file} {}: {}.", own.line, for_page(&own.message))));
    }
    let has_more = documents.iter().flat_map(|own| &own.parsed.diagnostics).any(|own| own.topic == Topic::OtherPages);
    all.extend((has_more && pages > 1).then(|| format!("This is about the {pages} pages that were given.")));
    let of_nodes = documents.iter().flat_map(|document| &document.parsed.runs).filter(|run| run.host().is_some());
    let days: HashSet<&str> = of_nodes.filter_map(|run| run.date()?.get(..10)).collect();
    if days.len() > 2 {
        let hint = "which this page does not follow over time. The program's `agg trend` finds drifts and steps";
        all.insert(0, format!("These logs are of {} days, {hint}.", days.len()));
    }
    if all.len() > MOST_NOTICES {
        let more = sentence(&format!("and {} more", all.len() - MOST_NOTICES));
        all.splice(MOST_NOTICES.., [more]);
    }
    all
}

fn benchmarks(runs: &[Read], read: &Read, answer: &Answer<'_>) -> Vec<Benchmark> {
    let worst = answer.findings.iter().find_map(|finding| answer.judgements[finding.members[0]].record());
    let worst = worst.filter(|_| !answer.is_thread);
    let mut firsts: Vec<(Record<'_>, Option<&str>, bool)> = Vec::new();
    for record in worst.into_iter().chain(read.records()).chain(runs.iter().flat_map(Read::records)) {
        let (name, author) = (record.result.benchmark(), record.result.run.author());
        match firsts.iter_mut().find(|(first, ..)| first.result.benchmark().eq_ignore_ascii_case(name)) {
            Some((_, known, has_authors)) => *has_authors |= author.is_some_and(|own| own != *known.get_or_insert(own)),
            None => firsts.push((record, author, false)),
        }
    }
    let benchmark = |(first, _, has_authors): (Record<'_>, _, bool)| Benchmark {
        name: printable(first.result.benchmark()),
        about: first.result.run.benchmark.about,
        has_authors,
    };
    firsts.sort_by_key(|(.., has_authors)| !(*has_authors && answer.is_thread));
    firsts.into_iter().map(benchmark).collect()
}

fn cautions(read: &Read) -> Vec<String> {
    let cards =
        read.records().filter_map(|own| own.setup().device.as_ref()).filter(|card| card.evidence.basis == Basis::User);
    let typed = Vec::from_iter(cards.map(|card| printable(&card.value)).collect::<BTreeSet<String>>());
    let of_typed = (!typed.is_empty())
        .then(|| format!("This rests on a card that was typed in, and is not from the text: {}.", listed(&typed, 3)));
    read.documents.iter().find_map(remark).map(str::to_owned).into_iter().chain(of_typed).collect()
}

impl Told {
    /// `before` is the run that was shown when this one came.
    pub fn new(runs: &[Read], shown: usize, before: Option<&Read>, refusals: &[String]) -> Self {
        let read = &runs[shown];
        read.with_answer(|answer| {
            let reply = Reply::new(answer, false, Voice::Post);
            let is_open = (!read.has_figures() || read.documents.len() == 1) && !answer.is_judged();
            let way = read.documents.iter().take(3).filter(|_| is_open).find_map(way_on);
            let change = runs[..shown].iter().rev().find_map(|earlier| change::since(earlier, answer));
            let with_change = |reply: String, write: fn(&[Table], &Mask) -> String| match &change {
                Some(change) => format!("{reply}\n{}", write(std::slice::from_ref(change), &read.mask)),
                None => reply,
            };
            let (benchmarks, has_results) = (benchmarks(runs, read, answer), read.has_figures() || read.has_listing());
            Self {
                opens_on: match () {
                    _ if way.is_some() => Opening::Way,
                    _ if !has_results => Opening::Lesson,
                    _ if answer.is_thread
                        && read.has_figures()
                        && benchmarks.first().is_some_and(|own| own.has_authors) =>
                    {
                        Opening::Ranking
                    }
                    _ => Opening::Answer,
                },
                way,
                summaries: runs.iter().map(summary).collect(),
                is_addition: before.is_some_and(|earlier| is_addition(read, earlier)),
                gauges: gauges(answer),
                cautions: cautions(read),
                has_model: run_of_model(read).is_some(),
                refusals: [refusals, &read.refusals].concat(),
                has_text: !read.documents.is_empty(),
                has_results,
                tone: match () {
                    _ if !answer.findings.is_empty() => Tone::Wrong,
                    _ if answer.has_passed() && answer.judgements.iter().any(|own| own.vouches()) => Tone::Fine,
                    _ => Tone::Open,
                },
                long_reply: (reply.entries.len() < answer.findings.len()).then(|| for_reader(answer, true)),
                markdown: with_change(reply.markdown(&read.mask), format::markdown::tables),
                bbcode: with_change(reply.bbcode(&read.mask), format::bbcode::tables),
                change: change.map(Grid::plain),
                reply: for_reader(answer, false),
                questions: Questions::new(read, answer),
                notices: notices(&read.documents),
                benchmarks,
            }
        })
    }
}
