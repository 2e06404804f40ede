//! A clock that was measured lowers the limit with it, so a figure can be normal per clock on a card that crawls.

use super::judgement::Reason;
use crate::record::{Basis, Megahertz, Record};

/// A healthy card holds this share of its base clock, even at a lowered power limit.
const OF_BASE: f64 = 0.75;
/// The same of its boost, where no base clock is known.
const OF_BOOST: f64 = 0.45;
/// The same for a laptop's or an integrated GPU, which shares its power with the CPU.
const OF_SHARED_POWER: f64 = 0.25;
/// Matrix units draw so much power that they leave only this share of the clock.
const WITH_MATRIX_UNITS: f64 = 0.75;
/// A figure this far above its limit shows that the reading was from before the load.
const STALE: f64 = 1.1;

/// Says so if the figure was measured at a clock below `share` of the card's reference.
pub(super) fn below<'a>(record: Record<'_>, share: f64) -> Option<Reason<'a>> {
    let (setup, bound) = (record.setup(), record.bound());
    let measured =
        setup.clock.filter(|clock| clock.evidence.basis == Basis::Measured && bound.scales_with_cores())?.value;
    let reference = setup.spec.reference_clock?;
    let least = share * reference.0 * if bound.is_matrix() { WITH_MATRIX_UNITS } else { 1.0 };
    (measured.0 < least && record.result.value() < STALE * record.peak()?)
        .then_some(Reason::LowClock { measured, reference })
}

/// Says so if no healthy card of this model runs at the figure's clock.
pub(super) fn far_too_low<'a>(record: Record<'_>) -> Option<Reason<'a>> {
    let spec = &record.setup().spec;
    let share = match spec.base_clock.zip(spec.reference_clock) {
        _ if spec.is_mobile || spec.is_integrated => OF_SHARED_POWER,
        Some((base, reference)) if base < reference => OF_BASE * base.0 / reference.0,
        _ => OF_BOOST,
    };
    below(record, share)
}

/// The clock that someone has given and the model's own, if no healthy card runs at the first.
pub(crate) fn lowered_clock(record: Record<'_>) -> Option<(Megahertz, Megahertz)> {
    let given = record.setup().clock.filter(|clock| matches!(clock.evidence.basis, Basis::Stated | Basis::User))?.value;
    let spec = &record.setup().spec;
    let is_low = given.0 < OF_BASE * spec.base_clock?.0 && !spec.is_mobile && !spec.is_integrated;
    (is_low && record.bound().scales_with_cores()).then_some((given, spec.reference_clock?))
}
