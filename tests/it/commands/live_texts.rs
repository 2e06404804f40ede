//! What the other commands make of the text of `agg run`. These need no OpenCL device.

use super::Desk;

fn run(properties: &str, rows: &str) -> String {
    format!(
        "agg run 0.1.0, 2026-01-02 03:04 UTC, id 00112233aabbccdd\nDevice 0: NVIDIA H100 80GB HBM3\n  Type: GPU\n  Compute units: 132\n{properties}\n\n{rows}"
    )
}

/// A sustained load at these clocks, one for each second.
fn load(throttling: &str, clocks: &[u32]) -> String {
    let rate = |clock: u32| f64::from(clock) * 540.0;
    let row = |(second, clock): (usize, &u32)| {
        format!(
            "sustained rate kernel=wgmma_fp16 second={} throttle=none : {:.1} GFLOP/s (spread 0.0%), {clock} MHz, 600 W, 80 C\n",
            second + 1,
            rate(*clock)
        )
    };
    let rows: String = clocks.iter().enumerate().map(row).collect();
    let last = format!(
        "sustained last_rate kernel=wgmma_fp16 : {:.1} GFLOP/s (spread 0.1%)\n",
        rate(clocks[clocks.len() - 1])
    );
    let share = 100.0 * rate(clocks[clocks.len() - 1]) / rate(clocks[0]);
    let cause = throttling.rsplit(", ").next().unwrap().replace("none", "lower clock").replace(' ', "_");
    let share = format!("sustained share kernel=wgmma_fp16 cause={cause} : {share:.2} % (spread 0.0%)\n");
    run(&format!("  Throttling: {throttling}"), &(rows + &last + &share))
}

fn causes(text: &str) -> Vec<String> {
    let desk = Desk::new();
    let ran = desk.write("run.txt", text).run("check run.txt --findings --json");
    let findings: Vec<serde_json::Value> = serde_json::from_str(&ran.out).unwrap();
    findings.iter().map(|finding| finding["cause"].as_str().unwrap_or("none").to_owned()).collect()
}

#[test]
fn a_program_at_work_is_the_cause_of_slow_figures_and_an_idle_one_is_not() {
    let rows =
        "  Clock: 1980 MHz, measured under load (NVML)\nclpeak flops type=float : 31000.0 GFLOP/s (spread 1.0%)\n";
    assert_eq!(causes(&run("  Other programs: working (launches waited 1900 us)", rows)), ["shared"]);
    assert_eq!(causes(&run("  Other programs: idle (the driver lists 1)", rows)), ["none"]);
}

#[test]
fn heat_is_a_fault_where_it_takes_much_of_the_clock() {
    assert_eq!(causes(&load("power limit, temperature", &[1650, 1620, 1590])), [""; 0]);
    assert_eq!(causes(&load("power limit", &[1800, 1600, 1500])), [""; 0]);
    assert_eq!(causes(&load("temperature", &[1800, 1600, 1500])), ["throttle"]);
    assert_eq!(causes(&load("hardware slowdown", &[1100, 1100, 1100])), ["throttle"]);
    let halved =
        "  Clock: 990 MHz, measured under load (NVML)\nclpeak flops type=float : 33100.0 GFLOP/s (spread 0.1%)\n";
    assert_eq!(causes(&run("  Throttling: temperature", halved)), ["throttle"]);
}

#[test]
fn each_second_of_a_load_has_its_own_clock_and_only_its_end_is_judged() {
    let desk = Desk::new();
    desk.write("run.txt", load("none", &[1800, 1700, 1600]));
    let rows = desk.array("report run.txt --json --normalize per-clock --metric rate");
    assert!(
        rows.len() == 3 && rows.iter().all(|row| (row["median"].as_f64().unwrap() - 540.0 / 132.0).abs() < 1e-9),
        "{rows:?}"
    );
    assert_eq!(desk.array("check run.txt --json").len(), 2);
    desk.ok("report run.txt --chart time --out charts");
    let chart = std::fs::read_to_string(desk.path("charts/sustained-load-on-h100-80gb-hbm3.svg")).unwrap();
    assert!(
        ["rate", "clock", "power", "temperature", "throttling throughout: none"]
            .iter()
            .all(|label| chart.lines().any(|line| line == *label))
    );
}

#[test]
fn a_latency_per_clock_is_in_clocks_and_its_curve_names_the_caches() {
    let desk = Desk::new();
    let rows = "  Clock: 2000 MHz, measured under load (NVML)
memoryLevels latency bytes=16384 : 17.000 ns (spread 0.1%)
memoryLevels latency bytes=196608 : 17.100 ns (spread 0.1%)
memoryLevels latency bytes=1048576 : 140.00 ns (spread 0.1%)
memoryLevels level_latency level=L1 holds=196608 : 17.000 ns (spread 0.1%)\n";
    desk.write("run.txt", run("", rows));
    let row = &desk.array("report run.txt --json --normalize per-clock --metric level_latency")[0];
    assert!(row["unit"] == "clocks" && (row["median"].as_f64().unwrap() - 34.0).abs() < 1e-9, "{row}");
    assert!(desk.ok("report run.txt --out charts").out.contains("17.0"));
    let chart = std::fs::read_to_string(desk.path("charts/memorylevels-latency-by-buffer-size.svg")).unwrap();
    assert!(chart.contains("L1 192 KiB"));
}

#[test]
fn a_wrong_result_fails_the_check_however_fast_the_rest_is() {
    let failure =
        "sustained rate kernel=wgmma_fp16 second=3 : failed its check, element 7 is 0 where the host gets 512\n";
    let rows =
        "  Clock: 1980 MHz, measured under load (NVML)\nclpeak flops type=float : 66000.0 GFLOP/s (spread 0.1%)\n";
    let desk = Desk::new();
    let ran = desk.write("run.txt", run("  Throttling: none", &format!("{failure}{rows}"))).run("check run.txt");
    assert!(ran.code == 1 && ran.out.contains("failed") && !ran.out.contains("is fine."), "{ran:?}");
}

#[test]
fn a_collapse_or_a_stuck_clock_is_a_fault_whatever_the_driver_says() {
    assert_eq!(causes(&load("none", &[1800, 1500, 1200])), ["throttle"]);
    assert_eq!(causes(&load("power limit", &[1800, 1500, 1200])), ["throttle"]);
    let dip = load("none", &[1700, 400, 1700]).replace("second=2 throttle=none", "second=2 throttle=power_brake");
    assert_eq!(causes(&dip), ["throttle"]);
    let at = |clock: u32, rate: u32| {
        run(
            "  Throttling: none",
            &format!(
                "  Clock: {clock} MHz, measured under load (NVML)\nclpeak flops type=float : {rate}.0 GFLOP/s (spread 0.1%)\n"
            ),
        )
    };
    assert_eq!(causes(&at(345, 11500)), ["throttle"]);
    assert_eq!(causes(&at(1410, 47000)), [""; 0]);
}

#[test]
fn runs_are_one_test_whatever_their_clocks_and_causes() {
    let desk = Desk::new();
    desk.write("hot.txt", load("temperature", &[1800, 1500, 1200]));
    desk.write("cool.txt", load("power limit", &[1800, 1790, 1780]).replace("id 0011", "id 9911"));
    desk.ok("check cool.txt --baseline hot.txt");
    let shares = desk.array("report hot.txt cool.txt --metric share --json");
    assert!(shares.len() == 1 && shares[0]["runs"] == 2 && shares[0]["min"] == 66.67, "{shares:?}");
    assert!(desk.array("report hot.txt cool.txt --metric temperature --json").iter().all(|row| row["runs"] == 1));
}

#[test]
fn a_shared_run_stays_out_of_reports_though_a_console_has_wrapped_it() {
    let header =
        "  Other programs: working (the driver lists 1, the GPU was 99% busy before the run, launches waited 2125 us)";
    let text = load("none", &[1800, 1700, 1600]).replace("  Throttling: none", header);
    let wrap =
        |line: &str| line.as_bytes().chunks(80).map(|part| String::from_utf8_lossy(part) + "\n").collect::<String>();
    let essence = |text: &str| -> Vec<_> {
        crate::parse(text)
            .measurements()
            .map(|own| (own.value(), own.clock_mhz(), own.status(), own.device().map(str::to_owned)))
            .collect()
    };
    assert_eq!(essence(&text.lines().map(wrap).collect::<String>()), essence(&text));
    assert!(Desk::new().write("run.txt", &text).array("report run.txt --metric last_rate --json").is_empty());
}
