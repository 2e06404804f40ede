//! Exports, and tables to post.

use super::{Desk, post};
use crate::lds;

const SCRIPT: &str = "<script>alert(1)</script>";

pub fn hostile() -> Desk {
    let desk = Desk::new();
    let names = [SCRIPT, "=1+1", "[img]x[/img]|*b*"];
    let body: String =
        names.iter().zip([1.5, 2.5, 3.5]).map(|(name, rate)| format!("Device 0 : {name}\n{}", lds(rate))).collect();
    let issue = serde_json::json!({"user": {"login": SCRIPT}, "created_at": "2020-01-02T03:04:05Z", "html_url": "https://forum.example/a)b\"]", "body": body});
    desk.write("issue.json", issue.to_string()).ok("ingest issue.json");
    desk
}

#[test]
fn a_hostile_name_stays_text_in_each_format() {
    let desk = hostile();
    assert!(desk.ok("report --out charts").out.contains(SCRIPT));
    for text in ["html", "markdown", "bbcode"]
        .map(|format| desk.ok(&format!("report -f {format}")).out)
        .into_iter()
        .chain([desk.read("charts/ldsbandwidth-linear_read.svg")])
    {
        assert!(text.contains("alert(1)") && !text.contains("<script>alert") && !text.contains("a)b"), "{text}");
    }
    assert!(
        !desk.ok("report -f bbcode").out.contains("[img]")
            && desk.ok("report -f md").out.contains(r"\[img\]x\[/img\]\|\*b\*")
    );
    for csv in ["export", "report -f csv"].map(|command| desk.ok(command).out) {
        let cells: Vec<String> = csv::Reader::from_reader(csv.as_bytes())
            .records()
            .flat_map(|record| record.unwrap().iter().map(str::to_owned).collect::<Vec<_>>())
            .collect();
        assert!(cells.contains(&"'=1+1".to_owned()) && !cells.iter().any(|cell| cell.starts_with('=')));
    }
}

#[test]
fn a_table_to_post_credits_each_run_and_adds_nothing_when_ingested() {
    let desk = Desk::new();
    desk.write("thread.txt", post(1, "GTX 980 @ 1300 MHz", 2000.5))
        .ok("ingest thread.txt --source https://forum.example/t/1");
    for format in ["markdown", "bbcode"] {
        let table = desk.ok(&format!("report --with-corpus --format {format}")).out;
        assert!(
            ["member1", "2020-01-01", "https://forum.example/t/1"].iter().all(|credit| table.contains(credit)),
            "{table}"
        );
        assert!(desk.write(format, table).ok(&format!("ingest {format}")).err.contains("no results"));
    }
}

#[test]
fn an_export_has_every_record_with_its_provenance() {
    let desk = hostile();
    let lines: Vec<serde_json::Value> =
        desk.ok("export -f jsonl").out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        (lines.len(), &lines[1]["path"], &lines[1]["path_line"], &lines[1]["value"]),
        (3, &"/body".into(), &8.into(), &2.5e9.into())
    );
    let documented = include_str!("../../../docs/json.md");
    let columns = lines[0].as_object().unwrap().keys().map(|column| column.replace("param_vector", "param_KEY"));
    assert_eq!(columns.into_iter().find(|column| !documented.contains(&format!("`{column}`"))), None);
    desk.ok("export --out all.parquet");
    assert!(std::fs::read(desk.path("all.parquet")).unwrap().starts_with(b"PAR1"));
}

#[test]
fn an_export_never_overwrites_its_input() {
    let desk = Desk::new();
    desk.write("run.log", crate::lds(100.5));
    assert_eq!(desk.run("export run.log --out ./run.log").code, 2);
    assert_eq!(desk.read("run.log"), crate::lds(100.5));
}
