//! Holds one result against its limit, against what is usual for its card, and against other runs.

use foldhash::HashMap;

use super::clocks;
use super::clue::{Cause, Clue};
use super::excess::{self, has_doubtful_limit};
use super::judgement::{
    Explanation, Gap, Judgement, LimitRange, Others, PeerGroup, Reason, Subject, Usual, UsualFrom, Verdict,
};
use super::limits::{self, NVLINK, limit_range};
use super::matrices::{Matrices, is_built_without_peer_access};
use super::peers::Peers;
use super::rules::Rules;
use super::sweeps;
use super::usual::HealthyRuns;
use crate::record::{
    Basis, Bound, Caveat, Figure, Id, Megahertz, Part, ReadDocument, Record, Role, Status, UnitCount, Vendor, peaks,
};

/// Timers and rounded clocks are off by this share.
const TOLERANCE: f64 = 0.015;
/// Even an old host stages pageable memory this fast, in bytes a second.
const SLOW_HOST: f64 = 2e9;

/// Judges the results of one document, each in the light of the others.
pub(super) struct DocumentJudge<'j, 'a> {
    others: &'j Peers,
    healthy: &'j HealthyRuns,
    rules: &'j Rules,
    matrices: Matrices,
    best: HashMap<Id, Record<'a>>,
    /// By the test and the hardware, since the cells of a large matrix all have the same.
    known_usual: HashMap<Id, Option<Usual>>,
}

impl<'j, 'a> DocumentJudge<'j, 'a> {
    pub fn new(document: &'a ReadDocument, others: &'j Peers, healthy: &'j HealthyRuns, rules: &'j Rules) -> Self {
        let (matrices, best) = (Matrices::new(document), sweeps::best_of_each(Record::all_in(document)));
        Self { others, healthy, rules, matrices, best, known_usual: HashMap::default() }
    }

    pub fn judge(&mut self, record: Record<'a>) -> Judgement<'a> {
        let (limit, best) = (limit_range(record), self.best.get(&sweeps::sweep(record)).copied());
        let mut judgement = Judgement {
            limit,
            is_best: best.is_some_and(|best| std::ptr::eq(best.result.figure, record.result.figure)),
            others: self.others.of(record).filter(|_| record.result.status().is_true()),
            implied_clock: self.contradicting_clock(record),
            ..Judgement::new(
                &record.document.name,
                Subject::Result(record),
                Verdict::Unknown,
                Reason::NoLimit(gap(record)),
            )
        };
        if let Some((verdict, reason)) = without_comparing(record) {
            (judgement.verdict, judgement.reason) = (verdict, reason);
        } else if let Some(clue) = fewer_units(record) {
            (judgement.verdict, judgement.reason) = (Verdict::Low, Reason::FewerUnits);
            judgement.explain(Some(Cause::FewerUnits), clue);
        } else if let Some(reason) = clocks::far_too_low(record) {
            (judgement.verdict, judgement.reason, judgement.cause) = (Verdict::Low, reason, Some(Cause::Throttle));
        } else if !judge_offload(&mut judgement, record) {
            self.compare(&mut judgement, record, best);
        }
        if matches!(judgement.reason, Reason::FellBackToCpu | Reason::NoLimit(Gap::RanOnCpu)) {
            judgement.cause = Some(Cause::CpuFallback);
        }
        judgement
    }

    fn contradicting_clock(&self, record: Record<'_>) -> Option<Megahertz> {
        let stated =
            record.setup().clock.filter(|clock| matches!(clock.evidence.basis, Basis::Stated | Basis::User))?;
        self.others.implied_clock(record).filter(|implied| (implied.0 / stated.value.0 - 1.0).abs() > TOLERANCE)
    }

    fn usual(&mut self, record: Record<'_>, limit: Option<LimitRange>) -> Option<Usual> {
        let size = record.result.test().number(Role::TransferSize).unwrap_or(0);
        let hardware = Id(record.result.figure.run.into()).and_number(limit.map_or(0, |limit| limit.least.to_bits()));
        let key = sweeps::test_of_sweep(record)
            .and_number(hardware.0)
            .and_number(size)
            .and_number(record.result.test().width().unwrap_or(0));
        *self.known_usual.entry(key).or_insert_with(|| self.healthy.usual(record, limit))
    }

    fn compare(&mut self, judgement: &mut Judgement<'a>, record: Record<'a>, best: Option<Record<'a>>) {
        let share = judgement.limit.map(|limit| record.result.value() / limit.most);
        let of_rule = self.rules.usual(record);
        let breaks_rule = of_rule.is_some_and(|rule| !reaches(best.unwrap_or(record), rule));
        let in_matrix = self.matrices.judge(record).filter(|_| of_rule.is_none());
        let (verdict, explanation) = match (in_matrix, share) {
            (Some((cause, clue)), _) => {
                let is_by_design = matches!(clue, Clue::BuiltWithoutPeerAccess);
                judgement.explain(cause, clue);
                if is_by_design { staged(record, judgement.limit) } else { (Verdict::Low, Explanation::BelowMatrix) }
            }
            (None, Some(share)) if share > 1.0 + TOLERANCE && !breaks_rule => excess::explain(record, share),
            (None, Some(share)) if share > 1.0 && !breaks_rule => (Verdict::Normal, Explanation::AtLimit),
            _ => match (of_rule.or_else(|| self.usual(best.unwrap_or(record), judgement.limit)), judgement.limit) {
                (Some(usual), _) => against_usual(judgement, record, best, usual),
                (None, Some(limit)) => at_any_share(judgement, record, best, limit),
                (None, None) => {
                    if let Some(judged) = by_others(record, judgement.others) {
                        (judgement.verdict, judgement.reason) = judged;
                    }
                    return;
                }
            },
        };
        (judgement.verdict, judgement.reason) = (verdict, Reason::Compared(explanation));
    }
}

fn reaches(record: Record<'_>, usual: Usual) -> bool {
    record.result.figure.better.merit(record.result.value() - usual.floor) >= 0.0
}

fn against_usual<'a>(
    judgement: &mut Judgement<'a>,
    record: Record<'a>,
    best: Option<Record<'a>>,
    usual: Usual,
) -> (Verdict, Explanation) {
    let judged = match best {
        _ if reaches(record, usual) => (Verdict::Normal, Explanation::Usual),
        Some(best) if reaches(best, usual) => {
            if record.bound().part() == Part::HostLink && record.result.test().ends() != best.result.test().ends() {
                judgement.explain(Some(Cause::Numa), Clue::FarCpu);
            }
            return (Verdict::Normal, Explanation::UsualAtBest { line: best.result.line() });
        }
        None => return (Verdict::Unknown, Explanation::TooSmallToTell),
        Some(_) if matches!(usual.from, UsualFrom::Rule { .. }) => (Verdict::Low, Explanation::BelowUsual),
        Some(best) => match by_design(judgement, best, usual) {
            Some(excused) => return excused,
            None => (Verdict::Low, Explanation::BelowUsual),
        },
    };
    judgement.usual = Some(usual);
    judged
}

/// The verdict on a figure below the usual range, if the machine may be built so or the range may be wrong.
fn by_design(judgement: &mut Judgement<'_>, best: Record<'_>, usual: Usual) -> Option<(Verdict, Explanation)> {
    let (spec, value) = (&best.setup().spec, best.result.value());
    match best.bound().part() {
        Part::HostLink if spec.is_mobile => {
            let (whole, lesser) = (judgement.limit?.most, if spec.pcie?.lanes > 8 { &[2.0, 4.0][..] } else { &[2.0] });
            lesser
                .iter()
                .any(|times| (usual.floor..whole).contains(&(times * value)))
                .then_some((Verdict::Normal, Explanation::MobileLanes))
        }
        Part::PeerLinks if is_built_without_peer_access(best) => {
            judgement.explain(Some(Cause::NoP2p), Clue::BuiltWithoutPeerAccess);
            Some(staged(best, judgement.limit))
        }
        Part::PeerLinks if spec.nvlink.is_some() && !limits::is_collective(best) => in_mesh(best),
        Part::Cores if usual.from == UsualFrom::GeneralShare && has_doubtful_limit(best) => {
            Some((Verdict::Unknown, Explanation::UncertainlyReached))
        }
        _ => None,
    }
}

/// On a board without a switch, a pair has one, two or three of a card's NVLinks, or none. On a later board of four,
/// it has a third of them.
fn in_mesh(record: Record<'_>) -> Option<(Verdict, Explanation)> {
    let spec = &record.setup().spec;
    let one_way = record.result.value() / if record.bound() == Bound::PeerBothWays { 2.0 } else { 1.0 };
    if limits::is_switched(record) {
        return (0.72..=1.0)
            .contains(&(3.0 * one_way / spec.nvlink?.0))
            .then_some((Verdict::Normal, Explanation::SomeNvlinks));
    }
    if one_way >= 0.7 * NVLINK {
        return Some((Verdict::Normal, Explanation::SomeNvlinks));
    }
    (one_way >= 0.3 * spec.pcie?.bandwidth()?.0).then_some((Verdict::Normal, Explanation::MeshWithoutLink))
}

/// Copies through the host share its links and its memory, so only a very slow one says anything.
fn staged(record: Record<'_>, limit: Option<LimitRange>) -> (Verdict, Explanation) {
    let is_enough = limit.is_some_and(|limit| record.result.value() >= 0.1 * limit.least);
    (if is_enough { Verdict::Normal } else { Verdict::Unknown }, Explanation::StagedInHost)
}

/// A test without a usual range is normal from a small part of its limit on. Below that, only other runs can tell.
fn at_any_share(
    judgement: &mut Judgement<'_>,
    record: Record<'_>,
    best: Option<Record<'_>>,
    limit: LimitRange,
) -> (Verdict, Explanation) {
    if record.bound().part() == Part::PeerLinks && is_built_without_peer_access(record) {
        judgement.explain(Some(Cause::NoP2p), Clue::BuiltWithoutPeerAccess);
        return staged(best.unwrap_or(record), Some(limit));
    }
    let own_words = |caveat: Caveat| if let Caveat::SaysLittle(words) = caveat { Some(words) } else { None };
    let says_little = record.result.test().caveats().find_map(own_words);
    let (enough, explanation) = match record.bound() {
        _ if let Some(words) = says_little => (0.45 * limit.least, Explanation::Quirk(words)),
        Bound::PageableCopy if sweeps::pair(record).is_some() => (0.2 * limit.least, Explanation::StagedInHost),
        Bound::PageableCopy => (SLOW_HOST.min(0.2 * limit.least), Explanation::Pageable),
        bound if bound.scales_with_cores() => (0.25 * limit.least, Explanation::NeedNotLoadCores),
        // A link of half the width gives less.
        Bound::Peer | Bound::PeerBothWays => (0.45 * limit.least, Explanation::NeedNotFillPath),
        _ => (0.2 * limit.least, Explanation::NeedNotFillPath),
    };
    if best.map_or(0.0, |best| best.result.value()).max(record.result.value()) >= enough {
        return (Verdict::Normal, explanation);
    }
    let by_others = by_others(record, judgement.others).filter(|_| says_little.is_none());
    (by_others.map_or(Verdict::Unknown, |(verdict, _)| verdict), explanation)
}

/// The verdict on a figure whose size does not matter.
fn without_comparing<'a>(record: Record<'_>) -> Option<(Verdict, Reason<'a>)> {
    let own_words = |caveat: Caveat| if let Caveat::MayMoveNothing(words) = caveat { Some(words) } else { None };
    match record.result.status() {
        Status::Failed => Some((Verdict::Failed, Reason::OwnCheckFailed)),
        _ if record.bound() == Bound::Mapping => {
            Some((Verdict::Unknown, Reason::MayMoveNothing(record.result.test().caveats().find_map(own_words))))
        }
        Status::Implausible => Some((Verdict::Impossible, Reason::Implausible)),
        _ if record.setup().fell_back => Some((Verdict::Low, Reason::FellBackToCpu)),
        _ => None,
    }
}

/// Only NVIDIA's and AMD's drivers count units as the catalog does. AMD's may count them in pairs.
fn fewer_units<'a>(record: Record<'_>) -> Option<Clue<'a>> {
    let (setup, spec) = (record.setup(), &record.setup().spec);
    let shown =
        setup.units.filter(|units| units.evidence.basis == Basis::Printed && record.bound().part() == Part::Cores)?;
    let least: UnitCount = spec.units.or(spec.size_range.map(|[(one, _), (other, _)]| one.min(other)))?;
    let is_counted_alike = match spec.vendor {
        Vendor::Nvidia => true,
        Vendor::Amd => !spec.is_integrated && 2 * shown.value.0 != least.0,
        _ => false,
    };
    let is_model = record.result.device() != setup.chip.as_deref() && !spec.is_cpu;
    let line = record.line_of(Some(shown.evidence));
    (is_counted_alike && is_model && shown.value < least).then_some(Clue::FewerUnits {
        shown: shown.value,
        least,
        line,
    })
}

/// Says whether the figure is of a model that may lie partly in the host's memory. The tool does not print how many
/// layers a model has, so only a rate far below that of a whole model on the GPU shows it.
fn judge_offload(judgement: &mut Judgement<'_>, record: Record<'_>) -> bool {
    let test = record.result.test();
    let Some(expectation) = test.benchmark.if_not_offloaded.and_then(|expectation| expectation(test)) else {
        return false;
    };
    let figure = Figure { expectation, ..record.result.figure.clone() };
    let whole = Record { result: crate::Measurement { figure: &figure, ..record.result }, ..record };
    let usual = limit_range(whole).and_then(|limit| limits::general(whole, limit));
    if usual.is_some_and(|usual| !reaches(record, usual)) {
        (judgement.verdict, judgement.reason, judgement.usual) = (Verdict::Low, Reason::Offloaded, usual);
        judgement.cause = Some(Cause::Offload);
    }
    true
}

fn gap(record: Record<'_>) -> Gap {
    let (setup, bound) = (record.setup(), record.bound());
    match () {
        _ if setup.spec.is_cpu => Gap::RanOnCpu,
        _ if setup.device.is_none() => Gap::Device,
        _ if record.is_emulated() => Gap::EmulatedLocalMemory,
        _ if bound == Bound::Nothing && !record.result.test().marks().is_empty() => Gap::Marked,
        _ if !peaks::can_have_peak(record.result.figure) => Gap::MetricHasNone,
        _ if peaks::per_clock(bound, &setup.spec).is_some() && setup.clock.is_none() => Gap::Clock,
        _ if setup.spec.is_integrated && !bound.scales_with_cores() => Gap::IntegratedGpu,
        _ => Gap::Catalog,
    }
}

fn by_others<'a>(record: Record<'_>, others: Option<Others>) -> Option<(Verdict, Reason<'a>)> {
    let others = others.filter(|others| others.median > 0.0 && !record.setup().spec.is_cpu)?;
    let ratio = record.result.value() / others.median;
    // Latencies and the host's own copies differ from one system to the next.
    let is_the_cards = !matches!(record.bound(), Bound::Nothing | Bound::Latency | Bound::PageableCopy);
    let verdict = match record.result.figure.better.scaling(ratio) {
        0.75..=1.35 => Verdict::Normal,
        1.35.. if is_the_cards => Verdict::AboveReference,
        // A built-in tool's test that repeats has a usual range, so one that is left differs by version.
        ..0.6
            if is_the_cards
                && others.runs >= 3
                && others.of == PeerGroup::Card
                && !record.result.run.benchmark.is_built_in =>
        {
            Verdict::Low
        }
        _ => Verdict::Unknown,
    };
    Some((verdict, Reason::ByOthers { ratio }))
}
