//! Holds the device's event timer against the host's clock. Apple's driver counts in ticks of 41.67 ns where OpenCL asks
//! for nanoseconds, and some drivers give no times at all.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Two clocks agree if they differ by less than this share.
const TOLERANCE: f64 = 0.02;
/// A kernel of this length leaves its launch little weight.
const LONG_ENOUGH: Duration = Duration::from_millis(10);
/// The wait over which a tick is measured, for a timer that does not count nanoseconds.
const BASELINE: Duration = Duration::from_millis(400);

/// What times a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Timer {
    Events {
        nanoseconds_a_tick: f64,
    },
    /// From the call to the end of the wait, which includes the launch.
    Host,
}

/// One kernel, as both clocks saw it.
#[derive(Clone, Copy)]
pub(super) struct Timing {
    pub sent: Instant,
    pub done: Instant,
    pub start_tick: u64,
    pub end_tick: u64,
}

impl Timing {
    fn on_host(self) -> Duration {
        self.done - self.sent
    }

    /// The least and the most nanoseconds that a tick can last, since each kernel ended between its call and its wait.
    fn tick_since(self, earlier: Self) -> (f64, f64) {
        let ticks = self.end_tick.saturating_sub(earlier.end_tick) as f64;
        ((self.sent - earlier.done).as_nanos() as f64 / ticks, (self.done - earlier.sent).as_nanos() as f64 / ticks)
    }
}

impl Timer {
    pub const TRUE: Self = Self::Events { nanoseconds_a_tick: 1.0 };

    /// `spin` runs a kernel that takes the longer the more rounds it is given.
    pub fn find(spin: impl Fn(u32) -> Result<Timing>) -> Result<Self> {
        let best_of_three = |rounds: u32| -> Result<Timing> {
            let timings = [spin(rounds)?, spin(rounds)?, spin(rounds)?];
            Ok(timings.into_iter().min_by_key(|timing| timing.on_host()).expect("there are three"))
        };
        let (first, mut rounds) = (best_of_three(1)?, 256);
        while spin(rounds)?.on_host() < LONG_ENOUGH + 4 * first.on_host() && rounds < 1 << 20 {
            rounds *= 2;
        }
        let long = best_of_three(rounds)?;
        let (least, most) = best_of_three(1)?.tick_since(first);
        let nanoseconds_a_tick = if least <= 1.0 + TOLERANCE && most >= 1.0 - TOLERANCE {
            1.0
        } else {
            std::thread::sleep(BASELINE);
            let (least, most) = best_of_three(1)?.tick_since(first);
            if !most.is_finite() || most > least * (1.0 + TOLERANCE) {
                return Ok(Self::Host);
            }
            least.midpoint(most)
        };
        // A driver may take a kernel's start from one clock and its length from another.
        let share = long.end_tick.saturating_sub(long.start_tick) as f64 * nanoseconds_a_tick
            / long.on_host().as_nanos() as f64;
        Ok(if (0.7..1.0 + TOLERANCE).contains(&share) { Self::Events { nanoseconds_a_tick } } else { Self::Host })
    }

    /// `None` where the device's times are of no use.
    pub fn between(self, earlier_tick: u64, later_tick: u64) -> Option<Duration> {
        let Self::Events { nanoseconds_a_tick } = self else { return None };
        Some(Duration::from_nanos((later_tick.saturating_sub(earlier_tick) as f64 * nanoseconds_a_tick) as u64))
    }
}

impl std::fmt::Display for Timer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::TRUE => write!(f, "the device's, which agrees with the host's"),
            Self::Events { nanoseconds_a_tick } => {
                write!(f, "the device's, in ticks of {nanoseconds_a_tick:.3} ns by the host's")
            }
            Self::Host => write!(f, "the host's, since the device's does not agree with it"),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    /// A device whose rounds take a microsecond, and whose launches wait for so many.
    fn found(nanoseconds_a_tick: f64, wait: u64) -> Timer {
        let (origin, busy) = (Instant::now(), Cell::new(Duration::ZERO));
        let tick = |at: Instant| ((at - origin).as_nanos() as f64 / nanoseconds_a_tick) as u64;
        let spin = |rounds: u32| {
            let sent = Instant::now() + busy.get();
            let start = sent + Duration::from_micros(wait);
            let done = start + Duration::from_micros(rounds.into());
            busy.set(busy.get() + (done - sent));
            Ok(Timing { sent, done, start_tick: tick(start), end_tick: tick(done) })
        };
        Timer::find(spin).unwrap()
    }

    #[test]
    fn a_tick_is_measured_only_where_it_is_no_nanosecond() {
        assert_eq!(found(1.0, 7), Timer::TRUE);
        assert_eq!(found(1.0, 1900), Timer::TRUE, "beside another program");
        for tick in [125.0 / 3.0, 1.6, 0.5] {
            let second = found(tick, 100).between(0, (1e9 / tick) as u64).unwrap();
            assert!((second.as_secs_f64() - 1.0).abs() < 0.001, "{tick}: {second:?}");
        }
        assert_eq!(found(f64::INFINITY, 7), Timer::Host);
    }
}
