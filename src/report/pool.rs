//! The runs behind a row of a report, and what differs among them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use compact_str::CompactString;
use foldhash::HashMap;

use super::facts::{Facts, OccasionRow};
use super::field::Field;
use super::head::{Head, natural_order};

/// What may set the runs of one row apart, the likeliest to change a figure first. The labels follow the platform.
const BEFORE_LABELS: [Field; 6] =
    [Field::Kind, Field::Device, Field::Units, Field::Clock, Field::Driver, Field::Platform];
const AFTER_LABELS: [Field; 5] = [Field::Author, Field::KnownNode, Field::Gpu, Field::Date, Field::File];

/// What all the rows of one report are drawn from.
#[derive(Debug, Default)]
pub(super) struct Pools {
    pub facts: Arc<Facts>,
    pub by: Vec<Field>,
    /// The indices of the records, row by row.
    pub members: Vec<u32>,
    varying: OnceLock<Vec<CodedField>>,
}

/// A field with a number for each of its values, since numbers are quicker to tell apart.
#[derive(Debug)]
struct CodedField {
    field: Field,
    /// For each head or each occasion.
    codes: Vec<u32>,
    values: Vec<Option<CompactString>>,
}

impl Pools {
    pub fn new(facts: Arc<Facts>, by: Vec<Field>, members: Vec<u32>) -> Self {
        Self { facts, by, members, varying: OnceLock::new() }
    }

    /// The fields that have more than one value among all the records.
    fn varying(&self) -> &[CodedField] {
        let code = |field: Field| {
            let (mut seen, mut values) = (HashMap::default(), Vec::new());
            let code_of = |value: Option<CompactString>| {
                *seen.entry(value).or_insert_with_key(|value| {
                    values.push(value.clone());
                    values.len() as u32 - 1
                })
            };
            let codes = field.values(&self.facts).into_iter().map(code_of).collect();
            (values.len() > 1).then_some(CodedField { field, codes, values })
        };
        self.varying.get_or_init(|| {
            let labels = self.facts.labels().into_iter().map(|key| Field::Label(key.into()));
            let fields = BEFORE_LABELS.into_iter().chain(labels).chain(AFTER_LABELS);
            fields.filter(|field| !self.by.contains(field)).filter_map(code).collect()
        })
    }
}

/// One thing in which the runs of a row differ.
#[derive(Debug)]
pub(crate) struct Difference<'p> {
    pub field: &'p Field,
    /// There are at least two. `None` stands for the runs of which it is not known.
    pub values: Vec<Option<&'p str>>,
}

impl Difference<'_> {
    pub fn sort(&mut self) {
        self.values.sort_by(|left, right| match (left, right) {
            (Some(left), Some(right)) => natural_order(left, right),
            _ => right.is_some().cmp(&left.is_some()),
        });
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub(super) all: Arc<Pools>,
    pub(super) members: Range<u32>,
}

impl Pool {
    /// The positions of its records among those that the report was made of.
    pub fn records(&self) -> &[u32] {
        &self.all.members[self.members.start as usize..self.members.end as usize]
    }

    fn links(&self) -> impl Iterator<Item = (u32, u32)> {
        self.records().iter().map(|record| self.all.facts.records[*record as usize])
    }

    pub fn heads(&self) -> impl Iterator<Item = &Head> {
        self.links().map(|(head, _)| &self.all.facts.heads[head as usize])
    }

    pub fn occasions(&self) -> impl Iterator<Item = &OccasionRow> {
        self.links().map(|(_, occasion)| &self.all.facts.occasions[occasion as usize])
    }

    /// The occasions of all these pools. A million runs may have only a few, so none comes twice from one report.
    pub fn occasions_of<'p>(pools: impl IntoIterator<Item = &'p Self>) -> Vec<&'p OccasionRow> {
        let pools: Vec<&Self> = pools.into_iter().collect();
        let of_report = |pools: &[&'p Self]| -> Vec<&'p OccasionRow> {
            let all = &pools[0].all.facts.occasions;
            let mut is_seen = vec![false; all.len()];
            pools.iter().flat_map(|pool| pool.links()).for_each(|(_, occasion)| is_seen[occasion as usize] = true);
            all.iter().zip(is_seen).filter(|(_, is_seen)| *is_seen).map(|(occasion, _)| occasion).collect()
        };
        pools.chunk_by(|one, next| Arc::ptr_eq(&one.all.facts, &next.all.facts)).flat_map(of_report).collect()
    }

    /// Whether any run of the whole report has an author, a date or an address.
    pub fn may_have_credits(&self) -> bool {
        self.all.facts.has_credits
    }

    /// The value that its first run has.
    pub fn value(&self, field: &Field) -> Option<CompactString> {
        if field.is_of_head() {
            field.of_head(self.heads().next()?)
        } else {
            field.of_occasion(self.occasions().next()?, &self.all.facts)
        }
    }

    /// The files count only where nothing else differs, and a card's size, clock and index only among the runs of one card.
    pub fn differences(&self) -> Vec<Difference<'_>> {
        let mut found: Vec<Difference<'_>> = Vec::new();
        let links: Vec<(u32, u32)> = if self.members.len() > 1 { self.links().collect() } else { return found };
        for coded in self.all.varying() {
            let has_devices = found.iter().any(|own| *own.field == Field::Device);
            match coded.field {
                Field::Units | Field::Clock | Field::Gpu if has_devices => continue,
                Field::File if !found.is_empty() => continue,
                _ => {}
            }
            let is_of_head = coded.field.is_of_head();
            let codes =
                links.iter().map(|(head, occasion)| coded.codes[if is_of_head { *head } else { *occasion } as usize]);
            let mut codes = distinct(codes, coded.values.len());
            // A tool that prints no index has run on some GPU all the same.
            codes.retain(|code| coded.field != Field::Gpu || coded.values[*code as usize].is_some());
            if codes.len() > 1 {
                let values = codes.into_iter().map(|code| coded.values[code as usize].as_deref()).collect();
                found.push(Difference { field: &coded.field, values });
            }
        }
        found
    }
}

/// All the codes are below `limit`.
fn distinct(codes: impl ExactSizeIterator<Item = u32>, limit: usize) -> Vec<u32> {
    // Sorting a few codes is quicker than clearing a table of all there are.
    if codes.len() * 64 < limit {
        let mut codes: Vec<u32> = codes.collect();
        codes.sort_unstable();
        codes.dedup();
        return codes;
    }
    let mut is_seen = vec![false; limit];
    codes.filter(|code| !std::mem::replace(&mut is_seen[*code as usize], true)).collect()
}
