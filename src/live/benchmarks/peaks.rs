use anyhow::Result;
use opencl3::program::Program;

use super::{GROUP, LONG_LAUNCH, LiveBenchmark, SHORT_LAUNCH, noise, random_buffer};
use crate::live::gpu::{Argument, Words};
use crate::live::session::{Job, Samples, Session, Work, ensure_equal, spot_checks};
use crate::live::timer::Timer;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark = LiveBenchmark {
    name: "clpeak",
    aliases: &["peaks", "flops", "iops", "global_bandwidth", "launch_latency"],
    source: include_str!("peaks.cl"),
    run,
};

const MULTIPLY_ADDS_A_ROUND: u32 = 512;
const CHAINS: u32 = 8;
const FACTOR: u32 = 0x2c92_77b5;
const WORDS_AN_ITEM: usize = 128;

fn type_name(element: &str, width: u32) -> String {
    if width == 1 { element.to_owned() } else { format!("{element}{width}") }
}

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    let words = session.buffer_words(4 << 30);
    let buffer = random_buffer(session, program, words)?;
    for width in [1, 2, 4, 8] {
        session.report(&format!("global_bandwidth type={}", type_name("float", width)), &units::GB_S, |session| {
            global_read(session, program, &buffer, words, width)
        });
    }
    drop(buffer);
    for (element, extension) in
        [("float", None), ("double", Some("cl_khr_fp64")), ("half", Some("cl_khr_fp16")), ("int", None)]
    {
        if let Some(extension) = extension.filter(|extension| !session.gpu.info.has(extension)) {
            session.skip(&format!("flops type={element}"), &format!("the device lacks {extension}"));
            continue;
        }
        let (metric, unit) = if element == "int" { ("iops", &units::GOP_S) } else { ("flops", &units::GFLOP_S) };
        for width in [1, 4] {
            session.report(&format!("{metric} type={}", type_name(element, width)), unit, |session| {
                arithmetic(session, program, element, width)
            });
        }
    }
    if session.gpu.queue.timer == Timer::Host {
        session.skip("launch_latency", "it needs the device's timer");
    } else {
        session.report("launch_latency", &units::MICROSECONDS, |session| launch_latency(session, program));
    }
    Ok(())
}

fn integer_lane(start: u32, steps: u32) -> u32 {
    let mut chains: [u32; CHAINS as usize] = std::array::from_fn(|chain| start + chain as u32);
    for _ in 0..steps {
        for own in 0..chains.len() {
            chains[own] = chains[own].wrapping_mul(FACTOR).wrapping_add(chains[(own + 1) % chains.len()]);
        }
    }
    chains.into_iter().fold(0, |all, chain| all ^ chain)
}

fn arithmetic(session: &mut Session<'_>, program: &Program, element: &str, width: u32) -> Result<Samples> {
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, &format!("rate_{}", type_name(element, width)), GROUP)?;
    let steps = MULTIPLY_ADDS_A_ROUND / CHAINS / width;
    // The counts must stay exact in the type.
    let (gain_a_round, most_rounds) = if element == "half" { (2, 1000) } else { (steps, 200_000) };
    let arguments = [if element == "int" { Argument::Word(FACTOR) } else { Argument::Float(1.0) }];
    let job = Job {
        launcher: &launcher,
        arguments: &arguments,
        most: Work { groups: session.groups(32), rounds: most_rounds },
        output_words_a_group: launcher.group,
    };
    session.time(&job, LONG_LAUNCH, |work, output| {
        let lane = |start: u32| match element {
            "int" => integer_lane(start, work.rounds * steps),
            _ => (0..CHAINS).map(|chain| start + chain + work.rounds * gain_a_round).sum(),
        };
        let expected: [u32; 4] = std::array::from_fn(|item| {
            (0..width).map(|index| lane(8 * index + item as u32)).fold(0, u32::wrapping_add)
        });
        let words = gpu.queue.fetch(output, 0, work.groups * launcher.group)?;
        words
            .iter()
            .enumerate()
            .try_for_each(|(item, word)| ensure_equal(item, *word, expected[item % launcher.group % 4]))?;
        Ok(words.len() as f64 * f64::from(work.rounds) * f64::from(2 * MULTIPLY_ADDS_A_ROUND))
    })
}

fn global_read(
    session: &mut Session<'_>,
    program: &Program,
    buffer: &Words,
    words: usize,
    width: u32,
) -> Result<Samples> {
    /// A launch goes through the buffer at most this often.
    const PASSES: usize = 16;
    let gpu = session.gpu;
    let launcher = gpu.launcher(program, &format!("read{width}"), GROUP.min(words / WORDS_AN_ITEM))?;
    let stretch = launcher.group * WORDS_AN_ITEM;
    let stretches = words / stretch;
    let arguments = [Argument::Buffer(buffer), Argument::Word(stretches as u32)];
    let job = Job {
        launcher: &launcher,
        arguments: &arguments,
        most: Work { groups: PASSES * stretches, rounds: 1 },
        output_words_a_group: 1,
    };
    // On a device with slow memory, a short launch would cover only a part that fits its cache.
    session.time(
        &job,
        if gpu.info.is_gpu && !gpu.info.is_integrated { 3 * SHORT_LAUNCH } else { LONG_LAUNCH },
        |work, output| {
            let sums = gpu.queue.fetch(output, 0, work.groups)?;
            for group in spot_checks(work.groups, 8) {
                let first = group % stretches * stretch;
                ensure_equal(group, sums[group], (first..first + stretch).map(noise).fold(0, u32::wrapping_add))?;
            }
            (stretches..work.groups).try_for_each(|group| ensure_equal(group, sums[group], sums[group - stretches]))?;
            Ok((4 * work.groups * stretch) as f64)
        },
    )
}

fn launch_latency(session: &mut Session<'_>, program: &Program) -> Result<Samples> {
    const LAUNCHES_A_SAMPLE: u32 = 20;
    let gpu = session.gpu;
    let (launcher, counter, mut launches) = (gpu.launcher(program, "tick", GROUP)?, gpu.buffer_with(&[0])?, 0);
    let samples = session.sample(|_, _| {
        launches += LAUNCHES_A_SAMPLE;
        let each = (0..LAUNCHES_A_SAMPLE)
            .map(|_| Ok(gpu.queue.launch(&launcher, 1, &[Argument::Buffer(&counter)])?.latency()?.as_secs_f64()));
        Ok(each.sum::<Result<f64>>()? / f64::from(LAUNCHES_A_SAMPLE))
    })?;
    ensure_equal(0, gpu.queue.fetch(&counter, 0, 1)?[0], launches).map(|()| samples)
}
