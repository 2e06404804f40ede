use anyhow::Result;
use opencl3::program::Program;

use super::{GROUP, LiveBenchmark, SHORT_LAUNCH};
use crate::live::gpu::Argument;
use crate::live::job::{Clock, Job, Work, ensure_equal, spot_checks};
use crate::live::session::Session;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark = LiveBenchmark {
    name: "randomNumbers",
    aliases: &["random", "MersenneTwister"],
    source: include_str!("random.cl"),
    run,
};

const SEED: u32 = 0x5eed_0a66;

fn philox(mut state: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let (low, high) = (0xd251_1f53 * u64::from(state[0]), 0xcd9e_8d57 * u64::from(state[2]));
        state =
            [(high >> 32) as u32 ^ state[1] ^ key[0], high as u32, (low >> 32) as u32 ^ state[3] ^ key[1], low as u32];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    state
}

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, "philox", GROUP)?;
    let job = Job {
        launcher: &launcher,
        arguments: &[Argument::Word(SEED)],
        most: Work { groups: session.groups(32), rounds: 100_000 },
        output_words_a_group: launcher.group,
        clock: Clock::FromDriver,
    };
    session.report("number_rate generator=philox", &units::GNUMBERS_S, |session| {
        session.time(&job, 2 * SHORT_LAUNCH, |work, output| {
            let words = gpu.queue.fetch(output, 0, work.groups * launcher.group)?;
            for item in spot_checks(words.len(), 16) {
                let numbers =
                    (0..work.rounds).flat_map(|round| philox([round, item as u32, round ^ SEED, SEED], [SEED, !SEED]));
                ensure_equal(item, words[item], numbers.fold(0, |folded, number| folded ^ number))?;
            }
            Ok(4.0 * words.len() as f64 * f64::from(work.rounds))
        })
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_reference_gives_the_published_answer() {
        assert_eq!(super::philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    }
}
