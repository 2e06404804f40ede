//! Sensors for tests. Each list gives one reading after the other, and then stays at its last.

use std::cell::RefCell;

use super::{Celsius, Sensors, Throttle};
use crate::record::{Megahertz, PcieLink, Watts};

#[derive(Default)]
pub(in crate::live) struct Scripted {
    pub averages_clock: bool,
    pub link: Option<PcieLink>,
    pub clocks: RefCell<Vec<f64>>,
    pub busy_percents: RefCell<Vec<u8>>,
    pub program_counts: RefCell<Vec<usize>>,
}

fn next<T: Copy>(readings: &RefCell<Vec<T>>) -> Option<T> {
    let mut readings = readings.borrow_mut();
    if readings.len() > 1 { Some(readings.remove(0)) } else { readings.first().copied() }
}

impl Sensors for Scripted {
    fn name(&self) -> &'static str {
        "a script"
    }

    fn clock(&self) -> Option<Megahertz> {
        next(&self.clocks).map(Megahertz)
    }

    fn averages_clock(&self) -> bool {
        self.averages_clock
    }

    fn link(&self) -> Option<PcieLink> {
        self.link
    }

    fn power(&self) -> Option<Watts> {
        None
    }

    fn temperature(&self) -> Option<Celsius> {
        None
    }

    fn throttling(&self) -> Option<Vec<Throttle>> {
        None
    }

    fn busy_percent(&self) -> Option<u8> {
        next(&self.busy_percents)
    }

    fn program_count(&self) -> Option<usize> {
        next(&self.program_counts)
    }

    fn index(&self) -> Option<usize> {
        None
    }
}
