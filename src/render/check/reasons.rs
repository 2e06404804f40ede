//! Why one figure has its verdict.

use super::Voice;
use super::test_words::test_words;
use crate::judge::{
    Gap, Ground, Judgement, Level, Message, Piece, Reading, Remedy, Source, Subject, Yardstick, is_of_port,
};
use crate::record::{Better, Bound, Caveat, Part, Record, as_sentence, peaks};
use crate::render::count;

fn joined(sentences: impl IntoIterator<Item = Option<String>>) -> String {
    sentences.into_iter().flatten().filter(|own| !own.is_empty()).collect::<Vec<_>>().join(" ")
}

/// One or more whole sentences.
pub(crate) fn reason(judgement: &Judgement<'_>, voice: Voice) -> String {
    joined([Some(grounds(judgement, voice)), evidence(judgement, voice)])
}

/// The reason without the fact that is missing.
pub(super) fn known(judgement: &Judgement<'_>, voice: Voice) -> String {
    joined([Some(grounds_with(judgement, None, voice)), evidence(judgement, voice)])
}

pub(super) fn evidence(judgement: &Judgement<'_>, voice: Voice) -> Option<String> {
    let of_matrix =
        match judgement.yardstick().map(|own| own.source).zip(judgement.record().and_then(crate::judge::pair)) {
            Some((Source::OtherPairs, (from, to))) => Some(format!("The link from GPU {from} to GPU {to} is slow.")),
            Some((Source::OtherGpus { gpu }, _)) => {
                Some(format!("Every copy to and from GPU {gpu} is slow, and no other."))
            }
            _ => None,
        };
    Some(joined([of_matrix, judgement.evidence.as_ref().map(|own| voice.words(&own.message, judgement.file))]))
        .filter(|own| !own.is_empty())
}

/// What the figure was held against.
pub(super) fn grounds(judgement: &Judgement<'_>, voice: Voice) -> String {
    grounds_with(judgement, judgement.gap(), voice)
}

fn grounds_with(judgement: &Judgement<'_>, gap: Option<Gap>, voice: Voice) -> String {
    let own_words = match &judgement.ground {
        Ground::Lacks(message) if matches!(judgement.subject, Subject::Node) => {
            Some(format!("The node {}.", voice.words(message, "")))
        }
        Ground::PastLimit(_, message)
        | Ground::Broken(message)
        | Ground::Lacks(message)
        | Ground::Listed(_, message) => Some(voice.words(message, judgement.file)),
        _ => None,
    };
    let Some(record) = judgement.record() else { return own_words.unwrap_or_default() };
    let yardstick = judgement.yardstick().filter(|_| own_words.is_none());
    let by_best = judgement.best.filter(|_| judgement.is_carried_by_best()).map(|best| {
        voice.words(
            &Message(vec!["A run is judged by its best figure, which is ".into(), Piece::Figure(best), ".".into()]),
            judgement.file,
        )
    });
    let clock = judgement.implied_clock.zip(record.setup().clock);
    joined([
        judgement
            .limit
            .filter(|_| !matches!(judgement.ground, Ground::Broken(_)))
            .map(|limit| share_of_limit(record, limit.least, limit.most)),
        own_words,
        by_best,
        yardstick.map(|own| held_against(record, own, voice)),
        gap.map(|gap| missing_fact(gap, record, voice)).map(|(why, question)| joined([Some(why), question])),
        yardstick.and_then(|own| caveat(record, own)).filter(|_| judgement.gap().is_none()),
        clock.map(|(implied, stated)| {
            format!("The card's runs at other clocks contradict the stated {}: they imply {implied}.", stated.value)
        }),
    ])
}

fn held_against(record: Record<'_>, yardstick: Yardstick<'_>, voice: Voice) -> String {
    let [expected, floor] = [yardstick.expected, yardstick.floor].map(|value| record.result.show(value));
    let percent = |value: f64| 100.0 * (value / yardstick.expected - 1.0);
    let (change, (side, onward)) = (
        percent(record.result.value()),
        if record.result.figure.better == Better::Higher { ("least", "up") } else { ("most", "down") },
    );
    match yardstick.source {
        Source::Rule { line } if voice != Voice::Post => {
            format!("Line {line} of the rules asks for at {side} {floor}.")
        }
        Source::Rule { .. } => format!("The rules ask for at {side} {floor}."),
        Source::Baseline { before, is_for_noise, .. } => {
            let drivers =
                before.setup().driver.as_ref().zip(record.setup().driver.as_ref()).filter(|(old, new)| old != new);
            format!(
                "{change:+.1}% against the baseline's {expected}{}, {} than the {} of {}%.",
                drivers.map(|(old, new)| format!(" (driver {old}, now {new})")).unwrap_or_default(),
                if yardstick.read(record) == Reading::Below { "worse" } else { "no worse" },
                if is_for_noise { "noise of this test" } else { "tolerance" },
                (10.0 * percent(yardstick.floor).abs()).round() / 10.0,
            )
        }
        Source::Fleet { gpus } => {
            format!("An outlier: {change:+.0}% against the median of {expected} over {gpus} GPUs.")
        }
        Source::OtherPairs | Source::OtherGpus { .. } => format!("The other pairs carry {expected}."),
        Source::Ports { is_count_known: true, .. } => {
            format!("A host's network ports carry {expected}, and a run is normal from {floor} up.")
        }
        Source::Ports { .. } => format!("One network port carries {expected}."),
        Source::Port { sign: Some(sign), .. } => voice.words(
            &Message(vec![
                Piece::Sign(sign),
                format!(", and one is normal from {:.0}% of that.", 100.0 * yardstick.floor / yardstick.expected)
                    .into(),
            ]),
            &record.document.name,
        ),
        Source::Port { gigabits, sign: None } => {
            format!("That fills a port of {gigabits} Gb/s. If this port is faster, add `ibstat` to the output.")
        }
        Source::BestNetwork => {
            format!("Even the best network would give these GPUs only about {expected}.")
        }
        Source::Twin(twin) => {
            let gpu = twin.setup().gpu_index.filter(|index| Some(*index) != record.setup().gpu_index);
            let who = gpu.map_or_else(|| "A like run".to_owned(), |index| format!("GPU {index}"));
            voice.words(
                &Message(vec![who.into(), " gives ".into(), Piece::Figure(twin), ".".into()]),
                &record.document.name,
            )
        }
        Source::Healthy(fit) => {
            let spec = &record.setup().spec;
            let source = match (fit.level, fit.lesser_share) {
                (_, Some(share)) => format!(
                    "{:.0}% of the limit, as {}",
                    100.0 * share,
                    match record.bound().part() {
                        Part::Cores => "some compilers and types reach no more",
                        Part::HostLink => "many laptops have fewer lanes",
                        _ => "a pair has only some of the links on many boards",
                    }
                ),
                (Level::General, _) => "what cards reach in general".to_owned(),
                (Level::AllCards, _) => count(fit.count, "healthy card"),
                (Level::Maker, _) => count(fit.count, &format!("healthy {} card", spec.vendor.name())),
                (Level::Architecture, _) => {
                    count(fit.count, &format!("healthy {} card", spec.architecture.map_or("", |own| &own.name)))
                }
                (Level::Card, _) => format!(
                    "{} of this card",
                    count(fit.count, if fit.is_of_neighbours { "other run" } else { "healthy run" })
                ),
            };
            // The floor is that of the fastest card of the name, and what is expected lies among them all.
            if record.result.figure.better.merit(yardstick.floor - yardstick.expected) > 0.0 {
                return format!("Any card of that name is normal from {floor} {onward}, going by {source}.");
            }
            format!("Usual is {expected}, and normal from {floor} {onward}, going by {source}.")
        }
    }
}

fn pinning_advice(record: Record<'_>, option: &str) -> String {
    let has_asked =
        record.result.figure.params.pairs().any(|(name, value)| option.ends_with(&format!("{name}={value}")));
    if has_asked {
        "This driver has no pinned memory, so the copy follows the host.".to_owned()
    } else {
        format!("Pageable memory follows the host; `{option}` measures the link itself.")
    }
}

/// Why a figure of this test says little, if it does.
fn caveat(record: Record<'_>, yardstick: Yardstick<'_>) -> Option<String> {
    let own_words = record.result.test().caveats().find_map(|caveat| match caveat {
        Caveat::SaysLittle(words) => Some(as_sentence(words)),
        Caveat::PinsWith(option) if record.bound() == Bound::PageableCopy => Some(pinning_advice(record, option)),
        _ => None,
    });
    let general = if record.bound() == Bound::PageableCopy {
        "This copy follows the host more than the link."
    } else {
        "This test need not load a card fully."
    };
    let Source::Healthy(fit) = yardstick.source else { return None };
    let is_wide = record.result.figure.expectation.is_of_browser() && fit.level == Level::General;
    let of_browser = is_wide.then(|| "A browser has run it, so this range is wide.".to_owned());
    of_browser.or((!fit.is_telling && fit.lesser_share.is_none()).then(|| own_words.unwrap_or(general.to_owned())))
}

/// Why a figure has no verdict, and the question that would settle it.
pub(super) fn missing_fact(gap: Gap, record: Record<'_>, voice: Voice) -> (String, Option<String>) {
    let (card, test) = (record.result.device().unwrap_or("card"), record.result.test());
    let own_words = test.caveats().find_map(|caveat| match (caveat, gap) {
        (Caveat::MayMoveNothing(words), Gap::MayMoveNothing) | (Caveat::SaysLittle(words), Gap::LooseTest) => {
            Some(as_sentence(words))
        }
        (Caveat::PinsWith(option), Gap::LooseTest) => Some(pinning_advice(record, option)),
        _ => None,
    });
    const MEASURE: &str = "What does `agg run` or clpeak give on this card?";
    let (why, question, remedy): (&str, &str, _) = match gap {
        Gap::Device => ("The text does not say which card ran.", "Which card was it?", Some(Remedy::NameCard)),
        Gap::Model => (
            &format!("That is normal for some versions of the {card}, and low for others."),
            "Which one is it, and with which memory?",
            Some(Remedy::NameModel),
        ),
        Gap::LanguageModel => match record.inference().and_then(|run| run.name) {
            Some(name) => (
                &format!("The text does not say how much {name} reads for each token."),
                "How large is it, with which quantization, and how much of it is active?",
                Some(Remedy::NameLanguageModel),
            ),
            None => ("The text does not say which model ran.", "Which one was it?", Some(Remedy::NameLanguageModel)),
        },
        Gap::Clock => ("The clock is unknown.", "At which clock did the card run?", Some(Remedy::GiveClock)),
        Gap::Catalog if record.setup().spec.year.is_none() => {
            (&format!("The catalog has no model named {card}."), "Which model is it?", Some(Remedy::NameModel))
        }
        Gap::Catalog => (
            &format!("The catalog has no limit for the {} of the {card}.", test_words(record)),
            "What does its maker give?",
            Some(Remedy::AddModel),
        ),
        Gap::BusyHost => (
            "The link is whole, and the copies swing. That is the host's doing, such as a busy neighbour, and not the card's.",
            "What do they give while the host is idle?",
            None,
        ),
        Gap::Network if is_of_port(record) => {
            ("The port sets the limit.", "Which rate does `ibstat` give for it?", None)
        }
        Gap::Network => (
            "The network sets the limit.",
            "How many ports does a host have, and how fast are they, as in `8 x 400Gb/s`?",
            None,
        ),
        Gap::TooSmall => {
            ("Only large transfers and narrow vectors can load a card.", "What does the test give with those?", None)
        }
        Gap::LooseTest if record.bound().part() == Part::PeerLinks => (
            "Healthy GPUs can be this slow where their traffic has to cross the CPU.",
            "How are they joined, and what does a copy between two of them give?",
            None,
        ),
        Gap::LooseTest if record.inference().is_some() => ("", "What does llama-bench give with this model?", None),
        Gap::LooseTest => ("A healthy card can be this slow in this test.", MEASURE, None),
        Gap::FewRuns => (
            "This is slower than expected, but too few such runs are known to call it a fault.",
            MEASURE,
            Some(Remedy::GivePeers),
        ),
        Gap::NoRuns => ("No limit and no healthy run is known for this test.", MEASURE, Some(Remedy::GivePeers)),
        Gap::Cpu => {
            ("This ran on a CPU, which has no limit to go by.", "Was a GPU meant? Then select it in the tool.", None)
        }
        Gap::UnlikeCards => {
            ("Several kinds of card ran together, so no one limit holds.", "What does each kind give by itself?", None)
        }
        Gap::Marked if record.inference().is_some() => (
            &format!("The card's limit does not hold for this: {}.", test.marks().join(", ")),
            "What does llama-bench give with this model?",
            None,
        ),
        Gap::Marked => {
            (&format!("The card's limit does not hold for this: {}.", test.marks().join(", ")), MEASURE, None)
        }
        Gap::SharedMemory => {
            ("An integrated GPU uses the host's memory.", "How fast is that memory?", Some(Remedy::AddModel))
        }
        Gap::EmulatedLocalMemory => {
            ("OpenCL emulates this card's local memory in DRAM, so it has no limit of its own.", "", None)
        }
        Gap::MayMoveNothing => {
            ("Mapping a buffer may copy nothing, so this rate says nothing about the card.", "", None)
        }
    };
    (
        own_words.unwrap_or(why.to_owned()),
        (!question.is_empty()).then(|| question.to_owned() + remedy.map_or("", |own| voice.remedy(own))),
    )
}

/// Such as `85% of the DRAM limit of 936 GB/s`.
fn share_of_limit(record: Record<'_>, least: f64, most: f64) -> String {
    let (result, setup, bound) = (record.result, record.setup(), record.bound());
    let name = match bound {
        Bound::FirstSeconds => return format!("{:.0}% of the rate of its first seconds.", result.value()),
        Bound::LocalMemory | Bound::Broadcast => "local memory".to_owned(),
        Bound::L1Cache => "L1 cache".to_owned(),
        Bound::Dram | Bound::DramCopy | Bound::Cache => "DRAM".to_owned(),
        Bound::Peer | Bound::PeerBothWays if setup.spec.nvlink.is_some() => "NVLink".to_owned(),
        _ if peaks::over_bridge(result.figure, &setup.spec).is_some() => "bridge's".to_owned(),
        Bound::Peer | Bound::PeerBothWays if setup.spec.xgmi.is_some() => "xGMI".to_owned(),
        Bound::MatrixFp16 if !setup.spec.has_matrix_units() => "FP16 or FP32".to_owned(),
        _ if bound.scales_with_cores() => bound.name().to_uppercase().replace("MATRIX_", "matrix "),
        _ if setup.spec.host_link.is_some() => "NVLink-C2C".to_owned(),
        _ => setup.spec.pcie.or(setup.link).map_or_else(String::new, |link| link.to_string()),
    };
    let limit = if least == most {
        result.show(most)
    } else {
        format!("{} ({} on the slowest card of that name)", result.show(most), result.show(least))
    };
    let directions = match bound {
        Bound::PinnedCopy | Bound::Peer => " (one direction; the advertised figure counts both)",
        Bound::HostBothWays | Bound::PeerBothWays => " (both directions)",
        _ => "",
    };
    format!("{:.0}% of the {name} limit of {limit}{directions}.", 100.0 * result.value() / most)
}
