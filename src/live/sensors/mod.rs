//! What the driver knows and OpenCL does not: the real clock, the power, throttling, the PCIe link and other programs.

mod nvml;
#[cfg(test)]
pub(super) mod scripted;
mod sysfs;

use super::Info;
use crate::record::{Megahertz, PcieLink, Watts};

/// Why the driver holds the clock down, from the least to the most serious.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Throttle {
    PowerLimit,
    PowerBrake,
    HardwareSlowdown,
    Temperature,
}

impl Throttle {
    pub fn words(self) -> &'static str {
        match self {
            Self::PowerLimit => "power limit",
            Self::PowerBrake => "power brake",
            Self::HardwareSlowdown => "hardware slowdown",
            Self::Temperature => "temperature",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Celsius(pub f64);

/// Each reading is `None` where the driver does not offer it.
pub(super) trait Sensors: Send {
    fn name(&self) -> &'static str;
    fn clock(&self) -> Option<Megahertz>;
    /// The clock is a mean over the last moments, in which the GPU may have been idle.
    fn averages_clock(&self) -> bool;
    fn link(&self) -> Option<PcieLink>;
    fn power(&self) -> Option<Watts>;
    fn temperature(&self) -> Option<Celsius>;
    fn throttling(&self) -> Option<Vec<Throttle>>;
    fn busy_percent(&self) -> Option<u8>;
    /// The programs that compute on the GPU, with this one once it has opened the device.
    fn program_count(&self) -> Option<usize>;
    /// The GPU's number in its maker's own tool.
    fn index(&self) -> Option<usize>;
}

pub(super) fn find(info: &Info) -> Option<Box<dyn Sensors>> {
    let folder = info.pci_address().map(|address| sysfs::Sysfs::at(&address));
    match nvml::find(info) {
        Some(device) => Some(Box::new(nvml::Nvidia { device, folder })),
        None => Some(Box::new(folder?)),
    }
}

pub(super) fn speed(link: &PcieLink) -> u64 {
    link.bandwidth().map_or(0, |bandwidth| bandwidth.0 as u64)
}
