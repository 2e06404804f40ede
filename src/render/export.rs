//! Records for other programs.

use std::io::Write;

use anyhow::Result;
use serde::ser::{Serialize, Serializer};

use super::format::csv::spreadsheet_text;
use super::format::json;
use crate::record::Record;
use crate::record::columns::{COLUMNS, ColumnValue, KeyColumn, NORMALIZED};
use crate::report::Normalized;

/// Records with all that an export says of them.
pub(crate) struct Export<'e> {
    records: &'e [Record<'e>],
    normalized: &'e Normalized,
    keys: Vec<KeyColumn>,
}

impl<'e> Export<'e> {
    pub fn new(records: &'e [Record<'e>], normalized: &'e Normalized) -> Self {
        Self { records, normalized, keys: KeyColumn::all_of(records) }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        COLUMNS.iter().map(|(name, _)| *name).chain(NORMALIZED).chain(self.keys.iter().map(|key| key.name.as_str()))
    }

    fn values(&self, position: usize) -> impl Iterator<Item = Option<ColumnValue<'_>>> {
        let record = self.records[position];
        let own = COLUMNS.iter().map(move |(_, getter)| getter.value(record));
        own.chain(
            (0..NORMALIZED.len()).map(move |column| self.normalized.column(position, column, record.result.value())),
        )
        .chain(self.keys.iter().map(move |key| key.value(record)))
    }

    pub fn write_csv(&self, out: &mut dyn Write) -> Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(self.names().map(spreadsheet_text))?;
        for position in 0..self.records.len() {
            writer.write_record(self.values(position).map(|value| match value {
                Some(ColumnValue::Text(text)) => spreadsheet_text(&text),
                value => value.map(|number| number.to_string()).unwrap_or_default(),
            }))?;
        }
        Ok(writer.flush()?)
    }

    pub fn write_json_lines(&self, out: &mut dyn Write) -> Result<()> {
        (0..self.records.len()).try_for_each(|position| json::line(&JsonLine(self, position), out))
    }
}

struct JsonLine<'a>(&'a Export<'a>, usize);

impl Serialize for JsonLine<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.names().zip(self.0.values(self.1)))
    }
}
