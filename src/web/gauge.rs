//! Where a figure stands between what is low, what is usual and the card's limit.

use serde::Serialize;

use super::tone::Tone;
use crate::judge::{Answer, Judgement};
use crate::record::{Better, capitalized, printable};
use crate::render::check::{telling_figures, test_words};

const MOST_GAUGES: usize = 3;

/// A place along the gauge, from 0 to 1, with its words.
#[derive(Serialize)]
struct Mark {
    at: f64,
    words: String,
}

#[derive(Serialize)]
pub(super) struct Gauge {
    test: String,
    tone: Tone,
    figure: Mark,
    /// Where the test can show a fault.
    low: Option<Mark>,
    normal: Mark,
    usual: Mark,
    limit: Option<Mark>,
}

fn gauge(judgement: &Judgement<'_>) -> Option<Gauge> {
    let record = judgement.record().filter(|own| own.result.figure.better == Better::Higher)?;
    let (yardstick, value) = (judgement.healthy.or(judgement.yardstick())?, record.result.value());
    let limit = judgement.limit.map(|own| own.most);
    let end = limit.unwrap_or(1.2 * yardstick.expected).max(value).max(yardstick.expected);
    let mark =
        |label: &str, value: f64| Mark { at: value / end, words: format!("{label}{}", record.result.show(value)) };
    Some(Gauge {
        test: printable(&capitalized(&test_words(record))),
        tone: Tone::of(judgement.verdict),
        figure: mark("", value),
        low: (yardstick.alarm > 0.0).then(|| mark("low below ", yardstick.alarm)),
        normal: mark("normal from ", yardstick.floor),
        usual: mark("usual ", yardstick.expected),
        limit: limit.map(|limit| mark("limit ", limit)),
    })
}

pub(super) fn gauges(answer: &Answer<'_>) -> Vec<Gauge> {
    telling_figures(answer).into_iter().filter_map(gauge).take(MOST_GAUGES).collect()
}
