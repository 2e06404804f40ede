//! Self-contained pages: one to explore a report in, and a plain one of tables and charts.

pub(crate) mod figures;
pub(crate) mod grid;
pub(crate) mod picture;

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use minijinja::context;
use minijinja::value::{Serde, Value};
use serde::Serialize;
use serde_json::Value as Json;

use super::chart::{self, Chart, ChartKind, Wanted};
use super::listings::listing_tables;
use super::report::{Extent, ReportTables};
use super::words::subject_label;
use super::{Mask, Table, count};
use crate::parallel;
use crate::record::{ListingRow, ReadDocument, Record, SourceLines, printable};
use crate::report::{Field, Normalize, Report, ReportRow};
use figures::Figures;
use grid::Grid;
use picture::Picture;

const SCRIPTS: [&str; 5] = [
    include_str!("parts.js"),
    include_str!("table.js"),
    include_str!("panel.js"),
    include_str!("picture.js"),
    include_str!("page.js"),
];

/// One benchmark in one normalization.
#[derive(Serialize)]
struct View {
    overview: Vec<Grid>,
    rankings: Vec<Grid>,
    charts: Vec<Picture>,
}

#[derive(Serialize)]
struct BenchmarkViews<'r> {
    name: &'r str,
    about: &'static str,
    cards: usize,
    views: BTreeMap<&'static str, View>,
}

/// A card, or whatever else the rows are of.
#[derive(Serialize)]
struct Subject {
    facts: String,
    /// What the filter finds it by.
    words: String,
}

#[derive(Serialize)]
struct PageData<'r> {
    normalize: &'static str,
    /// What the rows are of, as a heading.
    subjects_are: String,
    subjects: BTreeMap<String, Subject>,
    benchmarks: Vec<BenchmarkViews<'r>>,
    listings: Vec<Grid>,
    /// For each listing, in their order, what the filter finds it by.
    listing_words: Vec<String>,
    #[serde(flatten)]
    figures: figures::Told,
}

pub(crate) struct ReportPage<'p> {
    pub title: Option<&'p str>,
    /// One for each of [`Normalize::ALL`].
    pub reports: &'p [Report],
    /// The page opens with this.
    pub normalize: Normalize,
    pub listings: &'p [ListingRow],
    /// The records that the reports were made of, in that order.
    pub records: Vec<Record<'p>>,
    pub lines_of: fn(&ReadDocument) -> SourceLines,
    pub charts: Wanted<'p>,
    pub mask: &'p Mask,
}

fn pictures(charts: &[&Chart], mask: &Mask) -> Result<Vec<Picture>> {
    parallel::map(charts, |chart| Picture::new(chart, mask)).into_iter().collect()
}

fn subject(row: &ReportRow) -> Subject {
    let vendor = row.vendor.filter(|vendor| *vendor != Default::default()).map(|vendor| vendor.name().to_owned());
    let facts = [vendor, row.architecture.map(|own| own.name.clone()), row.year.map(|year| year.to_string())];
    let facts: Vec<String> = facts.into_iter().flatten().filter(|_| row.is_of_card()).collect();
    Subject { facts: facts.join(", "), words: grid::card_words(row) }
}

impl ReportPage<'_> {
    fn tables(&self, report: &Report, extent: Extent) -> ReportTables {
        ReportTables {
            extent,
            normalize: report.normalize,
            is_mixed: self.charts.is_mixed,
            has_credits: true,
            ranked_by: None,
        }
    }

    fn summary(&self, subjects: usize) -> String {
        let rows = &self.reports[0].rows;
        let results = count(rows.iter().map(|row| row.runs).sum(), "result");
        let files: std::collections::BTreeSet<&str> =
            rows.iter().flat_map(|row| row.pool.occasions()).map(|own| &*own.file).collect();
        let subjects =
            count(subjects, if rows.first().is_some_and(|row| !row.by().is_empty()) { "group" } else { "card" });
        let benchmarks = count(self.reports[0].benchmarks().count(), "benchmark");
        format!("{results} of {subjects} in {benchmarks}, from {}.", count(files.len(), "file"))
    }

    pub fn render(&self) -> Result<String> {
        let plain = &self.reports[0];
        let mut benchmarks: BTreeMap<&str, BenchmarkViews<'_>> = BTreeMap::new();
        for rows in plain.benchmarks() {
            let cards = rows.iter().map(subject_label).collect::<std::collections::BTreeSet<_>>().len();
            let (name, about) = (rows[0].benchmark.as_str(), rows[0].description.about);
            benchmarks.insert(name, BenchmarkViews { name, about, cards, views: BTreeMap::new() });
        }
        for name in plain.left_out.keys() {
            benchmarks.entry(name).or_insert(BenchmarkViews { name, about: "", cards: 0, views: BTreeMap::new() });
        }
        let mut figures = Figures::new(&self.records, self.lines_of);
        for report in self.reports {
            // The tables have bars of their own, which follow the filter and the order.
            let charts = chart::for_report(report, self.charts);
            let mut by_benchmark: BTreeMap<&str, Vec<&Chart>> = BTreeMap::new();
            for chart in charts.iter().filter(|chart| chart.kind != ChartKind::Bars) {
                by_benchmark.entry(&chart.benchmark).or_default().push(chart);
            }
            for (name, benchmark) in &mut benchmarks {
                let mut grids = |extent: Extent| -> Vec<Grid> {
                    let tables = self.tables(report, extent).of_benchmark(report, name);
                    tables
                        .into_iter()
                        .map(|table| Grid::new(table, |row| Some(figures.add(row, report.normalize))))
                        .collect()
                };
                let (overview, mut rankings) = (grids(Extent::Overview), grids(Extent::Full));
                rankings.retain(|grid| !grid.rows.is_empty());
                let charts = pictures(by_benchmark.get(name).map_or(&[], Vec::as_slice), self.mask)?;
                benchmark.views.insert(report.normalize.name(), View { overview, rankings, charts });
            }
        }
        let by: Vec<&str> = plain.rows.first().map_or(&[][..], ReportRow::by).iter().map(Field::name).collect();
        let data = PageData {
            normalize: self.normalize.name(),
            subjects_are: if by.is_empty() { "Cards".to_owned() } else { format!("By {}", by.join(" and ")) },
            subjects: plain.rows.iter().map(|row| (printable(&subject_label(row)), subject(row))).collect(),
            benchmarks: benchmarks.into_values().collect(),
            listings: listing_tables(self.listings, Extent::Full).into_iter().map(Grid::plain).collect(),
            listing_words: self
                .listings
                .iter()
                .map(|own| printable(&format!("{} | {} | {}", own.device, own.name, own.vendor)))
                .collect(),
            figures: figures.finish(),
        };
        let opening = self.reports.iter().filter(|report| report.normalize == self.normalize);
        let tables = opening.flat_map(|report| self.tables(report, Extent::Screen).tables(report));
        let data_block = packed(&masked(serde_json::to_value(&data)?, self.mask))?;
        let title = self.title.unwrap_or("GPU benchmark report");
        fill(title, &self.summary(data.subjects.len()), &tables.collect::<Vec<_>>(), &[], Some(data_block), self.mask)
    }
}

/// Gzipped and in base64, which has a fraction of the size and no character that could end a script.
fn packed(data: &Json) -> Result<String> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::new(4));
    packer.write_all(&serde_json::to_vec(data)?)?;
    Ok(BASE64_STANDARD.encode(packer.finish()?))
}

/// A page of these tables and charts, without a script.
pub(crate) fn plain_page(title: &str, tables: &[Table], charts: &[Chart], mask: &Mask) -> Result<String> {
    fill(title, "", tables, &pictures(&charts.iter().collect::<Vec<_>>(), mask)?, None, mask)
}

/// Masks every text of the page's data, so that a new field cannot be forgotten. Charts are masked as they are drawn,
/// links are public, and the place of a quoted line looks like a path where that line stands in JSON.
fn masked(value: Json, mask: &Mask) -> Json {
    match value {
        Json::String(text) => mask.text(&text).into(),
        Json::Array(items) => items.into_iter().map(|item| masked(item, mask)).collect(),
        Json::Object(members) => {
            let is_quote = members.contains_key("shows");
            let member = |(key, value): (String, Json)| match &*key {
                "svg" | "links" if !value.is_object() => (key, value),
                "place" if is_quote => (key, value),
                _ if key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') => (key, masked(value, mask)),
                _ => (mask.text(&key), masked(value, mask)),
            };
            members.into_iter().map(member).collect()
        }
        other => other,
    }
}

/// As an image, a chart can run no script, whatever its labels say. Its colours follow those of the page.
fn image_address(svg: &str) -> String {
    let style =
        format!("<style>@media (prefers-color-scheme: dark) {{ {} }}</style></svg>", include_str!("dark-chart.css"));
    format!(
        "data:image/svg+xml,{}",
        super::markup::encoded(&svg.replace("</svg>", &style).replace('%', "%25").replace('#', "%23"))
    )
}

fn fill(
    title: &str,
    summary: &str,
    tables: &[Table],
    charts: &[Picture],
    data: Option<String>,
    mask: &Mask,
) -> Result<String> {
    let tables: Vec<Grid> = mask.tables(tables).into_iter().map(Grid::plain).collect();
    let charts: Vec<(&str, String)> = charts.iter().map(|chart| (&*chart.title, image_address(&chart.svg))).collect();
    let page = context! {
        title => printable(&mask.text(title)),
        summary,
        data,
        tables => Value::from(Serde(&tables)),
        charts => Value::from(Serde(&charts)),
        style => include_str!("page.css"),
        dark_chart => include_str!("dark-chart.css"),
        script => SCRIPTS.concat(),
    };
    // A name that ends in .html turns escaping on.
    Ok(minijinja::Environment::new().render_named_str("page.html", include_str!("page.html"), page)?)
}
