//! Asks for the card or the clock where the text leaves them open, and turns the answers into corrections.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::reading::Read;
use super::words::sentence;
use crate::catalog::{Catalog, NameKind};
use crate::judge::{Answer, Gap, Reason};
use crate::record::{Correction, Id, Lack, Megahertz, ReadDocument, Record, printable, shortened};
use crate::render::records::hardware;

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
    /// The first is the ID of the question.
    blocks: Vec<Id>,
    correction: Correction,
    /// What is wrong with what was supplied.
    faults: Vec<String>,
}

/// A document's blocks, without those in which the GPUs differ: a correction would make them all the same.
fn uniform_blocks(document: &ReadDocument) -> Vec<Vec<Record<'_>>> {
    let records: Vec<Record<'_>> = Record::all_in(document).collect();
    let blocks = records.chunk_by(|left, right| left.result.run.block == right.result.run.block);
    let is_uniform = |block: &&[Record<'_>]| {
        let belongs_to_none = block[0].result.run.unresolved.as_ref().is_some_and(|own| own.lack.is_none());
        !belongs_to_none && block.iter().all(|own| own.result.device() == block[0].result.device())
    };
    blocks.filter(is_uniform).map(<[_]>::to_vec).collect()
}

impl Stretch {
    pub fn all_in(documents: &[ReadDocument], supplied: &BTreeMap<Id, Supplied>, catalog: &Catalog) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for document in documents {
            let (mut last, mut tests) = (None, HashSet::default());
            for block in uniform_blocks(document) {
                let (first, run) = (block[0].result, block[0].result.run);
                let unknown_gpu = run.setup.gpu_index.filter(|_| first.device().is_none());
                let owner = (&run.byline, run.host(), first.device(), first.clock_mhz(), unknown_gpu, &run.unresolved);
                let own_tests = block.iter().map(|own| own.result.metric_key().and(own.result.figure.params.as_str()));
                let is_repeat = first.device().is_none() && own_tests.clone().any(|test| tests.contains(&test));
                match all.last_mut() {
                    Some(stretch) if last == Some(owner) && !is_repeat => stretch.blocks.push(run.block),
                    _ => {
                        all.push(Self::new(run.block, supplied.get(&run.block), catalog));
                        tests.clear();
                    }
                }
                last = Some(owner);
                tests.extend(own_tests);
            }
        }
        all
    }

    fn new(block: Id, supplied: Option<&Supplied>, catalog: &Catalog) -> Self {
        let mut stretch = Self { blocks: vec![block], correction: Correction::default(), faults: Vec::new() };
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
        let blocks = self.blocks.iter().filter(|_| self.correction != Correction::default());
        blocks.map(|block| (*block, self.correction.clone()))
    }
}

#[derive(Serialize)]
pub(super) struct Question {
    id: Id,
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
    let vague =
        card.filter(|card| (lacks_limit || lacks_size) && matches!(card.kind, NameKind::Family | NameKind::Chip));
    let unresolved = records.iter().find_map(|record| record.result.run.unresolved.as_deref());
    let (lack, why, mut candidates) = match (unresolved, vague) {
        (Some(own), vague) if vague.is_none() || own.lack != Some(Lack::Clock) => {
            (own.lack, sentence(&own.why), own.candidates.clone())
        }
        (_, Some(card)) => {
            let models = card.models.iter().map(|model| (*model.name).into()).collect();
            (Some(Lack::Model), format!("{} can be several models, whose limits differ.", card.name), models)
        }
        _ => {
            let known: Vec<String> = hardware(first).into_iter().filter_map(|(_, value)| value).collect();
            (None, known.join(", "), Vec::new())
        }
    };
    candidates.dedup();
    candidates.truncate(MOST_CANDIDATES);
    Question {
        id: stretch.blocks[0],
        place: printable(&place.into_iter().flatten().collect::<Vec<_>>().join(", ")),
        lack,
        is_answered: stretch.correction != Correction::default() || !stretch.faults.is_empty(),
        why: printable(&why),
        candidates,
        faults: stretch.faults.clone(),
    }
}

impl Questions {
    pub fn new(read: &Read, answer: &Answer<'_>) -> Self {
        let without_limit = answer.judgements.iter().filter(|own| matches!(own.reason, Reason::NoLimit(Gap::Catalog)));
        let without_limit: HashSet<Id> = without_limit.filter_map(|own| Some(own.record()?.result.run.block)).collect();
        let mut by_block: HashMap<Id, Vec<Record<'_>>> = HashMap::default();
        read.records().for_each(|record| by_block.entry(record.result.run.block).or_default().push(record));
        let mut all = Self { asked: Vec::new(), settled: Vec::new(), more: 0 };
        for stretch in &read.stretches {
            let records = stretch.blocks.iter().filter_map(|block| by_block.remove(block));
            let records: Vec<Record<'_>> = records.flatten().collect();
            if records.is_empty() {
                continue;
            }
            let own = question(stretch, &records, stretch.blocks.iter().any(|id| without_limit.contains(id)), read);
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
