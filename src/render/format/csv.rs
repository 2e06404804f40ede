//! Rows for a spreadsheet.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::{Format, Output};
use crate::record::printable;

pub(crate) struct Csv;

impl Format for Csv {
    fn write(output: Output<'_, impl Serialize, impl Serialize>, out: &mut dyn Write) -> Result<Vec<String>> {
        rows(output.rows, output.columns, out)?;
        Ok(output.cautions)
    }
}

/// A spreadsheet takes a cell that starts with one of these for a formula, and an apostrophe for "this is text".
pub(in crate::render) fn spreadsheet_text(text: &str) -> String {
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

/// The named keys of each row's JSON form. An object becomes `key=value;key=value`.
pub(crate) fn rows(rows: &[impl Serialize], keys: &str, out: &mut dyn Write) -> Result<()> {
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
