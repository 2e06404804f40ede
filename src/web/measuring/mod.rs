//! Measures the GPU through WebGPU. The page only runs each launch that it is given, and reports its time and results.

mod adapter;
mod kernels;
mod sizing;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(super) use adapter::{Adapter, is_in_software, remark};

use crate::catalog::Catalog;
use crate::record::{Id, median, printable, shortened, spread};
use crate::tools::{BROWSER_BACKEND, printing};
use adapter::Kind;
use kernels::{ELEMENT_BYTES, GROUP, KERNELS, Kernel, Settings};
use sizing::{MOST_GROUPS, Work, sample_length};

/// Four times the largest cache of a card for desktops, and still small enough for one with 2 GB.
const DATA_BYTES: u32 = 512 << 20;
const DATA_BYTES_IN_SOFTWARE: u32 = 16 << 20;
/// One kernel's samples take about this long together.
const SAMPLING: Duration = Duration::from_millis(700);
const FEWEST_SAMPLES: usize = 3;
/// So many empty submissions show how long the browser takes to answer.
const EMPTY_SUBMISSIONS: usize = 3;
/// The device's timer is believed if it gives this share of the host's time, less the browser's delay.
const AGREEMENT: f64 = 0.7;

#[derive(Deserialize)]
pub(super) struct Start {
    adapter: Adapter,
    has_f16: bool,
    /// The largest buffer that a kernel may be given.
    most_bytes: u64,
    /// In ISO form and UTC.
    time: String,
    /// Any random text, which the run's ID is made from.
    seed: String,
}

#[derive(Serialize)]
pub(super) struct Launch {
    source: String,
    groups: u32,
    launches: u32,
    settings: [u32; 4],
    result_bytes: u32,
    data_bytes: u32,
    /// The offset and the length in bytes of each stretch of the results that is to be read back.
    fetched: Vec<[u32; 2]>,
}

#[derive(Deserialize)]
pub(super) struct Outcome {
    host_ms: f64,
    device_ms: Option<f64>,
    words: Vec<u32>,
    /// Why the browser has not run it, as for want of memory.
    refusal: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Step {
    Launch { launch: Launch, doing: &'static str, progress: f64 },
    Done { text: String },
}

enum Stage {
    /// With the times of the empty submissions so far.
    Waiting(Vec<Duration>),
    Filling,
    Sizing,
    /// With the host's time of each sample, and the device's where that agrees.
    Sampling(Vec<(Duration, Option<Duration>)>),
}

pub(super) struct Measuring {
    start: Start,
    /// The outcome of each kernel that is done, in the words of its row.
    outcomes: Vec<String>,
    stage: Stage,
    work: Work,
    salt: u32,
    data_bytes: u32,
    delay: Duration,
    is_timed_by_host: bool,
}

fn duration(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default().min(Duration::from_secs(3600))
}

impl Measuring {
    pub fn new(start: Start) -> Self {
        let is_software = start.adapter.kind(&Catalog::built_in()) == Kind::Software;
        let wanted = if is_software { DATA_BYTES_IN_SOFTWARE } else { DATA_BYTES };
        let data_bytes = 1 << start.most_bytes.clamp(DATA_BYTES_IN_SOFTWARE.into(), wanted.into()).ilog2();
        let (outcomes, stage, work) = (Vec::new(), Stage::Waiting(Vec::new()), Work::LEAST);
        Self { start, outcomes, stage, work, salt: 1, data_bytes, delay: Duration::ZERO, is_timed_by_host: false }
    }

    fn kernel(&self) -> Option<&'static Kernel> {
        KERNELS.get(self.outcomes.len())
    }

    fn settings(&self, kernel: &Kernel) -> Settings {
        Settings { salt: self.salt, last: self.data_bytes / ELEMENT_BYTES - 1, rounds: kernel.rounds }
    }

    fn checked_groups(&self) -> [u32; 3] {
        [0, self.work.groups / 2, self.work.groups - 1]
    }

    fn samples_wanted(&self) -> usize {
        (SAMPLING.div_duration_f64(sample_length(self.delay)) as usize).max(FEWEST_SAMPLES)
    }

    pub fn step(&self) -> Step {
        let Some(kernel) = self.kernel() else { return Step::Done { text: self.text() } };
        let (source, Work { groups, launches }) = match self.stage {
            Stage::Waiting(_) => (kernel.source(), Work { launches: 0, ..Work::LEAST }),
            Stage::Filling => (kernels::fill_source(), Work { groups: 1024, launches: 1 }),
            Stage::Sizing | Stage::Sampling(_) => (kernel.source(), self.work),
        };
        let launch = Launch {
            source,
            groups,
            launches,
            settings: self.settings(kernel).words(),
            result_bytes: 4 * GROUP * MOST_GROUPS,
            data_bytes: if kernel.reads_data { self.data_bytes } else { ELEMENT_BYTES },
            fetched: self.checked_groups().map(|group| [4 * GROUP * group, 4 * GROUP]).into(),
        };
        let samples = if let Stage::Sampling(samples) = &self.stage { samples.len() + 1 } else { 0 };
        let done = self.outcomes.len() as f64 + samples as f64 / (self.samples_wanted() + 1) as f64;
        Step::Launch { launch, doing: kernel.title, progress: done / KERNELS.len() as f64 }
    }

    /// Takes the outcome of the last [`Self::step`].
    pub fn note(&mut self, outcome: Outcome) {
        let Some(kernel) = self.kernel() else { return };
        let is_checked = matches!(self.stage, Stage::Sizing | Stage::Sampling(_));
        let fault =
            || kernel.fault(self.settings(kernel), &self.checked_groups(), &outcome.words).filter(|_| is_checked);
        if let Some(words) =
            outcome.refusal.as_deref().map(printing::skipped).or_else(|| Some(printing::failed(&fault()?)))
        {
            return self.finish_kernel(words);
        }
        let (on_host, wanted) = (duration(outcome.host_ms), self.samples_wanted());
        let busy = on_host.saturating_sub(self.delay);
        self.salt += 1;
        match &mut self.stage {
            Stage::Waiting(delays) if delays.len() + 1 < EMPTY_SUBMISSIONS => delays.push(on_host),
            Stage::Waiting(delays) => {
                (self.delay, self.stage) = (delays.iter().copied().fold(on_host, Duration::min), Stage::Sizing);
            }
            Stage::Filling => self.stage = Stage::Sizing,
            Stage::Sizing => match self.work.grown(busy, sample_length(self.delay)) {
                Some(work) => self.work = work,
                None => self.stage = Stage::Sampling(Vec::new()),
            },
            // A driver may compile in its first launch, which then seems to be long enough. The next one shows that it is not.
            Stage::Sampling(_)
                if 3 * busy < sample_length(self.delay)
                    && let Some(work) = self.work.grown(busy, sample_length(self.delay)) =>
            {
                (self.work, self.stage) = (work, Stage::Sizing);
            }
            Stage::Sampling(samples) => {
                let agrees = |own: &Duration| (busy.mul_f64(AGREEMENT)..=on_host.mul_f64(1.02)).contains(own);
                samples.push((on_host, outcome.device_ms.map(duration).filter(agrees)));
                if samples.len() == wanted {
                    let samples = std::mem::take(samples);
                    self.sum_up(kernel, &samples);
                }
            }
        }
    }

    fn sum_up(&mut self, kernel: &Kernel, samples: &[(Duration, Option<Duration>)]) {
        let on_device: Vec<Duration> = samples.iter().filter_map(|(_, own)| *own).collect();
        let is_on_host = 2 * on_device.len() <= samples.len();
        let times = if is_on_host { samples.iter().map(|(own, _)| *own).collect() } else { on_device };
        let rate = |time: &Duration| kernel.work_of_group() * self.work.all_groups() / time.as_secs_f64().max(1e-6);
        let mut rates: Vec<f64> = times.iter().map(rate).collect();
        self.is_timed_by_host |= is_on_host;
        self.finish_kernel(printing::measured(median(&mut rates), spread(&mut rates), kernel.unit));
    }

    fn finish_kernel(&mut self, outcome: String) {
        self.outcomes.push(outcome);
        match self.kernel() {
            Some(next) if next.needs_f16 && !self.start.has_f16 => {
                self.finish_kernel(printing::skipped("the browser does not offer FP16"))
            }
            next => {
                let stage = if next.is_some_and(|own| own.reads_data) { Stage::Filling } else { Stage::Sizing };
                (self.stage, self.work) = (stage, Work::LEAST);
            }
        }
    }

    fn text(&self) -> String {
        let (Start { adapter, time, seed, .. }, catalog) = (&self.start, Catalog::built_in());
        let minute = shortened(&printable(time), 40).chars().take(16).collect::<String>().replace('T', " ");
        let timer = if self.is_timed_by_host { "the host's" } else { "the device's, which agrees with the host's" };
        let properties = [
            ("Type", Some(adapter.kind(&catalog).words().to_owned())),
            ("Platform", Some(format!("{BROWSER_BACKEND} in a browser"))),
            (adapter::LABEL, adapter.words()),
            ("Timer", Some(timer.to_owned())),
        ];
        let row = |(kernel, outcome): (&Kernel, &String)| {
            printing::row(&format!("{} backend={BROWSER_BACKEND}", kernel.test), outcome)
        };
        format!(
            "{}{}{}\n{}",
            printing::opening(&minute, Id::of(seed)),
            adapter.card(&catalog).map(|card| format!("Device 1: {card}\n")).unwrap_or_default(),
            printing::properties(properties),
            KERNELS.iter().zip(&self.outcomes).map(row).collect::<String>()
        )
    }
}
