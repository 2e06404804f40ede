//! Records as three plain frames, and as Parquet files: the figures, and the heads and occasions that they share.

use std::io::Cursor;

use anyhow::Result;
use polars::prelude::*;
use polars_io::prelude::{ParquetCompression, ParquetReader, ParquetWriter, SerReader, StatisticsOptions};
use rayon::prelude::*;

use crate::record::columns::Getter::{Count, Hex, Number, Text};
use crate::record::columns::{self, COLUMNS, ColumnValue, Getter, KeyColumn, NORMALIZED};
use crate::record::{Content, Id, ReadDocument, Record, Shared};

/// The columns that a report reads of every figure. The first two are the numbers of rows in the other frames.
const FIGURES: [&str; 4] = ["head", "occasion", "value", "value_max"];
const HEADS: &str = "head_key benchmark metric params base_unit better limited_by status device device_basis chip vendor \
    kind architecture year compute_units unit_name clock_mhz clock_basis peak peak_per_clock origin platform file block \
    block_line gpu_index";
const OCCASIONS: &str = "file gpu_index driver platform author date url node labels arrival";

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

fn counts(name: &str, counts: Vec<u32>) -> Column {
    UInt32Chunked::from_vec(name.into(), counts).into_column()
}

/// The columns of `agg export`. `normalized` takes a record's position and that of a column in [`NORMALIZED`].
pub(crate) fn exported<'n>(
    records: &[Record<'_>],
    normalized: impl Fn(usize, usize) -> Option<ColumnValue<'n>>,
) -> Result<DataFrame> {
    let mut all: Vec<Column> = COLUMNS.par_iter().map(|(name, getter)| column(records, name, *getter)).collect();
    for (index, name) in NORMALIZED.into_iter().enumerate() {
        let values = (0..records.len()).map(|position| normalized(position, index));
        all.push(if name.ends_with("_unit") {
            let text = |value| if let Some(ColumnValue::Text(text)) = value { Some(text) } else { None };
            StringChunked::from_iter_options(name.into(), values.map(text)).into_column()
        } else {
            let number = |value| if let Some(ColumnValue::Number(number)) = value { Some(number) } else { None };
            Float64Chunked::from_iter_options(name.into(), values.map(number)).into_column()
        });
    }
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

fn frame(records: &[Record<'_>], names: &str) -> Result<DataFrame> {
    let names: Vec<&str> = names.split_ascii_whitespace().collect();
    let all = names.par_iter().map(|name| stored_column(records, name, columns::getter(name)));
    Ok(DataFrame::new(records.len(), all.collect())?)
}

/// Records as reports take them.
pub(crate) struct Frames {
    pub figures: DataFrame,
    pub heads: DataFrame,
    pub occasions: DataFrame,
    /// The file that the figures were read from, which has all their other columns.
    pub parquet: Option<Content>,
}

impl Frames {
    /// The figures keep the order of `records`.
    pub fn of(records: &[Record<'_>]) -> Result<Self> {
        let (heads, occasions) = rayon::join(|| Shared::heads(records), || Shared::occasions(records));
        let mut figures = vec![counts("head", heads.indices), counts("occasion", occasions.indices)];
        figures.extend(["value", "value_max"].map(|name| column(records, name, columns::getter(name))));
        Ok(Self {
            figures: DataFrame::new(records.len(), figures)?,
            heads: frame(&heads.firsts, HEADS)?,
            occasions: frame(&occasions.firsts, OCCASIONS)?,
            parquet: None,
        })
    }

    pub fn from_parquet(records: Content, heads: &[u8], occasions: &[u8]) -> Result<Self> {
        let whole = |bytes: &[u8]| ParquetReader::new(Cursor::new(bytes)).set_rechunk(true).finish();
        let figures = read_columns(&records, &FIGURES)?;
        Ok(Self { figures, heads: whole(heads)?, occasions: whole(occasions)?, parquet: Some(records) })
    }
}

/// A shard's three Parquet files.
pub(super) struct Files {
    /// The figures, with all the columns of an export.
    pub records: Vec<u8>,
    pub heads: Vec<u8>,
    pub occasions: Vec<u8>,
    pub rows: usize,
}

impl Files {
    pub fn of(documents: &[ReadDocument]) -> Result<Self> {
        let records: Vec<Record<'_>> = documents.iter().flat_map(Record::all_in).collect();
        let Frames { figures, mut heads, mut occasions, .. } = Frames::of(&records)?;
        let mut all: Vec<Column> =
            COLUMNS.par_iter().map(|(name, getter)| stored_column(&records, name, *getter)).collect();
        all.extend([
            figures["head"].clone(),
            figures["occasion"].clone(),
            keys("figure", records.iter().map(|record| record.result.figure_key())),
        ]);
        Ok(Self {
            records: to_parquet(&mut DataFrame::new(records.len(), all)?)?,
            heads: to_parquet(&mut heads)?,
            occasions: to_parquet(&mut occasions)?,
            rows: records.len(),
        })
    }
}

pub(crate) fn read_columns(bytes: &[u8], columns: &[&str]) -> Result<DataFrame> {
    let names = columns.iter().map(ToString::to_string).collect();
    Ok(ParquetReader::new(Cursor::new(bytes)).with_columns(Some(names)).finish()?.select(columns.iter().copied())?)
}

pub(crate) fn to_parquet(frame: &mut DataFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let writer = ParquetWriter::new(&mut bytes).with_compression(ParquetCompression::Lz4Raw);
    writer.with_statistics(StatisticsOptions::empty()).finish(frame)?;
    Ok(bytes)
}
