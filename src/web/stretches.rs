//! The stretches of a text that one question is about, and the corrections that the user's answers make of them.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::measuring::Adapter;
use super::words::sentence;
use crate::catalog::Catalog;
use crate::record::{Correction, Id, Labels, Megahertz, ReadDocument, Record, printable, shortened};

const LONGEST_NAME: usize = 120;

/// What the user has typed into a question's fields.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Supplied {
    device: String,
    clock: String,
    author: String,
}

/// Blocks that follow each other in one post, and have the same card as far as the text says. Where it names no card
/// or no author, a test that comes again starts a new stretch, since that may be another card's or another member's.
pub(super) struct Stretch {
    /// It changes with the card and the clock that the text gives, so that no old answer overrules a new line.
    pub id: Id,
    pub document: Id,
    /// The blocks or figures that an answer corrects.
    pub targets: Vec<Id>,
    pub correction: Correction,
    /// What is wrong with what was supplied.
    pub faults: Vec<String>,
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
                let is_repeat =
                    first.device().and(run.author()).is_none() && own_tests.clone().any(|test| tests.contains(&test));
                match all.last_mut() {
                    Some(stretch) if last == Some(owner) && !is_repeat => stretch.targets.extend(targets),
                    _ => {
                        let clock = first.clock_mhz().map_or(0, f64::to_bits);
                        let id = run
                            .block
                            .and_number(document.id.0)
                            .and(first.device().unwrap_or_default())
                            .and_number(clock);
                        all.push(Self::new(id, document, targets, supplied.get(&id), catalog));
                        tests.clear();
                    }
                }
                last = Some(owner);
                tests.extend(own_tests);
            }
        }
        all
    }

    fn new(id: Id, document: &ReadDocument, targets: Vec<Id>, supplied: Option<&Supplied>, catalog: &Catalog) -> Self {
        let mut stretch =
            Self { id, document: document.id, targets, correction: Correction::default(), faults: Vec::new() };
        let Some(Supplied { device, clock, author }) = supplied else { return stretch };
        let typed = shortened(printable(device).trim(), LONGEST_NAME);
        if !typed.is_empty() {
            let name = catalog.typed_name(&typed.into());
            if catalog.identify(&name).models.is_empty() {
                let near = Some(catalog.near(&name).join(", ")).filter(|near| !near.is_empty());
                let near = near.map(|near| format!(" Near it are: {near}.")).unwrap_or_default();
                stretch.faults.push(format!("The catalog has no “{name}”, so its limits are unknown.{near}"));
            }
            // A laptop's owner thinks of its card, while the browser has used the integrated GPU.
            match Adapter::printed_in(document).filter(|adapter| !adapter.may_be(&catalog.identify(&name))) {
                Some(adapter) => stretch.faults.push(format!("{}, which is no {name}.", adapter.described())),
                None => stretch.correction.device = Some(name.to_string()),
            }
        }
        let author = Some(shortened(printable(author).trim(), LONGEST_NAME)).filter(|name| !name.is_empty());
        stretch.correction.labels.0.extend(author.map(|name| (Labels::AUTHOR.to_owned(), name)));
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
