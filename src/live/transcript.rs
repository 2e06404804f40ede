//! The text of a run, which `tools/live.rs` reads back, and of a device listing, in oclDeviceQuery's layout.

use super::Info;
use super::samples::{ClockSource, Samples};
use super::session::{Session, TestOutcome};
use crate::record::{Id, Megahertz, Unit, printable, units};
use crate::tools::printing;

/// A clock that moves by less keeps its line.
const SAME_CLOCK: f64 = 0.003;

fn header(session: &Session<'_>, gpu_index: Option<usize>) -> String {
    let (info, monitor) = (session.gpu.info, &session.monitor);
    let kind = match () {
        _ if info.is_cpu => "CPU",
        _ if info.is_gpu => "GPU",
        _ => "accelerator",
    };
    let unread = || "not reported by the driver".to_owned();
    let link = match monitor.link() {
        None if info.is_integrated => "none, as the device shares the host's memory".to_owned(),
        link => link.map_or_else(|| "not known".to_owned(), |link| link.to_string()),
    };
    let throttling = monitor.throttling.as_ref().map(|causes| match causes.is_empty() {
        true => "none".to_owned(),
        false => causes.iter().map(|cause| cause.words()).collect::<Vec<_>>().join(", "),
    });
    let properties = [
        ("Type", Some(kind.to_owned())),
        ("Platform", Some(info.platform.clone())),
        ("Driver", Some(info.driver.clone())),
        ("GPU index", gpu_index.map(|index| index.to_string())),
        ("Compute units", Some(info.units.0.to_string())),
        ("Timer", Some(session.gpu.queue.timer.to_string())),
        ("Link", Some(link)),
        ("Throttling", Some(throttling.unwrap_or_else(unread))),
        ("Other programs", Some(session.company.to_string())),
    ];
    let opening = printing::opening(&chrono::Utc::now().format("%Y-%m-%d %H:%M").to_string(), Id(fastrand::u64(..)));
    format!("{opening}Device {}: {}\n{}", info.index, info.name, printing::properties(properties))
}

fn measured(samples: &Samples, unit: &Unit) -> String {
    printing::measured(samples.median(), samples.spread(), unit)
}

fn outcome_words(outcome: &TestOutcome, given_clock: Option<Megahertz>) -> String {
    match outcome {
        TestOutcome::Measured(samples, unit) => measured(samples, unit),
        TestOutcome::Sustained { samples, power, temperature } => {
            let readings = [
                samples.clock().filter(|_| given_clock.is_none()).map(|(clock, _)| format!(", {clock}")),
                power.map(|watts| format!(", {:.0} W", watts.0)),
                temperature.map(|degrees| format!(", {:.0} C", degrees.0)),
            ];
            measured(samples, &units::GFLOP_S) + &readings.into_iter().flatten().collect::<String>()
        }
        TestOutcome::Skipped(reason) => printing::skipped(reason),
        TestOutcome::Failed(failure) => printing::failed(&failure.reason),
    }
}

pub(super) fn write(session: &Session<'_>, given_clock: Option<Megahertz>, gpu_index: Option<usize>) -> String {
    let mut text = header(session, gpu_index);
    let clock_of = |outcome: &TestOutcome| match outcome {
        TestOutcome::Measured(samples, _) | TestOutcome::Sustained { samples, .. } if given_clock.is_none() => {
            samples.clock()
        }
        _ => None,
    };
    let sensor = session.monitor.sensors.as_ref().map_or("", |sensors| sensors.name());
    let clock_line = |(clock, source): (Megahertz, ClockSource)| {
        let source = if source == ClockSource::Kernel { "counted by the kernel" } else { sensor };
        format!("  Clock: {clock}, measured under load ({source})\n")
    };
    // The clock that a kernel has counted holds for no other, so the last one of the driver is kept for those.
    let mut of_driver = session
        .lines
        .iter()
        .filter_map(|line| clock_of(&line.outcome))
        .find(|(_, source)| *source == ClockSource::Driver);
    let mut shown = of_driver.or_else(|| session.lines.iter().find_map(|line| clock_of(&line.outcome)));
    text += &match (given_clock, shown) {
        (Some(clock), _) => format!("  Clock: {clock}, given with --clock\n"),
        (None, Some(clock)) => clock_line(clock),
        (None, None) if session.gpu.info.nominal_clock.0 == 0.0 => "  Clock: not reported by the driver\n".to_owned(),
        (None, None) => {
            format!("  Clock: {}, nominal; the driver gave no reading under load\n", session.gpu.info.nominal_clock)
        }
    };
    let mut benchmark = "";
    for line in &session.lines {
        if std::mem::replace(&mut benchmark, line.benchmark) != line.benchmark {
            text.push('\n');
        }
        let own = clock_of(&line.outcome);
        of_driver = own.filter(|(_, source)| *source == ClockSource::Driver).or(of_driver);
        let has_moved = |(clock, _): &(Megahertz, ClockSource)| {
            shown.is_none_or(|(shown, _)| (clock.0 / shown.0 - 1.0).abs() > SAME_CLOCK)
        };
        match line.outcome {
            TestOutcome::Sustained { .. } => shown = own.or(shown),
            TestOutcome::Measured(_, unit) if unit != &units::PER_CENT => {
                if let Some(clock) = own.or(of_driver).filter(has_moved) {
                    text += &clock_line(*shown.insert(clock));
                }
            }
            _ => {}
        }
        text += &printing::row(&format!("{benchmark} {}", line.test), &outcome_words(&line.outcome, given_clock));
    }
    text
}

pub(crate) fn listing(info: &Info) -> String {
    let device = &info.device;
    let nvidia = |value: opencl3::Result<u32>| value.ok().filter(|_| info.has("cl_nv_device_attribute_query"));
    let yes_or_no = |flag: bool| Some(if flag { "yes" } else { "no" }.to_owned());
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
        ("CL_DEVICE_COMPUTE_CAPABILITY_NV", info.capability().map(|capability| capability.to_string())),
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
