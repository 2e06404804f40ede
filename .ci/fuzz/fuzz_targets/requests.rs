//! What the page hands over beside a text: a link, typed cards and clocks, and what a browser tells of its GPU.
#![no_main]

use agg_fuzz::ask;
use serde_json::{Value, json};

const RUN: &[u8] = b"AccessType : linear\nVectorElements : 2\nBandwidth : 512.5 GB/s\n";

fn measure(lines: [&str; 4]) -> String {
    let [vendor, architecture, description, renderer] = lines;
    let adapter =
        json!({"vendor": vendor, "architecture": architecture, "description": description, "renderer": renderer});
    let start = json!({"ask": "measure", "adapter": adapter, "has_f16": true, "most_bytes": renderer.len(), "time": vendor, "seed": ""});
    let mut step = ask(start, &[]);
    while step.get("launch").is_some() {
        let refusal = Some(description).filter(|own| own.len() % 2 == 1);
        step = ask(json!({"ask": "launched", "host_ms": vendor.len(), "words": [1], "refusal": refusal}), &[]);
    }
    step["text"].as_str().expect("a run ends in its text").to_owned()
}

fn answer(text: &[u8], supplied: Value) -> Value {
    ask(json!({"ask": "open", "files": []}), &[]);
    ask(json!({"ask": "add", "run": "1", "name": "paste", "is_pasted": true}), text);
    ask(json!({"ask": "answer", "runs": [{"key": "1", "supplied": supplied}], "shown": "1"}), &[])
}

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.lines();
    let lines: [&str; 4] = std::array::from_fn(|_| lines.next().unwrap_or_default());
    ask(json!({"ask": "open_link", "fragment": lines[0]}), &[]);
    answer(measure(lines).as_bytes(), json!({}));

    let question =
        answer(RUN, json!({}))["questions"]["asked"][0]["id"].as_str().expect("the card is asked for").to_owned();
    let supplied = json!({"device": lines[1], "clock": lines[2], "author": lines[3]});
    answer(RUN, json!({question.clone(): supplied}));
    if let Some(fragment) = ask(json!({"ask": "link"}), &[]).pointer("/link/0") {
        assert!(ask(json!({"ask": "open_link", "fragment": fragment}), &[])["run"]["supplied"][&question].is_object());
    }
});
