//! The tests of which `agg expect` says what they would give.

use super::Registry;
use super::language::{GENERATE, PROMPT, REFERENCE};
use crate::record::{Params, units};

pub(crate) struct PlannedTest {
    pub title: String,
    pub benchmark: String,
    pub metric: &'static str,
    pub unit: &'static str,
    params: Params,
}

impl PlannedTest {
    pub fn common(tools: &Registry) -> Vec<Self> {
        let tests =
            tools.benchmarks().flat_map(|benchmark| benchmark.common_tests.iter().map(move |test| (benchmark, test)));
        let planned = tests.map(|(benchmark, [title, metric, params, unit])| Self {
            title: format!("{title} in {}", benchmark.name),
            benchmark: benchmark.name.clone(),
            metric,
            unit,
            params: Params::from_text(params),
        });
        planned.collect()
    }

    /// llama-bench's two default tests. The model itself is left to be supplied, as for a text that names none.
    pub fn of_model(model: &str, depth: u64) -> Vec<Self> {
        let depth = Some(depth).filter(|depth| *depth > 0);
        let at_depth = depth.map(|depth| format!(" at a depth of {depth}")).unwrap_or_default();
        let test = |(doing, metric, tokens): (&str, &'static str, u64)| Self {
            title: format!("{model}, {doing}{at_depth}"),
            benchmark: REFERENCE.to_owned(),
            metric,
            unit: units::TOKENS_S.label,
            params: Params::NONE.with_number("tokens", tokens).with_count("depth", depth),
        };
        [("generating", GENERATE, 128), ("reading a prompt", PROMPT, 512)].map(test).into()
    }

    /// As [`Self::of_model`], for the model and the depth that a run has.
    #[cfg(feature = "web")]
    pub fn like(run: crate::record::Test<'_>) -> Vec<Self> {
        let of_model = |params: Params, name: &str| params.with_optional(name, run.params.get(name));
        let model = ["model", "size_gib", "params_b"].into_iter().fold(Params::NONE, of_model);
        let with_model = |test: Self| Self {
            params: test.params.pairs().fold(model.clone(), |all, (name, value)| all.with(name, value)),
            ..test
        };
        let (name, depth) = (run.params.get("model").unwrap_or("This model"), run.params.number("depth").unwrap_or(0));
        Self::of_model(name, depth).into_iter().map(with_model).collect()
    }

    pub fn params_on(&self, gpus: u64) -> Params {
        self.params.clone().with_total("devices", gpus)
    }
}
