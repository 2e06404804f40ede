//! Looks for other programs on the GPU, since a figure measured beside one is not the card's.

use std::fmt;
use std::time::Duration;

use super::sensors::Sensors;

/// A desktop on a card at its idle clock keeps it busy for less of the time.
const BUSY_PERCENT: u8 = 50;
/// The driver's mean may still hold the work of a program that has just ended, for up to a second.
const LOOKS: usize = 12;
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// A GPU that is shared runs each program in turn, for a millisecond or two. Alone, a launch waits some microseconds.
const LONG_WAIT: Duration = Duration::from_micros(500);
/// Other drivers than NVIDIA's may be that slow by themselves, so there the waits have to spread by this factor too.
const SPREAD: u32 = 10;

#[derive(Default)]
pub(super) struct Company {
    busy_before: Option<u8>,
    /// The most other programs that were listed at once. They may all be idle.
    programs: Option<usize>,
    /// How long launches waited for their start, at moments spread over the run.
    waits: Vec<Duration>,
    launches_quickly: bool,
}

impl Company {
    /// To be called before the device is opened, while all that the driver lists is another's.
    pub fn before_run(sensors: Option<&dyn Sensors>, launches_quickly: bool) -> Self {
        let mut busy_before = None;
        for look in 0..LOOKS {
            std::thread::sleep(if look == 0 { Duration::ZERO } else { BETWEEN_LOOKS });
            busy_before = sensors.and_then(Sensors::busy_percent);
            if busy_before < Some(BUSY_PERCENT) {
                break;
            }
        }
        Self { busy_before, programs: sensors.and_then(Sensors::program_count), waits: Vec::new(), launches_quickly }
    }

    pub fn look_again(&mut self, sensors: Option<&dyn Sensors>, wait: Option<Duration>) {
        let others = sensors.and_then(Sensors::program_count).map(|all| all.saturating_sub(1));
        self.programs = self.programs.max(others);
        self.waits.extend(wait);
    }

    /// The wait that a tenth of all reach, and at least two, if it is long. A few may be the host's doing.
    fn long_wait(&self) -> Option<Duration> {
        let mut waits = self.waits.clone();
        waits.sort();
        let wait = *waits.iter().nth_back((waits.len() / 10).max(1))?;
        (wait > LONG_WAIT && (self.launches_quickly || wait > SPREAD * waits[0])).then_some(wait)
    }

    pub fn is_at_work(&self) -> bool {
        self.busy_before >= Some(BUSY_PERCENT) || self.long_wait().is_some()
    }
}

/// The reader of a run's text knows sharing by the first word.
impl fmt::Display for Company {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = self.programs.filter(|count| *count > 0).map(|count| format!("the driver lists {count}"));
        let busy = self.busy_before.filter(|percent| *percent >= BUSY_PERCENT);
        let signs = [
            listed,
            busy.map(|percent| format!("the GPU was {percent}% busy before the run")),
            self.long_wait().map(|wait| format!("launches waited {} us", wait.as_micros())),
        ];
        let signs = signs.into_iter().flatten().collect::<Vec<_>>().join(", ");
        match () {
            _ if self.is_at_work() => write!(f, "working ({signs})"),
            _ if !signs.is_empty() => write!(f, "idle ({signs})"),
            _ if self.busy_before.is_none() && self.programs.is_none() => write!(f, "not reported by the driver"),
            _ => write!(f, "none seen"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::sensors::scripted::Scripted;

    fn seen(busy: &[u8], programs: &[usize], waits: &[u64], launches_quickly: bool) -> String {
        let sensors = Scripted {
            busy_percents: busy.to_vec().into(),
            program_counts: programs.to_vec().into(),
            ..Scripted::default()
        };
        let mut company = Company::before_run(Some(&sensors), launches_quickly);
        waits.iter().for_each(|wait| company.look_again(Some(&sensors), Some(Duration::from_micros(*wait))));
        company.to_string()
    }

    #[test]
    fn a_program_at_work_shows_before_the_run_or_in_the_launches() {
        assert_eq!(seen(&[99], &[], &[7, 7], false), "working (the GPU was 99% busy before the run)");
        assert_eq!(
            seen(&[0], &[0, 1, 2], &[7, 1868, 1900], true),
            "working (the driver lists 1, launches waited 1868 us)"
        );
        assert_eq!(seen(&[], &[], &[1868, 1900], true), "working (launches waited 1868 us)");
        assert_eq!(seen(&[], &[], &[60, 1868, 1900], false), "working (launches waited 1868 us)");
    }

    #[test]
    fn an_idle_program_one_that_has_ended_and_a_slow_driver_are_no_sharing() {
        assert_eq!(seen(&[0], &[1, 2], &[7, 7], true), "idle (the driver lists 1)");
        assert_eq!(seen(&[100, 100, 3], &[0, 1], &[7, 2000, 7], true), "none seen");
        assert_eq!(seen(&[], &[], &[700, 900, 800], false), "not reported by the driver");
        assert_eq!(seen(&[0], &[0, 1], &[&[7; 600][..], &[900; 3]].concat(), true), "none seen");
    }
}
