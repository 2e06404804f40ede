use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::Context;
use super::context::Sources;
use super::messages::{Outcome, say};
use super::presentation::{Drawn, Format, Presentation};
use crate::record::{Filter, ListingRow, Record, decimal_fraction};
use crate::render::chart::{self, Chart, ChartKind, Wanted};
use crate::render::format::Output;
use crate::render::listings::listing_tables;
use crate::render::report::{Extent, ReportTables, omissions};
use crate::render::{Mask, Table, html};
use crate::report::{Data, Normalize, Query, Report, ReportRow};

const LISTING_COLUMNS: &str = "device name compute_units cores clock_mhz compute_capability global_mem_bytes mem_clock_mhz \
    mem_bus_bits peak_flops peak_bandwidth faults file line count";

/// Rank the results, as measured or normalized
///
/// Reports on the files given, else on the store, else on the built-in corpus. Without a filter it is an overview of
/// about a screen for each benchmark.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  agg report --normalize per-clock --out charts
  agg report --with-corpus --benchmark clpeak --normalize peak
  agg report --metric FP32 --normalize per-clock --by architecture --where kind=gpu --out charts
  agg report --by author,device --best --format bbcode
  agg report --format html > report.html")]
pub(super) struct Args {
    #[command(flatten)]
    pub sources: Sources,
    /// What to divide each result by
    #[arg(short, long, value_enum, default_value_t, ignore_case = true)]
    normalize: Normalize,
    /// What a row is, in place of a card at one clock, such as architecture or author,device; any field of --where
    #[arg(long, value_name = "FIELD", value_delimiter = ',', conflicts_with = "listings")]
    by: Vec<String>,
    /// Show each row's best run, and not the median of its runs
    #[arg(long, conflicts_with = "listings")]
    best: bool,
    /// Draw the figures as curves against this numeric parameter, such as bytes
    #[arg(long, value_name = "PARAMETER", value_parser = |name: &str| Ok::<_, String>(name.trim().to_lowercase()), conflicts_with = "listings")]
    axis: Option<String>,
    /// Show only the device listings
    #[arg(long, conflicts_with = "conditions")]
    listings: bool,
    /// Show every row, not an overview
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    pub presentation: Presentation,
}

impl Args {
    fn listings(&self, data: &Data) -> Result<Vec<ListingRow>> {
        let only_by_device = Filter { device: Vec::new(), ..self.filter.clone() }.is_empty();
        let is_wanted = self.listings || (only_by_device && self.by.is_empty() && !self.best);
        let mut listings = if is_wanted { data.listings()? } else { Vec::new() };
        listings.retain(|listing| self.filter.keeps_device(Some(&listing.device), Some(&listing.name)));
        Ok(listings)
    }

    fn reports<const N: usize>(&self, data: &Data, normalizations: [Normalize; N]) -> Result<Vec<Report>> {
        if self.listings {
            return Ok(normalizations.map(Report::empty).into());
        }
        let results = data.results()?;
        let is_shown =
            !matches!(self.presentation.format(), Format::Json | Format::Csv) || self.presentation.out.is_some();
        let report = |normalize| {
            results.report(&Query { normalize, filter: &self.filter, by: &self.by, best: self.best, is_shown })
        };
        let reports: Vec<Report> = normalizations.into_iter().map(report).collect::<Result<_>>()?;
        let pairs = || {
            reports[0]
                .rows
                .iter()
                .flat_map(|row| row.params.pairs())
                .filter(|(_, value)| decimal_fraction(value).is_some())
        };
        if let Some(axis) =
            self.axis.as_ref().filter(|axis| !reports[0].rows.is_empty() && !pairs().any(|(key, _)| key == *axis))
        {
            let keys = Vec::from_iter(pairs().map(|(key, _)| key).collect::<BTreeSet<&str>>()).join(", ");
            bail!(
                "these results have no numeric parameter `{axis}`; they have: {}",
                if keys.is_empty() { "none" } else { &keys }
            );
        }
        Ok(reports)
    }

    /// Whether each set of parameters is shown by itself. A column of the overview, such as FP32, stands for several,
    /// and so does one metric that is sliced.
    fn shows_each_test(&self, report: &Report) -> bool {
        if !self.by.is_empty() && self.filter.param.is_empty() && self.filter.metric.len() <= 1 {
            return false;
        }
        let is_named = |row: &ReportRow| self.filter.metric.iter().any(|name| name.eq_ignore_ascii_case(&row.metric));
        self.filter.is_narrow() && (self.filter.metric.is_empty() || report.rows.iter().all(is_named))
    }

    fn tables(&self, data: &Data, report: &Report, listings: &[ListingRow], has_credits: bool) -> Vec<Table> {
        let extent = match () {
            _ if self.all || self.listings || self.shows_each_test(report) => Extent::Full,
            _ if self.filter.benchmark.is_empty() && !self.filter.is_narrow() && !has_credits => Extent::Screen,
            _ => Extent::Overview,
        };
        let mut tables =
            ReportTables { extent, normalize: report.normalize, is_mixed: data.is_mixed, has_credits, ranked_by: None }
                .tables(report);
        tables.extend(listing_tables(listings, extent));
        tables
    }

    fn wanted_charts(&self, data: &Data, each_test: bool) -> Wanted<'_> {
        let any_by_architecture = self.presentation.chart.contains(&ChartKind::Architectures);
        Wanted {
            is_cut_later: self.presentation.style.top.is_some(),
            axis: self.axis.as_deref(),
            each_test,
            any_by_architecture,
            is_mixed: data.is_mixed,
        }
    }

    fn charts(&self, data: &Data, report: &Report) -> Vec<Chart> {
        // A metric gets the chart of its column in the overview, whichever of the two was named.
        let is_whole_metric = !self.filter.metric.is_empty() && self.filter.param.is_empty() && !self.all;
        let mut charts =
            chart::for_report(report, self.wanted_charts(data, self.shows_each_test(report) && !is_whole_metric));
        if is_whole_metric && self.presentation.chart.is_empty() {
            charts.retain(|chart| !matches!(chart.kind, ChartKind::Width | ChartKind::Clock));
        }
        let is_asked_for = self.all || self.filter.is_narrow() || !self.presentation.chart.is_empty();
        if is_asked_for { charts } else { chart::worth_drawing(charts) }
    }

    /// For a marker in Markdown.
    pub fn tables_and_charts(&self, context: &mut Context<'_>) -> Result<Drawn> {
        let (data, _) = context.data(&self.sources)?;
        let (report, listings) = (self.reports(&data, [self.normalize])?.remove(0), self.listings(&data)?);
        if report.rows.is_empty() && listings.is_empty() {
            let omitted: Vec<String> = omissions(&report).map(|omission| omission.to_string()).collect();
            bail!(if omitted.is_empty() { self.why_empty(&report) } else { omitted.join(" ") });
        }
        let mask = self.presentation.privacy.mask(|| Mask::of_rows(&report.rows, &listings));
        Ok(Drawn { tables: self.tables(&data, &report, &listings, true), charts: self.charts(&data, &report), mask })
    }

    fn why_empty(&self, report: &Report) -> String {
        let asked = report
            .tests
            .iter()
            .find(|(name, _)| self.filter.benchmark.iter().any(|wanted| wanted.eq_ignore_ascii_case(name)));
        match asked {
            _ if report.tests.is_empty() => format!(
                "There are no {}.",
                if self.listings { "listings" } else { "results; --corpus shows the built-in ones" }
            ),
            _ if self.filter.metric.is_empty()
                && !self.filter.conditions.all.is_empty()
                && (asked.is_some() || self.filter.benchmark.is_empty()) =>
            {
                let field = &self.filter.conditions.all[0].field;
                format!(
                    "No results match the filters. `--by {field}` in place of --where shows the values that there are."
                )
            }
            Some((name, metrics)) => {
                format!("No results match the filters. The metrics of {name} are: {}.", metrics.join(", "))
            }
            None => format!(
                "No results match the filters. The benchmarks here are: {}.",
                report.tests.keys().cloned().collect::<Vec<_>>().join(", ")
            ),
        }
    }

    fn page(&self, data: &Data, reports: &[Report], listings: &[ListingRow], mask: &Mask) -> Result<String> {
        let charts = self.wanted_charts(data, false);
        let page = html::ReportPage {
            title: self.presentation.style.title.as_deref(),
            reports,
            normalize: self.normalize,
            listings,
            records: data.read_documents().iter().flat_map(Record::all_in).collect(),
            lines_of: crate::read::source_lines,
            charts,
            mask,
        };
        page.render()
    }

    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let ((mut data, phrase), format) = (context.data(&self.sources)?, self.presentation.format());
        say(format!("Reporting on {phrase}."));
        let reports = if format == Format::Html {
            // The page quotes the texts, and its rows have to point into the records that are read from them.
            data.documents()?;
            self.reports(&data, Normalize::ALL)?
        } else {
            self.reports(&data, [self.normalize])?
        };
        let report = reports.iter().find(|report| report.normalize == self.normalize).unwrap_or(&reports[0]);
        let listings = self.listings(&data)?;
        if report.rows.is_empty() && report.left_out.is_empty() && listings.is_empty() {
            say(self.why_empty(report));
        }
        let mask = self.presentation.mask(&reports[0].rows, &listings);
        let (tables, page) = (&|| self.tables(&data, report, &listings, format != Format::Table || self.best), &|| {
            self.page(&data, &reports, &listings, &mask)
        });
        let (cautions, mask) = (omissions(report).map(|omission| omission.to_string()).collect(), &mask);
        if self.listings {
            let output =
                Output { whole: &listings, rows: &listings, columns: LISTING_COLUMNS, cautions, tables, page, mask };
            self.presentation.write(context, output)?;
        } else {
            let (rows, columns) = (&report.rows, &report.csv_columns());
            self.presentation.write(context, Output { whole: rows, rows, columns, cautions, tables, page, mask })?;
        }
        self.presentation.write_charts(context, || self.charts(&data, report), mask)?;
        Ok(Outcome::Done)
    }
}
