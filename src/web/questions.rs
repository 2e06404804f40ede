//! Asks for the card or the clock where the text leaves them open.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::measuring::Adapter;
use super::reading::Read;
use super::stretches::Stretch;
use super::words::{hardware_sentence, sentence};
use crate::catalog::NameKind;
use crate::judge::{Answer, Gap, Ground, Judgement};
use crate::read::source_lines;
use crate::record::{Basis, Correction, Id, Lack, Record, Row, Vendor, printable};

/// Of those that are open, and again of the others.
pub(super) const MOST_QUESTIONS: usize = 50;
const MOST_CANDIDATES: usize = 8;
/// A tool's banner stands within so many lines above its figures.
const BANNER_LINES: u32 = 12;

#[derive(Serialize)]
pub(super) struct Question {
    id: Id,
    /// The key of its run.
    run: String,
    device: Option<String>,
    author: Option<String>,
    /// The members of a thread have their own cards, so one answer may be given only to the questions of one owner.
    owner: Option<String>,
    is_of_thread: bool,
    /// Whose results these are, and where.
    place: String,
    /// `None` where all is known, and the user may still correct it.
    lack: Option<Lack>,
    is_answered: bool,
    /// Why it is asked, or else what is known and from where.
    why: String,
    candidates: Vec<Arc<str>>,
    faults: Vec<String>,
}

#[derive(Default, Serialize)]
pub(super) struct Questions {
    /// Those that are open, or that the user has answered.
    asked: Vec<Question>,
    settled: Vec<Question>,
    /// How many open ones are not shown, and how many of the others.
    more: usize,
    more_settled: usize,
}

/// A card has several clocks, and the one that counts is not the one that most people know best.
fn doubt_about_clock(record: Record<'_>) -> Option<String> {
    let clock = record.setup().clock.filter(|clock| clock.evidence.basis == Basis::User)?.value;
    let reference = record.setup().spec.reference_clock.filter(|own| !(0.65..1.6).contains(&(clock.0 / own.0)))?;
    Some(format!(
        "{clock} is far from this model's {reference}. Is it the clock of the cores, and not of the memory? On NVIDIA \
         cards before 2012 the shader clock counts."
    ))
}

/// The printed count stays in use, so the limits would be those of neither card.
fn doubt_about_card(record: Record<'_>) -> Option<String> {
    let setup = record.setup();
    let card = setup.device.as_ref().filter(|card| card.evidence.basis == Basis::User)?;
    let printed = setup.units.filter(|units| units.evidence.basis == Basis::Printed)?.value;
    let listed = setup.spec.units.filter(|listed| *listed < printed)?;
    Some(format!("The text shows {} compute units, and the {} has only {}.", printed.0, card.value, listed.0))
}

/// There are ports of CUDA's samples that keep their banners, so this is a doubt and no refusal.
fn doubt_about_maker(record: Record<'_>) -> Option<String> {
    let setup = record.setup();
    let is_of_other_maker = !matches!(setup.spec.vendor, Vendor::Nvidia | Vendor::Other);
    let card = setup.device.as_ref().filter(|card| card.evidence.basis == Basis::User && is_of_other_maker)?;
    let (lines, row) = (source_lines(record.document), record.result.figure.row.0);
    let row = (row.saturating_sub(BANNER_LINES)..=row).map(Row).rfind(|row| lines.get(*row).contains("CUDA"))?;
    Some(format!(
        "Line {} speaks of CUDA, which only NVIDIA's cards run. Unless this program is a port, the {} has not run it.",
        record.document.parsed.layout.line(row),
        card.value
    ))
}

/// `lacks_limit` holds where the catalog has no limit for one of the figures.
fn question(stretch: &Stretch, records: &[Record<'_>], lacks_limit: bool, is_of_thread: bool, read: &Read) -> Question {
    let (first, last) = (records[0], records[records.len() - 1].result.line());
    let lines = match first.result.line() {
        line if line >= last => format!("line {line}"),
        line => format!("lines {line}–{last}"),
    };
    let file = Some(first.document.name.as_str()).filter(|_| read.documents.len() > 1);
    let place = [first.result.run.author(), Some(first.result.benchmark()), file, Some(&lines)];

    let card = first.result.device().map(|name| read.catalog.identify(name));
    let lacks_size = first.setup().units.is_none() && records.iter().any(|own| own.bound().scales_with_cores());
    let is_misnamed = stretch.correction.device.is_some() && card.as_ref().is_some_and(|card| card.models.is_empty());
    let vague =
        card.filter(|card| (lacks_limit || lacks_size) && matches!(card.kind, NameKind::Family | NameKind::Chip));
    let unresolved = records.iter().find_map(|record| record.result.run.unresolved.as_deref());
    let (lack, why, mut candidates) = match (unresolved, vague) {
        _ if is_misnamed => (Some(Lack::Device), String::new(), Vec::new()),
        (Some(own), vague) if vague.is_none() || own.lack != Some(Lack::Clock) => {
            (own.lack, sentence(&own.why), own.candidates.clone())
        }
        (_, Some(card)) => {
            let models = card.models.iter().map(|model| (*model.name).into()).collect();
            (Some(Lack::Model), format!("{} can be several models, whose limits differ.", card.name), models)
        }
        _ => (None, hardware_sentence(first), Vec::new()),
    };
    let of_browser = lack.and_then(|_| Adapter::printed_in(first.document));
    let why =
        of_browser.map_or(why.clone(), |adapter| format!("{}, and does not tell the model.", adapter.described()));
    let doubts = [doubt_about_card, doubt_about_maker, doubt_about_clock].into_iter().filter_map(|doubt| doubt(first));
    let author = first.result.run.author().map(printable);
    candidates.dedup();
    candidates.truncate(MOST_CANDIDATES);
    Question {
        id: stretch.id,
        run: read.key.clone(),
        owner: if is_of_thread { author.clone() } else { Some(String::new()) },
        author,
        is_of_thread,
        device: first.result.device().map(printable),
        place: printable(&place.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        lack,
        is_answered: stretch.correction != Correction::default() || !stretch.faults.is_empty(),
        why: printable(&why),
        candidates,
        faults: stretch.faults.iter().cloned().chain(doubts).collect(),
    }
}

/// One for each stretch that `is_wanted`.
pub(super) fn questions(read: &Read, answer: &Answer<'_>, is_wanted: impl Fn(Id) -> bool) -> Vec<Question> {
    let figures_with = |holds: fn(&Judgement<'_>) -> bool| -> HashSet<Id> {
        let judgements = answer.judgements.iter().filter(|own| holds(own));
        judgements.filter_map(|own| Some(own.record()?.result.figure.id)).collect()
    };
    let without_limit = figures_with(|own| matches!(own.gap(), Some(Gap::Catalog | Gap::Model)));
    // Which card it was matters little where none ran.
    let on_cpu = figures_with(|own| matches!(own.ground, Ground::Evidence));
    let targets: HashSet<Id> = read.stretches.iter().flat_map(|stretch| &stretch.targets).copied().collect();
    let mut by_target: HashMap<Id, Vec<Record<'_>>> = HashMap::default();
    let is_asked = |own: &Record<'_>| own.result.device().is_some() || !on_cpu.contains(&own.result.figure.id);
    for record in read.records().filter(is_asked) {
        let target = Some(record.result.figure.id).filter(|id| targets.contains(id));
        by_target.entry(target.unwrap_or(record.result.run.block)).or_default().push(record);
    }
    let of_stretch = |stretch: &Stretch| {
        let records: Vec<_> = stretch.targets.iter().filter_map(|target| by_target.remove(target)).flatten().collect();
        let lacks_limit = records.iter().any(|own| without_limit.contains(&own.result.figure.id));
        (!records.is_empty()).then(|| question(stretch, &records, lacks_limit, answer.is_thread, read))
    };
    read.stretches.iter().filter(|own| is_wanted(own.id)).filter_map(of_stretch).collect()
}

impl Questions {
    pub fn new(read: &Read, answer: &Answer<'_>) -> Self {
        let (mut all, mut open) = (Self::default(), 0);
        for own in questions(read, answer, |_| true) {
            match own.lack {
                _ if own.is_answered => all.asked.push(own),
                Some(_) if open < MOST_QUESTIONS => {
                    open += 1;
                    all.asked.push(own);
                }
                Some(_) => all.more += 1,
                None if all.settled.len() < MOST_QUESTIONS => all.settled.push(own),
                None => all.more_settled += 1,
            }
        }
        all
    }
}
