use std::f32::consts::PI;
use std::ops::Range;

use anyhow::{Result, ensure};
use opencl3::program::Program;

use super::{GROUP, LiveBenchmark, SHORT_LAUNCH, noise};
use crate::live::gpu::Argument;
use crate::live::job::{Clock, Job, Work, spot_checks};
use crate::live::samples::Samples;
use crate::live::session::Session;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark =
    LiveBenchmark { name: "mathFunctions", aliases: &["math"], source: include_str!("math.cl"), run };

/// Of the argument, and for a division of the dividend.
type Reference = fn(f64, f64) -> f64;

/// Each with the range over which its error is taken.
const FUNCTIONS: [(&str, Reference, Range<f32>); 6] = [
    ("sin", |x, _| x.sin(), -PI..PI),
    ("cos", |x, _| x.cos(), -PI..PI),
    ("exp", |x, _| x.exp(), -10.0..10.0),
    ("log", |x, _| x.ln(), 0.01..100.0),
    ("sqrt", |x, _| x.sqrt(), 0.01..100.0),
    ("divide", |x, y| y / x, 0.01..100.0),
];

const CALLS_A_ROUND: u32 = 16;
const STEP: f32 = 1.0 / 128.0;
/// OpenCL promises nothing for `native_`; further off than this, it is not the function.
const WRONG: f64 = 0.01;

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    for (function, reference, range) in FUNCTIONS {
        for (mode, prefix) in [("precise", "precise"), ("native", "fast")] {
            let (params, kernel) = (format!("function={function} mode={mode}"), format!("{prefix}_{function}"));
            session
                .report(&format!("rate {params}"), &units::GOP_S, |session| rate(session, program, &kernel, reference));
            session.report(&format!("max_error {params}"), &units::ULP, |session| {
                largest_error(session, program, &kernel, reference, &range)
            });
        }
    }
    Ok(())
}

fn rate(session: &mut Session<'_>, program: &Program, kernel: &str, reference: Reference) -> Result<Samples> {
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, &format!("rate_{kernel}"), GROUP)?;
    let job = Job {
        launcher: &launcher,
        arguments: &[Argument::Float(STEP)],
        most: Work { groups: session.groups(32), rounds: 20_000 },
        output_words_a_group: launcher.group,
        clock: Clock::FromDriver,
    };
    session.time(&job, SHORT_LAUNCH, |work, output| {
        let of_round = |start: usize| {
            (0..CALLS_A_ROUND)
                .map(|call| reference(1.125 + f64::from((start as u32 + call) as f32 * STEP), STEP.into()))
                .sum()
        };
        let rounds: [f64; 16] = std::array::from_fn(of_round);
        let sums = gpu.queue.fetch(output, 0, work.groups * launcher.group)?;
        for item in spot_checks(sums.len(), 64) {
            let (got, expected) = (
                f64::from(f32::from_bits(sums[item])),
                (item..item + work.rounds as usize).map(|start| rounds[start % 16]).sum::<f64>(),
            );
            ensure!((got / expected - 1.0).abs() < WRONG, "element {item} is {got} where the host gets {expected}");
        }
        Ok(sums.len() as f64 * f64::from(work.rounds * CALLS_A_ROUND))
    })
}

/// In units of the last place of the exact result.
fn error_in_ulp(got: f32, exact: f64) -> f64 {
    let nearest = (exact as f32).abs();
    let below = if f64::from(nearest) > exact.abs() { nearest.next_down() } else { nearest };
    (f64::from(got) - exact).abs() / f64::from(below.next_up() - below)
}

fn largest_error(
    session: &mut Session<'_>,
    program: &Program,
    kernel: &str,
    reference: Reference,
    range: &Range<f32>,
) -> Result<Samples> {
    let gpu = session.gpu;
    let count = session.buffer_words(if session.is_quick { 1 << 16 } else { 1 << 20 });
    let inputs: Vec<f32> = (0..=count)
        .map(|index| range.start + (range.end - range.start) * (noise(index) as f32 / u32::MAX as f32))
        .collect();
    let (input, output) =
        (gpu.buffer_with(&inputs.iter().map(|input| input.to_bits()).collect::<Vec<_>>())?, gpu.buffer(count)?);
    let launcher = gpu.launcher(program, &format!("values_{kernel}"), GROUP)?;
    session.poison(&output, count)?;
    gpu.queue
        .launch(&launcher, count / launcher.group, &[Argument::Buffer(&output), Argument::Buffer(&input)])?
        .elapsed()?;
    let mut largest: f64 = 0.0;
    for (word, pair) in gpu.queue.fetch(&output, 0, count)?.into_iter().zip(inputs.windows(2)) {
        let (got, exact) = (f32::from_bits(word), reference(pair[0].into(), pair[1].into()));
        ensure!(
            (f64::from(got) - exact).abs() <= WRONG * exact.abs().max(1.0),
            "at {} it gives {got} where the host gets {exact}",
            pair[0]
        );
        largest = largest.max(error_in_ulp(got, exact));
    }
    Ok(Samples::exact(largest))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_is_counted_in_last_places() {
        assert_eq!(super::error_in_ulp(1.5f32.next_up().next_up(), 1.5), 2.0);
        assert_eq!(super::error_in_ulp(1.0, 1.0 - f64::from(f32::EPSILON) / 8.0), 0.25);
    }
}
