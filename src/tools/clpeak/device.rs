//! The lines in which clpeak describes a device, above its sections.

use std::sync::Arc;

use nom::Parser;
use nom::combinator::opt;

use super::sections::is_noise;
use crate::record::{Evidence, Megahertz, UnitCount};
use crate::tools::reader::Reader;
use crate::tools::text::{Res, end, grouped, has, identifier, small, starts, strip, tidy, words};
use crate::tools::{Announcement, is_amd_driver};

/// No backend prints more lines about a device.
pub(super) const LONGEST_HEADER: usize = 16;

pub(super) struct DeviceLines {
    /// The index of its first line.
    pub start: usize,
    pub device: Announcement,
    /// Version 2 numbers its devices or names their backend.
    pub is_version_2: bool,
}

/// `Device:`, `Device 0:` or `Vulkan Device:`, and the name after it.
pub(super) fn device_line(input: &str) -> Res<'_, Option<u16>> {
    let backend = opt(identifier.map_opt(|word| (!word.eq_ignore_ascii_case("device")).then_some(())));
    (backend, words("device"), opt(small), words(":")).map(|(_, _, index, _)| index).parse(input)
}

/// The device's lines above the cursor.
pub(super) fn header(reader: &Reader<'_>) -> Option<DeviceLines> {
    let (mut start, mut device) = (None, Announcement::default());
    let mut has_backend_lines = false;
    for (index, text) in
        reader.behind(reader.at, LONGEST_HEADER).take_while(|(_, text)| text.contains(':') || is_noise(text))
    {
        if let Ok((name, gpu)) = device_line(text) {
            let above = if index > 0 { reader.text(index - 1) } else { "" };
            name_device(&mut device, name, above);
            (device.index, device.row) = (gpu, reader.row(index));
            return Some(DeviceLines { start: index, device, is_version_2: gpu.is_some() || has_backend_lines });
        }
        has_backend_lines |= starts(text, "api version:");
        if read_property(text, Evidence::printed(reader.row(index)), &mut device) {
            start = Some(index);
        }
    }
    start.map(|start| DeviceLines {
        start,
        device: Announcement { row: reader.row(start), ..device },
        is_version_2: false,
    })
}

/// The platform or backend that the device above the cursor is listed under, perhaps below other devices.
pub(super) fn platform(reader: &Reader<'_>) -> Option<Arc<str>> {
    /// As many lines as eight devices take in version 1.
    const REACH: usize = 500;
    // Prose ends the search: the output above it is another run's.
    let mut above = reader.earlier_in_post(REACH).take_while(|text| text.contains([':', '(']) || is_noise(text));
    let name = above.find_map(|text| strip(text, "platform:").or_else(|| strip(text, "backend:")))?;
    Some(tidy(name)).filter(|name| !name.is_empty())
}

/// `platform` is the line above the device's, which names its platform or its backend.
pub(super) fn name_device(device: &mut Announcement, name: &str, platform: &str) {
    device.is_cpu |= starts(platform, "backend: cpu");
    device.is_amd_count |= starts(platform, "backend: rocm") || has(platform, "amd accelerated parallel");
    // Apple's name for the CPU is the name of its GPU as well.
    let name = if device.is_cpu && starts(name, "apple") { tidy(&format!("{name} CPU")) } else { tidy(name) };
    // Beignet prints 1000 MHz, and threads for units, whatever the hardware.
    if has(platform, "intel gen ocl") || has(&name, "ivybridge") {
        (device.clock, device.units) = (None, None);
    }
    device.name = Some(name).filter(|name| !name.is_empty());
}

/// Takes what a line such as `Compute units : 30` says, and returns whether it is a line about the device.
pub(super) fn read_property(text: &str, printed: Evidence, device: &mut Announcement) -> bool {
    let value = |labels: &[&str]| labels.iter().find_map(|label| strip(text, label));
    if let Some(version) = value(&["driver version:"]) {
        let is_system =
            |rest: &str| ["linux", "win", "mac", "android", "freebsd", "unknown"].iter().any(|name| starts(rest, name));
        let version =
            version.rsplit_once('(').filter(|(_, rest)| is_system(rest)).map_or(version, |(version, _)| version);
        device.is_amd_count |= is_amd_driver(version);
        device.driver = Some(tidy(version));
    } else if let Some(count) = value(&["compute units:", "sms:", "cus:", "gpu cores:"]) {
        device.units = (small, end).parse(count).ok().map(|(_, (count, ()))| printed.of(UnitCount(count)));
    } else if let Ok((_, (_, count, _))) = (words("cores:"), small, words("threads")).parse(text) {
        (device.units, device.is_cpu) = (Some(printed.of(UnitCount(count))), true);
    } else if let Some(clock) = value(&["clock frequency:", "clock:"]) {
        device.clock =
            (grouped, words("mhz")).parse(clock).ok().map(|(_, (clock, ()))| printed.of(Megahertz(clock as f64)));
    } else if let Some(target) = value(&["arch:"]).filter(|target| starts(target, "gfx")) {
        // Only the ROCm backend prints this, and its features follow a colon.
        (device.chip, device.is_amd_count) = (target.split(':').next().map(|chip| tidy(&chip.to_lowercase())), true);
    } else {
        return false;
    }
    true
}
