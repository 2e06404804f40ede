//! Before and after: the figures of a run beside those of the same card in an earlier one.

use foldhash::HashMap;

use super::reading::Read;
use crate::judge::Answer;
use crate::record::{Better, Id, Record, Status, capitalized, printable};
use crate::render::check::test_words;
use crate::render::{Cell, Table, test_label};

/// Two runs of a healthy card differ by this factor.
const NOISE: f64 = 1.03;
const MOST_ROWS: usize = 8;

/// The same for one test on one GPU. Two runs that name no card may be of any two.
fn key(record: Record<'_>) -> Option<Id> {
    let result = record.result;
    let owner = [result.device()?, result.run.author().unwrap_or_default(), result.run.host().unwrap_or_default()];
    let test = result.metric_key().and(result.test().settings().as_str()).and(result.base_unit());
    let gpu = record.setup().gpu_index.unwrap_or(0).into();
    (result.status() == Status::Ok && result.value() > 0.0)
        .then(|| owner.into_iter().fold(test, Id::and).and_number(gpu))
}

/// Above 1 where the card has become faster.
fn gain([before, now]: [Record<'_>; 2]) -> f64 {
    now.result.figure.better.scaling(now.result.value() / before.result.value())
}

fn in_words(gain: f64) -> String {
    match gain {
        2.0.. => format!("{gain:.1} times as fast"),
        NOISE.. => format!("{:.0}% faster", 100.0 * (gain - 1.0)),
        _ if gain * NOISE < 1.0 => format!("{:.0}% slower", 100.0 * (1.0 - gain)),
        _ => "unchanged".to_owned(),
    }
}

/// The largest changes come first.
pub(super) fn since(earlier: &Read, answer: &Answer<'_>) -> Option<Table> {
    let mut before: HashMap<Id, Record<'_>> = HashMap::default();
    for (key, record) in earlier.records().filter_map(|own| Some((key(own)?, own))) {
        let best = before.entry(key).or_insert(record);
        let is_better =
            (record.result.value() > best.result.value()) == (record.result.figure.better == Better::Higher);
        *best = if is_better { record } else { *best };
    }
    let leaders = answer.judgements.iter().filter(|own| own.is_best()).filter_map(|own| own.record());
    let mut pairs: Vec<[Record<'_>; 2]> = leaders.filter_map(|now| Some([before.remove(&key(now)?)?, now])).collect();
    pairs.sort_by(|one, other| gain(*other).ln().abs().total_cmp(&gain(*one).ln().abs()));
    let (largest @ [_, now], name) = (*pairs.first()?, &earlier.name);
    let shown = |record: Record<'_>| record.result.show(record.result.value());
    let statement = match gain(largest).max(gain(largest).recip()) {
        ..NOISE => format!(
            "Nothing has changed since {name}, beyond the {:.0}% by which two runs differ.",
            100.0 * (NOISE - 1.0)
        ),
        _ => format!(
            "{} is {} now: {} in {name}, and {} in this one.",
            capitalized(&test_words(now)),
            in_words(gain(largest)),
            shown(largest[0]),
            shown(now)
        ),
    };
    let row = |pair @ [before, now]: [Record<'_>; 2]| {
        let test =
            format!("{} {}", now.result.benchmark(), test_label(now.result.metric(), &now.result.test().settings()));
        [test, shown(before), shown(now), in_words(gain(pair))].map(Cell::from).to_vec()
    };
    let (lead, rows) = (Some(printable(&statement)), pairs.into_iter().take(MOST_ROWS).map(row).collect());
    Some(Table { lead, rows, ..Table::new("Before and after", &["test", "before", "after", "change"]) })
}
