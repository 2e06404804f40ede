//! Makes records of tests that no card has run, so that each gets its limit as a measured figure would.

use anyhow::Result;

use crate::catalog::Catalog;
use crate::read::Reading;
use crate::record::{Content, Id, ReadDocument};
use crate::tools::PlannedTest;

pub(crate) struct PlannedCard {
    /// As the catalog has it.
    pub name: String,
    pub count: u64,
}

impl PlannedCard {
    /// `typed` may start with a count, as in `2x RTX 3090`.
    pub fn new(typed: &str, catalog: &Catalog) -> Result<Self, String> {
        let counted = typed
            .split_once(['x', 'X', '×'])
            .and_then(|(count, name)| Some((name.trim(), count.trim().parse::<u8>().ok()?)));
        let (typed, count) = counted.filter(|(_, count)| *count > 0).unwrap_or((typed, 1));
        let name = catalog.typed_name(&typed.into());
        let identity = catalog.identify(&name);
        if identity.models.is_empty() || identity.spec.is_cpu {
            let near = Some(catalog.near(typed).join(", ")).filter(|names| !names.is_empty());
            let near = near.map(|names| format!(" (near it are: {names})")).unwrap_or_default();
            return Err(format!("the catalog has no card `{typed}`{near}"));
        }
        Ok(Self { name: name.to_string(), count: count.into() })
    }
}

/// A table of results with a row for each test and card. Its figures mean nothing.
pub(crate) fn document(tests: &[PlannedTest], cards: &[PlannedCard], reading: &Reading) -> Result<ReadDocument> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["device", "benchmark", "metric", "parameters", "value", "unit"])?;
    for (test, card) in tests.iter().flat_map(|test| cards.iter().map(move |card| (test, card))) {
        // Equal rows would count as one.
        let (value, params) = (table.get_ref().len().to_string(), test.params_on(card.count));
        table.write_record([&card.name, &test.benchmark, test.metric, params.as_str(), &value, test.unit])?;
        table.flush()?;
    }
    Ok(reading.load(Id::default(), "expected.csv", Content::new(table.into_inner()?))?)
}
