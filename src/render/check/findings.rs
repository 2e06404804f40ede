//! One finding in words.

use std::collections::BTreeSet;

use super::Voice;
use super::reasons::{evidence, grounds};
use super::test_words::test_words;
use crate::judge::{Answer, Finding, Ground, Judgement, Source, Subject, Verdict, is_collective, is_of_port};
use crate::record::{Better, Bound, Dimension, Part, Record, capitalized};
use crate::render::{count, test_label};

/// So many names make a list; the rest are counted.
pub(crate) fn listed(names: &[String], most: usize) -> String {
    match names {
        [] => String::new(),
        [only] => only.clone(),
        _ if names.len() > most => format!("{} and {} more", names[..most].join(", "), names.len() - most),
        [first @ .., last] => format!("{} and {last}", first.join(", ")),
    }
}

fn field_words(field: &str) -> String {
    field.replace("mem_", "memory ").replace("_mhz", " in MHz").replace('_', " ")
}

/// The test, its figure and its line. In a list of all figures, the test has its whole name.
pub(crate) fn figure(judgement: &Judgement<'_>, voice: Voice, is_listed: bool) -> String {
    figure_from(judgement.file, judgement, voice, is_listed)
}

/// As [`figure`], with the line's file if that is not `own_file`.
pub(super) fn figure_from(own_file: &str, judgement: &Judgement<'_>, voice: Voice, is_listed: bool) -> String {
    let test = |record: Record<'_>| match test_label(record.result.metric(), &record.result.figure.params) {
        label if is_listed && voice == Voice::Post => {
            format!("{} {}", record.result.benchmark(), label.replace(['_', '='], " "))
        }
        label if is_listed => format!("{} {label}", record.result.benchmark()),
        _ => format!("{} in {}", test_words(record), record.result.benchmark()),
    };
    let (words, line) = match judgement.subject {
        Subject::Result(own) => {
            (format!("{}: {} {}", test(own), own.result.printed(), own.result.unit()), own.result.line())
        }
        Subject::Listing(listing, field, printed) => {
            (format!("{} in {}: {printed}", field_words(field), listing.tool), listing.line)
        }
        Subject::Sign(sign) => (sign.tool.unwrap_or("the paste").to_owned(), sign.line),
        Subject::Dead(diagnostic, _) => ("a run".to_owned(), diagnostic.line),
        Subject::Lacking(record) => return test(record),
        Subject::Node => return "the node".to_owned(),
    };
    words + &voice.line(line, judgement.file, own_file).map(|line| format!(" ({line})")).unwrap_or_default()
}

/// What the card does, as in `copies over its host link at 3.1 GB/s`.
pub(super) fn doing(record: Record<'_>) -> String {
    let rate = record.result.show(record.result.value());
    match (record.bound().part(), record.result.figure.quantity.unit.dimension) {
        _ if is_collective(record) => format!("has a bus bandwidth of {rate}"),
        _ if is_of_port(record) => format!("carries {} {}", record.result.printed(), record.result.unit()),
        (_, Dimension::Tokens) if let Some(run) = record.inference() => {
            let size = run.model.map(|model| format!(" ({})", model.file)).unwrap_or_default();
            let verb = if run.is_prompt { "reads prompts at" } else { "generates" };
            format!("{verb} {rate} with {}{size}", run.name.unwrap_or("this model"))
        }
        (Part::Memory, Dimension::Bytes) => format!("moves data in its memory at {rate}"),
        (Part::HostLink, _) => format!("copies over its host link at {rate}"),
        (Part::PeerLinks, _) => format!("copies to another GPU at {rate}"),
        (Part::Cores, Dimension::Flops) if record.bound() != Bound::Cores && !record.bound().is_matrix() => {
            format!("computes {} at {rate}", test_words(record))
        }
        _ => format!("gives {rate} for {} in {}", test_words(record), record.result.benchmark()),
    }
}

fn slow_figure(lead: &Judgement<'_>, record: Record<'_>) -> String {
    let verb = lead.cause().filter(|_| matches!(lead.ground, Ground::Evidence)).map(|cause| format!("{} ", cause.verb));
    let own = verb.unwrap_or_default() + &doing(record);
    // Evidence can make a figure low that is in step with what the card shows of itself.
    let Some(yardstick) =
        lead.yardstick().filter(|_| lead.share_of_expected() < Some(0.9) || !matches!(lead.ground, Ground::Evidence))
    else {
        return own;
    };
    let expected = record.result.show(yardstick.expected);
    match yardstick.source {
        _ if record.bound() == Bound::FirstSeconds => {
            format!("falls to {:.0}% of its first seconds' rate under load", record.result.value())
        }
        Source::Rule { .. } if record.result.figure.better == Better::Higher => {
            format!("{own} where the rules ask for at least {expected}")
        }
        Source::Rule { .. } => format!("{own} where the rules ask for at most {expected}"),
        Source::Baseline { .. } => format!("{own} where the baseline has {expected}"),
        Source::Fleet { .. } | Source::OtherPairs | Source::OtherGpus { .. } => {
            format!("{own} where the other GPUs have {expected}")
        }
        Source::Port { gigabits, .. } => format!("{own} where it has {gigabits} Gb/s"),
        Source::Ports { .. } | Source::BestNetwork => format!("{own} where its network carries {expected}"),
        Source::Twin(twin) => format!("{own} where a like run has {}", twin.result.show(twin.result.value())),
        Source::Healthy(_) => format!("{own} where {expected} is usual"),
    }
}

/// All that a node lacks: whole tools, and then the GPUs that have no figure in the others.
fn lacks(finding: &Finding<'_>, answer: &Answer<'_>) -> String {
    let members = || finding.members.iter().map(|member| &answer.judgements[*member]);
    let mut parts: Vec<String> = members()
        .filter_map(|own| {
            if let (Subject::Node, Ground::Lacks(unmet)) = (own.subject, &own.ground) {
                Some(Voice::Post.words(unmet, ""))
            } else {
                None
            }
        })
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
            (_, None) => absent_tests.insert(format!("{benchmark}'s {}", test_words(record))),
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

/// What is wrong, as the rest of a sentence whose subject is the card or the node, and then the sentences that say why.
pub(super) fn predicate(finding: &Finding<'_>, answer: &Answer<'_>, voice: Voice) -> String {
    let lead = &answer.judgements[finding.members[0]];
    let what = match (finding.verdict, lead.subject) {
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
        (_, Subject::Listing(listing, field, printed)) => {
            format!("shows {printed} as its {} in {}, which is too low", field_words(field), listing.tool)
        }
        (Verdict::Failed, _) if let Some(cause) = finding.cause => cause.verb.to_owned(),
        (Verdict::Failed, _) => "has stopped with an error".to_owned(),
        _ => "is held back".to_owned(),
    };
    let of_line = Some(grounds(lead, voice)).filter(|own| {
        !own.is_empty() && matches!(lead.subject, Subject::Sign(_) | Subject::Listing(..) | Subject::Dead(..))
    });
    [format!("{what}.")].into_iter().chain(of_line.or_else(|| evidence(lead, voice))).collect::<Vec<_>>().join(" ")
}

pub(super) fn summary(finding: &Finding<'_>, answer: &Answer<'_>, voice: Voice) -> String {
    let is_cpu = answer.judgements[finding.members[0]].record().is_some_and(|record| record.setup().spec.is_cpu);
    let subject = match (finding.node, finding.gpu_index) {
        _ if finding.verdict == Verdict::Missing => "the node".to_owned(),
        _ if answer.judgements[finding.members[0]].record().is_some_and(is_of_port) => "the network port".to_owned(),
        _ if finding.gpus > 1 => format!("each of the {} GPUs", finding.gpus),
        _ if is_cpu => "the GPU".to_owned(),
        (None, _) => "each node".to_owned(),
        (_, Some(index)) => format!("GPU {index}"),
        (_, None) => format!("the {}", finding.device.unwrap_or("GPU")),
    };
    format!("{} {}", capitalized(&subject), predicate(finding, answer, voice))
}
