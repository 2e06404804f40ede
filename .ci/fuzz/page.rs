//! Calls agg as its page does, which reaches the check, the reports and the charts.

use serde_json::{Value, json};

unsafe extern "C" {
    safe fn agg_incoming(length: usize) -> *mut u8;
    safe fn agg_respond(attached_length: usize) -> usize;
    safe fn agg_response() -> *const u8;
}

pub fn ask(request: Value, attached: &[u8]) -> Value {
    let bytes = [attached, request.to_string().as_bytes()].concat();
    // SAFETY: agg gives room for as many bytes as it is asked for, and its response stays until the next request.
    let response = unsafe {
        agg_incoming(bytes.len()).copy_from(bytes.as_ptr(), bytes.len());
        let length = agg_respond(attached.len());
        std::slice::from_raw_parts(agg_response(), length)
    };
    let response: Value = serde_json::from_slice(response).expect("the response is JSON");
    assert!(response.get("error").is_none(), "{request}: {response}");
    response
}

/// No request may fail, whatever the text and the patterns.
pub fn show(text: &[u8], patterns: &str) {
    ask(json!({"ask": "open", "files": []}), &[]);
    ask(json!({"ask": "add", "run": "1", "name": "paste", "is_pasted": true}), text);
    let answer = ask(json!({"ask": "answer", "runs": [{"key": "1"}], "shown": "1", "taught": {"text": patterns}}), &[]);
    ask(json!({"ask": "lesson"}), &[]);
    let Some(benchmark) = answer["benchmarks"][0]["name"].as_str() else { return };
    let normalize =
        ["none", "per-cu", "per-clock", "peak"][text.iter().map(|byte| usize::from(*byte)).sum::<usize>() % 4];
    for request in ["marks", "csv", "json", "comparison", "link", "forecast"] {
        ask(json!({"ask": request, "benchmark": benchmark, "normalize": normalize, "cards": "RTX 3090"}), &[]);
    }
}
