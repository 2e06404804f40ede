//! Why the cores or the memory are slow.

use super::{Found, Gpus, first_sign};
use crate::judge::clocks;
use crate::judge::clue::{Cause, Clue};
use crate::judge::judgement::{Explanation, Judgement, Reason, Verdict};
use crate::judge::signs::holds_clock_down;
use crate::record::{Basis, Dimension, Fact, Megahertz, Part, Record, Sign};

/// A program that keeps a GPU busy for fewer per cent of the time takes little from another.
const BUSY_PERCENT: u8 = 15;
/// Beside a slowdown, a figure is low under this share of what is usual.
const WITH_SLOWDOWN: f64 = 0.87;

/// The line of a program on the GPU, unless the listing shows that the GPU is idle.
fn other_program<'a>(signs: &[&'a Sign]) -> Option<&'a Sign> {
    let busiest =
        signs.iter().filter_map(|sign| if let Fact::BusyPercent(busy) = sign.fact { Some(busy) } else { None }).max();
    signs.iter().copied().find(|sign| {
        sign.fact == Fact::SharedRun
            || (matches!(sign.fact, Fact::Process(_)) && busiest.is_none_or(|busy| busy >= BUSY_PERCENT))
    })
}

/// The usual range is wide enough for all healthy cards. Where a line shows a slowdown, less room is needed.
pub(super) fn weigh_signs<'a>(judgement: &mut Judgement<'a>, signs: &[&'a Sign]) {
    let is_slowed = signs.iter().any(|sign| matches!(sign.fact, Fact::Slowdown(_)));
    let is_open = is_slowed && judgement.part() == Part::Cores && judgement.since_baseline.is_none();
    let is_behind = is_open && judgement.share_of_expected() < Some(WITH_SLOWDOWN);
    let low_clock = judgement.record().filter(|_| is_open).and_then(|record| clocks::below(record, WITH_SLOWDOWN));
    match &mut judgement.usual {
        _ if let Some(reason) = low_clock => {
            (judgement.verdict, judgement.reason, judgement.usual) = (Verdict::Low, reason, None)
        }
        Some(usual) if is_behind => {
            usual.floor = WITH_SLOWDOWN * usual.typical;
            (judgement.verdict, judgement.reason) = (Verdict::Low, Reason::Compared(Explanation::BelowUsual));
        }
        // Whatever a figure without a verdict may be worth, it is not the card's own while another program runs.
        _ if judgement.verdict == Verdict::Unknown => {
            other_program(signs).into_iter().for_each(|sign| judgement.explain(Some(Cause::Shared), Clue::Sign(sign)))
        }
        _ => {}
    }
}

pub(super) fn cause<'a>(
    judgement: &Judgement<'a>,
    record: Record<'a>,
    signs: &[&'a Sign],
    gpus: &Gpus<'a>,
) -> Found<'a> {
    let (part, share) = (judgement.part(), judgement.share_of_expected());
    let (cores, memory) = (gpus.part(judgement, Part::Cores), gpus.part(judgement, Part::Memory));
    let shown = |cause: Cause, is_it: &dyn Fn(&Sign) -> bool| {
        first_sign(signs, cause, is_it).map(|(cause, sign)| (Some(cause), Clue::Sign(sign)))
    };
    // A clock that was read at rest would give far less than the figure.
    let explains = |clock_share: f64| {
        clock_share < 0.85 && share.is_some_and(|share| (0.7..1.35).contains(&(share / clock_share)))
    };
    let is_at_low_clock = |sign: &Sign| match (&sign.fact, record.setup().clock) {
        (Fact::CoreClock(clock), Some(given)) if part == Part::Cores => explains(clock.0 / given.value.0),
        // Cores at under half their clock cannot keep the memory busy.
        (Fact::CoreClock(clock), Some(given)) => {
            clock.0 < 0.5 * given.value.0 && share < Some(3.0 * clock.0 / given.value.0)
        }
        _ => false,
    };
    let has_slow_memory_clock = |sign: &Sign| match sign.fact {
        // Under compute the memory runs a few per cent below its highest clock.
        Fact::MemoryClock { current, most } => {
            most.is_none_or(|most| cores.slow.is_none() && explains(current.0 / most.0))
        }
        _ => false,
    };
    let by_signs = shown(Cause::Memory, &|sign| part == Part::Memory && has_slow_memory_clock(sign))
        .or_else(|| shown(Cause::Throttle, &|sign| matches!(sign.fact, Fact::Slowdown(_))))
        .or_else(|| other_program(signs).map(|sign| (Some(Cause::Shared), Clue::Sign(sign))))
        .or_else(|| {
            shown(Cause::Throttle, &|sign| {
                (holds_clock_down(sign) || matches!(sign.fact, Fact::DrawsLimit(_) | Fact::ClockFell { .. }))
                    && (part != Part::Memory || cores.sound.is_none())
            })
        })
        .or_else(|| shown(Cause::Throttle, &is_at_low_clock))
        .or_else(|| shown(Cause::FewerUnits, &|sign| sign.fact == Fact::Partitioned));
    if by_signs.is_some() || matches!(judgement.reason, Reason::LowClock { .. }) {
        return by_signs;
    }
    if let Some(clue) = gpus.short_of_units.get(&(judgement.node, judgement.device())) {
        return Some((Some(Cause::FewerUnits), clue.clone()));
    }
    if let Some((one, other)) = cores.least_share.zip(memory.least_share) {
        return ((one / other - 1.0).abs() < 0.25).then_some((None, Clue::AllDown { share: one.midpoint(other) }));
    }
    if part == Part::Memory {
        let links = || [Part::HostLink, Part::PeerLinks].into_iter().find_map(|part| gpus.part(judgement, part).sound);
        // Tokens and the like depend on their software too, and a copy that is sound clears the memory.
        let is_plain = record.result.figure.quantity.unit.dimension == Dimension::Bytes
            && (memory.sound.is_none() || judgement.is_straggler());
        return cores
            .sound
            .or_else(links)
            .filter(|_| is_plain && cores.slow.is_none())
            .map(|sound| (Some(Cause::Memory), Clue::RestIsFine(sound)));
    }
    let given = record
        .setup()
        .clock
        .filter(|clock| part == Part::Cores && cores.sound.is_none() && clock.evidence.basis != Basis::Measured)?;
    Some((None, Clue::ImpliedClock { implied: Megahertz(given.value.0 * share?), given }))
}
