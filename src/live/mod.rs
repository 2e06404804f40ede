//! Runs the kernels through OpenCL. The result is text, which takes the same way in as any paste.

mod benchmarks;
mod devices;
mod gpu;
mod probe;
mod sensors;
mod session;
mod timer;
mod transcript;

use std::sync::mpsc;
use std::thread;

use anyhow::Result;

pub(crate) use benchmarks::{BENCHMARKS, LiveBenchmark};
pub(crate) use devices::{Info, choose, devices};
pub(crate) use transcript::listing;

use crate::record::Megahertz;
use gpu::Gpu;
use probe::Probe;
use session::{Session, TestOutcome};
use timer::Timer;

pub(crate) struct Transcript {
    pub text: String,
    /// Some kernel's output was wrong, or a call failed.
    pub has_failed: bool,
}

/// `progress` is told each benchmark's name as it starts.
pub(crate) fn measure(
    info: &Info,
    benchmarks: &[LiveBenchmark],
    is_quick: bool,
    clock: Option<Megahertz>,
    progress: impl Fn(&str),
) -> Result<Transcript> {
    let (gpu, sensors) = rayon::join(|| Gpu::open(info), || sensors::find(info));
    let mut gpu = gpu?;
    let probe = Probe::new(&gpu)?;
    gpu.queue.timer = Timer::find(|rounds| probe.spin(&gpu.queue, rounds)?.timing())?;
    let mut session = Session::new(&gpu, probe, sensors, is_quick);
    thread::scope(|scope| {
        // The next programs compile while the device runs this one.
        let (built, programs) = mpsc::channel();
        let gpu = &gpu;
        scope.spawn(move || benchmarks.iter().try_for_each(|benchmark| built.send(gpu.build(benchmark.source)).ok()));
        // On a CPU the compiler would take a core from the kernels.
        let ready: Vec<_> = if info.is_gpu { Vec::new() } else { programs.iter().collect() };
        for (benchmark, program) in benchmarks.iter().zip(ready.into_iter().chain(programs)) {
            progress(benchmark.name);
            session.benchmark = benchmark.name;
            if let Err(error) = program.and_then(|program| (benchmark.run)(&mut session, &program)) {
                session.note("all", TestOutcome::Failed(format!("{error:#}")));
            }
        }
    });
    let has_failed = session.lines.iter().any(|line| matches!(line.outcome, TestOutcome::Failed(_)));
    Ok(Transcript { text: transcript::write(info, &session, clock), has_failed })
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    /// The lines that hold a figure, when the kernels' source is changed.
    fn figures_with(change: impl Fn(&str) -> String) -> Option<Vec<String>> {
        // PoCL finds no device while another thread is starting it.
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock();
        let Ok(all) = devices() else {
            assert!(std::env::var_os("AGG_REQUIRE_OPENCL").is_none(), "the live tests need an OpenCL device");
            return None;
        };
        let changed =
            BENCHMARKS.map(|benchmark| LiveBenchmark { source: change(benchmark.source).leak(), ..benchmark });
        let differing: Vec<LiveBenchmark> = changed
            .into_iter()
            .zip(BENCHMARKS)
            .filter(|(new, old)| new.source != old.source)
            .map(|(new, _)| new)
            .collect();
        let transcript = measure(choose(&all, None).unwrap(), &differing, true, None, |_| ()).unwrap();
        assert!(
            transcript.has_failed && differing.len() >= 5 && !transcript.text.contains("build"),
            "{}",
            transcript.text
        );
        Some(transcript.text.lines().filter(|line| line.contains("(spread")).map(str::to_owned).collect())
    }

    #[test]
    fn a_launch_that_does_nothing_yields_no_figure() {
        let kernel = Regex::new(r"__kernel void [^{]*\{").unwrap();
        let figures =
            figures_with(|source| kernel.replace_all(source, "$0 if (get_global_size(0) > 0) return;").into_owned());
        // Plain copies involve no kernel.
        assert_eq!(figures.unwrap_or_default().iter().find(|line| !line.starts_with("bandwidthTest")), None);
    }

    #[test]
    fn a_loop_that_stops_early_yields_no_figure() {
        let figures = figures_with(|source| source.replace("round < rounds", "round < rounds / 2")).unwrap_or_default();
        let has_no_loop = |line: &&String| {
            ["global_bandwidth", "launch_latency", "max_error"].iter().any(|metric| line.contains(metric))
        };
        assert_eq!(figures.iter().find(|line| !has_no_loop(line)), None);
    }
}
