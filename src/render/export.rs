//! Records and rows for other programs.

use std::io::Write;

use anyhow::Result;
use serde::ser::{Serialize, Serializer};
use serde_json::Value;

use crate::record::columns::{COLUMNS, ColumnValue, KeyColumn};
use crate::record::{Record, printable};

/// A spreadsheet takes a cell that starts with one of these for a formula, and an apostrophe for "this is text".
fn spreadsheet_text(text: &str) -> String {
    let guarded = |part: &str| {
        if part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@']) {
            format!("'{part}")
        } else {
            part.to_owned()
        }
    };
    // Where the decimal mark is a comma, spreadsheets start a new cell at each semicolon.
    printable(text).split(';').map(guarded).collect::<Vec<_>>().join(";")
}

/// A record's values in all the columns of an export, each with its name.
fn exported<'a>(record: Record<'a>, keys: &'a [KeyColumn]) -> impl Iterator<Item = (&'a str, Option<ColumnValue<'a>>)> {
    let own = COLUMNS.iter().map(move |(name, getter)| (*name, getter.value(record)));
    own.chain(keys.iter().map(move |key| (key.name.as_str(), key.value(record))))
}

pub(crate) fn records_csv(records: &[Record<'_>], out: &mut dyn Write) -> Result<()> {
    let (keys, mut writer) = (KeyColumn::all_of(records), csv::Writer::from_writer(out));
    let names = COLUMNS.iter().map(|(name, _)| *name).chain(keys.iter().map(|key| key.name.as_str()));
    writer.write_record(names.map(spreadsheet_text))?;
    for record in records {
        writer.write_record(exported(*record, &keys).map(|(_, value)| match value {
            Some(ColumnValue::Text(text)) => spreadsheet_text(&text),
            value => value.map(|number| number.to_string()).unwrap_or_default(),
        }))?;
    }
    Ok(writer.flush()?)
}

struct JsonLine<'a>(Record<'a>, &'a [KeyColumn]);

impl Serialize for JsonLine<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(exported(self.0, self.1))
    }
}

pub(crate) fn records_json_lines(records: &[Record<'_>], out: &mut dyn Write) -> Result<()> {
    let keys = KeyColumn::all_of(records);
    records.iter().try_for_each(|record| json_line(&JsonLine(*record, &keys), out))
}

pub(crate) fn json_line(value: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    let mut buffered = std::io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut buffered, value).map_err(std::io::Error::from)?;
    buffered.write_all(b"\n")?;
    Ok(buffered.into_inner().map(drop).map_err(std::io::IntoInnerError::into_error)?)
}

/// The named keys of each row's JSON form. An object becomes `key=value;key=value`.
pub(crate) fn rows_csv(rows: &[impl Serialize], keys: &str, out: &mut dyn Write) -> Result<()> {
    fn text(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => spreadsheet_text(text),
            Value::Object(pairs) => {
                pairs.iter().map(|(key, value)| format!("{key}={}", text(value))).collect::<Vec<_>>().join(";")
            }
            Value::Array(all) => all.iter().map(text).collect::<Vec<_>>().join(" | "),
            other => other.to_string(),
        }
    }
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(keys.split(' ').map(|key| spreadsheet_text(&key.replace('/', "_"))))?;
    for row in rows {
        let row = serde_json::to_value(row)?;
        writer
            .write_record(keys.split(' ').map(|key| row.pointer(&format!("/{key}")).map_or_else(String::new, text)))?;
    }
    Ok(writer.flush()?)
}
