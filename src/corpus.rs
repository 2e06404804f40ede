//! The results that are built into agg, from the files of `corpus/`. corpus/README.md describes those.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::catalog::Catalog;
use crate::parallel;
use crate::read::Reading;
use crate::record::{Content, Id, Measurement, Origin, ReadDocument, Repeats};

/// Each file's path and text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/corpus.rs"));

fn read(catalog: &Arc<Catalog>, name: &str, text: Content) -> ReadDocument {
    let reading = Reading { origin: Origin::Corpus, ..Reading::new(catalog) };
    reading.load(Id::of(name), name, text).expect("the corpus is text")
}

pub(crate) fn load(catalog: &Arc<Catalog>) -> Vec<ReadDocument> {
    parallel::map(FILES, |(name, text)| read(catalog, name, Content::new(*text)))
}

/// The corpus's results of one benchmark.
#[cfg(feature = "web")]
pub(crate) fn of_benchmark(benchmark: &str, catalog: &Arc<Catalog>) -> Vec<ReadDocument> {
    let table = format!("corpus/results/{benchmark}.csv");
    let files = FILES.iter().filter(|(name, _)| *name == table || name.starts_with("corpus/live/"));
    let mut documents: Vec<_> = files.map(|(name, text)| read(catalog, name, Content::new(*text))).collect();
    documents.iter_mut().for_each(|document| document.keep(|result| result.benchmark() == benchmark));
    documents
}

/// The cards that some documents have run on.
#[derive(Default)]
struct Cards<'d> {
    names: HashSet<&'d str>,
    /// By their names, which the chips of one generation share.
    architectures: HashSet<&'static str>,
    /// The catalog's answers so far, as most cards are in several tables.
    is_wanted: HashMap<&'static str, bool>,
}

impl Cards<'_> {
    /// A table's heading, and its rows of these cards and architectures. Each row starts with its card.
    fn rows_of(&mut self, table: &'static str, catalog: &Catalog) -> String {
        // A row may add the memory's size to the name, to tell two versions of a model apart.
        let is_named = |card: &str| self.names.iter().any(|name| card.starts_with(name));
        let is_related = |card: &str| {
            let architecture = || catalog.identify(card).spec.architecture;
            !self.architectures.is_empty() && architecture().is_some_and(|own| self.architectures.contains(&*own.name))
        };
        let mut lines = table.split_inclusive('\n');
        let heading = lines.next();
        let rows = lines.filter(|row| {
            let card = row.split(',').next().unwrap_or_default();
            *self.is_wanted.entry(card).or_insert_with(|| is_named(card) || is_related(card))
        });
        heading.into_iter().chain(rows).collect()
    }
}

/// As much of the corpus as the results of `documents` can be compared with. The rest is not read, so that a check
/// takes no longer as the corpus grows.
pub(crate) fn peers_of(documents: &[ReadDocument], catalog: &Arc<Catalog>) -> Vec<ReadDocument> {
    let (mut cards, mut benchmarks, mut has_plain_test) = (Cards::default(), HashSet::default(), false);
    for result in documents.iter().flat_map(|document| document.parsed.measurements()) {
        benchmarks.insert(result.benchmark());
        cards.names.extend(result.device());
        cards.architectures.extend(result.run.setup.spec.architecture.map(|architecture| architecture.name.as_str()));
        has_plain_test |= result.figure.expectation.repeats == Repeats::InAnyTool;
    }
    if benchmarks.is_empty() {
        return Vec::new();
    }
    let is_needed = |benchmark: &str| {
        benchmarks.contains(benchmark)
            || (has_plain_test && Reading::new(catalog).tools.benchmark(benchmark).has_plain_tests)
    };
    let excerpt = |(name, text): &(&str, &'static str)| {
        let text = match name.strip_prefix("corpus/results/").and_then(|file| file.strip_suffix(".csv")) {
            Some(benchmark) if is_needed(benchmark) => Content::new(cards.rows_of(text, catalog)),
            Some(_) => return None,
            None if name.starts_with("corpus/live/") => Content::new(*text),
            None => return None,
        };
        Some(read(catalog, name, text))
    };
    FILES.iter().filter_map(excerpt).collect()
}

/// Drops the corpus's blocks that the user's own data holds in full. `own` has the figure keys of that data.
pub(crate) fn drop_known_blocks(corpus: &mut [ReadDocument], own: impl Iterator<Item = Id>) {
    let mut unmatched: HashSet<Id> =
        corpus.iter().flat_map(|document| document.parsed.measurements().map(Measurement::figure_key)).collect();
    own.for_each(|key| _ = unmatched.remove(&key));
    for document in corpus {
        let new: HashSet<Id> = document
            .parsed
            .measurements()
            .filter(|result| unmatched.contains(&result.figure_key()))
            .map(|result| result.run.block)
            .collect();
        document.keep(|result| new.contains(&result.run.block));
    }
}
