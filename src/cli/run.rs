use anyhow::Result;

use super::Context;
use super::context::megahertz;
use super::ingest::progress_bar;
use super::labels::LabelArgs;
use super::messages::{Outcome, say};
use crate::corpus;
use crate::live::{self, BENCHMARKS, LiveBenchmark};
use crate::read::Reading;
use crate::record::{Content, Correction, Filter, Id, Megahertz, Origin, ReadDocument, rounded};
use crate::render::{card_label, export};
use crate::report::overview::Overview;
use crate::report::{Data, Query};
use crate::source::Input;

/// Measure a local device through OpenCL, and add the results to the store
///
/// What it prints can be pasted into a forum, and `agg ingest` reads it back. Exits with 1 if a kernel's output was
/// wrong.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  agg run\n  agg run --list\n  agg run --device 1 --benchmark LDSBandwidth --no-store"
)]
pub(super) struct Args {
    /// List the devices, as deviceQuery does
    #[arg(long)]
    list: bool,
    /// A number from --list, or a part of the name; by default the best GPU
    #[arg(short, long, value_name = "DEVICE")]
    device: Option<String>,
    /// Only these benchmarks
    #[arg(short, long, value_name = "NAME", value_delimiter = ',', value_parser = benchmark)]
    benchmark: Vec<&'static str>,
    /// The units' clock, in place of the one that is measured or nominal
    #[arg(long, value_name = "MHZ", value_parser = megahertz)]
    clock: Option<Megahertz>,
    /// Shorter launches, fewer samples and smaller buffers
    #[arg(long)]
    quick: bool,
    /// Print the records as `agg parse --json` does
    #[arg(long)]
    json: bool,
    /// Leave the store as it is
    #[arg(long)]
    no_store: bool,
    #[command(flatten)]
    labels: LabelArgs,
}

fn benchmark(wanted: &str) -> Result<&'static str, String> {
    let is_wanted = |benchmark: &LiveBenchmark| {
        benchmark.aliases.iter().chain([&benchmark.name]).any(|name| name.eq_ignore_ascii_case(wanted))
    };
    BENCHMARKS
        .into_iter()
        .find(is_wanted)
        .map(|benchmark| benchmark.name)
        .ok_or_else(|| format!("there are: {}", BENCHMARKS.map(|benchmark| benchmark.name).join(", ")))
}

/// For the first columns of each benchmark that the corpus has too.
fn say_ranks(run: ReadDocument, context: &Context<'_>) -> Result<()> {
    let data = Data::of_documents(vec![run], &context.tools).with_corpus(corpus::load(&context.catalog))?;
    let report = data.results()?.report(&Query::plain(&Filter::default()))?;
    let mut lines = Vec::new();
    for rows in report.benchmarks() {
        let overview = Overview::new(rows);
        let is_headline = |column: &String| rows[0].description.headlines.ranked_live.contains(&column.as_str());
        for (index, column) in overview.columns.iter().enumerate().filter(|(_, column)| is_headline(column)) {
            let ranking = overview.ranking(index);
            let Some(place) =
                ranking.iter().position(|row| row.origin == Some(Origin::Live)).filter(|_| ranking.len() > 1)
            else {
                continue;
            };
            let (own, (side, neighbour)) =
                (ranking[place], if place == 0 { ("ahead of", ranking[1]) } else { ("behind", ranking[place - 1]) });
            let figure = format!("{} {column}: {} {}", own.benchmark, rounded(own.median), own.unit);
            lines.push(format!(
                "  {figure:<44} number {} of {}, {side} {}: {}",
                place + 1,
                ranking.len(),
                card_label(neighbour, false),
                rounded(neighbour.median)
            ));
        }
    }
    say(if lines.is_empty() {
        "The corpus has no other card in these tests to rank it with.".to_owned()
    } else {
        format!("Its rank in the corpus:\n{}", lines.join("\n"))
    });
    Ok(())
}

impl Args {
    fn print(&self, context: &mut Context<'_>, name: &str, text: &str) -> Result<ReadDocument> {
        let reading = Reading { origin: Origin::Live, ..Reading::new(&context.catalog) };
        let document = reading.load(Id::of(text), name, Content::new(text.to_owned()))?;
        if self.json {
            export::json_line(&document.parsed, context.out)?
        } else {
            context.out.write_all(text.as_bytes())?
        }
        context.out.flush()?;
        Ok(document)
    }

    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let devices = live::devices()?;
        let device = live::choose(&devices, self.device.as_deref())?;
        if self.list {
            let listed = devices.iter().filter(|info| self.device.is_none() || info.index == device.index);
            self.print(context, "agg run --list", &listed.map(live::listing).collect::<String>())?;
            say(format!("`agg run` takes number {}, {}.", device.index, device.name));
            return Ok(Outcome::Done);
        }
        if !device.is_gpu && self.device.is_none() {
            say(format!("No GPU was found, so this runs on the CPU: {}.", device.name));
        }
        let benchmarks: Vec<LiveBenchmark> = BENCHMARKS
            .into_iter()
            .filter(|benchmark| self.benchmark.is_empty() || self.benchmark.contains(&benchmark.name))
            .collect();
        let progress = progress_bar(benchmarks.len() + 1).with_message("compiling");
        progress.tick();
        let transcript = live::measure(device, &benchmarks, self.quick, self.clock, |name| {
            progress.inc(1);
            progress.set_message(name.to_owned());
        });
        progress.finish_and_clear();
        let transcript = transcript?;

        let name = format!("agg run {}", chrono::Utc::now().format("%Y-%m-%d %H.%M.%S"));
        let document = self.print(context, &name, &transcript.text)?;
        if !self.no_store && !document.parsed.figures.is_empty() {
            let mut writer = context.open_writer()?;
            let supplied = Correction { labels: self.labels.labels(), ..Correction::default() };
            let reading = Reading { origin: Origin::Live, supplied, ..Reading::new(&context.catalog) };
            writer.ingest(&mut [Input::from_bytes(name, transcript.text.into_bytes())], &reading, |_, _| ())?;
            writer.commit()?;
        }
        if transcript.has_failed {
            say("Some kernels failed their check, and have no figure.");
        }
        say_ranks(document, context)?;
        let store = if context.store.as_os_str() == ".agg" {
            String::new()
        } else {
            format!(" --store {}", shlex::try_quote(&context.store.to_string_lossy())?)
        };
        say(if self.no_store {
            "Nothing was stored. Next: agg run, and then agg report --with-corpus".to_owned()
        } else {
            format!("Next: agg report --with-corpus --normalize per-clock{store}, or agg check{store}")
        });
        Ok(if transcript.has_failed { Outcome::CheckFailed } else { Outcome::Done })
    }
}
