//! Records as polars frames and Parquet files.
//!
//! Most of what a record says it shares with many others: its test and hardware (its head), and who ran it, where and
//! when (its occasion). The first record of each head and of each occasion stands at the front of a file, and each
//! record has the numbers of those two rows. So a report reads its texts for the front only.

use std::io::Cursor;

use anyhow::Result;
use foldhash::HashMap;
use polars::prelude::*;
use rayon::prelude::*;

use crate::record::columns::Getter::{Count, Hex, Number, Text};
use crate::record::columns::{self, COLUMNS, Getter, KeyColumn};
use crate::record::{Content, Id, ReadDocument, Record};

/// The columns that a report reads for every record.
const NUMBERS: [&str; 4] = ["head", "occasion", "value", "value_max"];

/// The columns that a report reads at the front.
const FRONT: &str = "benchmark metric params base_unit better limited_by status device device_basis chip vendor kind \
    architecture year compute_units unit_name clock_mhz clock_basis peak peak_per_clock origin file block block_line \
    gpu_index driver platform author date url node labels";

fn column(records: &[Record<'_>], name: &str, getter: Getter) -> Column {
    let (name, all) = (PlSmallStr::from(name), records.iter().copied());
    match getter {
        Text(get) => StringChunked::from_iter_options(name, all.map(get)).into_column(),
        Hex(get) => {
            let digits = all.map(|record| compact_str::format_compact!("{}", get(record)));
            StringChunked::from_iter_values(name, digits).into_column()
        }
        Count(get) => UInt32Chunked::from_iter_options(name, all.map(get)).into_column(),
        Number(get) => Float64Chunked::from_iter_options(name, all.map(get)).into_column(),
    }
}

/// As [`column`], with the IDs of blocks and documents as numbers, which are quicker to write.
fn stored_column(records: &[Record<'_>], name: &str, getter: Getter) -> Column {
    match getter {
        Hex(get) if name != "id" => keys(name, records.iter().map(|record| get(*record))),
        _ => column(records, name, getter),
    }
}

fn keys(name: &str, ids: impl Iterator<Item = Id>) -> Column {
    UInt64Chunked::from_vec(name.into(), ids.map(|id| id.0).collect()).into_column()
}

fn counts(name: &str, counts: impl Iterator<Item = u32>) -> Column {
    UInt32Chunked::from_vec(name.into(), counts.collect()).into_column()
}

/// The columns of `agg export`.
pub(crate) fn exported(records: &[Record<'_>]) -> Result<DataFrame> {
    let mut all: Vec<Column> = COLUMNS.par_iter().map(|(name, getter)| column(records, name, *getter)).collect();
    for key in KeyColumn::all_of(records) {
        let (name, texts) = (PlSmallStr::from(&key.name), records.iter().map(|record| key.text(*record)));
        all.push(if key.is_numeric {
            Float64Chunked::from_iter_options(name, texts.map(|text| text?.parse().ok())).into_column()
        } else {
            StringChunked::from_iter_options(name, texts).into_column()
        });
    }
    Ok(DataFrame::new(records.len(), all)?)
}

/// Which records make up the front.
struct Front {
    /// Their positions among all the records.
    positions: Vec<u32>,
    head_keys: Vec<Id>,
    /// For each record, the rows of the front that have its head and its occasion.
    rows: Vec<(u32, u32)>,
}

impl Front {
    fn of(records: &[Record<'_>]) -> Self {
        let head_keys: Vec<Id> = records.par_iter().map(|record| record.head_key()).collect();
        let (mut heads, mut occasions) = (HashMap::<Id, u32>::default(), HashMap::<Id, u32>::default());
        let mut front = Self { positions: Vec::new(), head_keys: Vec::new(), rows: Vec::with_capacity(records.len()) };
        for (position, record) in records.iter().enumerate() {
            let next = front.positions.len() as u32;
            let head = *heads.entry(head_keys[position]).or_insert(next);
            let is_like_last = position.checked_sub(1).map(|last| records[last].result).is_some_and(|last| {
                std::ptr::eq(last.run, record.result.run) && last.platform() == record.result.platform()
            });
            let occasion = match front.rows.last() {
                Some((_, occasion)) if is_like_last => *occasion,
                _ => *occasions.entry(record.occasion_key()).or_insert(next),
            };
            if head == next || occasion == next {
                front.positions.push(position as u32);
                front.head_keys.push(head_keys[position]);
            }
            front.rows.push((head, occasion));
        }
        front
    }
}

/// Records as reports take them.
pub(crate) struct Records {
    /// [`NUMBERS`], for every record.
    pub numbers: DataFrame,
    /// [`FRONT`] and `head_key`.
    pub front: DataFrame,
    /// The file that they were read from, which has all their other columns.
    pub parquet: Option<Content>,
}

impl Records {
    /// `numbers` keeps the order of `records`.
    pub fn of(records: &[Record<'_>]) -> Result<Self> {
        let Front { positions, head_keys, rows } = Front::of(records);
        let first: Vec<Record<'_>> = positions.iter().map(|position| records[*position as usize]).collect();
        let names: Vec<&str> = FRONT.split_ascii_whitespace().collect();
        let mut front: Vec<Column> =
            names.par_iter().map(|name| stored_column(&first, name, columns::getter(name))).collect();
        front.push(keys("head_key", head_keys.into_iter()));
        let numbers = vec![
            counts("head", rows.iter().map(|(head, _)| *head)),
            counts("occasion", rows.iter().map(|(_, occasion)| *occasion)),
            column(records, "value", columns::getter("value")),
            column(records, "value_max", columns::getter("value_max")),
        ];
        let (numbers, front) = (DataFrame::new(records.len(), numbers)?, DataFrame::new(first.len(), front)?);
        Ok(Self { numbers, front, parquet: None })
    }

    pub fn from_parquet(bytes: Content, front_rows: usize) -> Result<Self> {
        let names = FRONT.split_ascii_whitespace().chain(["head_key"]).map(str::to_owned).collect();
        let front =
            ParquetReader::new(Cursor::new(&*bytes)).with_columns(Some(names)).with_slice(Some((0, front_rows)));
        let mut front = front.read_parallel(ParallelStrategy::None).finish()?;
        front.rechunk_mut();
        Ok(Self { numbers: read_columns(&bytes, &NUMBERS)?, front, parquet: Some(bytes) })
    }
}

/// A shard's file of records.
pub(super) struct RecordsFile {
    pub bytes: Vec<u8>,
    pub rows: usize,
    pub front_rows: usize,
}

impl RecordsFile {
    pub fn of(documents: &[ReadDocument]) -> Result<Self> {
        let records: Vec<Record<'_>> = documents.iter().flat_map(Record::all_in).collect();
        let Front { positions, head_keys, rows } = Front::of(&records);
        let rest: Vec<u32> = (0..records.len() as u32).filter(|own| positions.binary_search(own).is_err()).collect();
        let part = |positions: &[u32], head_keys: &[Id]| {
            let own: Vec<Record<'_>> = positions.iter().map(|position| records[*position as usize]).collect();
            let mut all: Vec<Column> =
                COLUMNS.par_iter().map(|(name, getter)| stored_column(&own, name, *getter)).collect();
            all.extend([
                counts("position", positions.iter().copied()),
                counts("head", positions.iter().map(|position| rows[*position as usize].0)),
                counts("occasion", positions.iter().map(|position| rows[*position as usize].1)),
                keys("head_key", (0..own.len()).map(|row| head_keys.get(row).copied().unwrap_or_default())),
                keys("figure", own.iter().map(|record| record.result.figure_key())),
            ]);
            DataFrame::new(own.len(), all)
        };
        // As a row group of its own, the front can be read without unpacking the rest.
        let (front, mut bytes) = (part(&positions, &head_keys)?, Vec::new());
        let mut batches = writer(&mut bytes).batched(front.schema())?;
        batches.write_batch(&front)?;
        batches.write_batch(&part(&rest, &[])?)?;
        batches.finish()?;
        Ok(Self { bytes, rows: records.len(), front_rows: positions.len() })
    }
}

pub(crate) fn read_columns(bytes: &[u8], columns: &[&str]) -> Result<DataFrame> {
    let names = columns.iter().map(ToString::to_string).collect();
    Ok(ParquetReader::new(Cursor::new(bytes)).with_columns(Some(names)).finish()?.select(columns.iter().copied())?)
}

fn writer(bytes: &mut Vec<u8>) -> ParquetWriter<&mut Vec<u8>> {
    ParquetWriter::new(bytes).with_compression(ParquetCompression::Lz4Raw).with_statistics(StatisticsOptions::empty())
}

pub(crate) fn to_parquet(frame: &mut DataFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    writer(&mut bytes).finish(frame)?;
    Ok(bytes)
}
