//! The benchmarks: for each a program, and the host code that sizes and checks it. docs/kernels.md says what each counts.

mod aligned;
mod lds;
mod mandelbrot;
mod math;
mod peaks;
mod random;
mod texture;
mod transfers;

use std::time::Duration;

use anyhow::Result;
use opencl3::program::Program;

use super::gpu::{Argument, Words};
use super::session::Session;

#[derive(Clone, Copy)]
pub(crate) struct LiveBenchmark {
    pub name: &'static str,
    /// What else `--benchmark` takes for it.
    pub aliases: &'static [&'static str],
    pub(super) source: &'static str,
    pub(super) run: fn(&mut Session<'_>, &Program) -> Result<()>,
}

pub(crate) const BENCHMARKS: [LiveBenchmark; 9] = [
    lds::BENCHMARK,
    peaks::BENCHMARK,
    transfers::BANDWIDTH,
    transfers::OVERLAP,
    aligned::BENCHMARK,
    texture::BENCHMARK,
    random::BENCHMARK,
    mandelbrot::BENCHMARK,
    math::BENCHMARK,
];

/// For the figures that are held against a limit: long enough that a launch's start and end do not count.
const LONG_LAUNCH: Duration = Duration::from_millis(12);
const SHORT_LAUNCH: Duration = Duration::from_millis(3);
const GROUP: usize = 256;

fn noise(index: usize) -> u32 {
    let x = (index as u32).wrapping_add(1).wrapping_mul(0x9e37_79b1);
    let x = (x ^ (x >> 15)).wrapping_mul(0x85eb_ca77);
    x ^ (x >> 13)
}

/// A buffer in which each word is the `noise` of its index. `words` is a power of two.
fn random_buffer(session: &Session<'_>, program: &Program, words: usize) -> Result<Words> {
    /// Short for a slow device too.
    const WORDS_A_LAUNCH: usize = 1 << 23;
    let (gpu, step) = (session.gpu, words.min(WORDS_A_LAUNCH));
    let (buffer, fill) = (gpu.buffer(words)?, gpu.launcher(program, "fill", GROUP.min(step))?);
    for first in (0..words).step_by(step) {
        gpu.queue
            .launch(&fill, step / fill.group, &[Argument::Buffer(&buffer), Argument::Word(first as u32)])?
            .elapsed()?;
    }
    Ok(buffer)
}
