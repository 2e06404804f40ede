//! Why a copy between GPUs, or a collective, is slow.

use super::host_link::fewer_lanes;
use super::{Found, Gpus, first_sign};
use crate::judge::clue::{Cause, Clue};
use crate::judge::judgement::Judgement;
use crate::judge::limits::{is_collective, is_over_own_links};
use crate::judge::matrices::is_built_without_peer_access;
use crate::judge::signs::lacks_nvlinks;
use crate::judge::sweeps;
use crate::record::{Fact, Part, PcieLink, Record, Sign};

/// The cause that a line of a listing or of the job gives for a slow copy between GPUs.
pub(in crate::judge) fn shown<'a>(record: Record<'_>, signs: &[&'a Sign]) -> Option<(Cause, &'a Sign)> {
    let spec = &record.setup().spec;
    let is_over_pcie = spec.own_links().is_none() && !is_over_own_links(record);
    let may_lack_access = !is_over_own_links(record) && !is_built_without_peer_access(record);
    let first = |cause: Cause, is_it: &dyn Fn(&Sign) -> bool| first_sign(signs, cause, is_it);
    // A GPU without NVLinks has no peer access either, so the links come first.
    first(Cause::Nvlink, &|sign| lacks_nvlinks(sign, spec))
        .or_else(|| first(Cause::NoP2p, &|sign| sign.fact == Fact::PeerAccessOff && may_lack_access))
        .or_else(|| first(Cause::NoP2p, &|sign| sign.fact == Fact::NoPeerAccess && may_lack_access))
        .or_else(|| first(Cause::AcsIommu, &|sign| matches!(sign.fact, Fact::Redirects(_)) && is_over_pcie))
        .or_else(|| first(Cause::Link, &|sign| fewer_lanes(sign, spec.pcie).is_some() && is_over_pcie))
}

pub(super) fn cause<'a>(
    judgement: &Judgement<'a>,
    record: Record<'a>,
    signs: &[&'a Sign],
    gpus: &Gpus<'a>,
) -> Found<'a> {
    let spec = &record.setup().spec;
    // A pair whose direct copy has collapsed has peer access, whatever another pair lacks.
    let has_access = judgement.cause == Some(Cause::AcsIommu);
    if let Some((cause, sign)) = shown(record, signs).filter(|(cause, _)| !has_access || *cause != Cause::NoP2p) {
        return Some((Some(cause), Clue::Sign(sign)));
    }
    if is_over_own_links(record) {
        // A collective depends on its settings too, so its figure alone blames no link.
        let clue = judgement.clue.clone().unwrap_or(Clue::OverOwnLinks);
        return (!is_collective(record)).then_some((Some(Cause::Nvlink), clue));
    }
    let has_bridge_elsewhere = judgement
        .expected()
        .zip(spec.pcie.and_then(PcieLink::bandwidth))
        .is_some_and(|(others, slot)| others > 2.0 * slot.0);
    if spec.nvlink.is_none() && spec.bridge.is_some() && has_bridge_elsewhere {
        return Some((Some(Cause::Nvlink), Clue::BridgeElsewhere));
    }
    let has_own_links = spec.own_links().is_some();
    if judgement.cause.is_some() && !judgement.is_straggler() {
        return None;
    }
    match &judgement.clue {
        // The other GPUs reach each other over their own links, and this one or this pair does not.
        Some(clue @ (Clue::SlowGpu { .. } | Clue::SlowPair { .. })) if has_own_links => {
            Some((Some(Cause::Nvlink), clue.clone()))
        }
        _ => by_host_link(judgement, record, gpus).filter(|_| !has_own_links),
    }
}

/// A copy over PCIe is no faster than the host link of either GPU.
pub(super) fn by_host_link<'a>(judgement: &Judgement<'a>, record: Record<'a>, gpus: &Gpus<'a>) -> Found<'a> {
    let (from, to) = sweeps::pair(record)?;
    let slow = |gpu: u64| {
        let state = gpus.part_of(judgement, gpu.try_into().ok(), Part::HostLink);
        state.slow.filter(|_| state.sound.is_none())
    };
    let copy = slow(from).or_else(|| slow(to))?;
    Some((None, Clue::SlowHostLink(copy)))
}
