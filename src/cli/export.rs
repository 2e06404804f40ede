use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::Context;
use super::context::Sources;
use super::messages::{Outcome, say};
use super::output::write_whole;
use crate::record::{Filter, Record};
use crate::render::{count, export::Export};
use crate::report::{Normalized, kept};
use crate::store::schema;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ExportFormat {
    Csv,
    /// JSON Lines
    #[value(alias = "ndjson", alias = "json")]
    Jsonl,
    Parquet,
}

/// Write every record with its provenance
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  agg export > records.csv\n  agg export --with-corpus --out records.parquet")]
pub(super) struct Args {
    #[command(flatten)]
    sources: Sources,
    /// By default what the extension of --out says, else csv
    #[arg(short, long, value_enum, ignore_case = true)]
    format: Option<ExportFormat>,
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    filter: Filter,
}

fn write_parquet(records: &[Record<'_>], normalized: &Normalized, out: &mut dyn io::Write) -> Result<()> {
    let mut frame = schema::exported(records, |position, column| {
        normalized.column(position, column, records[position].result.value())
    })?;
    Ok(out.write_all(&schema::to_parquet(&mut frame)?)?)
}

impl Args {
    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let by_extension = || ExportFormat::from_str(self.out.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self.format.or_else(by_extension).unwrap_or(ExportFormat::Csv);
        if format == ExportFormat::Parquet && self.out.is_none() && io::stdout().is_terminal() {
            bail!("Parquet is binary; name a file with --out");
        }
        let (mut data, phrase) = context.data(&self.sources)?;
        let tools = std::sync::Arc::clone(&data.tools);
        let records = kept(data.documents()?.iter().flat_map(Record::all_in).collect(), &self.filter, &tools)?;
        let normalized = Normalized::of(&records, &tools)?;
        let write = |out: &mut dyn io::Write| match format {
            ExportFormat::Csv => Export::new(&records, &normalized).write_csv(out),
            ExportFormat::Jsonl => Export::new(&records, &normalized).write_json_lines(out),
            ExportFormat::Parquet => write_parquet(&records, &normalized, out),
        };
        match &self.out {
            Some(path) => {
                context.read_files.check_targets([path.as_path()])?;
                write_whole(path, write)?;
            }
            None => write(context.out)?,
        }
        context.out.flush()?;
        say(format!("Exported {} from {phrase}.", count(records.len(), "record")));
        Ok(Outcome::Done)
    }
}
