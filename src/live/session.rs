//! Sizes, times, checks and repeats launches, and keeps the outcomes.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::gpu::{Argument, Command, Gpu, Launcher, Words};
use super::probe::Probe;
use super::sensors::Sensors;
use crate::record::{Megahertz, PcieLink, Quantity, Unit, median};

/// Work grows at most this much from one trial to the next, and only towards a launch of 12 ms,
/// so that none comes near the 100 ms at which a desktop freezes.
const GROWTH: f64 = 8.0;
/// A figure is stable when the middle half of its samples is this close together.
const STABLE: f64 = 0.004;

pub(super) enum TestOutcome {
    Measured { quantity: Quantity, spread: f64, clock: Option<Megahertz> },
    Skipped(String),
    Failed(String),
}

pub(super) struct TranscriptLine {
    pub benchmark: &'static str,
    /// The metric and its parameters.
    pub test: String,
    pub outcome: TestOutcome,
}

/// The size of one launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Work {
    pub groups: usize,
    pub rounds: u32,
}

/// A kernel whose first arguments are its output and its number of rounds.
pub(super) struct Job<'j> {
    pub launcher: &'j Launcher,
    pub arguments: &'j [Argument<'j>],
    pub most: Work,
    pub output_words_a_group: usize,
}

/// Amounts a second, or whatever else the unit says.
pub(super) struct Samples {
    values: Vec<f64>,
    clocks: Vec<f64>,
}

pub(super) struct Session<'g> {
    pub gpu: &'g Gpu<'g>,
    pub is_quick: bool,
    pub benchmark: &'static str,
    pub lines: Vec<TranscriptLine>,
    pub sensors: Option<Box<dyn Sensors>>,
    /// The fastest state that the link was seen in: it slows down when idle.
    pub link: Option<PcieLink>,
    pub throttling: Option<BTreeSet<&'static str>>,
    probe: Probe,
    is_warm: bool,
}

impl<'g> Session<'g> {
    pub fn new(gpu: &'g Gpu<'g>, probe: Probe, sensors: Option<Box<dyn Sensors>>, is_quick: bool) -> Self {
        Self {
            gpu,
            is_quick,
            benchmark: "",
            lines: Vec::new(),
            sensors,
            link: None,
            throttling: None,
            probe,
            is_warm: false,
        }
    }

    pub fn note(&mut self, test: &str, outcome: TestOutcome) {
        self.lines.push(TranscriptLine { benchmark: self.benchmark, test: test.to_owned(), outcome });
    }

    pub fn skip(&mut self, test: &str, reason: &str) {
        self.note(test, TestOutcome::Skipped(reason.to_owned()));
    }

    /// A test that fails gets a line without a figure, and the others still run.
    pub fn report(&mut self, test: &str, unit: &'static Unit, measure: impl FnOnce(&mut Self) -> Result<Samples>) {
        let outcome = match measure(self) {
            Ok(Samples { mut values, mut clocks }) => TestOutcome::Measured {
                spread: spread(&mut values),
                quantity: Quantity::new(median(&mut values) / unit.scale, unit),
                clock: (!clocks.is_empty()).then(|| Megahertz(median(&mut clocks).round())),
            },
            Err(error) => TestOutcome::Failed(format!("{error:#}")),
        };
        self.note(test, outcome);
    }

    /// For each compute unit, enough groups that the last wave hardly counts.
    pub fn groups(&self, a_unit_of_a_gpu: usize) -> usize {
        self.gpu.info.units.0 as usize * if self.gpu.info.is_cpu { 8 } else { a_unit_of_a_gpu }
    }

    /// A power of two of words, at most `bytes`, that leaves room for a second buffer and for the desktop.
    pub fn buffer_words(&self, bytes: u64) -> usize {
        let info = self.gpu.info;
        let shared_with_host = if info.is_cpu || info.is_integrated { 256 << 20 } else { u64::MAX };
        let quick = if self.is_quick { if info.is_cpu { 16 << 20 } else { 512 << 20 } } else { u64::MAX };
        1 << (bytes.min(info.largest_allocation).min(info.global_bytes / 6).min(shared_with_host).min(quick) / 4)
            .max(1)
            .ilog2()
    }

    pub fn poison(&self, buffer: &Words, words: usize) -> Result<()> {
        self.probe.poison(&self.gpu.queue, buffer, words)?.elapsed().map(drop)
    }

    /// Reads the sensors while the command runs, and then waits for it.
    pub fn watch(&mut self, command: &Command, clocks: &mut Vec<f64>) -> Result<Duration> {
        if let Some(sensors) = &self.sensors {
            clocks.extend(sensors.clock().map(|clock| clock.0));
            if let Some(causes) = sensors.throttling() {
                self.throttling.get_or_insert_default().extend(causes);
            }
        }
        command.elapsed()
    }

    pub fn watch_link(&mut self) {
        let speed = |link: &PcieLink| link.bandwidth().map_or(0, |bandwidth| bandwidth.0 as u64);
        self.link =
            self.link.into_iter().chain(self.sensors.as_ref().and_then(|sensors| sensors.link())).max_by_key(speed);
    }

    /// Takes samples, after one to warm up, until they agree or the time for this figure is used up.
    pub fn sample(&mut self, mut take: impl FnMut(&mut Self, &mut Vec<f64>) -> Result<f64>) -> Result<Samples> {
        let (least, patience) = if self.is_quick { (3, Duration::ZERO) } else { (5, Duration::from_millis(100)) };
        take(self, &mut Vec::new())?;
        let (mut samples, start) = (Samples { values: Vec::new(), clocks: Vec::new() }, Instant::now());
        while samples.values.len() < least
            || (spread(&mut samples.values) > STABLE && start.elapsed() < patience && samples.values.len() < 500)
        {
            let value = take(self, &mut samples.clocks)?;
            ensure!(value.is_finite() && value > 0.0, "the device's timer gave no time");
            samples.values.push(value);
        }
        Ok(samples)
    }

    /// Times a kernel. `check` holds the timed launches' output against the host's, and returns how much one launch did.
    pub fn time(
        &mut self,
        job: &Job<'_>,
        target: Duration,
        check: impl FnOnce(Work, &Words) -> Result<f64>,
    ) -> Result<Samples> {
        let (queue, target) = (&self.gpu.queue, if self.is_quick { target / 4 } else { target });
        let output = self.gpu.buffer(job.most.groups * job.output_words_a_group)?;
        let launch = |work: Work| {
            queue.launch(
                job.launcher,
                work.groups,
                &[&[Argument::Buffer(&output), Argument::Word(work.rounds)], job.arguments].concat(),
            )
        };

        // First more groups, in whole multiples of the units, and then more rounds.
        let units = (self.gpu.info.units.0 as usize).min(job.most.groups);
        let sized = |size: f64| {
            let groups = (size as usize * units).min(job.most.groups);
            Work { groups, rounds: ((size * units as f64 / groups as f64) as u32).clamp(1, job.most.rounds) }
        };
        let mut size = 1.0;
        let work = loop {
            let (work, room) =
                (sized(size), target.div_duration_f64(launch(sized(size))?.elapsed()?.max(Duration::from_micros(1))));
            if room < 1.3 || (work.groups, work.rounds) == (job.most.groups, job.most.rounds) {
                break work;
            }
            size = (size * room.min(GROWTH)).ceil();
        };
        // An idle GPU takes a while to reach its clock.
        let warming = Instant::now();
        while !self.is_warm && self.gpu.info.is_gpu && warming.elapsed() < Duration::from_millis(200) {
            launch(work)?.elapsed()?;
        }
        self.is_warm = true;

        self.poison(&output, work.groups * job.output_words_a_group)?;
        let mut samples =
            self.sample(|session, clocks| Ok(session.watch(&launch(work)?, clocks)?.as_secs_f64().recip()))?;
        let amount = check(work, &output)?;
        // A kernel without rounds is limited by memory, so the cores' clock says nothing about its figure.
        if job.most.rounds == 1 {
            samples.clocks.clear();
        }
        samples.values.iter_mut().for_each(|launches_a_second| *launches_a_second *= amount);
        Ok(samples)
    }
}

impl Samples {
    pub fn exact(value: f64) -> Self {
        Self { values: vec![value], clocks: Vec::new() }
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { values: self.values.iter().map(|value| value * factor).collect(), clocks: self.clocks.clone() }
    }
}

/// The range of the middle half, as a share of the median.
fn spread(values: &mut [f64]) -> f64 {
    let middle = median(values);
    if middle == 0.0 { 0.0 } else { (values[values.len() * 3 / 4] - values[values.len() / 4]) / middle }
}

/// Some indices below `count`: the first, the last, and others spread between them.
pub(super) fn spot_checks(count: usize, spots: usize) -> impl Iterator<Item = usize> {
    (0..spots).map(move |spot| spot * (count - 1) / (spots - 1))
}

pub(super) fn ensure_equal<T: PartialEq + std::fmt::Debug>(index: usize, got: T, expected: T) -> Result<()> {
    ensure!(got == expected, "element {index} is {got:?} where the host gets {expected:?}");
    Ok(())
}
