//! Why one figure has its verdict.

use super::clues::{clue, sign};
use crate::judge::{
    Explanation, Gap, Judgement, LimitRange, ListingReason, Outlier, Reason, SinceBaseline, Subject, Unmet, Usual,
    UsualFrom, Verdict,
};
use crate::record::{Better, Bound, Caveat, Dimension, Listing, Part, Record, peaks};
use crate::render::count;

/// One or more whole sentences.
pub(crate) fn reason(judgement: &Judgement<'_>) -> String {
    let shown = judgement.record().zip(judgement.clue.as_ref()).map(|(record, own)| clue(own, record));
    [Some(grounds(judgement)), shown].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// What the figure was held against.
pub(super) fn grounds(judgement: &Judgement<'_>) -> String {
    let record = match (judgement.subject, &judgement.reason) {
        (Subject::Result(record) | Subject::Lacking(record), _) => record,
        (Subject::Listing(listing, ..), _) => return of_listing(listing, judgement),
        (Subject::Sign(own), _) if judgement.is_alarm() => return sign(own),
        (Subject::Sign(_), _) => {
            return "The listing shows nothing wrong; only a benchmark can tell the card's speed.".to_owned();
        }
        (Subject::Node, Reason::Unmet(unmet)) => return format!("The node {}.", lack(unmet)),
        (Subject::Node, _) => unreachable!("only a rule is about a whole node"),
    };
    let mut sentences = Vec::new();
    sentences.extend(judgement.since_baseline.as_deref().map(|change| since_baseline(record, change)));
    sentences.extend(judgement.outlier.map(|outlier| as_outlier(record, outlier)));
    // The baseline has set the verdict, so what is usual for other cards would only contradict it.
    let has_other_verdict =
        judgement.since_baseline.is_some() && judgement.usual.is_none() && judgement.verdict != Verdict::Impossible;
    if !has_other_verdict {
        sentences.push(of_result(record, judgement));
    }
    // A straggler is slow for its fleet, whatever other cards do.
    sentences.extend(
        judgement
            .usual
            .filter(|_| judgement.verdict == Verdict::Low || !judgement.is_straggler())
            .map(|usual| usual_range(record, usual)),
    );
    if let (Some(others), Reason::ByOthers { .. }, false) = (judgement.others, &judgement.reason, has_other_verdict) {
        let (runs, median) = (count(others.runs, "other run"), record.result.show(others.median));
        sentences.push(format!("By {runs} of this {}, {median} is to be expected.", others.of.name()));
    }
    if let Some((implied, stated)) = judgement.implied_clock.zip(record.setup().clock) {
        sentences.push(format!(
            "The card's runs at other clocks contradict the stated {}: they imply {implied}.",
            stated.value
        ));
    }
    sentences.join(" ")
}

/// What a node lacks, as the rest of a sentence that starts with the node.
pub(super) fn lack(unmet: &Unmet) -> String {
    match unmet {
        Unmet::Gpus { found, required } => format!("shows {} where the rules ask for {required}", count(*found, "GPU")),
        Unmet::Device { found, required } => format!("has the {found} where the rules ask for the {required}"),
        Unmet::Test { name, line } => format!("has no result of {name}, which line {line} of the rules asks for"),
    }
}

fn usual_range(record: Record<'_>, usual: Usual) -> String {
    let (floor, typical) = (record.result.show(usual.floor), record.result.show(usual.typical));
    let in_tests = |is_same_test: bool| if is_same_test { "" } else { " in similar tests" };
    let source = match usual.from {
        UsualFrom::Rule { line } => {
            let side = if record.result.figure.better == Better::Higher { "least" } else { "most" };
            return format!("Line {line} of the rules asks for at {side} {floor}.");
        }
        UsualFrom::Card { runs, is_same_test } => {
            format!("{} of this card{}", count(runs, "healthy run"), in_tests(is_same_test))
        }
        UsualFrom::Architecture { runs, is_same_test } => {
            let spec = &record.setup().spec;
            let memory = match record.bound().part() {
                Part::Memory if spec.has_hbm => " with HBM",
                Part::Memory if spec.is_integrated => " with shared memory",
                Part::Memory => " with GDDR",
                _ => "",
            };
            let architecture = spec.architecture.map_or("its architecture", |own| &own.name);
            format!("{} of {architecture}{memory}{}", count(runs, "healthy run"), in_tests(is_same_test))
        }
        UsualFrom::GeneralShare => "the share of the limit that cards reach in general".to_owned(),
    };
    format!("Usual is {typical}, and normal from {floor} up, by {source}.")
}

fn since_baseline(record: Record<'_>, change: &SinceBaseline<'_>) -> String {
    let drivers = match (&change.before.setup().driver, &record.setup().driver) {
        (Some(old), Some(new)) if old != new => format!(" (driver {old}, now {new})"),
        _ => String::new(),
    };
    format!(
        "{:+.1}% against the baseline's {}{drivers}, {} than the {} of {}%.",
        100.0 * (record.result.value() / change.runs.median - 1.0),
        record.result.show(change.runs.median),
        if change.is_worse { "worse" } else { "no worse" },
        if change.is_for_noise { "noise of this test" } else { "tolerance" },
        (1e3 * change.tolerance).round() / 10.0,
    )
}

fn as_outlier(record: Record<'_>, Outlier { median, gpus, .. }: Outlier) -> String {
    let gpu = record.setup().gpu_index.map_or_else(String::new, |index| format!(" GPU {index}"));
    let gap = 100.0 * (record.result.value() - median) / median;
    format!("Outlier{gpu}: {gap:+.0}% against the median of {} over {gpus} GPUs.", record.result.show(median))
}

fn of_result(record: Record<'_>, judgement: &Judgement<'_>) -> String {
    match &judgement.reason {
        Reason::OwnCheckFailed => "The tool's own check of the data failed, so the rate means nothing.".into(),
        Reason::MayMoveNothing(own_words) => {
            own_words.unwrap_or("Mapping a buffer may copy nothing, so this rate says nothing about the card.").into()
        }
        Reason::Implausible => {
            "This is an order of magnitude off what the hardware can do: the kernel most likely failed \
            to start, or the timer failed."
                .into()
        }
        Reason::FellBackToCpu => "The tool fell back to the CPU, so this is the CPU's result.".into(),
        Reason::NoLimit(gap) => why_no_limit(*gap, record),
        Reason::ByOthers { ratio } => {
            format!("No limit is known; this is {:.0}% of what other runs give.", 100.0 * ratio)
        }
        Reason::Compared(explanation) => match judgement.limit {
            Some(limit) => format!("{}{}", share_of_limit(record, limit), explained(explanation, record)),
            None => format!("No limit is known{}", explained(explanation, record)),
        },
        Reason::BelowTwin(twin) => {
            let gpu = twin.setup().gpu_index.filter(|index| Some(*index) != record.setup().gpu_index);
            let place = gpu.map_or_else(|| "the same machine".to_owned(), |index| format!("GPU {index}"));
            format!("On line {}, {place} gives {}.", twin.result.line(), twin.result.show(twin.result.value()))
        }
        Reason::AsFastAsOneHost => {
            "At its best size the run is as fast as one within a host, so the network holds nothing back.".into()
        }
        Reason::OverSockets => {
            "The network sets the limit, and plain sockets carry a fraction of what GPUs need.".into()
        }
        Reason::LowClock { measured, reference } => {
            format!("It was measured at {measured}, where the card's reference clock is {reference}.")
        }
        Reason::FewerUnits => "The figure is that of a smaller card.".into(),
        Reason::Offloaded => format!(
            "The run is marked as: {}. The range below is for a model that is all on the GPU.",
            record.result.test().marks().join(", ")
        ),
        Reason::AgainstNetwork { limit, is_count_known } => {
            let (share, limit) = (100.0 * record.result.value() / limit, record.result.show(*limit));
            if *is_count_known {
                format!(
                    "{share:.0}% of the {limit} that a host's network ports carry; a run is normal if its best size reaches 70%."
                )
            } else {
                format!(
                    "{share:.0}% of the {limit} that one network port carries; to judge it, say how many a host has, as in `8 x 400Gb/s`."
                )
            }
        }
        Reason::MissingFromNode { holders, nodes } => {
            format!("{holders} of {nodes} nodes have this result and this one has not.")
        }
        Reason::MissingSinceBaseline => {
            let (file, line) = (&record.document.name, record.result.line());
            format!("The baseline has this result, at {file}:{line}, and today's files have not.")
        }
        Reason::Listing(_) | Reason::ShownBySign | Reason::Unmet(_) => unreachable!("these are not about a result"),
    }
}

fn why_no_limit(gap: Gap, record: Record<'_>) -> String {
    let spec = &record.setup().spec;
    let why = match gap {
        Gap::Marked if record.result.test().caveats().any(|caveat| caveat == Caveat::IsCollective) => {
            "The network sets the limit, and the output does not state it; add a line such as `8 x 400Gb/s` for a host's ports."
        }
        Gap::Marked => {
            &format!("The card's limit does not hold for this: {}.", record.result.test().marks().join(", "))
        }
        Gap::Device if record.result.run.unresolved.as_ref().is_some_and(|own| own.lack.is_none()) => {
            "This is of unlike cards together, for which no one limit holds."
        }
        Gap::Device => "The device is unknown; supply it with --device NAME.",
        Gap::RanOnCpu => {
            "This ran on a CPU, for which there is no limit to go by; if a GPU was meant, select it in the tool."
        }
        Gap::EmulatedLocalMemory => "OpenCL emulates this card's local memory in DRAM, so it has no limit of its own.",
        Gap::MetricHasNone => "No hardware limit is known for this metric, and no other run of this card is at hand.",
        Gap::Clock => "The clock is unknown; supply it with --clock MHZ.",
        Gap::IntegratedGpu => "An integrated GPU has no link and uses the host's memory, whose speed is not known.",
        Gap::Catalog if spec.units.is_some() && spec.dram.is_some() && spec.size_range.is_none() => {
            "The catalog has this card, but not its limit for this test."
        }
        Gap::Catalog => {
            "The catalog lacks the limit for this device; name the exact model with --device NAME, or add it \
            with --catalog FILE."
        }
    };
    why.to_owned()
}

/// Such as `85% of the DRAM limit of 936 GB/s`.
fn share_of_limit(record: Record<'_>, LimitRange { least, most }: LimitRange) -> String {
    let (result, setup, bound) = (record.result, record.setup(), record.bound());
    let name = match bound {
        Bound::FirstSeconds => return format!("{:.0}% of the rate of its first seconds", result.value()),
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
        format!("{} to {}, by the model", result.show(least), result.show(most))
    };
    let directions = match bound {
        Bound::PinnedCopy | Bound::Peer => " (one direction; the advertised figure counts both)",
        Bound::HostBothWays | Bound::PeerBothWays => " (both directions)",
        _ => "",
    };
    format!("{:.0}% of the {name} limit of {limit}{directions}", 100.0 * result.value() / most)
}

/// The rest of a sentence that starts with the share of the limit.
fn explained(explanation: &Explanation, record: Record<'_>) -> String {
    use Explanation::*;
    let cause: &str = match explanation {
        Usual | AtLimit | BelowUsual | BelowMatrix => return ".".to_owned(),
        UsualAtBest { line } => &format!("a run is judged by its best figure, and that on line {line} is normal."),
        TooSmallToTell => "only large transfers and narrow vectors can load a card, so run those too.",
        StagedInHost => "without peer access the copy goes through host memory.",
        Pageable => {
            let option = record
                .result
                .test()
                .caveats()
                .find_map(|caveat| if let Caveat::PinsWith(option) = caveat { Some(option) } else { None });
            let how = option.map_or_else(|| "`agg run`".to_owned(), |option| format!("`{option}`"));
            &format!(
                "this is pageable memory, which follows the host and not the link; {how} measures the link itself."
            )
        }
        NeedNotLoadCores => "this test need not load a card fully, so no share is usual.",
        NeedNotFillPath => "this test need not fill the link or the memory, so no share is usual.",

        Broadcast => "a broadcast counts once for each reader, so it may pass the limit.",
        FitsCache => "the data is small enough to come from a cache.",
        Fp64OnMatrixUnits => "this card does FP64 matrix products on its matrix units, at up to twice that.",
        CacheOrOverclock => "a cache, compression or a memory overclock can do that.",
        BeyondAnyMemory => "no cache or overclock explains that; check that the device is the one named.",
        Quirk(own_words) => own_words,
        UncertainLimit => "this architecture's limit for it is not certain.",
        ContradictsStatedClock { stated, implied } => &format!(
            "the result contradicts the stated {stated} and implies at least {implied}; read the clock under load."
        ),
        AboveReferenceClock { implied } => &format!("the card ran above its reference clock, at {implied} or more."),
        AboveModelsClocks => "the card ran above the reference clock of its models.",
        Boosts { printed, implied } => {
            &format!("the card boosts past the {printed} that is printed, to {implied} or more.")
        }
        BeyondAnyClock { implied } => &format!(
            "it would take {implied}; check the device and its unit count, or suspect that the compiler removed work."
        ),
        UnlistedBridge => "the cards are joined by more than PCIe, such as a bridge that the catalog does not list.",
        HostNvlink => "this host may reach the card over NVLink.",
        BeyondLink => "the card's own link cannot carry that; check that the device is the one named.",

        SomeNvlinks => "this pair has some of the card's links, as on boards without a switch.",
        MeshWithoutLink => "this pair has no NVLink of its own and goes over PCIe, as in most meshes.",
        MobileLanes => "that fits fewer lanes or an older generation, which is how many laptops wire their GPU.",
        UncertainlyReached => "this architecture's limit for it is not certain, and drivers differ in reaching it.",
    };
    format!(": {cause}")
}

fn of_listing(listing: &Listing, judgement: &Judgement<'_>) -> String {
    let Reason::Listing(reason) = judgement.reason else { unreachable!("a listing has reasons of its own") };
    let against = |reference: String| match judgement.verdict {
        Verdict::AboveReference => {
            format!("Above the reference of {reference}: an overclocked board, or the driver prints its highest boost.")
        }
        Verdict::Low => format!(
            "Well below the reference of {reference}; check power limits and locked clocks, or whether it is a laptop \
             version."
        ),
        _ => format!("Fits the reference of {reference}."),
    };
    match reason {
        ListingReason::Faulty(fault) => format!("The listing is off: {}.", fault.message),
        ListingReason::Units(units) => {
            format!("The catalog has {} {}s for this model.", units.0, listing.setup.spec.unit_name())
        }
        ListingReason::LanesAUnit(lanes) => format!("{lanes} cores a unit, as the architecture has."),
        ListingReason::ReferenceClock(clock) => against(clock.to_string()),
        ListingReason::ReferenceBandwidth(bandwidth) => against(Dimension::Bytes.show(bandwidth)),
        ListingReason::NoReference => {
            "The catalog has no value to hold this against; add the model with --catalog FILE.".to_owned()
        }
    }
}
