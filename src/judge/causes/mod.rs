//! Names the cause of each slow figure, where a line of the paste or the GPU's other figures show it.

mod chip;
mod host_link;
mod peer_links;

pub(super) use peer_links::shown as shown_for_peers;

use foldhash::{HashMap, HashSet};

use super::clue::{Cause, Clue};
use super::judgement::{Explanation, Judgement, ListingReason, Reason, Subject, Verdict};
use super::machine::{Machines, bus_of};
use super::sweeps;
use crate::record::{Bound, Fact, Id, Part, Record, Sign};

/// A cause, if one is shown, and what shows it or rules one out.
type Found<'a> = Option<(Option<Cause>, Clue<'a>)>;

/// How one part of a GPU does, over all the tools that ran on it.
#[derive(Clone, Copy, Default)]
struct PartState<'a> {
    /// A figure that shows the part to be sound.
    sound: Option<Record<'a>>,
    /// The fastest figure that is slow.
    slow: Option<Record<'a>>,
    /// The least share of what it should be that a figure has.
    least_share: Option<f64>,
}

/// The state of each part of each GPU.
struct Gpus<'a> {
    parts: HashMap<(Id, Part), PartState<'a>>,
    /// The cards of which a machine has several, so that the index tells them apart.
    several: HashSet<Id>,
    /// The cards whose listing has too few units.
    short_of_units: HashMap<(usize, Option<&'a str>), Clue<'a>>,
}

fn card_key(judgement: &Judgement<'_>) -> Id {
    Id(judgement.node as u64).and(judgement.author().unwrap_or_default()).and(judgement.device().unwrap_or_default())
}

impl<'a> Gpus<'a> {
    fn new(judgements: &[Judgement<'a>]) -> Self {
        let mut first_index: HashMap<Id, u16> = HashMap::default();
        let mut gpus =
            Self { parts: HashMap::default(), several: HashSet::default(), short_of_units: HashMap::default() };
        for judgement in judgements {
            if judgement
                .gpu_index()
                .is_some_and(|index| *first_index.entry(card_key(judgement)).or_insert(index) != index)
            {
                gpus.several.insert(card_key(judgement));
            }
            gpus.short_of_units
                .extend(listed_units(judgement).map(|clue| ((judgement.node, judgement.device()), clue)));
        }
        for judgement in judgements.iter().filter(|judgement| judgement.is_best) {
            let Some(record) = judgement
                .record()
                .filter(|record| record.bound().part() == Part::PeerLinks || sweeps::pair(*record).is_none())
            else {
                continue;
            };
            let state = gpus.parts.entry((gpus.key(judgement, judgement.gpu_index()), judgement.part())).or_default();
            let fills_link = record.bound() == Bound::PageableCopy
                && judgement.limit.is_some_and(|limit| (0.6..1.0).contains(&(record.result.value() / limit.most)));
            let may_be_cached = judgement.part() == Part::Memory && judgement.verdict == Verdict::AboveReference;
            if judgement.is_slow() {
                state.slow = state.slow.filter(|known| known.result.value() > record.result.value()).or(Some(record));
                state.least_share = state.least_share.into_iter().chain(judgement.share_of_expected()).reduce(f64::min);
            } else if fills_link || (judgement.vouches() && !may_be_cached) {
                state.sound = state.sound.or(Some(record));
            }
        }
        gpus
    }

    fn key(&self, judgement: &Judgement<'_>, index: Option<u16>) -> Id {
        let card = card_key(judgement);
        card.and_number(index.filter(|_| self.several.contains(&card)).map_or(u64::MAX, u64::from))
    }

    fn part_of(&self, judgement: &Judgement<'_>, index: Option<u16>, part: Part) -> PartState<'a> {
        self.parts.get(&(self.key(judgement, index), part)).copied().unwrap_or_default()
    }

    fn part(&self, judgement: &Judgement<'_>, part: Part) -> PartState<'a> {
        self.part_of(judgement, judgement.gpu_index(), part)
    }
}

fn listed_units<'a>(judgement: &Judgement<'a>) -> Option<Clue<'a>> {
    let (Subject::Listing(listing, ..), Reason::Listing(ListingReason::Faulty(_))) =
        (judgement.subject, &judgement.reason)
    else {
        return None;
    };
    let (shown, least) = (listing.compute_units?, listing.setup.spec.units?);
    (judgement.verdict == Verdict::Low).then_some(Clue::FewerUnits { shown, least, line: Some(listing.line) })
}

/// What a listing adds to the figures that are not low by themselves.
fn by_signs_alone<'a>(judgements: &mut [Judgement<'a>], machines: &Machines<'a>) {
    if machines
        .by_owner
        .values()
        .flatten()
        .all(|(_, sign)| sign.tool.is_none() && !matches!(sign.fact, Fact::Slowdown(_) | Fact::SharedRun))
    {
        return;
    }
    let gpus = Gpus::new(judgements);
    for judgement in judgements.iter_mut().filter(|own| own.is_best && own.cause.is_none() && !own.is_alarm()) {
        let Some(record) = judgement.record().filter(|record| sweeps::pair(*record).is_none()) else { continue };
        if record.bound() == Bound::PageableCopy && gpus.part(judgement, Part::HostLink).sound.is_none() {
            if let Some(clue) = host_link::of_pageable_copy(record, &machines.signs_of(judgement)) {
                (judgement.verdict, judgement.reason) = (Verdict::Low, Reason::Compared(Explanation::BelowUsual));
                judgement.explain(Some(Cause::Link), clue);
            }
        } else if matches!(judgement.part(), Part::Cores | Part::Memory) {
            chip::weigh_signs(judgement, &machines.signs_of(judgement));
        }
    }
}

pub(super) fn name<'a>(judgements: &mut [Judgement<'a>], machines: &Machines<'a>) {
    by_signs_alone(judgements, machines);
    if !judgements.iter().any(Judgement::is_slow) {
        return;
    }
    let gpus = Gpus::new(judgements);
    let mut by_sweep: HashMap<Id, (Option<Cause>, Clue<'a>)> = HashMap::default();
    for judgement in judgements.iter_mut().filter(|judgement| judgement.is_slow()) {
        let Some(record) = judgement.record() else {
            judgement.cause = listed_units(judgement).map(|_| Cause::FewerUnits);
            continue;
        };
        judgement.bus = bus_of(judgement);
        let is_open = judgement.cause.is_none()
            || judgement.part() == Part::PeerLinks
            || matches!(judgement.reason, Reason::LowClock { .. });
        if !is_open || !(judgement.is_best || judgement.is_straggler()) {
            continue;
        }
        let signs = machines.signs_of(judgement);
        let found = match judgement.part() {
            Part::HostLink if sweeps::pair(record).is_some() => peer_links::by_host_link(judgement, record, &gpus),
            Part::HostLink => host_link::cause(judgement, record, &signs, &gpus),
            Part::PeerLinks => peer_links::cause(judgement, record, &signs, &gpus),
            Part::Cores | Part::Memory | Part::Other => chip::cause(judgement, record, &signs, &gpus),
        };
        if let Some((cause, clue)) = found {
            judgement.explain(cause, clue.clone());
            by_sweep.insert(sweeps::sweep(record), (cause, clue));
        }
    }
    // The other widths and sizes of a run have the cause of its best.
    for judgement in judgements.iter_mut().filter(|judgement| judgement.is_slow() && judgement.clue.is_none()) {
        if let Some((cause, clue)) = judgement.record().and_then(|record| by_sweep.get(&sweeps::sweep(record))) {
            judgement.explain(*cause, clue.clone());
        }
    }
}

/// The first of the signs that shows this cause.
fn first_sign<'a>(signs: &[&'a Sign], cause: Cause, shows_it: &dyn Fn(&Sign) -> bool) -> Option<(Cause, &'a Sign)> {
    Some((cause, *signs.iter().find(|sign| shows_it(sign))?))
}
