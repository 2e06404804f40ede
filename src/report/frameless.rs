//! Brings records into a report without polars, for a browser.

use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::HashMap;

use super::aggregate;
use super::facts::Facts;
use super::pipeline::Results;
use super::shared_rows::{Columns, heads, occasions};
use crate::record::columns::{Getter, getter};
use crate::record::{Id, Record};
use crate::tools::Registry;

struct InMemory<'r>(&'r [Record<'r>]);

impl<'r> Columns for InMemory<'r> {
    fn text<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<&'c str> + use<'c, 'r>> {
        let Getter::Text(get) = getter(name) else { bail!("{name} is no text") };
        Ok(move |row: usize| get(self.0[row]))
    }

    fn count<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<u32> + use<'c, 'r>> {
        let Getter::Count(get) = getter(name) else { bail!("{name} is no count") };
        Ok(move |row: usize| get(self.0[row]))
    }

    fn number<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<f64> + use<'c, 'r>> {
        let Getter::Number(get) = getter(name) else { bail!("{name} is no number") };
        Ok(move |row: usize| get(self.0[row]))
    }

    fn id<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Id + use<'c, 'r>> {
        let Getter::Hex(get) = getter(name) else { bail!("{name} is no ID") };
        Ok(move |row: usize| get(self.0[row]))
    }
}

/// The position of the first of each distinct key, and for every key its index among those.
fn distinct(keys: impl Iterator<Item = Id>) -> (Vec<usize>, Vec<u32>) {
    let (mut firsts, mut seen) = (Vec::new(), HashMap::default());
    let index = |(position, key): (usize, Id)| {
        *seen.entry(key).or_insert_with(|| {
            firsts.push(position);
            firsts.len() as u32 - 1
        })
    };
    let indices = keys.enumerate().map(index).collect();
    (firsts, indices)
}

impl Results {
    pub fn of_records(records: &[Record<'_>], tools: &Registry) -> Result<Self> {
        let (head_rows, head_indices) = distinct(records.iter().map(|record| record.head_key()));
        let (occasion_rows, occasion_indices) = distinct(records.iter().map(|record| record.occasion_key()));
        let columns = &InMemory(records);
        let links = head_indices.into_iter().zip(occasion_indices).collect();
        let facts = Facts::new(heads(columns, &head_rows, tools)?, occasions(columns, &occasion_rows)?, links, tools);
        let numbers = |name: &str| -> Result<Vec<f64>> {
            Ok((0..records.len()).map(columns.number(name)?).map(Option::unwrap_or_default).collect())
        };
        let (values, range_ends) = (numbers("value")?, Some(numbers("value_max")?));
        Ok(Self { facts: Arc::new(facts), values, range_ends, aggregator: aggregate::by_sorting })
    }
}

#[cfg(test)]
#[cfg(feature = "cli")]
mod tests {
    use super::*;
    use crate::catalog::Catalog;
    use crate::read::Reading;
    use crate::record::{Content, Filter, Origin};
    use crate::report::{Data, Normalize, Query, Report};

    fn told(report: &Report) -> Vec<String> {
        let rows = report.rows.iter().chain(report.condensed.iter().flatten());
        let rows = rows.map(|row| format!("{} {:?}", serde_json::to_string(row).unwrap(), row.pool.records()));
        rows.chain([format!("{:?}", report.left_out)]).collect()
    }

    #[test]
    fn every_report_is_the_pipelines_to_the_last_digit() {
        let (catalog, tools) = (Catalog::built_in(), Registry::built_in());
        let mut documents = crate::corpus::load(&catalog);
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).unwrap() {
            let (path, reading) = (file.unwrap().path(), Reading::new(&catalog));
            let (name, bytes) = (path.to_str().unwrap(), Content::new(std::fs::read(&path).unwrap()));
            documents.push(reading.load(Id::of(name), name, bytes).unwrap());
        }
        let records: Vec<Record<'_>> = documents.iter().flat_map(Record::all_in).collect();
        assert!(records.iter().any(|record| record.result.figure.printed_max.is_some()));
        assert!(
            records.iter().any(|record| record.document.origin != Origin::Corpus && record.result.device().is_none())
        );
        let frameless = Results::of_records(&records, &tools).unwrap();
        let in_polars = Data::of_documents(documents, &tools).results().unwrap();
        for normalize in Normalize::ALL {
            for (by, best) in [("", false), ("author device", true), ("architecture", false)] {
                let (by, filter): (Vec<_>, _) = (by.split_whitespace().map(String::from).collect(), Filter::default());
                let query = Query { normalize, filter: &filter, by: &by, best, is_shown: true };
                let (own, expected) =
                    (told(&frameless.report(&query).unwrap()), told(&in_polars.report(&query).unwrap()));
                assert!(expected.len() > 100 && own.len() == expected.len());
                own.iter().zip(&expected).for_each(|(own, expected)| assert_eq!(own, expected));
            }
        }
    }
}
