//! `agg trend`, on seeded logs of a small cluster.

use chrono::{Days, NaiveDate};

use super::Desk;

const KEYS: &str = "kind date node gpu_index gpus is_worse";

/// Eight weeks of six nodes with four GPUs each. `share` takes the week, the node and the GPU.
fn cluster(seed: u64, share: impl Fn(u64, u32, u32) -> f64, has_new_driver: impl Fn(u64, u32) -> bool) -> Desk {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(seed));
    for (week, node) in (0..8).flat_map(|week| (1..=6).map(move |node| (week, node))) {
        let mut noise = || 1.0 + 0.004 * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
        let rates: String = (0..4).map(|gpu| format!("{:10.2}", 55.3 * share(week, node, gpu) * noise())).collect();
        let devices: String = (0..4).map(|gpu| format!("Device {gpu}: NVIDIA H100 80GB HBM3\n")).collect();
        let log = format!(
            "nvbandwidth Version: v0.8\nDriver Version: {}\n\n{devices}\nRunning host_to_device_memcpy_ce.\n\
            memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)\n           0         1         2         3\n 0{rates}\n",
            if has_new_driver(week, node) { "580.2" } else { "570.1" }
        );
        let day = NaiveDate::from_ymd_opt(2026, 6, 1).unwrap() + Days::new(7 * week);
        desk.write(&format!("logs/{day}/gpu0{node}.log"), log);
    }
    desk
}

#[test]
fn noise_one_bad_day_a_slow_card_and_a_harmless_driver_are_no_change() {
    let share = |week, node, gpu| if (week, node) == (3, 2) || (node, gpu) == (4, 0) { 0.7 } else { 1.0 };
    for seed in 0..4 {
        let desk = cluster(seed, share, |week, _| week >= 5);
        assert_eq!(desk.each("trend logs --json", KEYS), [""; 0], "{seed}");
    }
}

#[test]
fn a_drift_is_not_blamed_on_a_driver_that_came_during_it() {
    let share = |week, node, gpu| if (node, gpu) == (5, 3) { 1.0 - 0.02 * week as f64 } else { 1.0 };
    let desk = cluster(1, share, |week, _| week >= 4);
    assert_eq!(desk.each("trend logs --json", &format!("{KEYS} changed")), ["drift|2026-06-01|gpu05|3|1|true|[]"]);
    let weekly = desk.array("trend logs --json")[0]["percent_per_week"].as_f64().unwrap();
    assert!((weekly + 2.0).abs() < 0.3, "{weekly}");
}

#[test]
fn a_driver_that_reaches_the_nodes_in_two_waves_is_one_step() {
    let is_new = |week, node| week >= if node <= 3 { 3 } else { 5 };
    let desk = cluster(2, |week, node, _| if is_new(week, node) { 0.95 } else { 1.0 }, is_new);
    assert_eq!(
        desk.each("trend logs --json", &format!("{KEYS} until")),
        ["step|2026-06-22|null|null|24|true|2026-07-06"]
    );
    assert!(desk.ok("trend logs").out.contains("driver 570.1 to 580.2"));
    assert_eq!(desk.each("trend logs --tolerance 8 --json", KEYS), [""; 0]);
}

#[test]
fn a_node_that_fails_and_is_mended_has_two_steps() {
    let desk = cluster(3, |week, node, _| if node == 2 && (2..5).contains(&week) { 0.5 } else { 1.0 }, |_, _| false);
    assert_eq!(
        desk.each("trend logs --json", KEYS),
        ["step|2026-06-15|gpu02|null|4|true", "step|2026-07-06|gpu02|null|4|false"]
    );
    desk.write("page.md", "<!-- agg trend logs -->\n<!-- /agg -->\n").ok("docs");
    assert!(desk.read("page.md").contains("Step on 2026-06-15") && desk.read("page.md").contains(".svg"));
}

#[test]
fn logs_without_dates_are_refused_with_the_way_to_date_them() {
    let ran = Desk::new().write("run.log", crate::lds(100.5)).run("trend run.log");
    assert!(ran.code == 2 && ran.err.contains("--date"), "{ran:?}");
}

/// One run of the card on each of the first days of March, in the file that `path` names.
fn write_runs(desk: &Desk, path: &str, card: &str, rates: &[f64]) {
    for (day, rate) in (1..).zip(rates) {
        desk.write(&path.replace("DATE", &format!("2026-03-{day:02}")), format!("{card}:\n{}", crate::lds(*rate)));
    }
}

#[test]
fn one_machine_with_four_dates_shows_a_step_whatever_its_files_are_called() {
    let desk = Desk::new();
    write_runs(&desk, "DATE_new.txt", "GTX 980", &[0.0, 0.0, 2182.5, 2158.5]);
    write_runs(&desk, "DATE_stock.txt", "GTX 980", &[2496.5, 2514.5]);
    desk.shell("rm 2026-03-0[12]_new.txt");
    assert_eq!(desk.each("trend . --json", KEYS), ["step|2026-03-03|null|null|1|true"]);
}

#[test]
fn logs_that_go_on_side_by_side_are_different_machines() {
    let desk = Desk::new();
    write_runs(&desk, "ada/DATE/pcie.log", "GTX 980", &[2496.5, 2504.5, 2499.5, 2501.5, 2497.5, 2503.5]);
    write_runs(&desk, "bob/DATE/pcie.log", "GTX 980", &[2006.5, 2001.5, 1602.5, 1599.5, 2004.5, 2003.5]);
    assert_eq!(
        desk.each("trend ada bob --json", KEYS),
        ["step|2026-03-03|bob|null|1|true", "step|2026-03-05|bob|null|1|false"]
    );
    assert_eq!(desk.each("report ada bob --by node --json", "node runs"), ["ada|6", "bob|6"]);
}

#[test]
fn another_card_is_told_and_is_no_step() {
    let desk = Desk::new();
    write_runs(&desk, "DATE.log", "GTX 970", &[0.0, 0.0, 1502.5, 1499.5]);
    write_runs(&desk, "DATE.log", "GTX 980", &[2496.5, 2504.5]);
    let told = desk.ok("trend .").out;
    assert!(told.contains("No drift or step") && told.contains("GeForce GTX 970 from 2026-03-03"), "{told}");
}
