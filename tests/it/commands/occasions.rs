//! Where a record gets its node, date and labels from, and a card from its path.

use super::Desk;
use crate::lds;

#[test]
fn a_path_gives_the_node_and_the_date() {
    for (path, expected) in [
        ("2026-11-02/gpu017.log", "gpu017|2026-11-02"),
        ("node12/2026/11/02.log", "node12|2026-11-02"),
        ("node12/20261102T0400_lds.txt", "node12|2026-11-02"),
        ("logs/hopper_02.11.2026.out", "null|2026-11-02"),
        ("2026-11-02/run3.log", "null|2026-11-02"),
        ("results/gtx980.txt", "null|null"),
    ] {
        assert_eq!(Desk::new().write(path, lds(100.5)).parsed(path, "node date"), [expected], "{path}");
    }
}

#[test]
fn the_log_overrules_the_path_and_dates_each_of_its_runs() {
    let log = format!("Hostname: cn4\nMon Nov  2 04:00:00 UTC 2026\n{}Date: 2026-11-09\n{}", lds(100.5), lds(101.5));
    let found = Desk::new().write("2020-01-01/gpu01.log", log).parsed("2020-01-01/gpu01.log", "node date");
    assert_eq!(found, ["cn4|2026-11-02T04:00:00", "cn4|2026-11-09"]);
}

#[test]
fn a_path_names_the_card_only_where_the_text_names_none() {
    for (path, caption, expected) in [
        ("cuda/980ti.txt", "", "GeForce GTX 980 Ti|path"),
        ("RX 580/run.log", "", "Radeon RX 580|path"),
        ("radeonvii_hip.out", "", "Radeon VII|path"),
        ("980ti.txt", "GTX 970:\n", "GeForce GTX 970|stated"),
        ("gtx980_vs_gtx970.txt", "", "null|null"),
        ("a100-1g.5gb.txt", "", "null|null"),
        ("rtx4090/igpu.txt", "", "null|null"),
        ("slurm-3090.out", "", "null|null"),
    ] {
        let desk = Desk::new();
        desk.write(path, caption.to_owned() + &lds(100.5));
        assert_eq!(desk.parsed(&format!("'{path}'"), "device device_basis"), [expected], "{path}");
    }
}

#[test]
fn no_node_date_label_or_author_changes_an_id_or_what_counts() {
    let desk = Desk::new();
    desk.write("thread.txt", super::post(1, "GTX 980", 2000.5))
        .write("run.log", lds(1234.567))
        .ok("ingest thread.txt run.log");
    let ids = desk.each("list --json", "id block");
    desk.ok("ingest thread.txt run.log --node cn1 --date '2 Nov 2026' --label Rack=7");
    desk.ok("set --where author=member1 --author member9");
    desk.write("copy.txt", desk.read("thread.txt")).ok("ingest copy.txt");
    let mut now = desk.each("list --json", "id block");
    now.sort_by_key(|id| ids.iter().position(|own| own == id));
    assert_eq!(now, ids);
    assert_eq!(
        desk.each("report --by author,node,date,rack --json", "author node date rack runs"),
        ["member9|cn1|2020-01-01|7|1", "null|cn1|2026-11-02|7|1"]
    );
}

#[test]
fn the_earlier_runs_of_a_grown_log_keep_their_date() {
    let desk = Desk::new();
    desk.write("run.log", lds(1234.567)).ok("ingest run.log --date 2026-11-02");
    desk.write("run.log", lds(1234.567) + &lds(1233.567)).ok("ingest run.log --date 2026-11-09");
    assert_eq!(desk.each("list --json", "date"), ["2026-11-02", "2026-11-09"]);
}

#[test]
fn a_job_script_dates_its_run_and_a_build_does_not() {
    for (line, expected) in [
        ("Job 41 started on cn001 at Mon Mar  2 03:00:01 UTC 2026", "cn001|2026-03-02T03:00:01"),
        ("Started at 2026-03-02 03:00", "null|2026-03-02T03:00:00"),
        ("=== nightly 2026-03-02 ===", "null|2026-03-02"),
        ("Built on Mon Mar  2 03:00:01 UTC 2026", "null|null"),
        ("Running on gfx906", "null|null"),
    ] {
        let found = Desk::new().write("a.out", format!("{line}\n{}", lds(100.5))).parsed("a.out", "node date");
        assert_eq!(found, [expected], "{line}");
    }
}
