//! Bandwidth and latency against the size of a buffer.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use opencl3::program::Program;

use super::{GROUP, LiveBenchmark, SHORT_LAUNCH, noise, random_buffer};
use crate::live::gpu::{Argument, Launcher, Words};
use crate::live::job::{Clock, Job, Work, ensure_equal, spot_checks, stopwatch_clock};
use crate::live::plateaus::{self, Point};
use crate::live::samples::{ClockSource, Sample, Samples};
use crate::live::session::{Session, TestOutcome};
use crate::record::{Dimension, rounded, size_label, units};

pub(super) const BENCHMARK: LiveBenchmark = LiveBenchmark {
    name: "memoryLevels",
    aliases: &["caches", "cache", "latency"],
    source: include_str!("levels.cl"),
    run,
};

const SMALLEST: usize = 8 << 10;
/// Each size is a multiple of what one group reads at once.
const GRAIN: usize = 16 * GROUP;
const LINE_BYTES: usize = 128;
const LOADS_A_ROUND: usize = 16;
/// No GPU has a larger first cache.
const LARGEST_L1: usize = 256 << 10;
/// The rounds of a walk are odd too, so it never ends where it began.
const STEPS_A_ROUND: usize = 61;
/// The short walk passes through all of a first cache. Only what the long one adds to it is counted.
const SHORT_WALK: usize = 135;
const LONG_WALK: usize = 3 * SHORT_WALK;
const LINES_A_LAUNCH: usize = 1 << 20;

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    let words = session.buffer_words(1 << 30);
    // A curve has many points, and its neighbours show each one's error.
    let patience = std::mem::take(&mut session.patience);
    let curves =
        latencies(session, program, words).and_then(|latencies| with_reads(session, program, words, latencies));
    session.patience = patience;
    let points = curves?;
    for point in &points {
        session.note(&format!("read bytes={}", point.bytes), TestOutcome::Measured(point.read.clone(), &units::GB_S));
    }
    for point in &points {
        let outcome = TestOutcome::Measured(point.latency.clone(), &units::NANOSECONDS);
        session.note(&format!("latency bytes={}", point.bytes), outcome);
    }
    session.look_for_company();
    if session.company.is_at_work() {
        session.skip("level_read", "another program's data shares the caches");
    } else {
        name_levels(session, &points);
    }
    Ok(())
}

fn name_levels(session: &mut Session<'_>, points: &[Point]) {
    let levels = plateaus::levels(points, session.gpu.info.capability().is_some());
    if levels.is_empty() {
        return session.skip("level_read", "the curves show no plateau");
    }
    let mut described = Vec::new();
    for level in levels {
        let holds = level.holds.map(|bytes| format!(" holds={bytes}")).unwrap_or_default();
        let read = level.read.map(|read| ("level_read", read, &units::GB_S));
        for (metric, samples, unit) in read.into_iter().chain([("level_latency", level.latency, &units::NANOSECONDS)]) {
            session
                .note(&format!("{metric} level={}{holds}", level.name), TestOutcome::Measured(samples.clone(), unit));
        }
        let seconds = level.latency.median();
        described.push(format!(
            "\n  {:<7}{:>9}{:>14}{:>8} ns{}",
            level.name,
            level.holds.map(|bytes| size_label(bytes as u64)).unwrap_or_default(),
            level.read.map(|read| Dimension::Bytes.show(read.median())).unwrap_or_default(),
            rounded(seconds / units::NANOSECONDS.scale),
            level
                .latency
                .clock()
                .map(|(clock, _)| format!(", {:.0} clocks", seconds * clock.hertz()))
                .unwrap_or_default(),
        ));
    }
    session
        .conclusions
        .push(format!("The levels of memory, with the largest buffer that each held:{}", described.concat()));
}

/// At each power of two, and then in between where the curve rises.
fn latencies(session: &mut Session<'_>, program: &Program, words: usize) -> Result<BTreeMap<usize, Samples>> {
    let gpu = session.gpu;
    let chain = Chain {
        link: gpu.launcher(program, "link_lines", GROUP)?,
        visit: gpu.launcher(program, "visit", 4 * GROUP)?,
        // Programs load with whole warps, which on Hopper wait two clocks longer than a single work-item.
        chase: gpu.launcher(program, "chase", if gpu.info.capability().is_some() { 32 } else { 1 })?,
        links: gpu.buffer(words)?,
        output: gpu.buffer(4 * GROUP)?,
    };
    let mut sizes: Vec<usize> = (SMALLEST.ilog2()..=(4 * words).ilog2()).map(|power| 1 << power).collect();
    let mut curve: BTreeMap<usize, Samples> = BTreeMap::new();
    for _ in 0..if session.is_quick { 2 } else { 3 } {
        for bytes in sizes {
            curve.insert(bytes, chain.latency(session, bytes / LINE_BYTES)?);
        }
        let neighbours = curve.iter().zip(curve.iter().skip(1));
        let rises = neighbours.filter(|((_, lower), (_, higher))| !plateaus::is_level(lower.median(), higher.median()));
        sizes = rises
            .map(|((smaller, _), (larger, _))| smaller.midpoint(*larger))
            .filter(|bytes| bytes % GRAIN == 0)
            .collect();
    }
    Ok(curve)
}

/// The same as in levels.cl.
fn line_at(place: usize, lines: usize) -> u32 {
    let bits = lines.next_power_of_two().ilog2();
    let mix = |place: u32| (place & ((1 << bits) - 1)) ^ (place & ((1 << bits) - 1)) >> (bits / 2);
    let mut line = place as u32;
    loop {
        line = mix(mix(line.wrapping_mul(0x9e37_79b1).wrapping_add(1)).wrapping_mul(0x85eb_ca77));
        if (line as usize) < lines {
            return line;
        }
    }
}

struct Chain {
    link: Launcher,
    visit: Launcher,
    chase: Launcher,
    links: Words,
    output: Words,
}

impl Chain {
    fn latency(&self, session: &mut Session<'_>, lines: usize) -> Result<Samples> {
        let queue = &session.gpu.queue;
        let (links, output, word) = (Argument::Buffer(&self.links), Argument::Buffer(&self.output), |number: usize| {
            Argument::Word(number as u32)
        });
        queue.launch(&self.link, lines.div_ceil(self.link.group), &[links, word(lines)])?.elapsed()?;
        for first in (0..lines).step_by(LINES_A_LAUNCH) {
            let count = LINES_A_LAUNCH.min(lines - first);
            queue.launch(&self.visit, 1, &[output, links, word(lines), word(first), word(count)])?.elapsed()?;
        }
        // Each walk goes on from the last, so that a large chain gives it only lines that it has not just seen.
        let mut place = 0;
        let mut walk = |session: &mut Session<'_>, rounds: usize| -> Result<Sample> {
            let seconds = session.watch(&queue.launch(
                &self.chase,
                1,
                &[output, word(rounds), links, word(lines), word(place)],
            )?)?;
            place = (place + rounds * STEPS_A_ROUND) % lines;
            let words = queue.fetch(&self.output, 0, 3)?;
            ensure_equal(0, words[0], line_at(place, lines))?;
            Ok(Sample {
                clock: stopwatch_clock(&words[1..]).map(|clock| (clock, ClockSource::Kernel)).or(seconds.clock),
                ..seconds
            })
        };
        session.sample(|session| {
            let (short, long) = (walk(session, SHORT_WALK)?.value, walk(session, LONG_WALK)?);
            // A short walk that was interrupted says nothing about the cost of a launch.
            let a_round =
                ((long.value - short) / (LONG_WALK - SHORT_WALK) as f64).max(0.5 * long.value / LONG_WALK as f64);
            Ok(Sample { value: a_round / STEPS_A_ROUND as f64, ..long })
        })
    }
}

fn with_reads(
    session: &mut Session<'_>,
    program: &Program,
    words: usize,
    latencies: BTreeMap<usize, Samples>,
) -> Result<Vec<Point>> {
    let buffer = random_buffer(session, program, words)?;
    let mut points: Vec<Point> = Vec::new();
    for (bytes, latency) in latencies {
        // A launch that covered only a part of the buffer would find that part in a cache.
        let passes = points.last().map_or(0.0, |smaller| 6.0 * bytes as f64 / smaller.read.median());
        let target = Duration::from_secs_f64(passes.min(0.05)).max(SHORT_LAUNCH);
        points.push(Point { bytes, read: read(session, program, &buffer, bytes, target)?, latency });
    }
    ensure!(!points.is_empty(), "the device's buffers are too small");
    Ok(points)
}

fn read(
    session: &mut Session<'_>,
    program: &Program,
    buffer: &Words,
    bytes: usize,
    target: Duration,
) -> Result<Samples> {
    let gpu = session.gpu;
    // Long stretches hide the start of a group. In a large buffer they would overlap, and help each other.
    let (kernel, rounds) = match bytes <= LARGEST_L1 {
        true => ("read_through_l1", if gpu.info.is_cpu { 2 } else { 64 }),
        false => ("read_past_l1", 1),
    };
    let launcher = gpu.launcher(program, kernel, GROUP)?;
    let job = Job {
        launcher: &launcher,
        arguments: &[Argument::Buffer(buffer), Argument::Word((bytes / 16) as u32), Argument::Word(rounds as u32)],
        most: Work { groups: 1 << 20, rounds: 1 },
        output_words_a_group: 1,
        clock: Clock::FromDriver,
    };
    let (stretch, words) = (4 * launcher.group * LOADS_A_ROUND * rounds, bytes / 4);
    session.time(&job, target, |work, output| {
        let sum =
            |first: usize, count: usize| (first..first + count).map(|at| noise(at % words)).fold(0, u32::wrapping_add);
        let whole_turns = if stretch >= words { sum(0, words).wrapping_mul((stretch / words) as u32) } else { 0 };
        for group in spot_checks(work.groups, 4) {
            let expected = whole_turns.wrapping_add(sum(group * stretch, stretch % words));
            ensure_equal(group, gpu.queue.fetch(output, group, 1)?[0], expected)?;
        }
        Ok(4.0 * (work.groups * stretch) as f64)
    })
}
