//! The numbers of a line that a user may point at, each with the template that would read it.

use std::ops::Range;

use super::metrics::metric_of;
use super::numbers::{Number, numbers};
use super::{ProposedMetric, Source};
use crate::document::dates;
use crate::tools::text::is_source_code;

pub(crate) struct Teachable {
    pub place: Range<usize>,
    pub name: String,
    /// Its template.
    pub line: String,
    metric: ProposedMetric,
}

impl Teachable {
    /// Its part of a definition file, under this name.
    pub fn source(&self, name: &str) -> String {
        self.metric.table(name)
    }
}

/// A bare number behind a word is mostly a part of a name, as in `RTX 3090`.
pub(crate) fn teachable_numbers(line: &str) -> Vec<Teachable> {
    let teachable = |number: &Number| {
        let metric = metric_of(number).filter(|_| number.is_set_off || number.looks_like_result())?;
        let Source::Line(line) = &metric.source else { return None };
        let place = number.before.len()..number.before.len() + number.written.len();
        Some(Teachable { place, name: metric.name.clone(), line: line.clone(), metric })
    };
    if is_source_code(line) || dates::has_date(line) {
        Vec::new()
    } else {
        numbers(line).iter().filter_map(teachable).collect()
    }
}
