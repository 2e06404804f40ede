//! One finding in words.

use std::collections::BTreeSet;

use super::clues::{capitalized, clue};
use super::reasons::{grounds, lack};
use crate::judge::{Answer, Cause, Finding, Judgement, Reason, Subject, UsualFrom, Verdict};
use crate::record::{Better, Bound, Caveat, Dimension, Part, Record, rounded};
use crate::render::{count, test_label};

/// So many names make a list; the rest are counted.
pub(super) fn listed(names: &[String], most: usize) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        _ if names.len() > most => format!("{} and {} more", names[..most].join(", "), names.len() - most),
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

/// The test, its figure and its line.
pub(crate) fn figure(judgement: &Judgement<'_>) -> String {
    let test = |record: Record<'_>| {
        format!("{} {}", record.result.benchmark(), test_label(record.result.metric(), &record.result.figure.params))
    };
    match judgement.subject {
        Subject::Result(record) => format!(
            "{} = {} {} (line {})",
            test(record),
            record.result.printed(),
            record.result.unit(),
            record.result.line()
        ),
        Subject::Lacking(record) => test(record),
        Subject::Listing(listing, field, printed) => {
            format!("{} {field} = {printed} (line {})", listing.tool, listing.line)
        }
        Subject::Sign(sign) => format!("{} (line {})", sign.tool.unwrap_or("the paste"), sign.line),
        Subject::Node => "the node".to_owned(),
    }
}

/// What the card does at the figure's rate, as in `copies over its host link at`.
fn doing(record: Record<'_>) -> String {
    let (bound, dimension) = (record.bound(), record.result.figure.quantity.unit.dimension);
    match (bound.part(), dimension) {
        _ if record.result.test().caveats().any(|caveat| caveat == Caveat::IsCollective) => {
            "has a bus bandwidth of".to_owned()
        }
        (Part::Memory, Dimension::Bytes) => "moves data in its memory at".to_owned(),
        (Part::HostLink, _) => "copies over its host link at".to_owned(),
        (Part::PeerLinks, _) => "copies to another GPU at".to_owned(),
        (Part::Cores, Dimension::Bytes) if matches!(bound, Bound::LocalMemory | Bound::Broadcast) => {
            "uses its local memory at".to_owned()
        }
        (Part::Cores, Dimension::Flops) if bound != Bound::Cores && !bound.is_matrix() => {
            format!("computes {} at", bound.name().to_uppercase())
        }
        _ => format!("runs {} {} at", record.result.benchmark(), record.result.metric()),
    }
}

fn slow_figure(lead: &Judgement<'_>, record: Record<'_>) -> String {
    let own = format!("{} {}", doing(record), record.result.show(record.result.value()));
    let is_by_rule =
        lead.verdict == Verdict::Low && lead.usual.is_some_and(|usual| matches!(usual.from, UsualFrom::Rule { .. }));
    match (&lead.reason, lead.expected().map(|value| record.result.show(value))) {
        (Reason::FellBackToCpu, _) => "was not used: the tool ran on the CPU".to_owned(),
        (Reason::FewerUnits, _) => format!("has fewer units than its model, and {own}"),
        (Reason::AgainstNetwork { limit, .. }, _) => {
            format!("{own} where its network carries {}", record.result.show(*limit))
        }
        (Reason::Offloaded, Some(usual)) => {
            format!("holds only a part of the model in its memory, and {own} where all of it would give {usual}")
        }
        (Reason::LowClock { measured, reference }, _) => {
            format!("runs at {measured} under load, where its reference is {reference}, and {own}")
        }
        _ if record.bound() == Bound::FirstSeconds => {
            format!("falls to {:.0}% of its first seconds' rate under load", record.result.value())
        }
        (_, Some(least)) if is_by_rule => {
            let side = if record.result.figure.better == Better::Higher { "least" } else { "most" };
            format!("{own} where the rules ask for at {side} {least}")
        }
        (_, Some(before)) if lead.since_baseline.is_some() => format!("{own} where the baseline has {before}"),
        (_, Some(others)) if lead.outlier.is_some() => format!("{own} where the other GPUs have {others}"),
        (Reason::BelowTwin(twin), Some(other)) => format!("{own} where line {} has {other}", twin.result.line()),
        (_, Some(usual)) => format!("{own} where {usual} is usual"),
        (_, None) => format!("{own}, which is slow"),
    }
}

/// All that a node lacks: whole tools, and then the GPUs that have no figure in the others.
fn lacks(finding: &Finding<'_>, answer: &Answer<'_>) -> String {
    let members = || finding.members.iter().map(|member| &answer.judgements[*member]);
    let mut parts: Vec<String> = members()
        .filter_map(|own| if let Reason::Unmet(unmet) = &own.reason { Some(lack(unmet)) } else { None })
        .collect();
    let present =
        || answer.judgements.iter().filter(|own| Some(own.node) == finding.node).filter_map(Judgement::record);
    let tools: BTreeSet<&str> = present().map(|record| record.result.benchmark()).collect();
    let gpus: BTreeSet<Option<u16>> = present().map(|record| record.setup().gpu_index).collect();
    let (mut absent_tools, mut absent_gpus, mut absent_tests) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let devices: BTreeSet<Option<&str>> = present().map(|record| record.result.device()).collect();
    for record in
        members().filter_map(|own| if let Subject::Lacking(record) = own.subject { Some(record) } else { None })
    {
        let (benchmark, ends) = (record.result.benchmark(), record.result.test().ends());
        let involved =
            ends.map_or([record.setup().gpu_index; 2], |(from, to)| [from, to].map(|end| end.try_into().ok()));
        let other_card =
            record.result.device().filter(|card| !devices.contains(&Some(card)) && !devices.contains(&None));
        match (other_card, involved.into_iter().flatten().find(|gpu| !gpus.contains(&Some(*gpu)))) {
            (Some(card), _) => absent_tools.insert(format!("the {card}, as its card is another")),
            _ if !tools.contains(benchmark) => absent_tools.insert(benchmark.to_owned()),
            (_, Some(gpu)) => absent_gpus.insert(gpu),
            (_, None) => absent_tests.insert(format!("{benchmark} {}", record.result.metric())),
        };
    }
    if tools.is_empty() {
        return "has no result at all".to_owned();
    }
    let absent: Vec<String> = absent_tools.into_iter().chain(absent_tests).collect();
    if !absent.is_empty() {
        parts.insert(0, format!("has no result of {}", listed(&absent, 3)));
    }
    // The GPUs behind a lost one move up, so the index that is gone need not be the lost GPU's.
    if !absent_gpus.is_empty() {
        let found = gpus.iter().flatten().count();
        parts.insert(0, format!("has results of only {found} of {} GPUs", found + absent_gpus.len()));
    }
    let more = if parts.len() > 2 {
        format!("; it misses {} too", count(parts.len() - 2, "other requirement"))
    } else {
        String::new()
    };
    parts.truncate(2);
    parts.join("; it ") + &more
}

/// What is wrong, as the rest of a sentence whose subject is the card or the node.
pub(super) fn predicate(finding: &Finding<'_>, answer: &Answer<'_>) -> String {
    let lead = &answer.judgements[finding.members[0]];
    match (finding.verdict, lead.subject) {
        (Verdict::Missing, _) => lacks(finding, answer),
        (Verdict::Failed, Subject::Result(record)) => {
            format!("fails {}'s own check of the data", record.result.benchmark())
        }
        (Verdict::Impossible, Subject::Result(record)) => {
            format!(
                "cannot really have given {} in {}",
                record.result.show(record.result.value()),
                record.result.benchmark()
            )
        }
        (_, Subject::Result(record)) => slow_figure(lead, record),
        (_, Subject::Listing(listing, field, printed)) => format!(
            "has {field} = {} in {}, which is too low",
            rounded(printed).trim_end_matches(".00").trim_end_matches(".0"),
            listing.tool
        ),
        (Verdict::Failed, _) => "has stopped with an error".to_owned(),
        _ => "is held back".to_owned(),
    }
}

/// The sentence that says why, if there is one.
pub(super) fn evidence(finding: &Finding<'_>, answer: &Answer<'_>) -> Option<String> {
    let lead = &answer.judgements[finding.members[0]];
    match lead.subject {
        Subject::Result(record) => lead.clue.as_ref().map(|own| clue(own, record)),
        Subject::Sign(_) | Subject::Listing(..) => Some(grounds(lead)),
        _ => None,
    }
}

/// Who has the fault.
pub(super) fn subject(finding: &Finding<'_>) -> String {
    let card = finding.device.unwrap_or("GPU");
    match (finding.node, finding.gpu_index) {
        _ if finding.verdict == Verdict::Missing => "the node".to_owned(),
        _ if finding.gpus > 1 => format!("each of the {} GPUs", finding.gpus),
        _ if finding.cause == Some(Cause::CpuFallback) => "the GPU".to_owned(),
        (None, _) => "each node".to_owned(),
        (_, Some(index)) => format!("GPU {index}"),
        (_, None) => format!("the {card}"),
    }
}

pub(super) fn summary(finding: &Finding<'_>, answer: &Answer<'_>) -> String {
    let statement = format!("{} {}.", capitalized(&subject(finding)), predicate(finding, answer));
    evidence(finding, answer).map_or(statement.clone(), |evidence| format!("{statement} {evidence}"))
}
