//! NVIDIA's management library.

use std::sync::LazyLock;

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::{Device, Nvml};

use super::sysfs::Sysfs;
use super::{Celsius, Sensors, Throttle, speed};
use crate::live::Info;
use crate::record::{Megahertz, PcieLink, Watts};

pub(super) struct Nvidia {
    pub device: Device<'static>,
    /// NVML knows only the card's own link, and not the hops above it.
    pub folder: Option<Sysfs>,
}

/// NVML numbers the GPUs in another order than OpenCL, so they are matched by UUID.
pub(super) fn find(info: &Info) -> Option<Device<'static>> {
    static LIBRARY: LazyLock<Option<Nvml>> = LazyLock::new(|| Nvml::init().ok());
    let uuid = info.has("cl_nv_device_attribute_query").then(|| info.device.uuid_khr().ok())??;
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let name = format!("GPU-{}", [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&uuid[part])).join("-"));
    LIBRARY.as_ref()?.device_by_uuid(name).ok()
}

impl Sensors for Nvidia {
    fn name(&self) -> &'static str {
        "NVML"
    }

    fn clock(&self) -> Option<Megahertz> {
        self.device.clock_info(Clock::SM).ok().map(|clock| Megahertz(clock.into()))
    }

    fn averages_clock(&self) -> bool {
        false
    }

    fn link(&self) -> Option<PcieLink> {
        let own = PcieLink {
            generation: self.device.current_pcie_link_gen().ok()?.try_into().ok()?,
            lanes: self.device.current_pcie_link_width().ok()?.try_into().ok()?,
        };
        [own].into_iter().chain(self.folder.as_ref().and_then(Sysfs::link)).min_by_key(speed)
    }

    fn power(&self) -> Option<Watts> {
        self.device.power_usage().ok().map(|milliwatts| Watts(f64::from(milliwatts) / 1e3))
    }

    fn temperature(&self) -> Option<Celsius> {
        self.device.temperature(TemperatureSensor::Gpu).ok().map(|degrees| Celsius(degrees.into()))
    }

    fn throttling(&self) -> Option<Vec<Throttle>> {
        let causes = [
            (ThrottleReasons::SW_POWER_CAP, Throttle::PowerLimit),
            (ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN, Throttle::PowerBrake),
            (ThrottleReasons::HW_SLOWDOWN, Throttle::HardwareSlowdown),
            (ThrottleReasons::SW_THERMAL_SLOWDOWN | ThrottleReasons::HW_THERMAL_SLOWDOWN, Throttle::Temperature),
        ];
        let active = self.device.current_throttle_reasons().ok()?;
        Some(causes.into_iter().filter(|(bits, _)| active.intersects(*bits)).map(|(_, cause)| cause).collect())
    }

    fn busy_percent(&self) -> Option<u8> {
        self.device.utilization_rates().ok()?.gpu.try_into().ok()
    }

    fn program_count(&self) -> Option<usize> {
        self.device.running_compute_processes().ok().map(|programs| programs.len())
    }

    fn index(&self) -> Option<usize> {
        self.device.index().ok()?.try_into().ok()
    }
}
