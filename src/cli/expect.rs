use anyhow::{Result, anyhow, bail};

use super::Context;
use super::context::device_name;
use super::messages::Outcome;
use super::presentation::Presentation;
use crate::catalog::{LanguageModel, NamedSizes};
use crate::planning::{self, PlannedCard};
use crate::record::{Correction, ReadDocument};
use crate::render::forecast::{self, Contest};
use crate::render::format::Output;
use crate::render::{Mask, chart};
use crate::tools::PlannedTest;
use crate::{corpus, judge, read::Reading};

/// No context is longer.
const DEEPEST: u64 = 10_000_000;

/// Say what healthy cards would give, in the common tests or with a language model
///
/// The figures are predictions, from each card's limits and from the runs of the built-in corpus.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  agg expect \"RTX 3090\" \"RX 7900 XTX\" \"M4 Max\" --model qwen3:30b
  agg expect \"2x RTX 3090\" \"RTX 5090\" --model Llama-3.3-70B-Q4_K_M --depth 8192 --out charts
  agg expect \"RTX 4070\" --model \"40B-A3B 18GB\"    a model that the catalog lacks
  agg expect \"RTX 4090\" \"RTX 5080\"")]
pub(super) struct Args {
    /// Their names, each with a count if there are several, as in "2x RTX 3090"
    #[arg(value_name = "CARD", required = true, value_parser = device_name)]
    cards: Vec<String>,
    /// An ollama tag, a file's name, or a size such as 24B-Q4_K_M
    #[arg(long, value_name = "NAME", value_parser = device_name)]
    model: Option<String>,
    /// The tokens that are already in the model's context
    #[arg(long, value_name = "N", requires = "model", value_parser = clap::value_parser!(u64).range(..=DEEPEST))]
    depth: Option<u64>,
    #[command(flatten)]
    presentation: Presentation,
}

impl Args {
    fn wanted(&self, tests: &[PlannedTest], context: &Context<'_>) -> Result<ReadDocument> {
        let card = |name: &String| {
            PlannedCard::new(name, &context.catalog).map_err(|fault| anyhow!("{fault}; add it with --catalog FILE"))
        };
        let cards: Vec<PlannedCard> = self.cards.iter().map(card).collect::<Result<_>>()?;
        if self.model.is_none() && cards.iter().any(|card| card.count > 1) {
            bail!("the common tests run on one card; several are for --model");
        }
        let supplied = Correction { model: self.model.clone(), ..Correction::default() };
        planning::document(tests, &cards, &Reading { supplied, ..context.reading() })
    }

    pub fn run(self, context: &mut Context<'_>) -> Result<Outcome> {
        let tests = match &self.model {
            Some(model) => PlannedTest::of_model(model, self.depth.unwrap_or(0)),
            None => PlannedTest::common(&context.tools),
        };
        let wanted = self.wanted(&tests, context)?;
        let is_unknown =
            wanted.parsed.measurements().any(|own| own.test().inference().is_some_and(|run| run.model.is_none()));
        let may_be_mistyped =
            |name: &str| LanguageModel::named(name, None).is_none() && !NamedSizes::is_spelled_out(name);
        if let Some(model) = self.model.as_ref().filter(|name| is_unknown || may_be_mistyped(name)) {
            bail!(
                "the catalog has no language model `{model}`; near it are: {}. Or give its size, as in --model 24B-Q4_K_M, or for a mixture of experts --model \"40B-A3B 18GB\"",
                LanguageModel::near(model).join(", ")
            );
        }
        let forecasts = judge::forecasts(&wanted, &corpus::peers_of(std::slice::from_ref(&wanted), &context.catalog));
        let contest =
            |(test, rows): (&PlannedTest, _)| Contest { title: test.title.clone(), rows: Vec::from_iter(rows) };
        let contests: Vec<Contest<'_, '_>> =
            tests.iter().zip(forecasts.chunks(self.cards.len())).map(contest).collect();
        let (tables, mask) =
            (Vec::from_iter(contests.iter().map(forecast::table)), self.presentation.privacy.mask(Mask::default));
        let charts = || contests.iter().filter_map(chart::for_forecast).collect();
        let told = forecast::json(&forecasts);
        let output = Output {
            whole: &told,
            rows: &told,
            columns: forecast::COLUMNS,
            cautions: Vec::new(),
            tables: &|| tables.clone(),
            page: &|| self.presentation.page("What to expect", &tables, charts(), &mask),
            mask: &mask,
        };
        self.presentation.write(context, output)?;
        self.presentation.write_charts(context, charts, &mask)?;
        Ok(Outcome::Done)
    }
}
