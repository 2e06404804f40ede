//! What is made to be sent holds nothing private, and what is the user's own holds everything.

use super::page::unpacked;
use super::{Desk, files_in};
use crate::printers::bandwidth_test;

const SECRETS: [&str; 6] = ["user1", "secret", "hpc.acme", "1a2b3c4d", "1324021012345", "login01"];

/// Three nodes on two days, of which one turns slow.
fn with_logs() -> (Desk, String) {
    let desk = Desk::new();
    for (node, day) in [1, 2, 3].into_iter().flat_map(|node| [(node, 1), (node, 2)]) {
        let rate = if (node, day) == (1, 2) { 3.1 } else { 25.0 + f64::from(node) / 10.0 };
        let run =
            bandwidth_test("NVIDIA GeForce RTX 3090 (UUID: GPU-1a2b3c4d-0000-1111-2222-333344445555)", rate, rate)
                .replace(" Device 0:", "GPU 0:")
                .replace(" Quick Mode", "Serial Number : 1324021012345\nuser1@login01:/home/user1$ /opt/secret/run.sh");
        let log = format!("Hostname: gpu0{node}.hpc.acme\nDate: 2026-11-0{day}\n{run}");
        desk.write(&format!("user1/secret/{node}-{day}.log"), log);
    }
    desk.write("user1/secret/listing.txt", include_str!("../../fixtures/devicequery-cuda12.txt"));
    let folder = desk.path("user1/secret").display().to_string();
    (desk, folder)
}

#[track_caller]
fn assert_private(text: &str, command: &str) {
    assert!(text.contains("3090"), "{command}: {text}");
    for secret in SECRETS {
        assert!(!text.contains(secret), "{command}: {:?}", text.lines().find(|line| line.contains(secret)));
    }
}

#[test]
fn no_reply_table_page_or_chart_gives_anything_away() {
    let (desk, absolute) = with_logs();
    desk.ok(&format!("ingest {absolute}"));
    for folder in [&absolute, "user1/secret"] {
        let of_reports = [
            format!("report {folder}"),
            format!("report {folder} --by node,file"),
            "report --by node".to_owned(),
            format!("trend {folder}"),
            format!("compare {folder}/1-1.log {folder}/2-1.log"),
        ];
        for command in &of_reports {
            for format in ["markdown", "bbcode", "html"] {
                assert_private(&unpacked(&desk.ok(&format!("{command} -f {format}")).out), command);
            }
            desk.ok(&format!("{command} --out charts"));
        }
        for options in ["-f markdown", "-f bbcode --all --findings", &format!("-f md --baseline {folder}/1-1.log")] {
            let reply = desk.run(&format!("check {folder} {options}")).out;
            assert_private(&reply, options);
            assert!(reply.contains("gpu01"), "{reply}");
        }
    }
    let charts = files_in(&desk.path("charts")).into_iter().filter(|(path, _)| path.extension().unwrap() == "svg");
    assert_private(&charts.map(|(_, svg)| String::from_utf8(svg).unwrap()).collect::<String>(), "charts");
}

#[test]
fn exports_the_terminal_and_whoever_asks_get_everything() {
    let (desk, folder) = with_logs();
    for command in
        ["export", "check", "check --json", "report --by node,file", "report --by node,file -f md --unmasked"]
    {
        let out = desk.run(&format!("{command} {folder}")).out;
        assert!(out.contains("user1/secret") && out.contains("gpu01.hpc.acme"), "{command}: {out}");
    }
    let page = unpacked(&desk.ok(&format!("report {folder} -f html --unmasked")).out);
    assert!(["user1", "secret", "hpc.acme", "1a2b3c4d"].iter().all(|secret| page.contains(secret)));
}

#[test]
fn a_filter_on_a_folder_works_in_a_page_too() {
    let (desk, folder) = with_logs();
    assert!(desk.ok(&format!("report {folder} --where file={folder} -f html")).out.contains("12 results"));
}
