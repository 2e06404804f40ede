//! The readers' diagnostics, for a reader who has fields to fill in and no options to give.

use crate::record::{Record, capitalized, printable};
use crate::render::records::hardware;

/// The first that fits a place is taken.
const REWORDINGS: [(&str, &str); 6] = [
    ("supply it with --device NAME", "name the card below"),
    ("supply it with --clock MHZ", "give it below"),
    ("--device NAME overrules that", "you can name another"),
    (" with --device NAME", " below"),
    ("save and ingest the other pages too", "save the other pages and drop them here too"),
    ("`agg add` takes a corrected figure", "correct one of them"),
];

pub(super) fn for_page(text: &str) -> String {
    REWORDINGS.iter().fold(printable(text), |text, (option, words)| text.replace(option, words))
}

/// A message of the command, which starts in lower case and has no full stop.
pub(super) fn sentence(message: &str) -> String {
    capitalized(&for_page(message)) + "."
}

/// A record's card, clock and units, and where each is from.
pub(super) fn hardware_sentence(record: Record<'_>) -> String {
    let fact = |(label, value): (&str, Option<String>)| format!("{label}: {}", value.as_deref().unwrap_or("unknown"));
    let facts = hardware(record).map(fact).join("; ");
    sentence(&facts.replace("(user)", "(from you)").replace("(catalog)", "(the model's own)"))
}
