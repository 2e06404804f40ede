//! The text of a run, which `parse/live.rs` reads back, and of a device listing, in oclDeviceQuery's layout.

use std::fmt::Write;

use super::Info;
use super::session::{Session, TestOutcome};
use crate::record::{Id, Megahertz, printable, shortened};

/// A clock that moves by less keeps its line.
const SAME_CLOCK: f64 = 0.003;

/// Five digits, but no exponent.
fn figure(value: f64) -> String {
    let decimals = if value > 0.0 { (4 - value.log10().floor() as i32).clamp(1, 8) } else { 1 };
    format!("{value:.*}", decimals as usize)
}

pub(super) fn write(info: &Info, session: &Session<'_>, given_clock: Option<Megahertz>) -> String {
    let mut text = format!(
        "agg run {}, {}, id {}\n",
        env!("CARGO_PKG_VERSION"),
        chrono::Utc::now().format("%Y-%m-%d %H:%M UTC"),
        Id(fastrand::u64(..))
    );
    let kind = if info.is_cpu {
        "CPU"
    } else if info.is_gpu {
        "GPU"
    } else {
        "accelerator"
    };
    let unread = || "not reported by the driver".to_owned();
    let throttling = session.throttling.as_ref().map(|causes| {
        if causes.is_empty() { "none".to_owned() } else { Vec::from_iter(causes.iter().copied()).join(", ") }
    });
    _ = writeln!(
        text,
        "Device {}: {}\n  Type: {kind}\n  Platform: {}\n  Driver: {}\n  Compute units: {}",
        info.index, info.name, info.platform, info.driver, info.units.0
    );
    _ = writeln!(
        text,
        "  Timer: {}\n  Link: {}\n  Throttling: {}",
        session.gpu.queue.timer,
        session.link.map_or_else(unread, |link| link.to_string()),
        throttling.unwrap_or_else(unread)
    );

    let measured = |outcome: &TestOutcome| {
        if let TestOutcome::Measured { clock, .. } = outcome { clock.filter(|_| given_clock.is_none()) } else { None }
    };
    let sensor = session.sensors.as_ref().map_or("", |sensors| sensors.name());
    let clock_line = |clock: Megahertz| format!("  Clock: {clock}, measured under load ({sensor})\n");
    let mut shown = session.lines.iter().find_map(|line| measured(&line.outcome));
    text += &match (given_clock, shown) {
        (Some(clock), _) => format!("  Clock: {clock}, given with --clock\n"),
        (None, Some(clock)) => clock_line(clock),
        (None, None) => format!("  Clock: {}, nominal; the driver offers no reading under load\n", info.nominal_clock),
    };
    let mut benchmark = "";
    for line in &session.lines {
        if std::mem::replace(&mut benchmark, line.benchmark) != line.benchmark {
            text.push('\n');
        }
        if let Some(clock) = measured(&line.outcome)
            .filter(|clock| shown.is_none_or(|shown| (clock.0 / shown.0 - 1.0).abs() > SAME_CLOCK))
        {
            text += &clock_line(*shown.insert(clock));
        }
        let outcome = match &line.outcome {
            TestOutcome::Measured { quantity, spread, .. } => {
                format!("{:>9} {} (spread {:.2}%)", figure(quantity.printed), quantity.unit.label, 100.0 * spread)
            }
            TestOutcome::Skipped(reason) => format!("skipped, {reason}"),
            TestOutcome::Failed(reason) => format!("failed its check, {}", shortened(&printable(reason), 300)),
        };
        _ = writeln!(text, "{:<52}: {outcome}", format!("{benchmark} {}", line.test));
    }
    text
}

pub(crate) fn listing(info: &Info) -> String {
    let device = &info.device;
    let nvidia = |value: opencl3::Result<u32>| value.ok().filter(|_| info.has("cl_nv_device_attribute_query"));
    let yes_or_no = |flag: bool| Some(if flag { "yes" } else { "no" }.to_owned());
    let capability = nvidia(device.compute_capability_major_nv()).zip(nvidia(device.compute_capability_minor_nv()));
    let fields = [
        ("CL_DEVICE_NAME", Some(info.name.clone())),
        ("CL_DEVICE_VENDOR", device.vendor().ok()),
        ("CL_DRIVER_VERSION", Some(info.driver.clone())),
        ("CL_DEVICE_VERSION", device.version().ok()),
        (
            "CL_DEVICE_TYPE",
            Some(format!(
                "CL_DEVICE_TYPE_{}",
                if info.is_cpu {
                    "CPU"
                } else if info.is_gpu {
                    "GPU"
                } else {
                    "ACCELERATOR"
                }
            )),
        ),
        ("CL_DEVICE_COMPUTE_CAPABILITY_NV", capability.map(|(major, minor)| format!("{major}.{minor}"))),
        ("CL_DEVICE_MAX_COMPUTE_UNITS", Some(info.units.0.to_string())),
        ("CL_DEVICE_MAX_CLOCK_FREQUENCY", Some(info.nominal_clock.to_string())),
        ("CL_DEVICE_MAX_WORK_GROUP_SIZE", device.max_work_group_size().ok().map(|size| size.to_string())),
        ("CL_DEVICE_WARP_SIZE_NV", nvidia(device.wrap_size_nv()).map(|size| size.to_string())),
        ("CL_DEVICE_REGISTERS_PER_BLOCK_NV", nvidia(device.registers_per_block_nv()).map(|count| count.to_string())),
        ("CL_DEVICE_GLOBAL_MEM_SIZE", Some(format!("{} bytes", info.global_bytes))),
        ("CL_DEVICE_MAX_MEM_ALLOC_SIZE", Some(format!("{} bytes", info.largest_allocation))),
        ("CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", device.global_mem_cache_size().ok().map(|bytes| format!("{bytes} bytes"))),
        ("CL_DEVICE_LOCAL_MEM_SIZE", Some(format!("{} bytes", info.local_bytes))),
        ("CL_DEVICE_HOST_UNIFIED_MEMORY", yes_or_no(info.is_integrated)),
        ("CL_DEVICE_ERROR_CORRECTION_SUPPORT", device.error_correction_support().ok().and_then(yes_or_no)),
        ("CL_DEVICE_IMAGE_SUPPORT", yes_or_no(info.has_images)),
        ("CL_DEVICE_HALF_PRECISION", yes_or_no(info.has("cl_khr_fp16"))),
        ("CL_DEVICE_DOUBLE_PRECISION", yes_or_no(info.has("cl_khr_fp64"))),
    ];
    let lines = fields
        .into_iter()
        .filter_map(|(label, value)| Some(format!("  {:<37} {}\n", format!("{label}:"), printable(&value?))));
    format!("Number {}, on the platform {}\n{}\n", info.index, info.platform, lines.collect::<String>())
}
