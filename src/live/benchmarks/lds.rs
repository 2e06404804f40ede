use anyhow::Result;
use opencl3::program::Program;

use super::{LONG_LAUNCH, LiveBenchmark, SHORT_LAUNCH, noise};
use crate::live::gpu::Argument;
use crate::live::job::{Clock, Job, Work, ensure_equal, spot_checks};
use crate::live::samples::Samples;
use crate::live::session::Session;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark =
    LiveBenchmark { name: "LDSBandwidth", aliases: &["lds"], source: include_str!("lds.cl"), run };

const GROUP: usize = 64;
const STEPS: usize = 256;
const PASSES_A_WRITE_ROUND: usize = 16;
/// The sums stay whole numbers that a float holds exactly.
const MOST_ROUNDS: u32 = 3000;

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    for width in 1..=4 {
        for metric in ["single_read", "linear_read", "linear_write"] {
            session.report(&format!("{metric} vector={width}"), &units::GB_S, |session| {
                measure(session, program, metric, width)
            });
        }
    }
    Ok(())
}

fn expected(metric: &str, item: usize, lane: usize, rounds: u32) -> f32 {
    let first = if metric == "single_read" { 0 } else { item };
    let element = |at: usize| (noise(at) & 3) + lane as u32;
    let sum: u32 = match metric {
        "linear_write" => (0..rounds).map(|round| 1 + round % 4 + lane as u32).sum(),
        _ => rounds * (first..first + STEPS).step_by(2).map(|at| element(at) * element(at + 1)).sum::<u32>(),
    };
    sum as f32
}

fn measure(session: &mut Session<'_>, program: &Program, metric: &str, width: usize) -> Result<Samples> {
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, &format!("{metric}{width}"), GROUP)?;
    // A vector of three takes the room of four.
    let stride = width.next_power_of_two();
    let group_words = launcher.group * stride;
    let job = Job {
        launcher: &launcher,
        arguments: &[Argument::Word(0)],
        most: Work { groups: session.groups(512), rounds: MOST_ROUNDS },
        output_words_a_group: group_words,
        clock: Clock::FromDriver,
    };
    session.time(
        &job,
        if metric == "single_read" || width == 3 { 2 * SHORT_LAUNCH } else { LONG_LAUNCH },
        |work, output| {
            let lanes = (0..launcher.group).flat_map(|item| {
                (0..width).map(move |lane| (item * stride + lane, expected(metric, item, lane, work.rounds)))
            });
            let lanes: Vec<(usize, f32)> = lanes.collect();
            for group in spot_checks(work.groups, 16) {
                let words = gpu.queue.fetch(output, group * group_words, group_words)?;
                lanes.iter().try_for_each(|(at, sum)| {
                    ensure_equal(group * group_words + at, f32::from_bits(words[*at]), *sum)
                })?;
            }
            let passes = work.rounds as usize * if metric == "linear_write" { PASSES_A_WRITE_ROUND } else { 1 };
            Ok((work.groups * launcher.group * STEPS * 4 * width) as f64 * passes as f64)
        },
    )
}
