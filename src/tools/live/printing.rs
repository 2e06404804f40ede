//! The lines of `agg run`, as the program and the page both print them.

use crate::record::{Id, Unit, printable, shortened};

const LONGEST_REASON: usize = 300;

/// The first line of a run. `time` is in UTC, to the minute.
pub(crate) fn opening(time: &str, id: Id) -> String {
    format!("agg run {}, {time} UTC, id {id}\n", env!("CARGO_PKG_VERSION"))
}

pub(crate) fn properties<'p>(all: impl IntoIterator<Item = (&'p str, Option<String>)>) -> String {
    all.into_iter().filter_map(|(label, value)| Some(format!("  {label}: {}\n", value?))).collect()
}

/// `test` is the benchmark, the metric and the parameters.
pub(crate) fn row(test: &str, outcome: &str) -> String {
    format!("{test:<55} : {outcome}\n")
}

/// Five digits, but no exponent. `median` is in the base unit, and `spread` is a share of it.
pub(crate) fn measured(median: f64, spread: f64, unit: &Unit) -> String {
    let value = median / unit.scale;
    let decimals = if value > 0.0 { (4 - value.log10().floor() as i32).clamp(1, 8) } else { 1 };
    format!("{value:>9.*} {} (spread {:.2}%)", decimals as usize, unit.label, 100.0 * spread)
}

pub(crate) fn skipped(reason: &str) -> String {
    format!("skipped, {}", shortened(&printable(reason), LONGEST_REASON))
}

pub(crate) fn failed(reason: &str) -> String {
    format!("failed its check, {}", shortened(&printable(reason), LONGEST_REASON))
}
