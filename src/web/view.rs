//! What the reader has chosen to compare.

use anyhow::{Context as _, Result};
use serde::Deserialize;

use super::reading::Read;
use crate::record::{Filter, Record, printable};
use crate::report::{Normalize, Query, Report, Results};
use crate::tools::Registry;

#[derive(Deserialize)]
pub(super) struct View {
    pub benchmark: String,
    normalize: String,
    /// What the ranking goes by, and the standing is drawn for.
    #[serde(default)]
    pub test: Option<String>,
    /// A row is a member's best run on one card.
    #[serde(default)]
    pub is_by_member: bool,
    /// The tables have every result, and not only the headlines.
    #[serde(default)]
    pub is_full: bool,
}

impl View {
    pub fn records<'r>(&self, runs: impl IntoIterator<Item = &'r Read>) -> Vec<Record<'r>> {
        let is_wanted = |own: &Record<'_>| printable(own.result.benchmark()).eq_ignore_ascii_case(&self.benchmark);
        runs.into_iter().flat_map(Read::records).filter(is_wanted).collect()
    }

    /// A member's row is their best run.
    pub fn report(&self, records: &[Record<'_>], by: &[&str], tools: &Registry) -> Result<Report> {
        let normalize = Normalize::ALL.into_iter().find(|own| own.name() == self.normalize);
        let (normalize, filter) = (normalize.context("there is no such normalization")?, &Filter::default());
        let (best, by) = (by.contains(&"author"), &Vec::from_iter(by.iter().map(ToString::to_string)));
        Results::of_records(records, tools)?.report(&Query { normalize, by, best, ..Query::plain(filter) })
    }
}
