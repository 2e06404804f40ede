//! Listings, error counters and kernel logs. Only a check reads those, so each input goes through one.
#![no_main]

use agg_fuzz::ask;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    ask(json!({"ask": "open", "files": []}), &[]);
    ask(json!({"ask": "add", "run": "1", "name": "paste", "is_pasted": true}), text.as_bytes());
    ask(json!({"ask": "answer", "runs": [{"key": "1"}], "shown": "1"}), &[]);
    ask(json!({"ask": "marks"}), &[]);
});
