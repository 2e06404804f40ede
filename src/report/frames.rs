//! Reads the facts out of the records' frames.

use std::sync::Arc;

use anyhow::Result;
use foldhash::HashMap;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use super::conditions::Selection;
use super::facts::Facts;
use super::pipeline::Results;
use super::shared_rows::{Columns, heads, occasions};
use super::{Data, aggregate};
use crate::record::{Filter, Id, Record};
use crate::store::schema::Records;
use crate::tools::Registry;

/// Stands for a row of the front that no record refers to in this way.
const UNUSED: u32 = u32::MAX;

/// The records that pass the filter, in their order.
pub(crate) fn kept<'d>(records: Vec<Record<'d>>, filter: &Filter, tools: &Registry) -> Result<Vec<Record<'d>>> {
    if filter.is_empty() {
        return Ok(records);
    }
    let facts = Facts::read(&[Records::of(&records)?], tools)?;
    let selection = Selection::new(filter, &facts)?;
    Ok(records
        .into_iter()
        .zip(facts.records)
        .filter(|(_, own)| selection.keeps(*own))
        .map(|(record, _)| record)
        .collect())
}

impl Data {
    pub fn results(&self) -> Result<Results> {
        let parts = self.records()?;
        let (facts, numbers) = rayon::join(|| Facts::read(&parts, &self.tools), || numbers(&parts));
        let (values, range_ends) = numbers?;
        Ok(Results { facts: Arc::new(facts?), values, range_ends, aggregator: aggregate::in_polars })
    }
}

/// The values, and the ends of the ranges if there are any.
fn numbers(parts: &[Records]) -> Result<(Vec<f64>, Option<Vec<f64>>)> {
    let (mut values, mut ends) = (Vec::with_capacity(parts.iter().map(|part| part.numbers.height()).sum()), Vec::new());
    for part in parts {
        part.numbers.column("value")?.f64()?.data_views().for_each(|chunk| values.extend_from_slice(chunk));
        ends.push(part.numbers.column("value_max")?.f64()?);
    }
    let has_ranges = ends.iter().any(|own| own.null_count() < own.len());
    Ok((values, has_ranges.then(|| ends.iter().flat_map(|own| own.iter()).map(Option::unwrap_or_default).collect())))
}

impl Facts {
    pub fn read(parts: &[Records], tools: &Registry) -> Result<Self> {
        let mut links: Vec<Vec<(u32, u32)>> = parts.par_iter().map(links).collect::<Result<_>>()?;
        // For each part: the rows of its front that are wanted, and what each row's index becomes.
        let (mut by_key, mut occasion_count) = (HashMap::<u64, u32>::default(), 0);
        let mut plans = Vec::new();
        for (part, links) in parts.iter().zip(&links) {
            let keys: Vec<u64> = part.front.column("head_key")?.u64()?.iter().flatten().collect();
            let (mut new_heads, mut new_occasions) = (Vec::new(), Vec::new());
            let mut indices = vec![(UNUSED, UNUSED); keys.len()];
            for &(head, occasion) in links {
                let (head, occasion) = (head as usize, occasion as usize);
                if indices[head].0 == UNUSED {
                    let next = by_key.len() as u32;
                    indices[head].0 = *by_key.entry(keys[head]).or_insert(next);
                    new_heads.extend((indices[head].0 == next).then_some(head));
                }
                if indices[occasion].1 == UNUSED {
                    (indices[occasion].1, occasion_count) = (occasion_count, occasion_count + 1);
                    new_occasions.push(occasion);
                }
            }
            plans.push((new_heads, new_occasions, indices));
        }
        let read =
            parts.par_iter().zip(&plans).zip(&mut links).map(|((part, (new_heads, new_occasions, indices)), links)| {
                links.iter_mut().for_each(|link| *link = (indices[link.0 as usize].0, indices[link.1 as usize].1));
                Ok((heads(&part.front, new_heads, tools)?, occasions(&part.front, new_occasions)?))
            });
        let (heads, occasions): (Vec<_>, Vec<_>) = read.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let (heads, occasions) = (heads.into_iter().flatten().collect(), occasions.into_iter().flatten().collect());
        Ok(Self::new(heads, occasions, links.concat(), tools))
    }
}

/// For each record, the rows of the front that have its head and its occasion.
fn links(part: &Records) -> Result<Vec<(u32, u32)>> {
    let (heads, occasions) = (part.numbers.column("head")?.u32()?, part.numbers.column("occasion")?.u32()?);
    let (heads, occasions) = (heads.rechunk(), occasions.rechunk());
    Ok(heads.cont_slice()?.iter().copied().zip(occasions.cont_slice()?.iter().copied()).collect())
}

impl Columns for DataFrame {
    fn text<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<&'c str> + use<'c>> {
        let column = self.column(name)?.str()?;
        Ok(|row| column.get(row))
    }

    fn count<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<u32> + use<'c>> {
        let column = self.column(name)?.u32()?;
        Ok(|row| column.get(row))
    }

    fn number<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Option<f64> + use<'c>> {
        let column = self.column(name)?.f64()?;
        Ok(|row| column.get(row))
    }

    fn id<'c>(&'c self, name: &str) -> Result<impl Fn(usize) -> Id + use<'c>> {
        let column = self.column(name)?.u64()?;
        Ok(|row| Id(column.get(row).unwrap_or_default()))
    }
}
