//! The command line: arguments in, one call out, for each command.

mod about;
mod add;
mod check;
mod compare;
mod context;
mod corrections;
mod corrections_file;
mod docs;
mod expect;
mod export;
mod fetching;
mod formats;
mod ingest;
mod interrupt;
mod labels;
mod list;
mod measuring;
mod messages;
mod orphans;
mod output;
mod parse;
mod presentation;
mod records;
mod repair;
mod report;
mod rules;
mod run;
mod teach;
mod teaching;
mod trend;
mod verify;

use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use context::Context;
use messages::{Outcome, say};

/// clap has no groups of commands, so they are listed here. A test holds the list to the commands that there are.
const HELP: &str = "{about}

{usage-heading} {usage}

Start here:
  check        Is this result normal, and if not, why?
  ingest       Read posts, logs or a thread into the store
  report       Rank and draw the results, as measured or per unit and clock

Compare:
  compare      Set two cards or two logs against each other
  trend        Follow each GPU over dates or commits
  expect       What would this card give?

Measure this machine:
  run          Run the benchmarks through OpenCL
  verify       Prove that a card is what it claims to be, and sound

Read other output:
  parse        Show what agg reads in a text, and store nothing
  teach        Propose how to read an unknown benchmark
  add          Type in one figure, such as from a screenshot

Look after the store:
  list         List records or documents
  show         Show a record with the lines that it comes from
  set          Correct a device, a clock or a label
  rm           Remove records or documents
  corrections  Write or apply the corrections as a file
  repair       Rebuild a damaged store

Publish:
  export       Write every record as CSV, JSON Lines or Parquet
  docs         Regenerate the charts and tables in Markdown files

Look up:
  catalog      What agg knows about a card
  formats      The tools that agg reads
  completions  Completions for a shell
  man          The man page
  help         The help of one command

Options:
{options}{after-help}";

const EXAMPLES: &str = "Examples:
  agg check bandwidthTest.log                  is my number normal?
  agg report --normalize per-clock             rank the built-in results, per unit and clock
  agg ingest https://forum.example/threads/7   read a thread, or a saved page, into the store
  agg report --normalize per-clock --out charts
  agg teach thread.html --out tool.toml        for a benchmark that agg does not know
  agg expect \"RTX 3090\" --model qwen3:30b      what would this card give?
  agg trend logs/                              what has changed in a cluster, and when?
  agg run                                      measure this machine's GPU
  agg verify --expect \"RTX 3090\"               is it that card, and is it sound?

Exit status: 0 done, 1 a check failed, 2 bad usage or input.";

/// agg says whether a GPU's benchmark results are normal, and ranks cards fairly across sizes and clocks.
/// It reads the output as people post it, and can run the same kernels on your own card.
#[derive(Parser)]
#[command(name = "agg", version, help_template = HELP, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The store's folder [default: .agg]
    #[arg(long, global = true, env = "AGG_STORE", value_name = "DIR", help_heading = "Global options")]
    store: Option<PathBuf>,
    /// A CSV file with models to add to the catalog
    #[arg(long, global = true, env = "AGG_CATALOG", value_name = "FILE", help_heading = "Global options")]
    catalog: Option<PathBuf>,
    /// A definition that teaches agg a tool, or a folder of them; may be repeated
    #[arg(long, global = true, env = "AGG_TOOLS", value_name = "FILE|DIR", help_heading = "Global options")]
    tools: Vec<PathBuf>,
    #[command(flatten)]
    patterns: teaching::Patterns,
    #[command(flatten)]
    fetching: fetching::Fetching,
}

#[derive(Subcommand)]
enum Command {
    Parse(parse::Args),
    Ingest(ingest::Args),
    Teach(teach::Args),
    Add(add::Args),
    Report(report::Args),
    Run(run::Args),
    Verify(verify::Args),
    Check(check::Args),
    Expect(expect::Args),
    Compare(compare::Args),
    Trend(trend::Args),
    List(list::Args),
    Show(records::Show),
    Set(corrections::Set),
    Rm(corrections::Remove),
    Corrections(corrections_file::Args),
    Repair(repair::Args),
    Export(export::Args),
    Docs(docs::Args),
    Catalog(about::LookUp),
    Formats(formats::Args),
    Completions(about::Completions),
    Man(about::Man),
}

/// Standard output. Once the reader has gone, the rest is dropped, so that the exit status still says how a check went.
struct Output<W>(Option<W>);

impl<W: Write> Output<W> {
    fn unless_closed<T>(&mut self, if_closed: T, action: impl FnOnce(&mut W) -> io::Result<T>) -> io::Result<T> {
        match self.0.as_mut().map(action) {
            Some(Err(error)) if error.kind() == io::ErrorKind::BrokenPipe => self.0 = None,
            Some(result) => return result,
            None => {}
        }
        Ok(if_closed)
    }
}

impl<W: Write> Write for Output<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unless_closed(bytes.len(), |out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.unless_closed((), Write::flush)
    }
}

/// The `agg` command. `arguments` starts with the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let outcome = match Cli::try_parse_from(arguments) {
        Ok(cli) => execute(cli).unwrap_or_else(|error| {
            say(format!("agg: {error:#}"));
            Outcome::BadInput
        }),
        Err(usage) => {
            _ = usage.print();
            if usage.use_stderr() { Outcome::BadInput } else { Outcome::Done }
        }
    };
    ExitCode::from(outcome as u8)
}

fn execute(cli: Cli) -> Result<Outcome> {
    // Making the stream also turns the escape codes on in a Windows console, where they would else be printed as text.
    let colored = anstream::AutoStream::auto(io::stdout()).current_choice() == anstream::ColorChoice::AlwaysAnsi;
    let mut out = BufWriter::with_capacity(1 << 16, Output(Some(io::stdout().lock())));
    let mut context = Context::new(cli.store, cli.catalog.as_deref(), colored, &mut out)?;
    context.fetching = Some(cli.fetching);
    context.teach(&cli.tools, &cli.patterns)?;
    let outcome = match cli.command {
        Command::Parse(args) => args.run(&mut context),
        Command::Ingest(args) => args.run(&mut context),
        Command::Teach(args) => args.run(&mut context),
        Command::Add(args) => args.run(&mut context),
        Command::Report(args) => args.run(&mut context),
        Command::Run(args) => args.run(&mut context),
        Command::Verify(args) => args.run(&mut context),
        Command::Check(args) => args.run(&mut context),
        Command::Expect(args) => args.run(&mut context),
        Command::Compare(args) => args.run(&mut context),
        Command::Trend(args) => args.run(&mut context),
        Command::Corrections(args) => args.run(&mut context),
        Command::List(args) => args.run(&mut context),
        Command::Show(args) => args.run(&mut context),
        Command::Set(args) => args.run(&mut context),
        Command::Rm(args) => args.run(&mut context),
        Command::Repair(args) => args.run(&mut context),
        Command::Export(args) => args.run(&mut context),
        Command::Docs(args) => args.run(std::mem::take(&mut context.read_files)),
        Command::Catalog(args) => args.run(&mut context),
        Command::Formats(args) => args.run(&mut context),
        Command::Completions(args) => args.run(&mut context),
        Command::Man(args) => args.run(&mut context),
    }?;
    let has_refused = context.has_refused;
    out.flush()?;
    Ok(if has_refused { Outcome::BadInput } else { outcome })
}

#[cfg(test)]
#[test]
fn the_help_lists_each_command_once() {
    use clap::CommandFactory;

    let mut listed: Vec<&str> = HELP.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    let command = Cli::command();
    let mut all: Vec<&str> = command.get_subcommands().map(clap::Command::get_name).chain(["help"]).collect();
    assert_eq!(listed[..3], ["check", "ingest", "report"]);
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}
