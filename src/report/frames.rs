//! Reads the facts out of the records' frames.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use compact_str::CompactString;
use foldhash::HashMap;
use polars::prelude::{DataFrame, StringChunked};
use rayon::prelude::*;

use super::conditions::Selection;
use super::facts::{Facts, OccasionRow};
use super::head::{Head, unify_spellings};
use crate::catalog;
use crate::record::{Basis, Dimension, Filter, Id, Megahertz, Params, Record};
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
        let mut facts = Self {
            heads: heads.into_iter().flatten().collect(),
            occasions: occasions.into_iter().flatten().collect(),
            records: links.concat(),
            tool_names: tools.benchmarks().map(|benchmark| benchmark.name.to_lowercase()).collect(),
            log_names: Default::default(),
        };
        unify_spellings(&mut facts.heads);
        Ok(facts)
    }
}

/// For each record, the rows of the front that have its head and its occasion.
fn links(part: &Records) -> Result<Vec<(u32, u32)>> {
    let (heads, occasions) = (part.numbers.column("head")?.u32()?, part.numbers.column("occasion")?.u32()?);
    let (heads, occasions) = (heads.rechunk(), occasions.rechunk());
    Ok(heads.cont_slice()?.iter().copied().zip(occasions.cont_slice()?.iter().copied()).collect())
}

fn heads(front: &DataFrame, rows: &[usize], tools: &Registry) -> Result<Vec<Head>> {
    let text = |name: &str| front.column(name)?.str();
    let count = |name: &str| front.column(name)?.u32();
    let number = |name: &str| front.column(name)?.f64();
    let (benchmark, metric, params) = (text("benchmark")?, text("metric")?, text("params")?);
    let (base_unit, bound, status, better) =
        (text("base_unit")?, text("limited_by")?, text("status")?, text("better")?);
    let (device, device_basis, chip) = (text("device")?, text("device_basis")?, text("chip")?);
    let (vendor, kind, architecture, year) = (text("vendor")?, text("kind")?, text("architecture")?, count("year")?);
    let (units, unit_name) = (count("compute_units")?, text("unit_name")?);
    let (clock, clock_basis) = (number("clock_mhz")?, text("clock_basis")?);
    let (peak, peak_per_clock, origin) = (number("peak")?, number("peak_per_clock")?, text("origin")?);
    let (file, line, block, gpu) =
        (text("file")?, count("block_line")?, front.column("block")?.u64()?, count("gpu_index")?);

    let head = |at: usize| {
        let owned = |column: &StringChunked| column.get(at).map(CompactString::from);
        let place = || {
            let key = Id(block.get(at).unwrap_or_default()).and_number(gpu.get(at).map_or(u64::MAX, u64::from));
            (format!("{}:{}", file.get(at).unwrap_or_default(), line.get(at).unwrap_or_default()), key)
        };
        Ok(Head {
            benchmark: owned(benchmark).unwrap_or_default(),
            metric: owned(metric).unwrap_or_default(),
            params: Params::from_text(params.get(at).unwrap_or_default()),
            description: tools.benchmark(benchmark.get(at).unwrap_or_default()),
            dimension: named(base_unit, at).unwrap_or(Dimension::Other),
            base_unit: owned(base_unit).unwrap_or_default(),
            better: named(better, at)?,
            limited_by: named(bound, at)?,
            status: named(status, at)?,
            device: owned(device),
            place: device.get(at).is_none().then(place),
            is_named_by_path: device_basis.get(at) == Some(Basis::Path.name()),
            chip: owned(chip),
            vendor: Some(named(vendor, at)?),
            architecture: architecture.get(at).and_then(catalog::architecture),
            year: year.get(at),
            kind: owned(kind),
            compute_units: units.get(at),
            unit_name: owned(unit_name),
            clock_mhz: clock.get(at).map(Megahertz),
            clock_basis: clock_basis.get(at).and_then(|name| name.parse().ok()),
            origin: Some(named(origin, at)?),
            peak: peak.get(at),
            peak_per_clock: peak_per_clock.get(at),
        })
    };
    rows.iter().copied().map(head).collect()
}

fn occasions(front: &DataFrame, rows: &[usize]) -> Result<Vec<OccasionRow>> {
    let text = |name: &str| front.column(name)?.str();
    let (file, gpu, driver, platform) =
        (text("file")?, front.column("gpu_index")?.u32()?, text("driver")?, text("platform")?);
    let (author, date, url, node, labels) =
        (text("author")?, text("date")?, text("url")?, text("node")?, text("labels")?);
    let occasion = |at: usize| {
        let owned = |column: &StringChunked| column.get(at).map(CompactString::from);
        OccasionRow {
            file: owned(file).unwrap_or_default(),
            gpu_index: gpu.get(at),
            driver: owned(driver),
            platform: owned(platform),
            author: owned(author),
            date: owned(date),
            url: owned(url),
            node: owned(node),
            labels: Params::from_text(labels.get(at).unwrap_or_default()),
        }
    };
    Ok(rows.iter().copied().map(occasion).collect())
}

fn named<T: FromStr<Err = String>>(column: &StringChunked, at: usize) -> Result<T> {
    let name = column.get(at).context("a record lacks a value that every record has")?;
    name.parse().map_err(|problem: String| anyhow!(problem))
}
