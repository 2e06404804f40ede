//! Gives each run its node, date and labels: from the log, from its path, and from the user. No ID depends on them.

use std::sync::Arc;

use super::Given;
use super::path::PathClues;
use crate::document::{Document, Post, Stamp};
use crate::record::{Basis, Evidence, Fact, Labels, Occasion, Params, Parsed, Row, Run, Sourced, parts_by_host};
use crate::tools::host_signs;

/// The stamp that dates the run on this row. With several days in a log, each stamp has to stand above its runs.
fn stamp_of<'s>(row: Row, above_runs: &[&'s Stamp], only_day: Option<&'s Stamp>) -> Option<&'s Stamp> {
    above_runs[..above_runs.partition_point(|stamp| stamp.row <= row)].last().copied().or(only_day)
}

/// Takes the hosts and dates that a post prints. `runs` are the post's.
pub(super) fn read_from_log(document: &Document<'_>, post: &Post, runs: &mut [Run]) {
    let Some(first_row) = runs.iter().map(|run| run.row).min() else { return };
    let stamps = if post.byline.date.is_none() { document.stamps(post) } else { Vec::new() };
    let only_day = stamps.first().filter(|first| stamps.iter().all(|stamp| stamp.date[..10] == first.date[..10]));
    let mut above_runs: Vec<&Stamp> = stamps.iter().filter(|stamp| !stamp.may_be_below).collect();
    if above_runs.first().is_some_and(|stamp| stamp.row > first_row) {
        above_runs.clear();
    }

    let signs = host_signs(document, post);
    let mut hosts = parts_by_host(&signs, runs);
    let spanning = signs.iter().filter_map(|sign| match &sign.fact {
        Fact::Hosts(names) => Some((sign.row, names)),
        _ => None,
    });
    let spanning: Vec<(Row, &Arc<str>)> = spanning.collect();
    if !spanning.is_empty() {
        // After a run over several hosts, the next line that names a host starts that host's part again.
        hosts.extend(signs.iter().filter_map(|sign| match &sign.fact {
            Fact::Host(name) => Some((sign.row, name)),
            _ => None,
        }));
        hosts.extend(spanning);
        hosts.sort_by_key(|(row, _)| *row);
    }

    // A row of a table says all about its own run.
    for run in runs.iter_mut().filter(|run| !run.is_exported && run.byline.date == post.byline.date) {
        let host = hosts.get(hosts.partition_point(|(start, _)| *start <= run.row).saturating_sub(1));
        if let Some((row, name)) = host.filter(|_| run.node.is_none()) {
            Arc::make_mut(&mut run.occasion).node = Some(Evidence::printed(*row).of(Arc::clone(name)));
        }
        if let Some(stamp) = stamp_of(run.row, &above_runs, only_day) {
            Arc::make_mut(&mut run.occasion).date = Some(Evidence::printed(stamp.row).of(Arc::clone(&stamp.date)));
        }
    }
}

/// Fills what the log leaves open from its path, and then applies what the user has supplied and corrected.
pub(super) fn complete(parsed: &mut Parsed, path: &PathClues<'_>, given: &Given<'_>) {
    fill_from_path(&mut parsed.runs, path);
    let first_host = parsed.runs.first().and_then(Run::host);
    let has_one_host = parsed.runs.iter().all(|run| run.host() == first_host);
    for run in &mut parsed.runs {
        let line = parsed.layout.line(run.row);
        let earlier = given.earlier_labels.iter().find(|earlier| line <= earlier.last_line);
        for (key, value) in &earlier.map_or(&given.supplied.labels, |earlier| &earlier.labels).0 {
            // A host in a container prints a name that means nothing, so `--node` replaces a log's only host.
            if is_open(run, key) || (key == Labels::NODE && has_one_host) {
                set(run, key, value);
            }
        }
        for correction in [given.scope, run.block].iter().filter_map(|target| given.corrections.get(target)) {
            correction.labels.0.iter().for_each(|(key, value)| set(run, key, value));
        }
    }
    // A figure with a correction of its own has a run of its own.
    for figure in parsed.figures.iter().filter(|_| !given.corrections.is_empty()) {
        for (key, value) in given.corrections.get(&figure.id).iter().flat_map(|correction| &correction.labels.0) {
            set(&mut parsed.runs[figure.run as usize], key, value);
        }
    }
}

/// The name of a saved thread says when it was saved, and not when its members ran anything.
fn fill_from_path(runs: &mut [Run], path: &PathClues<'_>) {
    if runs.is_empty() || runs.iter().any(|run| run.is_exported || run.byline.author.is_some()) {
        return;
    }
    let mut benchmarks: Vec<&str> = runs.iter().map(|run| run.benchmark.name.as_str()).collect();
    benchmarks.sort_unstable();
    benchmarks.dedup();
    let benchmarks: Vec<String> = benchmarks.into_iter().map(str::to_lowercase).collect();
    let node = runs.iter().all(|run| run.host().is_none()).then(|| path.node(&benchmarks)).flatten();
    let date = runs.iter().all(|run| run.date().is_none()).then(|| path.date()).flatten();
    for run in runs.iter_mut().filter(|_| node.is_some() || date.is_some()) {
        let occasion = Arc::make_mut(&mut run.occasion);
        occasion.node = node.clone().map(|node| Evidence::PATH.of(node)).or(occasion.node.take());
        occasion.date = date.clone().map(|date| Evidence::PATH.of(date)).or(occasion.date.take());
    }
}

/// Whether the text itself says nothing about this.
fn is_open(run: &Run, key: &str) -> bool {
    let is_by_path =
        |own: &Option<Sourced<Arc<str>>>| own.as_ref().is_some_and(|own| own.evidence.basis == Basis::Path);
    match key {
        Labels::AUTHOR => run.author().is_none(),
        Labels::DATE => run.date().is_none() || is_by_path(&run.occasion.date),
        Labels::NODE => run.host().is_none() || is_by_path(&run.occasion.node),
        Labels::DRIVER => run.setup.driver.is_none(),
        Labels::PLATFORM => run.occasion.platform.is_none(),
        _ => true,
    }
}

fn set(run: &mut Run, key: &str, value: &str) {
    let Occasion { author, date, node, platform, labels } = Arc::make_mut(&mut run.occasion);
    match key {
        Labels::AUTHOR => *author = Some(value.into()),
        Labels::DATE => *date = Some(Evidence::USER.of(value.into())),
        Labels::NODE => *node = Some(Evidence::USER.of(value.into())),
        Labels::DRIVER => Arc::make_mut(&mut run.setup).driver = Some(value.into()),
        Labels::PLATFORM => *platform = Some(value.into()),
        _ => {
            let mut all = labels.as_texts();
            all.insert(key, value);
            *labels = all.into_iter().fold(Params::NONE, |labels, (key, value)| labels.with(key, value));
        }
    }
}
