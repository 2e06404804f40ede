//! A table as a page takes it.

use serde::Serialize;

use crate::record::printable;
use crate::render::words::subject_label;
use crate::render::{Cell, Table, markup};
use crate::report::{Field, ReportRow};

/// More would make the page too heavy for a browser.
const MOST_ROWS: usize = 2000;

/// A narrow screen shows the rank, the name and one figure, and puts the details below the name.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum ColumnRole {
    Rank,
    Name,
    Figure,
    Detail,
}

#[derive(Serialize)]
struct Heading {
    text: String,
    role: ColumnRole,
    is_numeric: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum GridCell {
    Text(String),
    /// With the index of its figure among the page's.
    Figure {
        text: String,
        figure: usize,
    },
    Links {
        links: Vec<(String, String)>,
    },
}

#[derive(Serialize)]
pub(crate) struct GridRow {
    subject: Option<String>,
    /// What the filter finds it by, beside its cells.
    words: String,
    cells: Vec<GridCell>,
}

#[derive(Serialize)]
pub(crate) struct Grid {
    title: String,
    lead: Option<String>,
    /// The same in every normalization.
    name: String,
    /// What its figures have run, where that sets it apart from the benchmark's other tables.
    contest: String,
    columns: Vec<Heading>,
    pub rows: Vec<GridRow>,
    notes: Vec<String>,
}

pub(super) fn card_words(row: &ReportRow) -> String {
    let vendor = row.vendor.map(|vendor| vendor.name());
    let words = [row.device.as_deref(), vendor, row.architecture.map(|own| own.name.as_str()), row.chip.as_deref()];
    printable(&words.into_iter().flatten().collect::<Vec<_>>().join(" | "))
}

impl Grid {
    pub fn plain(table: Table) -> Self {
        Self::new(table, |_| None)
    }

    /// `index_of` adds a figure to those that the page explains.
    pub fn new(mut table: Table, mut index_of: impl FnMut(&ReportRow) -> Option<usize>) -> Self {
        if table.rows.len() > MOST_ROWS {
            table.notes.push(format!("The first {MOST_ROWS} of {} rows.", table.rows.len()));
            table.rows.truncate(MOST_ROWS);
        }
        let first = table.rows.iter().flatten().find_map(|cell| cell.figure.as_ref());
        let by: Vec<&str> = first.map_or(&[][..], ReportRow::by).iter().map(Field::name).collect();
        let heading = |(column, text): (usize, &String)| {
            let role = match text.as_str() {
                _ if table.rows.iter().any(|row| row[column].figure.is_some()) => ColumnRole::Figure,
                "#" => ColumnRole::Rank,
                name if by.contains(&name) || (by.is_empty() && name == "device") => ColumnRole::Name,
                _ => ColumnRole::Detail,
            };
            Heading { text: printable(text), role, is_numeric: table.is_numeric(column) }
        };
        let columns = table.headers.iter().enumerate().map(heading).collect();
        let mut cell = |cell: &Cell| match cell.figure.as_ref().and_then(&mut index_of) {
            Some(figure) => GridCell::Figure { text: cell.text.clone(), figure },
            None if cell.links.is_empty() => GridCell::Text(cell.text.clone()),
            None => {
                let safe = cell.links.iter().filter_map(|(text, url)| Some((printable(text), markup::safe_url(url)?)));
                GridCell::Links { links: safe.collect() }
            }
        };
        let row = |cells: &Vec<Cell>| {
            let figure = cells.iter().find_map(|cell| cell.figure.as_ref());
            let (subject, words) = figure.map(|row| (printable(&subject_label(row)), card_words(row))).unzip();
            GridRow { subject, words: words.unwrap_or_default(), cells: cells.iter().map(&mut cell).collect() }
        };
        Self {
            title: printable(&table.title),
            lead: table.lead.as_deref().map(printable),
            name: first.map(|row| printable(&format!("{} in {}", row.metric, row.base_unit))).unwrap_or_default(),
            contest: first
                .map(|row| printable(&Vec::from_iter(row.contest().into_iter().map(|(_, value)| value)).join(", ")))
                .unwrap_or_default(),
            columns,
            rows: table.rows.iter().map(row).collect(),
            notes: table.notes.iter().map(|note| printable(note)).collect(),
        }
    }
}
