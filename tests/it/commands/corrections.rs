use serde_json::Value;

use super::{Desk, post};

fn thread() -> (Desk, Vec<Value>) {
    let desk = Desk::new();
    desk.write("thread.txt", post(1, "GTX 980 @ 1300 MHz", 2000.5) + &post(2, "mine:", 900.5)).ok("ingest thread.txt");
    let records = desk.array("list --json");
    (desk, records)
}

fn id<'r>(record: &'r Value, key: &str) -> &'r str {
    record[key].as_str().unwrap()
}

#[test]
fn show_gives_the_figures_line_and_the_evidence() {
    let (desk, records) = thread();
    let shown = desk.ok(&format!("show {}", &id(&records[0], "id")[..6])).out;
    for expected in
        ["Bandwidth : 2000.5 GB/s", "GTX 980 @ 1300 MHz", "1300 MHz (stated, line 3)", "16 SM (catalog)", "member1"]
    {
        assert!(shown.contains(expected), "{expected} is not in {shown}");
    }
    assert_eq!(desk.run("show ffffff").code, 2);
}

#[test]
fn a_correction_survives_a_grown_thread_and_a_rebuild() {
    let (desk, records) = thread();
    assert_eq!(desk.array("list --unresolved --json"), records[1..]);
    desk.ok(&format!("set {} --device 'gtx 970' --clock 1250", id(&records[1], "block")));
    desk.ok(&format!("set {} --compute-units 12", id(&records[1], "id")));
    desk.write("thread.txt", format!("A title\n\n{}{}", desk.read("thread.txt"), post(3, "GTX 680", 700.5)))
        .ok("ingest thread.txt");
    assert!(desk.write("more.csv", "name\nAcme One\n").ok("report --catalog more.csv").err.contains("rebuilt"));
    let row = &desk.array("report -d 'GTX 970' --json")[0];
    assert_eq!([&row["clock_mhz"], &row["compute_units"], &row["runs"]], [1250, 12, 1]);
    assert_eq!(row["clock_basis"], "user");
}

#[test]
fn a_correction_that_loses_its_record_is_reported() {
    let (desk, records) = thread();
    desk.ok(&format!("set {} --ignore", id(&records[1], "id")));
    assert_eq!(desk.stored(), 1);
    let ran = desk.write("thread.txt", desk.read("thread.txt").replace("900.5", "901.5")).ok("ingest thread.txt");
    assert!(ran.err.contains("no longer finds its record"), "{ran:?}");
}

#[test]
fn a_removed_record_stays_away_and_a_removed_document_leaves_no_text() {
    let (desk, records) = thread();
    desk.ok(&format!("rm {}", id(&records[0], "id")));
    desk.ok("ingest thread.txt");
    assert_eq!((desk.stored(), desk.array("list --json").len()), (1, 1));
    desk.ok(&format!("set {} --reset", id(&records[0], "id")));
    assert_eq!(desk.stored(), 2);
    desk.ok(&format!("rm {}", id(&records[0], "document")));
    assert!(
        super::files_in(&desk.path(".agg"))
            .iter()
            .all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("member1"))
    );
}

#[test]
fn a_correction_outlives_one_of_two_copies_of_its_post() {
    let desk = Desk::new();
    let thread = post(1, "GTX 980", 2000.5) + &post(2, "GTX 970", 1500.5);
    desk.write("a.txt", &thread).write("b.txt", &thread);
    desk.ok("ingest a.txt");
    desk.ok("ingest b.txt");
    let record = desk.array("list --json").remove(0);
    desk.ok(&format!("set {} --clock 999", record["id"].as_str().unwrap()));
    desk.ok(&format!("rm {}", record["document"].as_str().unwrap()));
    assert_eq!(desk.array("list --json")[0]["clock_mhz"], 999);
}

#[test]
fn set_takes_several_ids_and_a_dry_run_changes_nothing() {
    let (desk, records) = thread();
    let line = format!("set {} {} --label cooling=water", id(&records[0], "id"), id(&records[1], "block"));
    assert!(desk.ok(&format!("{line} --dry-run")).out.contains("member2"));
    assert_eq!(desk.array("list --json"), records);
    desk.ok(&line);
    assert_eq!(desk.array("list --where cooling=water --json").len(), 2);
    desk.ok("set --where cooling=water --reset");
    assert_eq!(desk.array("list --json"), records);
    assert_eq!(desk.run("set --where author=nobody --ignore").code, 2);
}

#[test]
fn set_warns_before_it_splits_a_run_between_two_cards() {
    let desk = Desk::new();
    desk.write("run.txt", include_str!("../../fixtures/babelstream.txt")).ok("ingest run.txt");
    let first = desk.array("list --json").remove(0);
    let ran = desk.ok(&format!("set {} --device 'GTX 970' --dry-run", id(&first, "id")));
    assert!(ran.err.contains("splits a run") && ran.err.contains(&id(&first, "block")[..10]), "{ran:?}");
    assert!(!desk.ok(&format!("set {} --device 'GTX 970'", id(&first, "block"))).err.contains("splits"));
}

#[test]
fn a_corrections_file_holds_for_a_grown_thread_and_names_an_entry_that_it_cannot_place() {
    let (desk, records) = thread();
    desk.ok(&format!("rm {}", id(&records[0], "id")));
    desk.ok(&format!("set {} --device 'GTX 970'", id(&records[1], "id")));
    desk.ok("corrections --out fixes.toml");
    let (clone, line) = (Desk::new(), "list thread.txt --corrections fixes.toml --json");
    let grown =
        format!("A title\n\n{}{}", desk.read("thread.txt").replace("member2", "renamed"), post(3, "GTX 680", 700.5));
    clone.write("fixes.toml", desk.read("fixes.toml")).write("thread.txt", &grown);
    assert_eq!(clone.each(line, "printed device"), ["900.5|GeForce GTX 970", "700.5|GeForce GTX 680"]);
    let ran = clone.write("thread.txt", grown.replace("900.5", "901.5")).run(line);
    assert!(ran.err.contains("900.5"), "{ran:?}");
}
