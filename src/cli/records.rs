//! `show`, and how IDs lead to records.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::Context;
use super::context::Sources;
use super::messages::Outcome;
use super::parse::summary;
use crate::record::{Figure, Id, ReadDocument, Record};
use crate::render::{Table, records};
use crate::store::ids_in;

/// Show a record, a block or a document, with the lines behind it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  agg show 3f9a1c")]
pub(super) struct Show {
    /// An ID from `agg list`, or its first few digits
    id: String,
    #[command(flatten)]
    sources: Sources,
}

/// The documents of which there are several copies.
pub(super) fn with_copies(documents: &[ReadDocument]) -> HashSet<Id> {
    let mut seen = HashSet::default();
    documents.iter().map(|document| document.id).filter(|id| !seen.insert(*id)).collect()
}

pub(super) fn heading(document: &ReadDocument, with_copies: &HashSet<Id>) -> String {
    let ReadDocument { name, id, parsed, copied, superseded, .. } = document;
    let copy = document.copy.filter(|_| with_copies.contains(id)).map(|copy| format!(", copy {copy}"));
    let mut heading = format!(
        "{name} (document {id}{}): {}",
        copy.unwrap_or_default(),
        summary(parsed.figures.len(), parsed.listings.len())
    );
    for (figures, fate) in [(copied, "counted in another copy"), (superseded, "superseded")] {
        if !figures.is_empty() {
            heading += &format!(", {} {fate}", figures.len());
        }
    }
    heading
}

pub(super) fn records_among<'d>(document: &'d ReadDocument, figures: &'d [Figure]) -> impl Iterator<Item = Record<'d>> {
    figures.iter().map(move |figure| Record { document, result: document.parsed.measurement(figure) })
}

/// The one ID that starts with these digits.
pub(super) fn resolve(wanted: &str, ids: impl Iterator<Item = Id>) -> Result<Id> {
    let Some(start) = wanted.parse::<Id>().ok().filter(|_| (4..=16).contains(&wanted.len())) else {
        bail!("`{wanted}` is no ID; give 4 to 16 of the hexadecimal digits that `agg list` shows");
    };
    let found: BTreeSet<Id> = ids.filter(|id| id.0 >> (64 - 4 * wanted.len()) == start.0).collect();
    match Vec::from_iter(found)[..] {
        [only] => Ok(only),
        [] => bail!("no record, block or document has the ID {wanted}; `agg list` shows the IDs"),
        ref several => bail!(
            "{wanted} is the start of several IDs: {}",
            several.iter().take(8).map(ToString::to_string).collect::<Vec<_>>().join(", ")
        ),
    }
}

fn is_named(record: &Record<'_>, id: Id) -> bool {
    record.document.copy == Some(id)
        || [record.document.id, record.result.run.block, record.result.figure.id].contains(&id)
}

/// The records that an ID names and that count.
fn records_of(id: Id, documents: &[ReadDocument]) -> impl Iterator<Item = Record<'_>> {
    documents.iter().flat_map(Record::all_in).filter(move |record| is_named(record, id))
}

impl Show {
    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let (mut data, _) = context.data(&Sources { with_corpus: self.sources.paths.is_empty(), ..self.sources })?;
        let documents = data.documents()?;
        let id = resolve(&self.id, documents.iter().flat_map(ids_in))?;
        let with_copies = with_copies(documents);
        let counted = records_of(id, documents).next();
        for document in documents.iter().filter(|document| ids_in(document).any(|own| own == id)) {
            let (figures, fate) = match counted {
                None if records_among(document, &document.superseded).any(|record| is_named(&record, id)) => {
                    (&document.superseded, Some("A newer copy of its post supersedes this, so it does not count."))
                }
                None if !document.copied.is_empty() => (&document.copied, Some("This counts in another copy.")),
                _ => (&document.parsed.figures, None),
            };
            let own = || records_among(document, figures).filter(|record| is_named(record, id));
            let mut tables = Vec::new();
            if let Some(listing) = document.parsed.listings.iter().find(|listing| listing.id == id) {
                let mut table =
                    Table::new(format!("{}: {}", document.name, records::listing_note(listing)), &["field", "value"]);
                table.rows = listing
                    .fields
                    .iter()
                    .map(|(key, value)| vec![key.into(), serde_json::to_string(value).unwrap_or_default().into()])
                    .collect();
                table.notes = listing.faults.iter().map(|fault| fault.message.clone()).collect();
                tables.push(table);
            } else if document.id == id || document.copy == Some(id) {
                let notes = document
                    .parsed
                    .diagnostics
                    .iter()
                    .map(|diagnostic| format!("line {}: {}", diagnostic.line, diagnostic.message));
                let notes = document.parsed.listings.iter().map(records::listing_note).chain(notes).collect();
                tables.push(Table { notes, ..records::list(&heading(document, &with_copies), own()) });
            } else {
                tables.extend(
                    own().take(1).flat_map(|record| records::details(record, &crate::read::source_lines(document))),
                );
                tables.extend((own().count() > 1).then(|| records::list("The block's records", own())));
            }
            if let Some(first) = tables.first_mut() {
                first.notes.extend(fate.map(str::to_owned));
            }
            context.tables(&tables)?;
        }
        Ok(Outcome::Done)
    }
}
