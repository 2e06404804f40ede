//! The first sentences of an answer, which say all that matters most.

use std::collections::{BTreeMap, BTreeSet};

use super::cards::{Cards, MOST_CARDS, card_of, part_names};
use super::findings::{doing, listed, predicate};
use super::reasons::{missing_fact, reason};
use super::test_words::test_words;
use crate::judge::{
    Finding, Judgement, MISNAMED, Source, Subject, Unknown, Unseen, Verdict, is_of_port, lowered_clock,
};
use crate::record::{Basis, Better, Fact, Loss, Part};
use crate::render::count;

pub(super) fn opening(cards: &Cards<'_, '_>) -> String {
    let (answer, nodes) = (cards.answer, cards.nodes.len());
    let sentences = match answer.findings.first() {
        None if !answer.is_judged() => [
            question(cards)
                .or_else(|| of_error(cards))
                .or_else(|| unseen(cards))
                .or(Some("No result was found. Can you add a benchmark's whole output?".into())),
            None,
            None,
        ],
        None if !answer.unseen.is_empty() => [unseen(cards), Some("The rest shows no fault.".into()), question(cards)],
        None if cards.is_fleet() => [Some(format!("All {nodes} nodes are fine{}.", covered(cards, false))), None, None],
        None => [Some(all_is_fine(cards)), standing(cards, None).or_else(|| generating(cards)), None],
        Some(_) if cards.is_fleet() => {
            let (bad, verb) = (cards.bad_nodes.len(), if cards.bad_nodes.len() == 1 { "has" } else { "have" });
            let who = if bad == nodes { format!("All {nodes}") } else { format!("{bad} of {nodes}") };
            [Some(format!("{who} nodes {verb} a fault.")), unseen(cards), None]
        }
        Some(first) => {
            let more = match answer.findings.len() - 1 {
                0 => standing(cards, Some(&answer.judgements[first.members[0]])),
                1 => Some("One more thing is wrong.".to_owned()),
                more => Some(format!("{more} more things are wrong.")),
            };
            [Some(statement(cards, first)), more, unseen(cards)]
        }
    };
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// The first error that is not known to be the card's.
fn of_error(cards: &Cards<'_, '_>) -> Option<String> {
    let error = cards.answer.judgements.iter().find(|own| matches!(own.subject, Subject::Sign(_)))?;
    Some(format!("No fault of the card is shown. {}", reason(error, cards.voice)))
}

/// What would settle the first GPU that has no verdict.
fn question(cards: &Cards<'_, '_>) -> Option<String> {
    let of_gpu = |own: &Unseen<'_>| {
        if let Unknown::Gpu(index) = own.what { Some(&cards.answer.judgements[index]) } else { None }
    };
    let open = cards.answer.unseen.iter().filter_map(of_gpu).min_by_key(|own| (own.gap().is_none(), own.gap()))?;
    let (why, question) = missing_fact(open.gap()?, open.record()?, cards.voice);
    Some([why].into_iter().chain(question).collect::<Vec<_>>().join(" "))
}

fn of_unseen(cards: &Cards<'_, '_>, own: &Unseen<'_>) -> String {
    let (answer, has_several) = (cards.answer, cards.nodes.len() > 1);
    match own.what {
        Unknown::Gpu(_) if cards.is_fleet() => format!("{} has a GPU without a verdict", answer.nodes[own.node]),
        Unknown::Gpu(index) => format!("{} has no verdict", cards.owned(card_of(&answer.judgements[index]))),
        Unknown::Error if has_several => format!("{} has an error that may not be the card's", answer.nodes[own.node]),
        Unknown::Error => "there is an error that may not be the card's".to_owned(),
        Unknown::Run(diagnostic) => {
            let file = Some(format!(" of {}", own.file)).filter(|_| has_several).unwrap_or_default();
            let place = cards.voice.line(diagnostic.line, "", "").map(|line| format!(" at {line}")).unwrap_or_default();
            format!(
                "a run{place}{file} {}",
                if diagnostic.loss == Some(Loss::Cut) { "stops before its end" } else { "cannot be read" }
            )
        }
        Unknown::File { is_damaged: true } => format!("{} cannot be read", own.file),
        Unknown::File { .. } => format!("{} holds no result", own.file),
    }
}

/// Each thing that was not judged, with its node.
pub(super) fn each_unseen(cards: &Cards<'_, '_>) -> Vec<(usize, String)> {
    cards.answer.unseen.iter().map(|own| (own.node, of_unseen(cards, own))).collect()
}

pub(super) fn unseen(cards: &Cards<'_, '_>) -> Option<String> {
    let mut known = BTreeSet::new();
    let all: Vec<String> =
        each_unseen(cards).into_iter().map(|(_, words)| words).filter(|own| known.insert(own.clone())).collect();
    (!all.is_empty()).then(|| format!("Not all could be judged: {}.", listed(&all, MOST_CARDS)))
}

/// The subject of a sentence about all the GPUs of a card, such as `Your RTX 3090`.
fn each_of(card: &str, gpus: usize) -> String {
    match card.strip_prefix("Your ") {
        _ if gpus < 2 => card.to_owned(),
        Some("GPU") => format!("Each of your {gpus} GPUs"),
        Some(name) => format!("Each of your {gpus} {name} GPUs"),
        None => format!("{card} (each of {gpus})"),
    }
}

fn is_singular(parts: &[Part]) -> bool {
    matches!(parts, [Part::Memory | Part::HostLink])
}

/// `: its cores and memory are as fast as they should be`
fn covered(cards: &Cards<'_, '_>, is_one_card: bool) -> String {
    // A user's own kernel that keeps up with its baseline says nothing about what the card should give.
    let is_own_code =
        |own: &Judgement<'_>| own.record().is_some_and(|record| record.result.run.benchmark.runs_users_code);
    let sound = || cards.sound.values().flatten().filter(|(part, own)| **part != Part::Other && !is_own_code(own));
    let is_any_shown = sound().any(|(_, own)| own.vouches());
    let parts: BTreeSet<Part> =
        sound().filter(|(_, own)| own.vouches() || !is_any_shown).map(|(part, _)| *part).collect();
    let speed =
        if is_singular(&Vec::from_iter(parts.iter().copied())) { "is as fast as it" } else { "are as fast as they" };
    match part_names(parts.into_iter()) {
        names if names.is_empty() => " in these tests".to_owned(),
        names if is_one_card => format!(": its {names} {speed} should be"),
        names => format!(" in the tests of their {names}"),
    }
}

/// The place among other cards and among this card's other runs, of a slow figure or else of the one that says most.
fn standing<'a>(cards: &Cards<'_, 'a>, slow: Option<&Judgement<'a>>) -> Option<String> {
    let sound = cards
        .sound
        .values()
        .filter(|_| cards.sound.len() == 1 && slow.is_none())
        .flat_map(BTreeMap::values)
        .copied()
        .filter(|own| own.vouches());
    let of_chip = slow
        .filter(|own| own.verdict == Verdict::Low)
        .into_iter()
        .chain(sound)
        .filter(|own| matches!(own.part(), Part::Cores | Part::Memory));
    of_chip.filter_map(Judgement::record).find_map(|record| {
        let standing = cards.answer.standing(record)?;
        let like = standing.like.map(|card| card.trim_start_matches("GeForce ")).map(|card| {
            // These letters are spoken one by one, and start with a vowel.
            let is_vowel = card.starts_with(['A', 'I'])
                || (card.starts_with(['F', 'H', 'L', 'M', 'R']) && !card[1..].starts_with(char::is_lowercase));
            format!("about as fast as {} {card}", if is_vowel { "an" } else { "a" })
        });
        let rank = standing.rank.filter(|(rank, runs)| slow.is_none() || rank < runs).map(|(rank, runs)| {
            let ending =
                if rank % 100 / 10 == 1 { "th" } else { ["th", "st", "nd", "rd"].get(rank % 10).unwrap_or(&"th") };
            format!("{rank}{ending} of {} of this card", count(runs, "run"))
        });
        let places: Vec<String> = like.into_iter().chain(rank).collect();
        (!places.is_empty()).then(|| format!("In {} it is {}.", test_words(record), places.join("; ")))
    })
}

/// For one card: the first rate of a language model, with the model that it was taken to be of.
fn generating(cards: &Cards<'_, '_>) -> Option<String> {
    let mut normal =
        cards.answer.judgements.iter().filter(|own| own.verdict == Verdict::Normal && cards.sound.len() == 1);
    normal.find_map(|own| {
        let record = own.record().filter(|record| record.inference().is_some_and(|run| !run.is_prompt))?;
        Some(format!("It {} where {} is usual.", doing(record), record.result.show(own.healthy?.expected)))
    })
}

fn statement<'a>(cards: &Cards<'_, 'a>, finding: &Finding<'a>) -> String {
    let all = &cards.answer.judgements;
    let (lead, predicate) = (&all[finding.members[0]], predicate(finding, cards.answer, cards.voice));
    if finding.verdict == Verdict::Missing {
        return format!("{} {predicate}", cards.answer.nodes[lead.node]);
    }
    if lead.record().is_some_and(is_of_port) {
        return format!("The network port {predicate}");
    }
    let has_siblings = all
        .iter()
        .any(|own| card_of(own) == card_of(lead) && own.gpu_index().is_some() && own.gpu_index() != finding.gpu_index);
    // Where the CPU has run in the GPU's place, the device's name is the CPU's.
    let gpu = lead.device().filter(|_| lead.record().is_none_or(|record| !record.setup().spec.is_cpu));
    let card = Cards::starting(&cards.owned((lead.node, lead.author(), gpu)));
    if finding.cause.is_some_and(|cause| cause.is_of_test) {
        return format!("A test has slowed down on {}: it {predicate}", cards.owned((lead.node, lead.author(), gpu)));
    }
    let sound = cards.sound.get(&card_of(lead)).filter(|_| finding.verdict == Verdict::Low).into_iter().flatten();
    let fine: Vec<Part> =
        sound.filter(|(part, own)| own.vouches() && **part != Part::Other).map(|(part, _)| *part).collect();
    let (parts, verb) = (part_names(fine.iter().copied()), if is_singular(&fine) { "is" } else { "are" });
    match finding.gpu_index {
        _ if finding.gpus > 1 => format!("{} {predicate}", each_of(&card, finding.gpus)),
        Some(index) if has_siblings && gpu.is_none() => format!("{card} {index} {predicate}"),
        Some(index) if has_siblings => format!("{card} (GPU {index}) {predicate}"),
        _ if fine.is_empty() => format!("{card} {predicate}"),
        _ if cards.has_several_owners && lead.author().is_none() => {
            format!("{card} passes the tests of its {parts}, but it {predicate}")
        }
        _ => format!("{card}'s {parts} {verb} fine, but it {predicate}"),
    }
}

/// Where no tool has printed the card's name, a wrong name explains such a figure better than an overclock does.
fn is_too_fast_for_its_name(judgement: &Judgement<'_>) -> bool {
    let Some(record) =
        judgement.record().filter(|_| !judgement.is_of_cache() && judgement.verdict == Verdict::AboveReference)
    else {
        return false;
    };
    let is_printed = record.setup().device.as_ref().is_none_or(|card| card.evidence.basis == Basis::Printed);
    let most = judgement
        .limit
        .map(|limit| MISNAMED.0 * limit.most)
        .or(judgement.healthy.filter(|_| judgement.vouches()).map(|own| MISNAMED.1 * own.expected));
    !is_printed
        && record.result.figure.better == Better::Higher
        && matches!(judgement.part(), Part::Cores | Part::Memory)
        && most.is_some_and(|most| record.result.value() > most)
}

fn passed_tool(judgement: &Judgement<'_>) -> Option<&'static str> {
    if let Subject::Sign(sign) = judgement.subject { sign.tool.filter(|_| sign.fact == Fact::Passed) } else { None }
}

fn port_is_fine(all: &[Judgement<'_>]) -> String {
    match all.iter().find_map(Judgement::yardstick).map(|own| own.source) {
        Some(Source::Port { gigabits, sign: None }) => {
            format!("The network port is fine, unless it has more than {gigabits} Gb/s.")
        }
        _ => "The network port is fine.".to_owned(),
    }
}

fn all_is_fine(cards: &Cards<'_, '_>) -> String {
    let all = &cards.answer.judgements;
    let judged: BTreeSet<String> =
        all.iter().filter(|own| own.verdict != Verdict::Unknown).map(|own| cards.owned(card_of(own))).collect();
    let (count, names) = (judged.len(), listed(&Vec::from_iter(judged), MOST_CARDS));
    let is_vouched = cards.sound.values().flat_map(BTreeMap::values).any(|own| own.vouches());
    let in_doubt: BTreeSet<Part> = all.iter().filter(|own| cards.is_in_doubt(own)).map(Judgement::part).collect();
    match count {
        _ if all.iter().all(|own| own.record().is_none())
            && let Some(tool) = all.iter().find_map(passed_tool) =>
        {
            format!(
                "{} passes the tests of {tool} that are shown. They hold no measured speed.",
                Cards::starting(&names)
            )
        }
        _ if all.iter().all(|own| own.record().is_none()) => {
            format!("The listing shows nothing wrong with {names}, but it holds no measured speed.")
        }
        _ if all.iter().filter_map(Judgement::record).all(is_of_port) => port_is_fine(all),
        _ if !in_doubt.is_empty() => {
            format!(
                "No fault of {names} is certain, but the figures of the {} are too slow to call normal.",
                part_names(in_doubt.into_iter())
            )
        }
        _ if let Some(own) = all.iter().find(|own| is_too_fast_for_its_name(own)) => {
            format!(
                "Nothing here is slow, but some figures are far above what {} gives. Check that this is the card that ran.",
                cards.owned(card_of(own))
            )
        }
        many if many > MOST_CARDS => format!("All {many} cards are fine{}.", covered(cards, false)),
        _ if !is_vouched
            && all.iter().filter_map(Judgement::record).all(|own| own.result.figure.expectation.is_of_browser()) =>
        {
            format!("No fault of {names} shows, but a browser's figures are too uncertain to call it fine.")
        }
        _ if !is_vouched => format!("Nothing here is wrong with {names}, but these tests need not load a card fully."),
        1 if let Some((given, reference)) = all.iter().find_map(|own| lowered_clock(own.record()?)) => {
            format!(
                "{} is fine for a clock of {given}, but that is far below its model's {reference}.",
                Cards::starting(&names)
            )
        }
        1 => {
            // Tools number the GPUs differently, so they are counted within each.
            let mut by_tool: BTreeMap<&str, BTreeSet<u16>> = BTreeMap::new();
            for record in all.iter().filter_map(Judgement::record) {
                by_tool.entry(record.result.benchmark()).or_default().extend(record.setup().gpu_index);
            }
            let gpus = by_tool.values().map(BTreeSet::len).max().unwrap_or(1);
            format!("{} is fine{}.", each_of(&Cards::starting(&names), gpus), covered(cards, true))
        }
        _ => format!("{} are fine{}.", Cards::starting(&names), covered(cards, false)),
    }
}
