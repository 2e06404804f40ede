use std::ops::{Add, Mul, Neg};

use anyhow::{Result, ensure};
use opencl3::program::Program;

use super::{GROUP, LiveBenchmark, SHORT_LAUNCH};
use crate::live::job::{Clock, Job, Work, ensure_equal, spot_checks};
use crate::live::session::Session;
use crate::record::units;

pub(super) const BENCHMARK: LiveBenchmark =
    LiveBenchmark { name: "mandelbrotSet", aliases: &["Mandelbrot"], source: include_str!("mandelbrot.cl"), run };

const LIMIT: u32 = 256;

trait Real: Copy + From<f32> + Add<Output = Self> + Mul<Output = Self> + Neg<Output = Self> {
    fn has_escaped(xx: Self, yy: Self) -> bool;

    fn doubled(self) -> Self {
        self + self
    }
}

impl Real for f32 {
    fn has_escaped(xx: Self, yy: Self) -> bool {
        xx + yy > 4.0
    }
}

impl Real for f64 {
    fn has_escaped(xx: Self, yy: Self) -> bool {
        xx + yy > 4.0
    }
}

/// Double-single: the sum of two floats.
#[derive(Clone, Copy)]
struct DoubleSingle(f32, f32);

impl DoubleSingle {
    fn normalized(leading: f32, error: f32) -> Self {
        let high = leading + error;
        Self(high, error - (high - leading))
    }
}

impl From<f32> for DoubleSingle {
    fn from(value: f32) -> Self {
        Self(value, 0.0)
    }
}

impl Add for DoubleSingle {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = self.0 + other.0;
        let part = sum - self.0;
        Self::normalized(sum, ((self.0 - (sum - part)) + (other.0 - part)) + (self.1 + other.1))
    }
}

impl Mul for DoubleSingle {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let product = self.0 * other.0;
        Self::normalized(product, self.0.mul_add(other.0, -product) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Neg for DoubleSingle {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl Real for DoubleSingle {
    fn has_escaped(xx: Self, yy: Self) -> bool {
        xx.0 + yy.0 > 4.0
    }

    fn doubled(self) -> Self {
        Self(self.0 + self.0, self.1 + self.1)
    }
}

fn iterations<T: Real>(item: u32, round: u32) -> u32 {
    const STEP: f32 = 2.5 / 1024.0;
    let pixel = ((item >> 5).wrapping_mul(20251).wrapping_add(round * 7919) & 32767) * 32 + (item & 31);
    let (cx, cy) = (T::from((pixel & 1023) as f32 * STEP - 2.0), T::from((pixel >> 10) as f32 * STEP - 1.25));
    let (mut x, mut y) = (cx, cy);
    let escapes = |_: &u32| {
        let (xx, yy, xy) = (x * x, y * y, x * y);
        (x, y) = (xx + -yy + cx, xy.doubled() + cy);
        T::has_escaped(xx, yy)
    };
    (1..LIMIT).find(escapes).unwrap_or(LIMIT)
}

fn run(session: &mut Session<'_>, program: &Program) -> Result<()> {
    let gpu = session.gpu;
    let references = [
        ("single", iterations::<f32> as fn(u32, u32) -> u32),
        ("double_single", iterations::<DoubleSingle>),
        ("double", iterations::<f64>),
    ];
    for (precision, reference) in references {
        let test = format!("iteration_rate precision={precision}");
        if precision == "double" && !gpu.info.has("cl_khr_fp64") {
            session.skip(&test, "the device lacks cl_khr_fp64");
            continue;
        }
        session.report(&test, &units::GITERATIONS_S, |session| {
            let launcher = gpu.launcher(program, &format!("in_{precision}"), GROUP)?;
            let job = Job {
                launcher: &launcher,
                arguments: &[],
                most: Work { groups: session.groups(64), rounds: 10_000 },
                output_words_a_group: launcher.group,
                clock: Clock::FromDriver,
            };
            session.time(&job, 2 * SHORT_LAUNCH, |work, output| {
                let totals = gpu.queue.fetch(output, 0, work.groups * launcher.group)?;
                spot_checks(totals.len(), 48).try_for_each(|item| {
                    ensure_equal(item, totals[item], (0..work.rounds).map(|round| reference(item as u32, round)).sum())
                })?;
                ensure!(
                    totals.iter().all(|total| (work.rounds..=work.rounds * LIMIT).contains(total)),
                    "some pixels were not computed"
                );
                Ok(totals.iter().map(|total| f64::from(*total)).sum())
            })
        });
    }
    Ok(())
}
