//! Lets a kernel's work grow from one group until it can be timed, so that no launch nears a driver's watchdog.

use std::time::Duration;

/// The buffer of results has room for so many.
pub(super) const MOST_GROUPS: u32 = 16384;
const MOST_LAUNCHES: f64 = 2000.0;
/// A display stays smooth beside launches of this length. Windows resets a GPU after two seconds.
const LONGEST_LAUNCH: Duration = Duration::from_millis(25);
const SHORTEST_SAMPLE: Duration = Duration::from_millis(100);
const LONGEST_SAMPLE: Duration = Duration::from_millis(400);
/// A sample lasts so many times as long as the browser takes to answer.
const OVER_DELAY: u32 = 20;
/// The time of a short launch says little, so the work grows by at most this factor at once.
const MOST_GROWTH: f64 = 8.0;

/// Launches that are submitted and timed together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Work {
    pub groups: u32,
    pub launches: u32,
}

/// How long a sample should last, in a browser that takes `delay` to report that nothing was done.
pub(super) fn sample_length(delay: Duration) -> Duration {
    (OVER_DELAY * delay).clamp(SHORTEST_SAMPLE, LONGEST_SAMPLE)
}

impl Work {
    pub const LEAST: Self = Self { groups: 1, launches: 1 };

    pub fn all_groups(self) -> f64 {
        f64::from(self.groups) * f64::from(self.launches)
    }

    /// `None` where this work, which has taken `busy`, is enough for a sample of about `wanted`.
    pub fn grown(self, busy: Duration, wanted: Duration) -> Option<Self> {
        let busy = busy.max(Duration::from_micros(1));
        let all = self.all_groups() * wanted.div_duration_f64(busy).min(MOST_GROWTH);
        let in_launch = self.all_groups() * LONGEST_LAUNCH.div_duration_f64(busy);
        let groups = all.min(in_launch).clamp(1.0, MOST_GROUPS.into()).ceil();
        let next = Self { groups: groups as u32, launches: (all / groups).round().clamp(1.0, MOST_LAUNCHES) as u32 };
        (next.all_groups() > 1.5 * self.all_groups()).then_some(next)
    }
}

#[cfg(test)]
#[test]
fn no_device_is_given_a_long_launch_and_each_gets_enough_work() {
    for nanoseconds_a_group in [20, 120, 3_000, 80_000, 5_000_000] {
        let time = |groups: f64| Duration::from_nanos(nanoseconds_a_group).mul_f64(groups);
        let all: Vec<Work> =
            std::iter::successors(Some(Work::LEAST), |work| work.grown(time(work.all_groups()), SHORTEST_SAMPLE))
                .collect();
        assert!(all.len() < 12 && all.iter().all(|work| time(work.groups.into()) < 2 * LONGEST_LAUNCH), "{all:?}");
        let share = time(all[all.len() - 1].all_groups()).div_duration_f64(SHORTEST_SAMPLE);
        assert!((0.6..1.5).contains(&share), "{all:?}");
    }
}
