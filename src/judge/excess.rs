//! What can explain a figure above its limit.

use super::judgement::{Explanation, Verdict};
use crate::record::{Architecture, Basis, Bound, Caveat, Megahertz, Record, Role, Sourced};

/// No boost, overclock or cache that is in use takes a card further past its reference.
const HEADROOM: f64 = 1.6;
/// A card that does not boost, or whose clock was measured, passes its limit by no more than this.
const FIXED_CLOCK_HEADROOM: f64 = 1.1;
/// No GPU has a larger cache, in bytes.
const LARGEST_CACHE: u64 = 128 << 20;

pub(super) fn has_doubtful_limit(record: Record<'_>) -> bool {
    let is_listed = |own: &Architecture| own.doubtful.split(' ').any(|name| name == record.bound().name());
    // Which types and instructions a program gives the matrix units is seldom known.
    record.bound().is_matrix() || record.setup().spec.architecture.is_some_and(is_listed)
}

fn overcounts(caveat: Caveat) -> Option<&'static str> {
    if let Caveat::Overcounts(words) = caveat { Some(words) } else { None }
}

/// The cards that are made for FP64 have had it in their matrix units since they have had BF16.
fn may_use_fp64_matrix(record: Record<'_>) -> bool {
    let spec = &record.setup().spec;
    let is_able = spec.fp64_share.is_some_and(|share| share.0 >= 0.5)
        && spec.architecture.is_some_and(|architecture| architecture.matrix_bf16.is_some());
    is_able
        && record.bound() == Bound::Fp64
        && record.result.test().caveats().any(|own| own == Caveat::MayUseFp64Matrix)
}

/// The figure is `share` times its limit.
pub(super) fn explain(record: Record<'_>, share: f64) -> (Verdict, Explanation) {
    use Verdict::{AboveReference, Impossible};
    let (test, setup) = (record.result.test(), record.setup());
    // A matrix of GPUs does not print the size of its copies, and agg does not know that of a taught tool's data.
    let may_fit_cache = test.number(Role::TransferSize).is_some_and(|bytes| bytes <= LARGEST_CACHE)
        || test.value(Role::PeerAccess).is_some()
        || !test.benchmark.is_built_in;
    let deferred =
        test.caveats().find_map(|caveat| if let Caveat::MayBeDeferred(words) = caveat { Some(words) } else { None });
    if may_use_fp64_matrix(record) && share <= 2.0 * FIXED_CLOCK_HEADROOM {
        return (Verdict::Normal, Explanation::Fp64OnMatrixUnits);
    }
    if let Some(words) = test.caveats().find_map(overcounts).filter(|_| !record.bound().scales_with_cores()) {
        return (AboveReference, Explanation::Quirk(words));
    }
    match (record.bound(), setup.clock, deferred) {
        (Bound::Broadcast, ..) => (Verdict::Normal, Explanation::Broadcast),
        (Bound::FirstSeconds, ..) => (Verdict::Normal, Explanation::AtLimit),
        (Bound::Cache, ..) => (AboveReference, Explanation::FitsCache),
        (Bound::Dram | Bound::DramCopy, ..) if share > 1.25 && may_fit_cache => {
            (AboveReference, Explanation::FitsCache)
        }
        (Bound::Dram | Bound::DramCopy, ..) if share <= HEADROOM => (AboveReference, Explanation::CacheOrOverclock),
        (Bound::Dram | Bound::DramCopy, ..) => (Impossible, Explanation::BeyondAnyMemory),
        (bound, Some(clock), _) if bound.scales_with_cores() => by_clock(record, clock, share),
        (bound, None, _) if bound.scales_with_cores() => (AboveReference, Explanation::AboveModelsClocks),
        (Bound::Peer | Bound::PeerBothWays, ..) if setup.spec.own_links().is_none() && share > 1.1 => {
            (AboveReference, Explanation::UnlistedBridge)
        }
        (Bound::Peer | Bound::PeerBothWays, ..) if share <= HEADROOM => (AboveReference, Explanation::UncertainLimit),
        (Bound::Peer | Bound::PeerBothWays, ..) => (Impossible, Explanation::BeyondLink),
        _ if setup.spec.nvlink.or(setup.spec.host_link).is_some() => (AboveReference, Explanation::HostNvlink),
        (Bound::PageableCopy, _, Some(words)) => (Verdict::Unknown, Explanation::Quirk(words)),
        _ => (Impossible, Explanation::BeyondLink),
    }
}

/// What the cores limit passes its limit only if they ran faster than `clock`.
fn by_clock(record: Record<'_>, clock: Sourced<Megahertz>, share: f64) -> (Verdict, Explanation) {
    use Verdict::{AboveReference, Impossible};
    if let Some(words) = record.result.test().caveats().find_map(overcounts).filter(|_| share <= HEADROOM) {
        return (AboveReference, Explanation::Quirk(words));
    }
    if has_doubtful_limit(record) {
        return (AboveReference, Explanation::UncertainLimit);
    }
    let (spec, implied) = (&record.setup().spec, Megahertz(clock.value.0 * share));
    let may_boost = spec.boosts || spec.is_integrated || spec.reference_clock.is_none();
    let headroom = match clock.evidence.basis {
        Basis::Catalog => HEADROOM,
        Basis::Printed | Basis::Stated | Basis::User if may_boost => HEADROOM,
        _ => FIXED_CLOCK_HEADROOM,
    };
    let verdict = if share <= headroom { AboveReference } else { Impossible };
    let explanation = match clock.evidence.basis {
        Basis::Stated | Basis::User | Basis::Path => {
            Explanation::ContradictsStatedClock { stated: clock.value, implied }
        }
        _ if verdict == Impossible => Explanation::BeyondAnyClock { implied },
        Basis::Catalog => Explanation::AboveReferenceClock { implied },
        Basis::Printed | Basis::Measured => Explanation::Boosts { printed: clock.value, implied },
    };
    (verdict, explanation)
}
