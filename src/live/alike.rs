//! Holds the GPUs of one machine against each other.
//!
//! `agg check` allows for each card's measured clock, so a card that merely runs slower is normal there. Here the
//! figures are compared as they are.

use std::collections::BTreeMap;

use crate::record::{Better, Measurement, Parsed, Repeats, median};

/// Healthy cards of one model differ by less, even where their power limit sets the clock.
const DIFFERS: f64 = 0.1;

type ByGpu<'p> = BTreeMap<u16, Vec<Measurement<'p>>>;

fn is_steady(result: &Measurement<'_>) -> bool {
    result.figure.better == Better::Higher
        && result.figure.expectation.repeats > Repeats::Loosely
        && result.figure.spread_percent.is_none_or(|spread| f64::from(spread) < 100.0 * DIFFERS / 2.0)
        && !result.test().is_on_curve()
        && result.test().is_large() != Some(false)
}

fn test_name(result: Measurement<'_>) -> String {
    let params = result.test().settings();
    format!("{} {} {}", result.benchmark(), result.metric(), params.as_str().replace(';', " ")).trim_end().to_owned()
}

fn lag(gpu: u16, all: &ByGpu<'_>) -> Option<String> {
    let mut of_others: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for result in all.iter().filter(|(other, _)| **other != gpu).flat_map(|(_, results)| results) {
        of_others.entry(test_name(*result)).or_default().push(result.value());
    }
    let compared: Vec<(Measurement<'_>, f64)> =
        all[&gpu].iter().filter_map(|own| Some((*own, median(of_others.get_mut(&test_name(*own))?)))).collect();
    let share = |(own, others): &&(Measurement<'_>, f64)| own.value() / others;
    let lower: Vec<_> = compared.iter().filter(|pair| share(pair) < 1.0 - DIFFERS).collect();
    let (worst, others) = lower.iter().min_by(|left, right| share(left).total_cmp(&share(right)))?;
    Some(format!(
        "GPU {gpu} differs: it is slower than its like in {} of {} steady tests. The furthest is {}, with {} against {} (line {}).",
        lower.len(),
        compared.len(),
        test_name(*worst),
        worst.show(worst.value()),
        worst.show(*others),
        worst.line()
    ))
}

/// Sentences that name each GPU which is slower than the others of its model, or that has none.
pub(crate) fn compare_gpus(runs: &Parsed) -> Vec<String> {
    let mut by_model: BTreeMap<&str, ByGpu<'_>> = BTreeMap::new();
    for result in runs.measurements().filter(is_steady) {
        if let Some((model, gpu)) = result.device().zip(result.run.setup.gpu_index) {
            by_model.entry(model).or_default().entry(gpu).or_default().push(result);
        }
    }
    let of_model = |(model, gpus): (&&str, &ByGpu<'_>)| {
        let lags: Vec<String> = gpus.keys().filter_map(|gpu| lag(*gpu, gpus)).collect();
        match Vec::from_iter(gpus.keys())[..] {
            [only] => vec![format!("GPU {only} is the only {model} with figures, so it is held against no other.")],
            _ if lags.is_empty() => {
                vec![format!(
                    "The {} of the model {model} are alike, within {:.0}% in each steady test.",
                    gpus.len(),
                    100.0 * DIFFERS
                )]
            }
            _ => lags,
        }
    };
    by_model.iter().flat_map(of_model).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each GPU has its model, and its clock, which the rate follows.
    fn compared(gpus: &[(&str, u32)]) -> Vec<String> {
        let run = |(index, (model, clock)): (usize, &(&str, u32))| {
            format!(
                "agg run 0.1.0\nDevice {index}: {model}\n  GPU index: {index}\n  Clock: {clock} MHz, measured under load\n\n\
                 clpeak flops type=float : {}.0 GFLOP/s (spread 0.1%)\n\
                 clpeak global_bandwidth type=float4 : 310{index}.0 GB/s (spread 0.1%)\n",
                33 * clock
            )
        };
        let text: String = gpus.iter().enumerate().map(run).collect();
        compare_gpus(&crate::parse(text.as_bytes(), &crate::Options::default()).unwrap())
    }

    #[test]
    fn the_slow_gpu_is_named_and_no_other() {
        const H100: &str = "NVIDIA H100 80GB HBM3";
        let found = compared(&[(H100, 1980), (H100, 1410), (H100, 1965), ("NVIDIA L4", 900)]);
        assert!(found[0].starts_with("GPU 1 differs: it is slower than its like in 1 of 2"), "{found:?}");
        assert!(found[1].starts_with("GPU 3 is the only L4") && found.len() == 2, "{found:?}");
        assert!(matches!(&compared(&[(H100, 1980), (H100, 1900)])[..], [only] if only.contains("are alike")));
    }
}
