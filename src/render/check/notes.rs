//! The lines below the findings: what is fine, what stays open, and what to run next.

use std::collections::{BTreeMap, BTreeSet};

use super::cards::{Card, Cards, MOST_CARDS, part_names};
use super::clues::{part_name, remark};
use super::findings::figure;
use super::reasons::reason;
use crate::judge::{Gap, Judgement, Reason, Verdict};
use crate::record::{Bound, Dimension, Part, Record};
use crate::render::count;

const MOST_REMARKS: usize = 2;

/// Each with its label.
pub(super) fn notes(cards: &Cards<'_, '_>) -> Vec<(&'static str, String)> {
    let mut kinds = BTreeSet::new();
    let remarks = cards.answer.remarks.iter().filter(|_| !cards.is_fleet()).map(remark);
    let distinct = remarks.filter(|text| kinds.insert(text.replace(|c: char| c.is_ascii_digit(), "")));
    let mut notes: Vec<_> = fine(cards).into_iter().map(|line| ("Fine", line)).collect();
    notes.extend(open(cards).map(|line| ("Cannot tell", line)));
    notes.extend(distinct.take(MOST_REMARKS).map(|line| ("Note", line)));
    notes.extend(next_step(cards).map(|line| ("Next", line)));
    notes
}

/// `memory at 779 GB/s`. Tokens and hashes go by their test's name, as they are no rate of the part itself.
fn rate(part: Part, record: Record<'_>) -> String {
    let is_of_part = matches!(
        record.result.figure.quantity.unit.dimension,
        Dimension::Bytes | Dimension::Flops | Dimension::Operations
    );
    let name = match record.bound() {
        Bound::LocalMemory | Bound::Broadcast => "local memory",
        Bound::L1Cache => "L1 cache",
        Bound::Fp16 if is_of_part => "FP16",
        Bound::Fp64 if is_of_part => "FP64",
        Bound::Int32 if is_of_part => "integer arithmetic",
        bound if bound.is_matrix() && is_of_part => "matrix units",
        _ if is_of_part && part != Part::Other => part_name(part),
        _ => record.result.metric(),
    };
    format!("{name} at {}", record.result.show(record.result.value()))
}

fn fine(cards: &Cards<'_, '_>) -> Vec<String> {
    if cards.is_fleet() {
        let good = cards.nodes.len() - cards.bad_nodes.len();
        let parts: BTreeSet<Part> = cards.sound.values().flat_map(BTreeMap::keys).copied().collect();
        return Vec::from_iter(
            (good > 0 && !parts.is_empty())
                .then(|| format!("{}, in their {}.", count(good, "node"), part_names(parts.into_iter()))),
        );
    }
    // One card without a fault leaves room to say why each part is normal.
    if cards.sound.len() == 1 && cards.answer.findings.is_empty() {
        let in_full = |(part, own): (&Part, &&Judgement<'_>)| {
            let record = own.record()?;
            Some(format!(
                "{} ({}, line {}). {}",
                rate(*part, record),
                record.result.benchmark(),
                record.result.line(),
                reason(own)
            ))
        };
        return cards.sound.values().flatten().filter_map(in_full).collect();
    }
    let in_short = |(part, own): (&Part, &&Judgement<'_>)| {
        let record = own.record()?;
        let share = own.limit.map(|limit| format!("{:.0}% of the limit, ", 100.0 * record.result.value() / limit.most));
        Some(format!("{} ({}line {})", rate(*part, record), share.unwrap_or_default(), record.result.line()))
    };
    let line = |(card, parts): (&Card<'_>, &BTreeMap<Part, &Judgement<'_>>)| {
        format!("{}, with {}.", cards.owned(*card), parts.iter().filter_map(in_short).collect::<Vec<_>>().join("; "))
    };
    let mut lines: Vec<String> = cards.sound.iter().take(MOST_CARDS).map(line).collect();
    lines.extend(
        (cards.sound.len() > MOST_CARDS)
            .then(|| format!("figures of {}.", count(cards.sound.len() - MOST_CARDS, "more card"))),
    );
    lines
}

/// The figures without a verdict. One that is in doubt, or that the user can do something about, stands for them.
fn open<'a>(cards: &Cards<'_, 'a>) -> Option<String> {
    let unknown = || cards.answer.judgements.iter().filter(|own| own.verdict == Verdict::Unknown && !own.is_alarm());
    let matters = |own: &&Judgement<'a>| {
        let can_be_supplied = matches!(
            own.reason,
            Reason::NoLimit(Gap::Device | Gap::Clock | Gap::Catalog) | Reason::AgainstNetwork { .. }
        );
        can_be_supplied || own.cause.is_some() || cards.is_in_doubt(own)
    };
    let any = || unknown().find(|own| own.is_best).or_else(|| unknown().next());
    let is_all_there_is = cards.sound.is_empty() && cards.answer.findings.is_empty();
    let example = unknown().find(matters).or_else(|| is_all_there_is.then(any).flatten())?;
    let more = match unknown().count() - 1 {
        0 => String::new(),
        more => format!(", and {more} more"),
    };
    Some(format!("{}{more}. {}", figure(example), reason(example)))
}

fn next_step(cards: &Cards<'_, '_>) -> Option<String> {
    let answer = cards.answer;
    let shows_speed = |own: &Judgement<'_>| {
        own.vouches() || own.since_baseline.is_some() || (own.is_alarm() && own.record().is_some())
    };
    let is_gate = cards.is_fleet() || answer.findings.iter().any(|finding| finding.verdict < Verdict::Low);
    (!answer.judgements.iter().any(shows_speed) && !is_gate)
        .then(|| "To measure the card, run `agg run` or clpeak, and check that output.".to_owned())
}
