//! Each record's value in every normalization, for an export.

use compact_str::CompactString;

use super::Normalize;
use super::facts::Facts;
use super::normalize::Scaling;
use crate::record::columns::{ColumnValue, NORMALIZED};

const KINDS: [Normalize; 3] = [Normalize::PerCu, Normalize::PerClock, Normalize::Peak];

pub(crate) struct Normalized {
    /// For each head and each of [`KINDS`]: what a report would do with it, unless it would leave it out.
    scalings: Vec<[Option<(Scaling, CompactString)>; 3]>,
    heads: Vec<u32>,
}

impl Normalized {
    pub(super) fn new(facts: &Facts) -> Self {
        let of_head =
            |head| KINDS.map(|kind| kind.excludes(head).is_none().then(|| (kind.scaling(head), kind.unit(head))));
        Self {
            scalings: facts.heads.iter().map(of_head).collect(),
            heads: facts.records.iter().map(|(head, _)| *head).collect(),
        }
    }

    /// One of the columns [`NORMALIZED`], which are each kind's figure and then its unit, for the record at this position.
    pub fn column(&self, position: usize, column: usize, value: f64) -> Option<ColumnValue<'_>> {
        let (scaling, unit) = self.scalings[self.heads[position] as usize][column / 2].as_ref()?;
        let is_unit = NORMALIZED[column].ends_with("_unit");
        Some(if is_unit { ColumnValue::Text(unit.as_str().into()) } else { ColumnValue::Number(scaling.of(value)) })
    }
}
