//! The lines below the findings: what is fine, what stays open, and what to run next.

use std::collections::{BTreeMap, BTreeSet};

use super::cards::{Card, Cards, MOST_CARDS, card_of, part_names};
use super::findings::figure_from;
use super::reasons::{known, reason};
use super::test_words::test_words;
use crate::judge::{Gap, Judgement, Subject, Verdict, is_of_port};
use crate::record::{Part, Record};
use crate::render::count;

const MOST_REMARKS: usize = 2;

/// Each with its label.
pub(super) fn notes(cards: &Cards<'_, '_>) -> Vec<(&'static str, String)> {
    let mut kinds = BTreeSet::new();
    let remarks = cards.answer.remarks.iter().filter(|_| !cards.is_fleet()).map(|own| cards.voice.remark(own));
    let distinct = remarks.filter(|text| kinds.insert(text.replace(|c: char| c.is_ascii_digit(), "")));
    let mut notes: Vec<_> = fine(cards).into_iter().map(|line| ("Fine", line)).collect();
    notes.extend(open(cards).map(|line| ("Cannot tell", line)));
    notes.extend(distinct.take(MOST_REMARKS).map(|line| ("Note", line)));
    notes.extend(next_step(cards).map(|line| ("Next", line)));
    notes
}

fn rate(record: Record<'_>) -> String {
    format!("{} at {}", test_words(record), record.result.show(record.result.value()))
}

fn fine(cards: &Cards<'_, '_>) -> Vec<String> {
    if cards.is_fleet() {
        let unseen: BTreeSet<&str> = cards.answer.unseen.iter().map(|own| &*cards.answer.nodes[own.node]).collect();
        let good = cards.nodes.len() - unseen.union(&cards.bad_nodes).count();
        let parts: BTreeSet<Part> = cards.sound.values().flat_map(BTreeMap::keys).copied().collect();
        return Vec::from_iter(
            (good > 0 && !parts.is_empty())
                .then(|| format!("{}, in their {}.", count(good, "node"), part_names(parts.into_iter()))),
        );
    }
    // One card without a fault leaves room to say why each part is normal.
    if cards.sound.len() == 1 && cards.answer.findings.is_empty() {
        let in_full = |own: &&Judgement<'_>| {
            format!("{}. {}", figure_from(cards.only_file, own, cards.voice, false), reason(own, cards.voice))
        };
        return cards.sound.values().flat_map(BTreeMap::values).map(in_full).collect();
    }
    let in_short = |own: &&Judgement<'_>| {
        let record = own.record()?;
        let share = own.limit.map(|limit| format!("{:.0}% of the limit", 100.0 * record.result.value() / limit.most));
        let details = share
            .into_iter()
            .chain(cards.voice.line(record.result.line(), own.file, cards.only_file))
            .collect::<Vec<_>>()
            .join(", ");
        Some(if details.is_empty() { rate(record) } else { format!("{} ({details})", rate(record)) })
    };
    let line = |(card, parts): (&Card<'_>, &BTreeMap<Part, &Judgement<'_>>)| {
        let is_port = parts.values().all(|own| own.record().is_some_and(crate::judge::is_of_port));
        let subject = if is_port { "the network port".to_owned() } else { cards.owned(*card) };
        format!("{subject}, with {}.", parts.values().filter_map(in_short).collect::<Vec<_>>().join("; "))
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
    let unknown = || cards.answer.judgements.iter().filter(|own| own.verdict == Verdict::Unknown);
    if let Some(error) = unknown().find(|own| matches!(own.subject, Subject::Sign(_))) {
        // Where nothing is judged, the opening has said it already.
        return cards.answer.is_judged().then(|| reason(error, cards.voice));
    }
    let matters = |own: &&Judgement<'a>| {
        let is_part_fine = cards.sound.get(&card_of(own)).is_some_and(|parts| parts.contains_key(&own.part()));
        matches!(own.gap(), Some(Gap::Device | Gap::Model | Gap::Network | Gap::BusyHost))
            || (matches!(own.gap(), Some(Gap::Clock | Gap::Catalog | Gap::FewRuns)) && !is_part_fine)
            || own.cause().is_some()
            || cards.is_in_doubt(own)
    };
    let any = || unknown().find(|own| own.is_best()).or_else(|| unknown().next());
    let is_all_there_is = cards.sound.is_empty() && cards.answer.findings.is_empty();
    let example = unknown().find(matters).or_else(|| is_all_there_is.then(any).flatten())?;
    let more = match unknown().count() - 1 {
        0 => String::new(),
        more => format!(", and {}", count(more, "more figure")),
    };
    // Where nothing is judged, the opening has asked its question already.
    let why = if cards.answer.is_judged() { reason(example, cards.voice) } else { known(example, cards.voice) };
    Some(format!("{}{more}. {why}", figure_from(cards.only_file, example, cards.voice, false)).trim_end().to_owned())
}

fn next_step(cards: &Cards<'_, '_>) -> Option<String> {
    let answer = cards.answer;
    let shows_speed = |own: &Judgement<'_>| {
        own.vouches() || own.record().is_some_and(is_of_port) || (own.is_alarm() && own.record().is_some())
    };
    let is_gate =
        cards.is_fleet() || !answer.is_judged() || answer.findings.iter().any(|finding| finding.verdict < Verdict::Low);
    (!answer.judgements.iter().any(shows_speed) && !is_gate).then(|| {
        "To measure the card's cores and memory, run `agg run` or all of clpeak, and check that output.".to_owned()
    })
}
