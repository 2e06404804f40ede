//! A run tries several widths, sizes or ways to do one job. Its best figure stands for them all.

use foldhash::HashMap;

use crate::record::{Id, Part, Record, Role};

/// The test without what a run sweeps over.
pub(super) fn test_of_sweep(record: Record<'_>) -> Id {
    let is_swept = |role: Role| {
        matches!(role, Role::Width { .. } | Role::Variant | Role::Finding | Role::TransferSize) || role.is_end()
    };
    let fixed = record.result.test().params_without(is_swept);
    record.result.metric_key().and(record.bound().name()).and_any_case(fixed.as_str())
}

/// The two GPUs of a copy between GPUs, whether it goes over their own links or through the host.
pub(super) fn pair(record: Record<'_>) -> Option<(u64, u64)> {
    let test = record.result.test();
    let is_between_gpus = record.bound().part() == Part::PeerLinks || test.value(Role::PeerAccess).is_some();
    let is_of_host = record.bound().part() == Part::HostLink && !is_between_gpus;
    test.ends().filter(|(from, to)| from != to && !is_of_host)
}

/// The same for the figures of one run on one GPU or pair. A copy to the host may go to either CPU.
pub(super) fn sweep(record: Record<'_>) -> Id {
    let result = record.result;
    let run = if result.run.benchmark.restarts_for_each_width {
        let card = Id::of(result.device().unwrap_or_default()).and_number(result.clock_mhz().unwrap_or(0.0).to_bits());
        card.and(result.run.byline.author.as_deref().unwrap_or_default())
            .and(result.run.node.as_deref().unwrap_or_default())
    } else {
        result.run.block
    };
    let place =
        pair(record).map_or(record.setup().gpu_index.map_or(u64::MAX, u64::from), |(from, to)| (from + 1) << 32 | to);
    run.and_number(record.document.id.0).and_number(test_of_sweep(record).0).and_number(place)
}

/// Whether the setting is one at which a card can show its speed.
pub(super) fn can_load_card(record: Record<'_>) -> bool {
    let test = record.result.test();
    let is_too_wide =
        matches!(test.width_parameter(), Some((width, Role::Width { widest_telling, .. })) if width > widest_telling);
    test.is_large() != Some(false) && !is_too_wide
}

/// A collective needs a gigabyte to fill fast links, but from this size on it leaves a slow path far behind.
pub(super) fn is_sizable(record: Record<'_>) -> bool {
    record.result.test().number(Role::TransferSize) >= Some(32 << 20)
}

/// The best record of each sweep, among the settings that can load the card.
pub(super) fn best_of_each<'a>(records: impl Iterator<Item = Record<'a>>) -> HashMap<Id, Record<'a>> {
    best_among(records.filter(|record| can_load_card(*record)))
}

pub(super) fn best_among<'a>(records: impl Iterator<Item = Record<'a>>) -> HashMap<Id, Record<'a>> {
    let mut best: HashMap<Id, Record<'a>> = HashMap::default();
    // A setting that has a usual range stands for its run before one that has none.
    let merit = |record: Record<'_>| {
        (record.result.figure.expectation.share.is_some(), record.result.figure.better.merit(record.result.value()))
    };
    for record in records.filter(|record| record.result.status().is_true()) {
        let known = best.entry(sweep(record)).or_insert(record);
        if merit(record) > merit(*known) {
            *known = record;
        }
    }
    best
}
