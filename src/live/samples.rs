//! The samples of one figure.

use crate::record::{Megahertz, median, spread};

/// Where a clock was read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum ClockSource {
    Driver,
    /// The kernel has counted its own cycles.
    Kernel,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// An amount a second, or whatever else the figure's unit says.
    pub value: f64,
    pub clock: Option<(Megahertz, ClockSource)>,
}

impl From<f64> for Sample {
    fn from(value: f64) -> Self {
        Self { value, clock: None }
    }
}

/// There is at least one.
#[derive(Clone, Debug)]
pub(super) struct Samples(pub Vec<Sample>);

impl Samples {
    pub fn exact(value: f64) -> Self {
        Self(vec![value.into()])
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self(self.0.iter().map(|sample| Sample { value: sample.value * factor, ..*sample }).collect())
    }

    fn values(&self) -> Vec<f64> {
        self.0.iter().map(|sample| sample.value).collect()
    }

    pub fn median(&self) -> f64 {
        median(&mut self.values())
    }

    pub fn spread(&self) -> f64 {
        spread(&mut self.values())
    }

    pub fn clock(&self) -> Option<(Megahertz, ClockSource)> {
        let (mut clocks, sources): (Vec<f64>, Vec<ClockSource>) =
            self.0.iter().filter_map(|sample| sample.clock).map(|(clock, source)| (clock.0, source)).unzip();
        sources.first().map(|source| (Megahertz(median(&mut clocks).round()), *source))
    }
}
