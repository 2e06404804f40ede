//! Reads the inputs of one run as `agg check` reads files.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::inputs::Inputs;
use super::stretches::{Stretch, Supplied};
use crate::catalog::Catalog;
use crate::document::encoding::unread_format;
use crate::judge::{Answer, Check, Rules};
use crate::read::{Error, Reading};
use crate::record::{Content, Filter, Id, Parsed, ReadDocument, Record, ThreadPages};
use crate::render::Mask;
use crate::tools::Registry;
use crate::{corpus, signs, source};

pub(super) struct Read {
    pub key: String,
    /// Such as `run 2`.
    pub name: String,
    pub supplied: BTreeMap<Id, Supplied>,
    pub catalog: Arc<Catalog>,
    pub tools: Arc<Registry>,
    pub refusals: Vec<String>,
    pub documents: Vec<ReadDocument>,
    /// For each document, how many of its figures count in a report. Those behind them are copies, which only a check takes.
    counted: Vec<usize>,
    pub stretches: Vec<Stretch>,
    healthy: OnceCell<Vec<ReadDocument>>,
    /// For the replies, tables and charts that the user copies from the page.
    pub mask: Mask,
}

/// The documents, and why the other files are none. An empty log among others stands for a node without results.
fn load(inputs: &Inputs, key: &str, reading: &Reading) -> (Vec<ReadDocument>, Vec<String>) {
    let (mut documents, mut empty, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
    let mut pages = ThreadPages::default();
    for input in inputs.of_run(key) {
        let (id, name) = (input.id, &input.name);
        let load_with = |reading: &Reading| reading.load(id, name, Content::new(Arc::clone(&input.bytes)));
        let load = || {
            let document = load_with(reading)?;
            document.parsed.page.iter().for_each(|page| pages.add(page));
            let cards = pages.cards_for(document.parsed.page.as_ref());
            cards.map_or(Ok(document), |earlier_cards| load_with(&Reading { earlier_cards, ..reading.clone() }))
        };
        match unread_format(&input.bytes).map_or_else(load, |format| Err(Error::UnreadFormat(format))) {
            Ok(document) => documents.push(document),
            Err(error) => {
                refusals.push(format!("{name} is not read: {error}."));
                let without_text = || reading.document(id, name, Content::default(), Parsed::default());
                empty.extend((error == Error::Empty).then(without_text));
            }
        }
    }
    source::count_copies_once(&mut documents);
    if !documents.is_empty() {
        documents.extend(empty);
    }
    (documents, refusals)
}

impl Read {
    pub fn new(inputs: &Inputs, key: &str, supplied: &BTreeMap<Id, Supplied>, tools: &Arc<Registry>) -> Self {
        let catalog = Catalog::built_in();
        let mut reading = Reading { tools: Arc::clone(tools), ..Reading::new(&catalog) };
        let (mut documents, refusals) = load(inputs, key, &reading);

        // The questions are about the text as it stands, so that an answer does not change them.
        let stretches = Stretch::all_in(&documents, supplied, &catalog);
        reading.corrections = Arc::new(stretches.iter().flat_map(Stretch::corrections).collect());
        if !reading.corrections.is_empty() {
            documents = load(inputs, key, &reading).0;
        }
        let counted = documents.iter().map(|document| document.parsed.figures.len()).collect();
        for document in &mut documents {
            document.count_as_node();
            signs::add_to(document, &catalog);
        }
        Self {
            key: key.to_owned(),
            name: String::new(),
            supplied: supplied.clone(),
            mask: Mask::of_documents(&documents),
            healthy: OnceCell::new(),
            tools: reading.tools,
            catalog,
            refusals,
            documents,
            counted,
            stretches,
        }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: crate::record::printable(name), ..self }
    }

    pub fn has_figures(&self) -> bool {
        self.documents.iter().any(|document| !document.parsed.figures.is_empty())
    }

    /// Whether it has a tool's listing of the machine, or one of its errors.
    pub fn has_listing(&self) -> bool {
        self.documents
            .iter()
            .any(|own| !own.parsed.listings.is_empty() || own.signs.iter().any(|sign| sign.tool.is_some()))
    }

    pub fn with_answer<T>(&self, take: impl FnOnce(&Answer<'_>) -> T) -> T {
        let (rules, filter) = (&Rules::default(), &Filter::default());
        let healthy = self.healthy.get_or_init(|| corpus::peers_of(&self.documents, &self.catalog));
        take(&Check { documents: &self.documents, healthy, baseline: None, rules, filter }.answer())
    }

    /// Those that a report or an export has.
    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.documents.iter().zip(&self.counted).flat_map(|(document, count)| Record::all_in(document).take(*count))
    }
}
