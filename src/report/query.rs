//! The whole way from figures to a ranking, as one lazy query over three frames: figures, heads and occasions.

use anyhow::Result;
use polars::prelude::*;

use super::normalize::Scaling;
use super::plan::{Figures, Group, HeadPlan, NO_CELL, Plan, Ranking};

pub(super) fn rank(figures: Figures<'_>, plan: &Plan) -> Result<Ranking> {
    let (heads, occasions) = (heads_frame(plan)?, occasions_frame(plan)?);
    let (head, occasion) = (|name| joined(&heads, "head", name), |name| joined(&occasions, "occasion", name));
    let (is_kept, row) = match plan.cells {
        Some(_) => (col("cell").neq(lit(NO_CELL)), col("cell")),
        None => (head("is_kept").and(occasion("is_kept")), head("row") + head("by_occasion") * occasion("kind")),
    };
    let ends = figures.range_ends.map(|_| normalized("end", plan));
    let highest = col(if ends.is_some() { "end" } else { "value" });
    let columns = [col("figure"), col("head"), col("occasion"), row.alias("row"), normalized("value", plan)];

    let mut kept = figures_frame(figures, plan)?
        .lazy()
        .filter(is_kept)
        .select(columns.into_iter().chain(ends).collect::<Vec<Expr>>());
    let takes_best = plan.seniorities.is_some();
    if takes_best {
        let best_first =
            [head("demerit") * col("value"), spread(occasions["seniority"].clone(), "occasion"), col("figure")];
        kept = kept.sort_by_exprs(best_first, SortMultipleOptions::default());
    }
    let counted = |column: Expr| if takes_best { column.head(Some(1)) } else { column };
    let rows = kept
        .group_by([col("row")])
        .agg([
            counted(col("value")).median().alias("median"),
            counted(col("value")).min().alias("min"),
            counted(highest).max().alias("max"),
            counted(col("figure")).alias("members"),
            col("head").first(),
            len().alias("runs"),
        ])
        .sort_by_exprs(
            [spread(heads["test"].clone(), "head"), head("demerit") * col("median"), col("row")],
            SortMultipleOptions::default(),
        )
        .collect()?;
    ranking(&rows, takes_best)
}

/// Each figure scaled as its head asks, in one pass. polars' own division would multiply by the reciprocal of a single
/// divisor, and turn a round figure into 1379.9999999.
fn normalized(name: &str, plan: &Plan) -> Expr {
    let scalings: Vec<Scaling> = plan.heads.iter().map(|head| head.scaling).collect();
    let scale = move |columns: &mut [Column]| {
        let (values, heads) = (columns[0].f64()?.rechunk(), columns[1].u32()?.rechunk());
        let pairs = values.cont_slice()?.iter().zip(heads.cont_slice()?);
        let scaled = pairs.map(|(value, head)| scalings[*head as usize].of(*value));
        Ok(Float64Chunked::from_vec(values.name().clone(), scaled.collect()).into_column())
    };
    col(name).map_many(scale, &[col("head")], |_, fields| Ok(fields[0].clone()))
}

/// A column of `frame`, joined on `key`. One that has a single value throughout is not spread over a million figures,
/// and so cannot be a key to sort by.
fn joined(frame: &DataFrame, key: &str, name: &str) -> Expr {
    let column = frame[name].as_materialized_series();
    let is_uniform = column.equal(&column.head(Some(1))).is_ok_and(|same| same.all());
    if is_uniform { lit(column.clone()).first() } else { spread(frame[name].clone(), key) }
}

/// The key is the number of a row, so the join needs no hashing. `Expr::gather` would do the same in polars-ops, which
/// is built without optimization.
fn spread(column: Column, key: &str) -> Expr {
    let kind = column.dtype().clone();
    col(key).map(
        move |rows| Ok(column.take(rows.u32()?)?.with_name(rows.name().clone())),
        move |_, field| Ok(Field::new(field.name().clone(), kind.clone())),
    )
}

fn figures_frame(figures: Figures<'_>, plan: &Plan) -> Result<DataFrame> {
    let indices = |name: &str, all: Vec<u32>| UInt32Chunked::from_vec(name.into(), all).into_column();
    let numbers = |name: &str, all: Vec<f64>| Float64Chunked::from_vec(name.into(), all).into_column();
    let mut columns = vec![
        indices("figure", (0..figures.values.len() as u32).collect()),
        indices("head", figures.links.iter().map(|(head, _)| *head).collect()),
        indices("occasion", figures.links.iter().map(|(_, occasion)| *occasion).collect()),
        numbers("value", figures.values.to_vec()),
    ];
    let ends = |ends: &[f64]| ends.iter().zip(figures.values).map(|(end, value)| end.max(*value)).collect();
    columns.extend(figures.range_ends.map(|own| numbers("end", ends(own))));
    columns.extend(plan.cells.clone().map(|cells| indices("cell", cells)));
    Ok(DataFrame::new(figures.values.len(), columns)?)
}

fn heads_frame(plan: &Plan) -> Result<DataFrame> {
    fn each<T>(plan: &Plan, value: impl Fn(&HeadPlan) -> T) -> Vec<T> {
        plan.heads.iter().map(value).collect()
    }
    Ok(df!(
        "is_kept" => each(plan, |own| own.is_kept),
        "test" => each(plan, |own| own.test),
        // The lower half of a row's key is left for the kind of its occasion.
        "row" => each(plan, |own| u64::from(own.kind) << 32),
        "by_occasion" => each(plan, |own| u32::from(own.is_parted_by_occasion)),
        "demerit" => each(plan, |own| -own.merit),
    )?)
}

fn occasions_frame(plan: &Plan) -> Result<DataFrame> {
    Ok(df!(
        "is_kept" => Vec::from_iter(plan.occasions.iter().map(|own| own.is_kept)),
        "kind" => Vec::from_iter(plan.occasions.iter().map(|own| own.kind)),
        "seniority" => plan.seniorities.clone().unwrap_or_else(|| vec![0; plan.occasions.len()]),
    )?)
}

fn ranking(rows: &DataFrame, takes_best: bool) -> Result<Ranking> {
    let numbers = |name: &str| -> Result<Vec<f64>> { Ok(rows[name].f64()?.data_views().flatten().copied().collect()) };
    let (median, min, max, mut end) = (numbers("median")?, numbers("min")?, numbers("max")?, 0);
    let group = |(row, runs): (usize, &u32)| {
        let start = end;
        end += if takes_best { 1 } else { *runs };
        Group { median: median[row], min: min[row], max: max[row], runs: *runs as usize, members: start..end }
    };
    let groups = rows["runs"].u32()?.data_views().flatten().enumerate().map(group).collect();
    let members = rows["members"].list()?.get_inner();
    Ok(Ranking { groups, members: members.u32()?.data_views().collect::<Vec<&[u32]>>().concat() })
}
