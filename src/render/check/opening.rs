//! The first sentences of an answer, which say all that matters most.

use std::collections::{BTreeMap, BTreeSet};

use super::cards::{Cards, MOST_CARDS, card_of, part_names};
use super::findings::{evidence, listed, predicate};
use crate::judge::{Finding, Judgement, Verdict, lowered_clock};
use crate::record::{Basis, Better, Part};

/// A figure of so many times its limit, or else of what is usual, is hardly that of the card.
const PAST_LIMIT: f64 = 1.4;
const PAST_USUAL: f64 = 2.0;

pub(super) fn opening(cards: &Cards<'_, '_>) -> String {
    let (answer, nodes) = (cards.answer, cards.nodes.len());
    match answer.findings.first() {
        _ if !answer.is_judged() => "Nothing can be said about this yet.".to_owned(),
        None if cards.is_fleet() => format!("All {nodes} nodes are fine."),
        None => all_is_fine(cards),
        Some(_) if cards.is_fleet() => match cards.bad_nodes.len() {
            all if all == nodes => format!("All {all} nodes have a fault."),
            1 => format!("1 of {nodes} nodes has a fault."),
            bad => format!("{bad} of {nodes} nodes have a fault."),
        },
        Some(first) => {
            let more = match answer.findings.len() - 1 {
                0 => None,
                1 => Some("One more thing is wrong.".to_owned()),
                more => Some(format!("{more} more things are wrong.")),
            };
            [Some(statement(cards, first)), evidence(first, answer), more]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ")
        }
    }
}

/// `memory is` or `cores and memory are`
fn with_verb(parts: &[Part]) -> String {
    let verb = if matches!(parts, [Part::Memory | Part::HostLink]) { "is" } else { "are" };
    format!("{} {verb}", part_names(parts.iter().copied()))
}

fn statement<'a>(cards: &Cards<'_, 'a>, finding: &Finding<'a>) -> String {
    let all = &cards.answer.judgements;
    let (lead, predicate) = (&all[finding.members[0]], predicate(finding, cards.answer));
    if finding.verdict == Verdict::Missing {
        return format!("{} {predicate}.", cards.answer.nodes[lead.node]);
    }
    let has_siblings = all
        .iter()
        .any(|own| card_of(own) == card_of(lead) && own.gpu_index().is_some() && own.gpu_index() != finding.gpu_index);
    // Where the CPU has run in the GPU's place, the device's name is the CPU's.
    let gpu = lead.device().filter(|_| lead.record().is_none_or(|record| !record.setup().spec.is_cpu));
    let card = Cards::starting(&cards.owned((lead.node, lead.author(), gpu)));
    let sound = cards.sound.get(&card_of(lead)).filter(|_| finding.verdict == Verdict::Low).into_iter().flatten();
    let fine: Vec<Part> =
        sound.filter(|(part, own)| own.vouches() && **part != Part::Other).map(|(part, _)| *part).collect();
    match (finding.gpu_index, &fine[..]) {
        _ if finding.gpus > 1 => format!("{card} (all {} GPUs) {predicate}.", finding.gpus),
        (Some(index), _) if has_siblings => format!("{card} (GPU {index}) {predicate}."),
        (_, []) => format!("{card} {predicate}."),
        (_, parts) if cards.has_several_owners && lead.author().is_none() => {
            format!("{card} is fine in its {}, but it {predicate}.", part_names(parts.iter().copied()))
        }
        (_, parts) => format!("{card}'s {} fine, but it {predicate}.", with_verb(parts)),
    }
}

/// Where no tool has printed the card's name, a wrong name explains such a figure better than an overclock does.
fn is_too_fast_for_its_name(judgement: &Judgement<'_>) -> bool {
    let Some(record) = judgement.record().filter(|_| !judgement.is_of_cache()) else { return false };
    let is_printed = record.setup().device.as_ref().is_none_or(|card| card.evidence.basis == Basis::Printed);
    let most = match (judgement.limit, judgement.usual) {
        _ if is_printed || record.result.figure.better != Better::Higher => return false,
        _ if !matches!(record.bound().part(), Part::Cores | Part::Memory) => return false,
        (Some(limit), _) if judgement.verdict == Verdict::AboveReference => PAST_LIMIT * limit.most,
        (None, Some(usual)) => PAST_USUAL * usual.typical,
        _ => return false,
    };
    record.result.value() > most
}

fn all_is_fine(cards: &Cards<'_, '_>) -> String {
    let all = &cards.answer.judgements;
    let judged: BTreeSet<String> =
        all.iter().filter(|own| own.verdict != Verdict::Unknown).map(|own| cards.owned(card_of(own))).collect();
    let (count, names) = (judged.len(), listed(&Vec::from_iter(judged), MOST_CARDS));
    let is_vouched =
        cards.sound.values().flat_map(BTreeMap::values).any(|own| own.vouches() || own.since_baseline.is_some());
    let in_doubt: BTreeSet<Part> = all.iter().filter(|own| cards.is_in_doubt(own)).map(Judgement::part).collect();
    match count {
        _ if all.iter().all(|own| own.record().is_none()) => {
            format!("The listing shows nothing wrong with {names}, but it holds no measured speed.")
        }
        _ if !in_doubt.is_empty() => format!(
            "No fault of {names} is certain, but the figures of the {} are too slow to call normal.",
            part_names(in_doubt.into_iter())
        ),
        _ if let Some(own) = all.iter().find(|own| is_too_fast_for_its_name(own)) => format!(
            "Nothing here is slow, but some figures are far above what {} gives. Check that this is the card that ran.",
            cards.owned(card_of(own))
        ),
        many if many > MOST_CARDS => format!("Nothing is wrong with any of the {many} cards that can be judged."),
        _ if !is_vouched => format!("Nothing here is wrong with {names}, but these tests need not load a card fully."),
        1 if let Some((given, reference)) = all.iter().find_map(|own| lowered_clock(own.record()?)) => format!(
            "{} is fine for a clock of {given}, but that is far below its model's {reference}.",
            Cards::starting(&names)
        ),
        1 => format!("{} is fine.", Cards::starting(&names)),
        _ => format!("{} are fine.", Cards::starting(&names)),
    }
}
