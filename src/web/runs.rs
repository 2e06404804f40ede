//! What a run is to the page's list, and to the run before it.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashSet;

use super::reading::Read;
use crate::catalog::Identity;
use crate::record::{Record, printable};
use crate::render::check::listed;

/// What it holds, for the list of runs.
pub(super) fn summary(read: &Read) -> String {
    let distinct = |names: BTreeSet<&str>| listed(&Vec::from_iter(names.into_iter().map(printable)), 2);
    let cards = distinct(
        read.records().filter_map(|own| own.result.device()).map(|name| name.trim_start_matches("GeForce ")).collect(),
    );
    let tool = |own: Record<'_>| {
        if own.result.figure.expectation.is_of_browser() {
            "in the browser".to_owned()
        } else {
            own.result.benchmark().to_owned()
        }
    };
    let tools: BTreeSet<String> = read.records().map(tool).collect();
    let parts = [cards, distinct(tools.iter().map(String::as_str).collect())];
    match parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ") {
        none if none.is_empty() && read.has_listing() => "a listing".to_owned(),
        none if none.is_empty() => "no result".to_owned(),
        words => words,
    }
}

/// The cards that its figures and its listings name.
fn cards_of(read: &Read) -> Vec<Arc<Identity>> {
    let signs = read.documents.iter().flat_map(|own| &own.signs).filter_map(|sign| sign.gpu.name.as_deref());
    let listings = read.documents.iter().flat_map(|own| &own.parsed.listings).map(|own| own.name.as_str());
    let names: BTreeSet<&str> =
        read.records().filter_map(|own| own.result.device()).chain(signs).chain(listings).collect();
    names.into_iter().map(|name| read.catalog.identify(name)).collect()
}

/// Whether it adds to the run before it, as a listing of the same card or another page of a thread does.
pub(super) fn is_addition(read: &Read, earlier: &Read) -> bool {
    let threads = |read: &Read| -> HashSet<_> {
        read.documents.iter().filter_map(|own| Some(own.parsed.page.as_ref()?.thread)).collect()
    };
    let has_members =
        |read: &Read| read.records().filter_map(|own| own.result.run.author()).collect::<HashSet<_>>().len() > 1;
    let has_same_tool = || {
        read.records()
            .next()
            .is_some_and(|own| earlier.records().any(|other| other.result.benchmark() == own.result.benchmark()))
    };
    let is_next_page =
        !threads(read).is_disjoint(&threads(earlier)) || (has_members(read) && has_members(earlier) && has_same_tool());
    let (listed, measured) = (cards_of(read), cards_of(earlier));
    let may_be_same_card = listed.is_empty()
        || measured.is_empty()
        || listed.iter().any(|one| measured.iter().any(|other| one.overlaps(other)));
    let is_listing = !read.has_figures() && read.has_listing() && may_be_same_card;
    (is_listing && (earlier.has_figures() || earlier.has_listing())) || is_next_page
}
