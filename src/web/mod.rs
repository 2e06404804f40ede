//! agg in a browser. The page of `page/` sends requests as JSON, and only lays out what comes back.

mod answer;
mod change;
mod comparison;
mod exports;
mod forecast;
mod gauge;
mod inputs;
mod link;
mod marks;
mod measuring;
mod questions;
mod reading;
mod runs;
mod standing;
mod stretches;
mod taught;
mod teaching;
mod tone;
mod view;
mod ways;
mod words;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::record::{Id, Record};
use crate::render::{check, export};
use crate::report::Results;
use crate::tools::Registry;
use inputs::{Announced, Inputs};
use measuring::Measuring;
use reading::Read;
use stretches::Supplied;
use taught::Taught;
use view::View;

/// One paste or one drop of files, with all that was added to it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Run {
    key: String,
    name: String,
    /// By the IDs of the questions.
    supplied: BTreeMap<Id, Supplied>,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
enum Request {
    /// The names of the catalog and of the tools, for the page's lists, and the ways on that it picks itself.
    Names,
    /// Checks a text and forgets it, which builds the tables that every check needs.
    WarmUp {
        text: String,
    },
    /// Starts over with these files, and says which of them are small enough to be added.
    Open {
        files: Vec<Announced>,
    },
    /// The bytes that come with the request are this file.
    Add {
        run: String,
        name: String,
        is_pasted: bool,
    },
    /// Reads what was added, and checks the run that is shown. The requests below are about this reading.
    Answer {
        runs: Vec<Run>,
        shown: String,
        /// For a run that has just come, the one that it may belong to.
        #[serde(default)]
        before: Option<String>,
        #[serde(default)]
        taught: Taught,
    },
    Marks,
    Lesson,
    Comparison(View),
    /// The questions with these IDs, of any run.
    Questions {
        ids: BTreeSet<Id>,
    },
    Forecast {
        cards: String,
    },
    /// The fragment of an address that holds the run.
    Link,
    OpenLink {
        fragment: String,
    },
    /// Starts to measure the GPU, and gives the first launch.
    Measure(measuring::Start),
    /// Gives the next launch, or the run's text.
    Launched(measuring::Outcome),
    /// The ranking, as `agg report --format csv` writes it.
    RankingCsv(View),
    /// The records, as `agg export` writes them.
    Csv,
    /// The verdicts, as `agg check --json` prints them.
    Json,
}

#[derive(Default)]
pub(crate) struct Session {
    inputs: Inputs,
    taught: Taught,
    runs: Vec<Read>,
    shown: usize,
    measuring: Option<Measuring>,
}

fn json(value: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)?)
}

/// An object with the value under `key`, or with why there is none under `refusal`.
fn json_or_refusal(key: &str, outcome: Result<impl Serialize, &str>) -> Result<String> {
    outcome.map_or_else(|why| json(&BTreeMap::from([("refusal", why)])), |value| json(&BTreeMap::from([(key, value)])))
}

/// Without the mark of its encoding, Excel takes a file for one of its own code page.
fn for_spreadsheet(csv: &str) -> Result<String> {
    json(&format!("\u{feff}{csv}"))
}

impl Session {
    /// Always JSON: what was asked for, or an object with `error`.
    pub fn respond(&mut self, request: &[u8], attached: Vec<u8>) -> String {
        let response = serde_json::from_slice(request).map_err(Into::into).and_then(|own| self.serve(own, attached));
        response.unwrap_or_else(|error| serde_json::json!({ "error": format!("{error:#}") }).to_string())
    }

    fn read(&self) -> Result<&Read> {
        self.runs.get(self.shown).context("nothing has been read")
    }

    fn answer(&mut self, runs: &[Run], shown: &str, before: Option<&str>) -> Result<String> {
        let tools = Registry::with_taught(self.taught.definition().into_iter().flatten().map(Arc::new).collect());
        self.runs.clear();
        self.runs
            .extend(runs.iter().map(|run| Read::new(&self.inputs, &run.key, &run.supplied, &tools).named(&run.name)));
        self.shown = runs.iter().position(|run| run.key == shown).context("no run is shown")?;
        let before = self.runs.iter().find(|run| Some(run.key.as_str()) == before);
        json(&answer::Told::new(&self.runs, self.shown, before, &self.inputs.refusals))
    }

    fn serve(&mut self, request: Request, attached: Vec<u8>) -> Result<String> {
        match request {
            Request::Names => {
                let (catalog, tools) = (Catalog::built_in(), Registry::built_in());
                let cards = catalog.models.iter().filter(|model| !model.spec.is_cpu);
                let mut cards: Vec<&str> = cards.map(|model| model.name.as_str()).collect();
                cards.dedup();
                let mut tools: Vec<&str> = tools.tools().iter().flat_map(|tool| tool.names).copied().collect();
                tools.sort_by_key(|name| name.to_lowercase());
                tools.dedup();
                json(&serde_json::json!({ "cards": cards, "tools": tools, "ways": *ways::WAYS }))
            }
            Request::WarmUp { text } => {
                let mut example = Self::default();
                example.inputs.add("", "example", true, text.into_bytes());
                example.answer(&[Run::default()], "", None)
            }
            Request::Open { files } => {
                *self = Self::default();
                json(&self.inputs.open(&files))
            }
            Request::Add { run, name, is_pasted } => {
                self.inputs.add(&run, &name, is_pasted, attached);
                json(&())
            }
            Request::Answer { runs, shown, before, taught } => {
                self.taught = taught;
                self.answer(&runs, &shown, before.as_deref())
            }
            Request::Marks => json(&marks::of(self.read()?)),
            Request::Lesson => json(&teaching::Lesson::new(self.read()?, &self.inputs, &self.taught)),
            Request::Comparison(view) => json(&comparison::comparison(&self.runs, self.read()?, &view)?),
            Request::Questions { ids } => {
                let runs = self.runs.iter().filter(|run| run.stretches.iter().any(|own| ids.contains(&own.id)));
                let of_run =
                    |run: &Read| run.with_answer(|answer| questions::questions(run, answer, |id| ids.contains(&id)));
                json(&Vec::from_iter(runs.flat_map(of_run).take(questions::MOST_QUESTIONS)))
            }
            Request::Forecast { cards } => json(&forecast::forecasts(self.read()?, &cards)?),
            Request::Link => json_or_refusal("link", link::make(self.read()?, &self.inputs, &self.taught)),
            Request::OpenLink { fragment } => json_or_refusal("run", link::open(&fragment)),
            Request::Measure(start) => json(&self.measuring.insert(Measuring::new(start)).step()),
            Request::Launched(outcome) => {
                let measuring = self.measuring.as_mut().context("nothing is being measured")?;
                measuring.note(outcome);
                json(&measuring.step())
            }
            Request::RankingCsv(view) => {
                for_spreadsheet(&self.read().and_then(|_| comparison::csv(&self.runs, &view))?)
            }
            Request::Csv => {
                let read = self.read()?;
                let (records, mut text): (Vec<Record<'_>>, _) = (read.records().collect(), Vec::new());
                let normalized = Results::of_records(&records, &read.tools)?.normalized();
                export::Export::new(&records, &normalized).write_csv(&mut text)?;
                for_spreadsheet(&String::from_utf8(text)?)
            }
            Request::Json => json(&self.read()?.with_answer(|answer| json(&check::json::verdicts(answer)))?),
        }
    }
}
