//! Keeps what the sensors show during a run, as far as it can be believed.

use std::collections::BTreeSet;

use super::Info;
use super::sensors::{Sensors, Throttle, speed};
use crate::record::{BytesPerSecond, Megahertz, PcieLink};

/// A mean clock below this share of the nominal one has idle time in it.
const LEAST_MEAN_CLOCK: f64 = 0.7;

pub(super) struct Monitor {
    pub sensors: Option<Box<dyn Sensors>>,
    pub throttling: Option<BTreeSet<Throttle>>,
    nominal_clock: Megahertz,
    is_integrated: bool,
    highest_mean_clock: Option<Megahertz>,
    /// The fastest state that the link was seen in: it slows down when idle.
    link: Option<PcieLink>,
    fastest_copy: BytesPerSecond,
}

impl Monitor {
    pub fn new(info: &Info, sensors: Option<Box<dyn Sensors>>) -> Self {
        Self::of(sensors, info.nominal_clock, info.is_integrated)
    }

    fn of(sensors: Option<Box<dyn Sensors>>, nominal_clock: Megahertz, is_integrated: bool) -> Self {
        let fastest_copy = BytesPerSecond(0.0);
        Self {
            sensors,
            throttling: None,
            nominal_clock,
            is_integrated,
            highest_mean_clock: None,
            link: None,
            fastest_copy,
        }
    }

    pub fn averages_clock(&self) -> bool {
        self.sensors.as_ref().is_some_and(|sensors| sensors.averages_clock())
    }

    /// To be called while a kernel runs. Returns the clock under load.
    pub fn watch_kernel(&mut self) -> Option<Megahertz> {
        let sensors = self.sensors.as_ref()?;
        if let Some(causes) = sensors.throttling() {
            self.throttling.get_or_insert_default().extend(causes);
        }
        let clock = sensors.clock();
        if !sensors.averages_clock() {
            return clock;
        }
        // The gaps between the launches pull a mean down, so the highest is the nearest to the truth.
        let clock = clock.filter(|clock| clock.0 >= LEAST_MEAN_CLOCK * self.nominal_clock.0);
        if clock > self.highest_mean_clock {
            self.highest_mean_clock = clock;
        }
        self.highest_mean_clock
    }

    /// To be called just after a copy to or from the host.
    pub fn watch_copy(&mut self, rate: BytesPerSecond) {
        self.fastest_copy.0 = self.fastest_copy.0.max(rate.0);
        let now = self.sensors.as_ref().and_then(|sensors| sensors.link());
        self.link = self.link.into_iter().chain(now).max_by_key(speed);
    }

    /// An integrated GPU has none, whatever its driver says. A virtual machine or a tunnel may make up a slow one, which
    /// a faster copy gives away.
    pub fn link(&self) -> Option<PcieLink> {
        self.link.filter(|link| !self.is_integrated && speed(link) as f64 * 1.02 >= self.fastest_copy.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::live::sensors::scripted::Scripted;

    #[test]
    fn a_low_mean_is_not_the_clock_under_load() {
        let clocks = |averages_clock| {
            let sensors =
                Scripted { averages_clock, clocks: vec![31.0, 900.0, 2500.0, 2100.0].into(), ..Scripted::default() };
            let mut monitor = Monitor::of(Some(Box::new(sensors)), Megahertz(2400.0), false);
            [(); 4].map(|()| monitor.watch_kernel().map(|clock| clock.0))
        };
        assert_eq!(clocks(true), [None, None, Some(2500.0), Some(2500.0)]);
        assert_eq!(clocks(false), [31.0, 900.0, 2500.0, 2100.0].map(Some));
    }

    #[test]
    fn a_link_is_dropped_for_an_integrated_gpu_and_for_a_faster_copy() {
        let least = Some(PcieLink { generation: 1, lanes: 1 });
        let link = |is_integrated, rate| {
            let sensors = Scripted { link: least, ..Scripted::default() };
            let mut monitor = Monitor::of(Some(Box::new(sensors)), Megahertz(2400.0), is_integrated);
            monitor.watch_copy(BytesPerSecond(rate));
            monitor.link()
        };
        assert_eq!([link(false, 0.2e9), link(true, 0.2e9), link(false, 25e9)], [least, None, None]);
    }
}
