//! What to do next, for a text that holds no result but a link or an error.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::measuring::is_in_software;
use crate::read::source_lines;
use crate::record::ReadDocument;

/// A longer text is no mere error, whatever one of its lines says.
const LONGEST_ERROR: usize = 8 << 10;

#[derive(Deserialize, Serialize)]
pub(super) struct Way {
    key: Option<String>,
    #[serde(default, skip_serializing)]
    signs: Vec<String>,
    title: String,
    steps: Vec<String>,
}

pub(super) static WAYS: LazyLock<Vec<Way>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        way: Vec<Way>,
    }
    toml::from_str::<File>(include_str!("ways.toml")).expect("the ways are valid").way
});

pub(super) fn way_on(document: &ReadDocument) -> Option<&'static Way> {
    let with_key = |key: &str| WAYS.iter().find(|way| way.key.as_deref() == Some(key));
    if !document.parsed.figures.is_empty() {
        return with_key("software").filter(|_| is_in_software(document));
    }
    let lines = (document.bytes.len() <= LONGEST_ERROR).then(|| source_lines(document))?;
    let text = lines.0.join(" ").to_lowercase();
    let words: Vec<&str> = text.split_whitespace().collect();
    let is_link = !words.is_empty()
        && words.iter().all(|word| ["http://", "https://", "www."].iter().any(|start| word.starts_with(start)));
    let text = words.join(" ");
    if is_link { with_key("link") } else { WAYS.iter().find(|way| way.signs.iter().any(|sign| text.contains(sign))) }
}
