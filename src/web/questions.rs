//! Asks for the card or the clock where the text leaves them open, and turns the answers into corrections.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::reading::Read;
use super::words::{hardware_sentence, sentence};
use crate::catalog::{Catalog, NameKind};
use crate::judge::{Answer, Gap, Reason};
use crate::record::{Basis, Correction, Id, Lack, Megahertz, ReadDocument, Record, printable, shortened};

/// Of those that are open, and again of the others.
const MOST_QUESTIONS: usize = 50;
const MOST_CANDIDATES: usize = 8;
const LONGEST_NAME: usize = 120;

/// What the user has typed into a question's two fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Supplied {
    device: String,
    clock: String,
}

/// Blocks that follow each other in one post, and have the same card as far as the text says. Where it names none, a
/// test that comes again starts a new stretch, since that may be another card's.
pub(super) struct Stretch {
    /// It changes with the card and the clock that the text gives, so that no old answer overrules a new line.
    id: Id,
    /// The blocks or figures that an answer corrects.
    targets: Vec<Id>,
    correction: Correction,
    /// What is wrong with what was supplied.
    faults: Vec<String>,
}

/// The records of a block that one answer may correct, and the IDs to correct them by. Where the block's GPUs differ,
/// those are only the figures that lack something.
fn correctable<'r>(block: &[Record<'r>]) -> (Vec<Record<'r>>, Vec<Id>) {
    let lack = |record: &Record<'_>| record.result.run.unresolved.as_ref().map(|own| own.lack);
    let is_like = |one: &Record<'_>, other: &Record<'_>| one.result.device() == other.result.device();
    if block.iter().all(|own| is_like(own, &block[0]) && lack(own) != Some(None)) {
        return (block.to_vec(), vec![block[0].result.run.block]);
    }
    let lacking: Vec<Record<'r>> = block.iter().copied().filter(|own| lack(own).flatten().is_some()).collect();
    lacking.iter().filter(|own| is_like(own, &lacking[0])).map(|own| (*own, own.result.figure.id)).unzip()
}

/// A block of several metrics is a whole run of its tool, which another one repeats even with other settings.
fn tests_of(block: &[Record<'_>]) -> impl Iterator<Item = Id> + Clone {
    let is_whole_run = block.iter().any(|own| own.result.metric() != block[0].result.metric());
    block.iter().flat_map(move |own| {
        let metric = own.result.metric_key();
        [Some(metric.and(own.result.figure.params.as_str())), is_whole_run.then_some(metric)].into_iter().flatten()
    })
}

impl Stretch {
    pub fn all_in(documents: &[ReadDocument], supplied: &BTreeMap<Id, Supplied>, catalog: &Catalog) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for document in documents {
            let (records, mut last, mut tests) = (Vec::from_iter(Record::all_in(document)), None, HashSet::default());
            for (block, targets) in
                records.chunk_by(|one, next| one.result.run.block == next.result.run.block).map(correctable)
            {
                let Some((first, run)) = block.first().map(|own| (own.result, own.result.run)) else { continue };
                let unknown_gpu = run.setup.gpu_index.filter(|_| first.device().is_none());
                let machine = (run.host(), first.device(), first.clock_mhz(), unknown_gpu);
                let owner = (&run.byline, machine, &run.occasion.platform, &run.unresolved);
                let own_tests = tests_of(&block);
                let is_repeat = first.device().is_none() && own_tests.clone().any(|test| tests.contains(&test));
                match all.last_mut() {
                    Some(stretch) if last == Some(owner) && !is_repeat => stretch.targets.extend(targets),
                    _ => {
                        let clock = first.clock_mhz().map_or(0, f64::to_bits);
                        let id = run.block.and(first.device().unwrap_or_default()).and_number(clock);
                        all.push(Self::new(id, targets, supplied.get(&id), catalog));
                        tests.clear();
                    }
                }
                last = Some(owner);
                tests.extend(own_tests);
            }
        }
        all
    }

    fn new(id: Id, targets: Vec<Id>, supplied: Option<&Supplied>, catalog: &Catalog) -> Self {
        let mut stretch = Self { id, targets, correction: Correction::default(), faults: Vec::new() };
        let Some(Supplied { device, clock }) = supplied else { return stretch };
        let typed = shortened(printable(device).trim(), LONGEST_NAME);
        if !typed.is_empty() {
            let name = catalog.typed_name(&typed.into());
            if catalog.identify(&name).models.is_empty() {
                let near = Some(catalog.near(&name).join(", ")).filter(|near| !near.is_empty());
                let near = near.map(|near| format!(" Near it are: {near}.")).unwrap_or_default();
                stretch.faults.push(format!("The catalog has no “{name}”, so its limits are unknown.{near}"));
            }
            stretch.correction.device = Some(name.to_string());
        }
        match Some(clock.trim()).filter(|clock| !clock.is_empty()).map(Megahertz::typed).transpose() {
            Ok(clock) => stretch.correction.clock_mhz = clock,
            Err(fault) => stretch.faults.push(sentence(&fault)),
        }
        stretch
    }

    pub fn corrections(&self) -> impl Iterator<Item = (Id, Correction)> {
        let targets = self.targets.iter().filter(|_| self.correction != Correction::default());
        targets.map(|target| (*target, self.correction.clone()))
    }
}

#[derive(Serialize)]
pub(super) struct Question {
    id: Id,
    device: Option<String>,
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

#[derive(Serialize)]
pub(super) struct Questions {
    /// Those that are open, or that the user has answered.
    asked: Vec<Question>,
    settled: Vec<Question>,
    /// How many open ones are not shown.
    more: usize,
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

/// `lacks_limit` holds where the catalog has no limit for one of the figures.
fn question(stretch: &Stretch, records: &[Record<'_>], lacks_limit: bool, read: &Read) -> Question {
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
    candidates.dedup();
    candidates.truncate(MOST_CANDIDATES);
    Question {
        id: stretch.id,
        device: first.result.device().map(printable),
        place: printable(&place.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        lack,
        is_answered: stretch.correction != Correction::default() || !stretch.faults.is_empty(),
        why: printable(&why),
        candidates,
        faults: stretch.faults.iter().cloned().chain(doubt_about_card(first)).chain(doubt_about_clock(first)).collect(),
    }
}

impl Questions {
    pub fn new(read: &Read, answer: &Answer<'_>) -> Self {
        let figures_with = |holds: fn(&Reason<'_>) -> bool| -> HashSet<Id> {
            let judgements = answer.judgements.iter().filter(|own| holds(&own.reason));
            judgements.filter_map(|own| Some(own.record()?.result.figure.id)).collect()
        };
        let without_limit = figures_with(|reason| matches!(reason, Reason::NoLimit(Gap::Catalog)));
        // Which card it was matters little where none ran.
        let on_cpu = figures_with(|reason| matches!(reason, Reason::FellBackToCpu));
        let targets: HashSet<Id> = read.stretches.iter().flat_map(|stretch| &stretch.targets).copied().collect();
        let mut by_target: HashMap<Id, Vec<Record<'_>>> = HashMap::default();
        let is_asked = |own: &Record<'_>| own.result.device().is_some() || !on_cpu.contains(&own.result.figure.id);
        for record in read.records().filter(is_asked) {
            let target = Some(record.result.figure.id).filter(|id| targets.contains(id));
            by_target.entry(target.unwrap_or(record.result.run.block)).or_default().push(record);
        }
        let mut all = Self { asked: Vec::new(), settled: Vec::new(), more: 0 };
        for stretch in &read.stretches {
            let records: Vec<_> =
                stretch.targets.iter().filter_map(|target| by_target.remove(target)).flatten().collect();
            if records.is_empty() {
                continue;
            }
            let lacks_limit = records.iter().any(|own| without_limit.contains(&own.result.figure.id));
            let own = question(stretch, &records, lacks_limit, read);
            let open = || all.asked.iter().filter(|asked| !asked.is_answered).count();
            match own.lack {
                _ if own.is_answered => all.asked.push(own),
                Some(_) if open() < MOST_QUESTIONS => all.asked.push(own),
                Some(_) => all.more += 1,
                None if all.settled.len() < MOST_QUESTIONS => all.settled.push(own),
                None => {}
            }
        }
        all
    }
}
