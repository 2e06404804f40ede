//! What the listings say by themselves, where no figure tests it.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::clue::{Cause, Clue};
use super::judgement::{Judgement, Reason, Subject, Verdict};
use super::limits::NVLINK;
use super::machine::{Machines, Owner};
use crate::record::{Fact, Id, Part, ReadDocument, Row, Sign, Spec};

/// No GPU has more NVLinks. Later ones have faster ones.
const MOST_NVLINKS: f64 = 18.0;

/// A line that a reader may take for a fault, and that raises no alarm.
#[derive(Clone, Copy)]
pub(crate) struct Remark<'a> {
    pub sign: &'a Sign,
    /// Figures of the part that it is about are normal. Else that part is untested.
    pub is_disproved: bool,
    pub part: Part,
}

/// Whether a GPU has fewer NVLinks up than its model. A card that takes a bridge may well have none.
pub(super) fn lacks_nvlinks(sign: &Sign, spec: &Spec) -> bool {
    let Fact::Nvlinks { up, of } = sign.fact else { return false };
    match spec.nvlink {
        Some(all) => {
            f64::from(up) < (all.0 / NVLINK).floor().min(MOST_NVLINKS)
                || of.is_some_and(|of| up < of && sign.gpu.name.is_none())
        }
        // Some of a bridge's links are up, and too few for its rate.
        None if sign.gpu.name.is_some() => {
            up > 0 && of.is_some() && spec.bridge.is_some_and(|bridge| f64::from(up) * NVLINK < bridge.0)
        }
        None => of.is_some() && (spec.architecture.is_none() || spec.xgmi.is_some()),
    }
}

pub(super) fn holds_clock_down(sign: &Sign) -> bool {
    match sign.fact {
        Fact::PowerLimit { current, usual } => current.0 < 0.9 * usual.0,
        Fact::Slowdown(_) => true,
        _ => false,
    }
}

/// How sure a line is to slow the part that it is about.
#[derive(Clone, Copy, PartialEq)]
enum Weight {
    Fault,
    /// It may be meant, or be so by design.
    Suspect,
    /// A healthy card shows it too.
    Harmless,
}

/// `listed` is the card that another line gives for the same GPU.
fn weigh(sign: &Sign, listed: Option<&Spec>) -> Option<(Weight, Part, Option<Cause>)> {
    let spec = sign.gpu.spec.as_deref().or(listed).copied().unwrap_or_default();
    let is_inactive = matches!(sign.fact, Fact::Nvlinks { of: Some(_), .. }) || sign.gpu.name.is_some();
    Some(match sign.fact {
        Fact::Slowdown(_) | Fact::CutUnderLoad => (Weight::Fault, Part::Cores, Some(Cause::Throttle)),
        Fact::Nvlinks { .. } if is_inactive && lacks_nvlinks(sign, &spec) => {
            (Weight::Fault, Part::PeerLinks, Some(Cause::Nvlink))
        }
        Fact::Lanes { current, most } if current < spec.pcie.map(|own| own.lanes).or(most)? => {
            (if spec.is_mobile { Weight::Harmless } else { Weight::Suspect }, Part::HostLink, Some(Cause::Link))
        }
        Fact::Generation { most: Some(most), .. } if spec.pcie.is_some_and(|own| most < own.generation) => {
            (Weight::Suspect, Part::HostLink, Some(Cause::Link))
        }
        Fact::PowerLimit { .. } if holds_clock_down(sign) => (Weight::Suspect, Part::Cores, Some(Cause::Throttle)),
        Fact::Generation { current, most } if current < most? => (Weight::Harmless, Part::HostLink, None),
        Fact::Redirects(_) => (Weight::Harmless, Part::PeerLinks, Some(Cause::AcsIommu)),
        Fact::NoPeerAccess => (Weight::Harmless, Part::PeerLinks, Some(Cause::NoP2p)),
        Fact::AtPowerLimit => (Weight::Harmless, Part::Cores, Some(Cause::Throttle)),
        Fact::Process(_) | Fact::SharedRun => (Weight::Harmless, Part::Cores, Some(Cause::Shared)),
        _ => return None,
    })
}

/// What the figures of one machine have tested, and the causes that they have been given.
#[derive(Default)]
struct Tested {
    sound: HashSet<Part>,
    slow: HashSet<Part>,
    /// The last row with a figure in each document.
    last_rows: HashMap<Id, Row>,
    causes: HashSet<Cause>,
}

pub(super) fn judge<'a>(
    judgements: &[Judgement<'a>],
    lacking: &[Judgement<'a>],
    machines: &Machines<'a>,
) -> (Vec<Judgement<'a>>, Vec<Remark<'a>>) {
    let mut tested: HashMap<Owner<'a>, Tested> = HashMap::default();
    for judgement in judgements.iter().filter(|judgement| judgement.record().is_some()) {
        let own = tested.entry((judgement.node, judgement.author())).or_default();
        own.sound.extend(judgement.vouches().then(|| judgement.part()));
        own.slow.extend(judgement.is_slow().then(|| judgement.part()));
        own.causes.extend(judgement.cause);
        own.last_rows.extend(judgement.record().map(|record| (record.document.id, record.result.figure.row)));
    }
    let with_lacks: HashSet<usize> = lacking.iter().map(|judgement| judgement.node).collect();
    let (mut verdicts, mut remarks) = (Vec::new(), Vec::new());
    let owners: BTreeMap<_, _> = machines.by_owner.iter().collect();
    for (owner, signs) in owners {
        let mut listing =
            Listing { node: owner.0, tested: tested.get(owner), verdicts: &mut verdicts, remarks: &mut remarks };
        // An error that has cost a node its results is a part of what it lacks.
        let has_stopped = !with_lacks.contains(&owner.0) && listing.judge_errors(signs);
        if !has_stopped {
            listing.judge(signs);
        }
    }
    (verdicts, remarks)
}

/// The listings of one machine.
struct Listing<'l, 'a> {
    node: usize,
    /// `None` where the machine has no figures.
    tested: Option<&'l Tested>,
    verdicts: &'l mut Vec<Judgement<'a>>,
    remarks: &'l mut Vec<Remark<'a>>,
}

impl<'a> Listing<'_, 'a> {
    fn push(&mut self, document: &'a ReadDocument, sign: &'a Sign, verdict: Verdict, cause: Option<Cause>) {
        let judgement = Judgement::new(&document.name, Subject::Sign(sign), verdict, Reason::ShownBySign);
        self.verdicts.push(Judgement { node: self.node, cause, clue: cause.map(|_| Clue::Sign(sign)), ..judgement });
    }

    /// Says whether the machine could not be reached, or has stopped with an error after its last figure.
    fn judge_errors(&mut self, signs: &[(&'a ReadDocument, &'a Sign)]) -> bool {
        let verdict = |&(document, sign): &(&'a ReadDocument, &'a Sign)| {
            let is_last =
                self.tested.and_then(|tested| tested.last_rows.get(&document.id)).is_none_or(|row| *row < sign.row);
            match sign.fact {
                Fact::Unreachable if self.tested.is_none() => Some((document, sign, Verdict::Missing)),
                Fact::Crash if is_last || sign.tool.is_some() => Some((document, sign, Verdict::Failed)),
                _ => None,
            }
        };
        signs
            .iter()
            .find_map(verdict)
            .map(|(document, sign, verdict)| self.push(document, sign, verdict, None))
            .is_some()
    }

    fn judge(&mut self, signs: &[(&'a ReadDocument, &'a Sign)]) {
        let cards: HashMap<Option<u16>, &Spec> =
            signs.iter().filter_map(|(_, sign)| Some((sign.gpu.index, sign.gpu.spec.as_deref()?))).collect();
        let has_lowered_limit = signs.iter().any(|(_, sign)| holds_clock_down(sign));
        let was_cut = signs.iter().any(|(_, sign)| sign.fact == Fact::CutUnderLoad);
        let mut faulty = HashSet::default();
        for &(document, sign) in signs {
            let only_card = cards.values().next().filter(|_| cards.len() == 1);
            let Some((weight, part, cause)) = weigh(sign, cards.get(&sign.gpu.index).or(only_card).copied()) else {
                continue;
            };
            let is_told = |tested: &Tested| {
                tested.slow.contains(&part) || cause.is_some_and(|cause| tested.causes.contains(&cause))
            };
            let is_disproved = self.tested.is_some_and(|tested| tested.sound.contains(&part));
            let is_superfluous =
                matches!(sign.fact, Fact::Process(_)) || (sign.fact == Fact::AtPowerLimit && has_lowered_limit);
            match (weight, self.tested) {
                (_, Some(tested)) if is_told(tested) => {}
                (Weight::Harmless, Some(_)) if is_superfluous => {}
                (_, _) if sign.fact == Fact::CutUnderLoad && faulty.contains(&sign.gpu.index) => {}
                (_, Some(_)) if was_cut && matches!(sign.fact, Fact::Slowdown(_)) => {}
                // A lost link is lost, however well the others make up for it.
                (Weight::Fault, _) | (Weight::Suspect, None)
                    if !is_disproved || part == Part::PeerLinks || sign.fact == Fact::CutUnderLoad =>
                {
                    self.push(document, sign, Verdict::Low, cause);
                    faulty.insert(sign.gpu.index);
                }
                _ => self.remarks.push(Remark { sign, is_disproved, part }),
            }
        }
        if self.tested.is_some() {
            return;
        }
        // A fault in an excerpt that names no GPU may be that of any.
        let mut seen = HashSet::default();
        let is_clear = |sign: &Sign| {
            faulty.is_empty()
                || (sign.gpu.index.is_some() && !faulty.contains(&None) && !faulty.contains(&sign.gpu.index))
        };
        let has_index = signs.iter().any(|(_, sign)| sign.tool.is_some() && sign.gpu.index.is_some());
        let mut of_listings: Vec<_> = signs
            .iter()
            .filter(|(_, sign)| sign.tool.is_some() && is_clear(sign) && sign.gpu.index.is_some() == has_index)
            .collect();
        of_listings.sort_by_key(|(_, sign)| (sign.gpu.index, sign.gpu.name.is_none()));
        for &(document, sign) in of_listings
            .into_iter()
            .filter(|(_, sign)| seen.insert((sign.gpu.index, sign.gpu.bus.filter(|_| !has_index))))
        {
            self.push(document, sign, Verdict::Normal, None);
        }
    }
}
