//! Normalizes the figures of each group, and finds their median and range.

use anyhow::Result;

/// The records that are in a report. Each vector has one element for each of them.
pub(super) struct Grouped {
    /// The number of groups, none of which is empty.
    pub count: usize,
    pub groups: Vec<u32>,
    pub values: Vec<f64>,
    /// None is below its value.
    pub range_ends: Option<Vec<f64>>,
    pub divisors: Vec<f64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Figures {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

/// Gives the figures of each group.
pub(super) type Aggregator = fn(Grouped) -> Result<Vec<Figures>>;

#[cfg(feature = "cli")]
pub(super) fn in_polars(Grouped { count, groups, values, range_ends, divisors }: Grouped) -> Result<Vec<Figures>> {
    use polars::prelude::*;

    let length = groups.len();
    let numbers = |name: &str, all: Vec<f64>| Float64Chunked::from_vec(name.into(), all).into_column();
    let mut columns = vec![
        UInt32Chunked::from_vec("group".into(), groups).into_column(),
        numbers("value", values),
        numbers("divisor", divisors),
    ];
    let (mut normalized, mut highest) = (vec![col("group"), col("value") / col("divisor")], col("value"));
    if let Some(ends) = range_ends {
        columns.push(numbers("end", ends));
        normalized.push(col("end") / col("divisor"));
        highest = col("end");
    }
    let by_group = DataFrame::new(length, columns)?
        .lazy()
        .select(normalized)
        .group_by([col("group")])
        .agg([col("value").median().alias("median"), col("value").min().alias("min"), highest.max().alias("highest")])
        .collect()?;
    let figure = |name: &str| -> Result<Vec<f64>> {
        Ok(by_group.column(name)?.f64()?.data_views().flatten().copied().collect())
    };
    let (median, min, max) = (figure("median")?, figure("min")?, figure("highest")?);
    let mut figures = vec![Figures::default(); count];
    for (at, group) in by_group.column("group")?.u32()?.data_views().flatten().enumerate() {
        figures[*group as usize] = Figures { median: median[at], min: min[at], max: max[at] };
    }
    Ok(figures)
}

/// For a browser, which has no polars. A test holds it to [`in_polars`].
#[cfg(any(feature = "web", test))]
pub(super) fn by_sorting(Grouped { count, groups, values, range_ends, divisors }: Grouped) -> Result<Vec<Figures>> {
    let mut all = vec![(Vec::new(), f64::MIN); count];
    for (record, group) in groups.into_iter().enumerate() {
        let (own, highest) = &mut all[group as usize];
        own.push(values[record] / divisors[record]);
        *highest = highest.max(range_ends.as_ref().unwrap_or(&values)[record] / divisors[record]);
    }
    let figures = |(mut own, max): (Vec<f64>, f64)| {
        own.sort_by(f64::total_cmp);
        let (below, above) = (own[(own.len() - 1) / 2], own[own.len() / 2]);
        Figures { median: below + (above - below) / 2.0, min: own[0], max }
    };
    Ok(all.into_iter().map(figures).collect())
}
