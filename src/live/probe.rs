//! The small kernels that serve all benchmarks.

use std::time::Duration;

use anyhow::Result;

use super::gpu::{Argument, Command, Gpu, Launcher, Queue, Words};

pub(super) struct Probe {
    poison: Launcher,
    spin: Launcher,
    word: Words,
}

impl Probe {
    pub fn new(gpu: &Gpu<'_>) -> Result<Self> {
        let program = gpu.build(include_str!("probe.cl"))?;
        Ok(Self {
            poison: gpu.launcher(&program, "poison", 256)?,
            spin: gpu.launcher(&program, "spin", 1)?,
            word: gpu.buffer_with(&[0])?,
        })
    }

    /// Writes over a kernel's output, so that a kernel that does nothing fails its check.
    pub fn poison(&self, queue: &Queue, buffer: &Words, words: usize) -> Result<Command> {
        let arguments = [Argument::Buffer(buffer), Argument::Word(words.try_into()?)];
        queue.launch(&self.poison, words.div_ceil(self.poison.group), &arguments)
    }

    /// The median wait of a few launches.
    pub fn wait_for_start(&self, queue: &Queue) -> Result<Duration> {
        let mut waits: Vec<Duration> = (0..5).map(|_| self.spin(queue, 0)?.latency()).collect::<Result<_>>()?;
        waits.sort();
        Ok(waits[2])
    }

    /// Keeps one work-item busy, for about a microsecond a round.
    pub fn spin(&self, queue: &Queue, rounds: u32) -> Result<Command> {
        queue.launch(&self.spin, 1, &[Argument::Buffer(&self.word), Argument::Word(rounds)])
    }
}
