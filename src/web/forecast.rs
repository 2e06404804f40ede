//! What another card would give with the language model of a run.

use anyhow::Result;
use serde::Serialize;

use super::reading::Read;
use super::words::sentence;
use crate::planning::{self, PlannedCard};
use crate::read::Reading;
use crate::record::{Record, printable, shortened};
use crate::render::forecast::{Contest, table};
use crate::render::format;
use crate::render::html::grid::Grid;
use crate::tools::PlannedTest;
use crate::{corpus, judge};

const MOST_CARDS: usize = 6;

#[derive(Default, Serialize)]
pub(super) struct Forecasts {
    tables: Vec<Grid>,
    faults: Vec<String>,
    markdown: String,
    bbcode: String,
}

/// The first figure of a model whose size is known.
pub(super) fn run_of_model(read: &Read) -> Option<Record<'_>> {
    read.records().find(|own| own.inference().is_some_and(|run| run.model.is_some()))
}

/// Commas part the cards that are `typed`. The run's own card stands first, as a prediction too.
pub(super) fn forecasts(read: &Read, typed: &str) -> Result<Forecasts> {
    let (mut all, mut cards) = (Forecasts::default(), Vec::new());
    for name in typed.split(',').map(str::trim).filter(|name| !name.is_empty()).take(MOST_CARDS) {
        match PlannedCard::new(&shortened(&printable(name), 120), &read.catalog) {
            Ok(card) => cards.push(card),
            Err(fault) => all.faults.push(sentence(&fault)),
        }
    }
    let Some(record) = run_of_model(read).filter(|_| !cards.is_empty()) else { return Ok(all) };
    let own = record.result.device().and_then(|name| PlannedCard::new(name, &read.catalog).ok());
    let own = own.map(|card| PlannedCard { count: record.result.test().gpus(), ..card });
    cards.splice(..0, own.filter(|own| !cards.iter().any(|card| (&card.name, card.count) == (&own.name, own.count))));

    let tests = PlannedTest::like(record.result.test());
    let wanted = planning::document(&tests, &cards, &Reading::new(&read.catalog))?;
    let forecasts = judge::forecasts(&wanted, &corpus::peers_of(std::slice::from_ref(&wanted), &read.catalog));
    let of_test = |(test, rows): (&PlannedTest, &[judge::Forecast<'_>])| {
        table(&Contest { title: test.title.clone(), rows: Vec::from_iter(rows) })
    };
    let tables: Vec<_> = tests.iter().zip(forecasts.chunks(cards.len())).map(of_test).collect();
    let (markdown, bbcode) =
        (format::markdown::tables(&tables, &read.mask), format::bbcode::tables(&tables, &read.mask));
    Ok(Forecasts { tables: read.mask.tables(&tables).into_iter().map(Grid::plain).collect(), markdown, bbcode, ..all })
}
