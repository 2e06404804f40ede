//! These need an OpenCL device; PoCL will do. With AGG_REQUIRE_OPENCL set, they fail without one.

use serde_json::Value;

use super::{Desk, finish};

fn desk_with_opencl() -> Option<Desk> {
    let desk = Desk::new();
    let has_device = desk.run("run --list").code == 0;
    assert!(has_device || std::env::var_os("AGG_REQUIRE_OPENCL").is_none(), "the live tests need an OpenCL device");
    has_device.then_some(desk)
}

#[test]
fn what_a_run_prints_reads_back_to_what_it_stored() {
    let Some(desk) = desk_with_opencl() else { return };
    let ran = desk.ok("run --quick");
    assert!(
        ran.err.contains("rank in the corpus") && ran.err.contains("Next: agg report --with-corpus"),
        "{}",
        ran.err
    );
    let stored = desk.array("list --json");
    assert!(stored.len() >= 60 && stored.len() == ran.out.matches("(spread").count(), "{}", ran.out);
    assert!(
        stored
            .iter()
            .all(|record| ["device", "driver", "compute_units", "clock_mhz"].iter().all(|key| !record[key].is_null()))
    );

    desk.write("forum.txt", format!("Here is mine:\n[code]{}[/code]", ran.out)).ok("ingest forum.txt --store other");
    let essence = |records: &[Value]| {
        records
            .iter()
            .map(|record| {
                ["id", "value", "device", "driver", "compute_units", "clock_mhz", "params"]
                    .map(|key| record[key].clone())
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(essence(&desk.array("list --json --store other")), essence(&stored));
    desk.ok("ingest forum.txt");
    assert!(desk.array("report --json").iter().all(|row| row["origin"] == "live" && row["runs"] == 1));
    assert!(desk.ok("report --with-corpus -b LDSBandwidth").out.contains("yours, live"));
}

#[test]
fn options_pick_a_benchmark_set_the_clock_and_spare_the_store() {
    let Some(desk) = desk_with_opencl() else { return };
    let json: Value =
        serde_json::from_str(&desk.ok("run --quick -b random --clock 1234 --json --no-store -d 0").out).unwrap();
    let result = &json["measurements"][0];
    assert_eq!(
        (&result["benchmark"], &result["clock_mhz"], &result["clock_basis"]),
        (&"randomNumbers".into(), &1234.into(), &"user".into())
    );
    assert!(!desk.path(".agg").exists() && desk.run("run -d nonesuch").err.contains("there are: 0 ("));
    assert!(crate::parse(desk.ok("run --list").out).devices().iter().any(|listing| !listing.name().is_empty()));
}

#[cfg(target_os = "linux")]
#[test]
fn without_opencl_it_says_what_to_install() {
    let desk = Desk::new();
    let ran = finish(desk.command("run").env("OCL_ICD_VENDORS", desk.path("")).env_remove("OCL_ICD_FILENAMES"));
    assert!(ran.code == 2 && ran.err.contains("pocl-opencl-icd"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_timer_that_lies_is_corrected_or_replaced() {
    let Some(desk) = desk_with_opencl() else { return };
    desk.write("driver.c", include_str!("lying_driver.c"));
    let built = std::process::Command::new("cc")
        .args(["-shared", "-fPIC", "driver.c", "-o", "driver.so", "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl"])
        .current_dir(desk.path(""))
        .status();
    assert!(built.unwrap().success());
    for (lie, timer) in [("ticks", "in ticks of 41."), ("lengths", "Timer: the host's"), ("stuck", "Timer: the host's")]
    {
        let mut command = desk.command("run --quick -b clpeak --no-store");
        let ran = finish(command.env("OPENCL_DYLIB_PATH", desk.path("driver.so")).env("LIE", lie));
        // On a busy machine the ticks cannot be measured well enough, and the host's clock is taken.
        assert!(ran.code == 0 && (ran.out.contains(timer) || ran.out.contains("Timer: the host's")), "{ran:?}");
        let parsed = crate::parse(&ran.out);
        let read = parsed.measurements().find(|result| result.metric() == "global_bandwidth").unwrap();
        // No core reads 200 GB/s, and no GPU's unit.
        assert!(read.value() < 200e9 * f64::from(read.compute_units().unwrap()), "{}", ran.out);
    }
}
