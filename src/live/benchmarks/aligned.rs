use anyhow::Result;
use opencl3::program::Program;

use super::{GROUP, LONG_LAUNCH, LiveBenchmark, noise, random_buffer};
use crate::live::gpu::Argument;
use crate::live::job::{Clock, Job, Work, ensure_equal, spot_checks};
use crate::live::session::Session;
use crate::record::units;
use crate::tools::ALIGNED_TYPES;

pub(super) const BENCHMARK: LiveBenchmark =
    LiveBenchmark { name: "alignedCopy", aliases: &["alignedTypes"], source: include_str!("aligned.cl"), run };

/// Of each of the types, padding included.
const BYTES: [usize; 12] = [1, 2, 4, 8, 12, 16, 4, 4, 8, 16, 16, 32];
const ELEMENTS_AN_ITEM: usize = 4;

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    let (gpu, words) = (session.gpu, session.buffer_words(1 << 30));
    let input = random_buffer(session, program, words)?;
    for (name, bytes) in ALIGNED_TYPES.into_iter().zip(BYTES) {
        session.report(&format!("bandwidth type={name}"), &units::GB_S, |session| {
            let launcher = gpu.launcher(program, &format!("copy_{name}"), GROUP)?;
            let group_words = launcher.group * ELEMENTS_AN_ITEM * bytes / 4;
            let job = Job {
                launcher: &launcher,
                arguments: &[Argument::Buffer(&input)],
                most: Work { groups: words / group_words, rounds: 1 },
                output_words_a_group: group_words,
                clock: Clock::None,
            };
            session.time(&job, LONG_LAUNCH, |work, output| {
                for first in spot_checks(work.groups, 8).map(|group| group * group_words) {
                    // Padding need not be copied.
                    let mut copied = (first..)
                        .zip(gpu.queue.fetch(output, first, group_words)?)
                        .filter(|(at, _)| name != "RGB32" || at % 4 != 3);
                    copied.try_for_each(|(at, word)| ensure_equal(at, word, noise(at)))?;
                }
                Ok((4 * work.groups * group_words) as f64)
            })
        });
    }
    Ok(())
}
