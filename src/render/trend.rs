//! A trend in words, tables and JSON.

use serde::Serialize;

use super::report::as_argument;
use super::words::device_label;
use super::{Cell, Scale, Table, count, test_label};
use crate::record::{Better, Part, Role, shortened};
use crate::report::Normalize;
use crate::report::trend::{Altered, Change, Day, Machine, Replacement, Series, Shape, Trend, medians, value_on};

/// A table shows the first date and this many of the latest.
const LATEST_DATES: usize = 7;
const MOST_NAMED: usize = 4;

pub(crate) const COLUMNS: &str = "kind date until percent percent_per_week is_worse part node gpu_index device nodes gpus \
    changed before after unit tests file summary";

/// An entry of `agg trend --format json`.
#[derive(Serialize)]
pub(crate) struct ToldChange<'t> {
    kind: &'static str,
    date: String,
    until: String,
    percent: f64,
    percent_per_week: Option<f64>,
    is_worse: bool,
    part: &'static str,
    node: Option<&'t str>,
    gpu_index: Option<u32>,
    device: Option<&'t str>,
    nodes: usize,
    gpus: usize,
    changed: &'t [Altered],
    before: f64,
    after: f64,
    unit: String,
    tests: Vec<String>,
    file: &'t str,
    summary: String,
}

/// The name of a test, without the GPUs of a matrix's cell.
pub(super) fn test_name(series: &Series<'_>) -> String {
    let (row, ends) = (series.row(), series.row().test().ends());
    let inside = if ends.is_some_and(|(from, to)| from == to) { ", inside one GPU" } else { "" };
    format!(
        "{} {}{inside}",
        row.benchmark,
        test_label(&row.metric, &row.test().params_without(|role| role.is_end() || role == Role::Finding))
    )
}

/// Such as `gpu001 GPU 2`.
pub(super) fn gpu_name(series: &Series<'_>) -> String {
    place_name(&series.machine, series.gpu).unwrap_or_else(|| format!("the {}", device_label(series.row())))
}

fn place_name(machine: &Machine, gpu: Option<u32>) -> Option<String> {
    let parts: Vec<String> = machine.name().into_iter().chain(gpu.map(|index| format!("GPU {index}"))).collect();
    (!parts.is_empty()).then(|| parts.join(" "))
}

fn replacement_note(Replacement { machine, gpu, old, new }: &Replacement<'_>) -> String {
    format!(
        "Another card: {} is the {} until {}, and the {} from {}. The two are not compared.",
        place_name(machine, *gpu).as_deref().unwrap_or("the GPU"),
        old.0,
        old.1,
        new.0,
        new.1
    )
}

/// What a reader has to know beside the changes.
pub(crate) fn cautions(trend: &Trend<'_>) -> Vec<String> {
    const MOST_REPLACEMENTS: usize = 20;
    let mut notes: Vec<String> = trend.replacements.iter().take(MOST_REPLACEMENTS).map(replacement_note).collect();
    let more = trend.replacements.len() - notes.len();
    notes.extend((more > 0).then(|| format!("And {} with another card.", count(more, "more GPU"))));
    notes.extend(Some(trend.pooled_count()).filter(|pooled| *pooled > 0).map(|pooled| {
        format!(
            "In {pooled} series each {} has several runs, and the median is taken. If those are of different GPUs, \
             it can hide one that slows down.",
            trend.axis.noun()
        )
    }));
    notes
}

fn whose(change: &Change, trend: &Trend<'_>) -> String {
    let (machines, gpus, evidence) = (change.machines(), change.gpus.len(), trend.evidence(change));
    let names: Vec<String> = machines.iter().filter_map(|machine| machine.name()).collect();
    let on_nodes = match names.len() {
        0 => String::new(),
        1..=MOST_NAMED => format!(" of {}", names.join(", ")),
        nodes => format!(" on {nodes} nodes"),
    };
    match (&evidence[..], evidence[0].pair()) {
        ([_], Some((from, to))) if gpus == 1 => {
            let mut shown =
                change.shown_by.iter().flat_map(|(test, own)| own.iter().map(|index| &trend.tests[*test][*index]));
            let back = if shown.any(|series| series.pair() == Some((to, from))) { " and back" } else { "" };
            format!("GPU {from} to GPU {to}{back}{on_nodes}")
        }
        _ if gpus == 1 => gpu_name(evidence[0]),
        _ if gpus == trend.gpu_count() => format!("all {gpus} GPUs{on_nodes}"),
        _ => format!("{gpus} GPUs{on_nodes}"),
    }
}

pub(super) fn altered_label(change: &Change) -> String {
    let label = |Altered { field, from, to }: &Altered| {
        let [from, to] = [from, to].map(|value| shortened(value.as_deref().unwrap_or("none"), 40));
        format!("{field} {from} to {to}")
    };
    change.altered.iter().map(label).collect::<Vec<_>>().join(", ")
}

fn summary(change: &Change, trend: &Trend<'_>) -> String {
    let (whose, first) = (whose(change, trend), trend.evidence(change)[0]);
    // Along commits or the like, a change is the test's before it is the card's.
    let what = match if trend.axis.is_of_dates() { change.part } else { Part::Other } {
        Part::Cores => format!("the cores of {whose}"),
        Part::Memory => format!("the memory of {whose}"),
        Part::HostLink => format!("the host link of {whose}"),
        Part::PeerLinks => format!("the peer copies of {whose}"),
        Part::Other => format!("{} on {whose}", test_name(first)),
    };
    let verbs = if first.row().better == Better::Lower { ["slowed by", "sped up by"] } else { ["lost", "gained"] };
    let (verb, size) = (verbs[usize::from(!change.is_worse)], change.percent.abs());
    let ([from, to, last], noun) =
        ([change.from, change.to, change.last].map(|day| trend.axis.name(day)), trend.axis.noun());
    let (period, days, on) =
        if trend.axis.is_of_dates() { ("week", 7.0, "on".to_owned()) } else { (noun, 1.0, format!("at {noun}")) };
    let happened = match change.percent_a_day().map(|daily| days * daily.abs()) {
        Some(rate) => format!("Drift from {from} to {to}: {what} {verb} {rate:.1}% a {period}, {size:.1}% in all."),
        None if change.last > change.to => format!("Step between {to} and {last}: {what} {verb} {size:.1}%."),
        None => format!("Step {on} {to}: {what} {verb} {size:.1}% since {from}."),
    };
    let altered = match altered_label(change) {
        label if !label.is_empty() => format!(" What changed: {label}."),
        _ if trend.axis.is_of_dates() => " No change of driver, clock or label goes with it.".to_owned(),
        _ => String::new(),
    };
    let is_seen_once = change.shape == Shape::Step && first.points.last().is_some_and(|(day, _)| *day == change.to);
    let once = if is_seen_once { format!(" Only the latest {noun} shows it so far.") } else { String::new() };
    happened + &altered + &once
}

pub(crate) fn told<'t>(trend: &'t Trend<'_>, normalize: Normalize) -> Vec<ToldChange<'t>> {
    let tell = |change: &'t Change| {
        let (evidence, machines) = (trend.evidence(change), change.machines());
        let (first, days) = (evidence[0], medians(evidence.iter().copied()));
        let (scale, is_step) = (Scale::of(first.row(), normalize), change.shape == Shape::Step);
        let on = |date: Day| value_on(&days, date) * scale.factor;
        let mut tests: Vec<String> = Vec::new();
        for name in change.shown_by.iter().map(|(test, _)| test_name(&trend.tests[*test][0])) {
            tests.extend((!tests.contains(&name)).then_some(name));
        }
        ToldChange {
            kind: if is_step { "step" } else { "drift" },
            date: trend.axis.name(if is_step { change.to } else { change.from }),
            until: trend.axis.name(change.last),
            percent: change.percent,
            percent_per_week: change.percent_a_day().filter(|_| trend.axis.is_of_dates()).map(|daily| 7.0 * daily),
            is_worse: change.is_worse,
            part: change.part.name(),
            node: first.machine.node.as_deref().or(first.machine.log.as_deref()).filter(|_| machines.len() == 1),
            gpu_index: first.gpu.filter(|_| change.gpus.len() == 1),
            device: first.row().device.as_deref(),
            nodes: machines.len(),
            gpus: change.gpus.len(),
            changed: &change.altered,
            before: on(change.from),
            after: on(change.last),
            unit: scale.unit.clone(),
            tests,
            file: first.on(change.last).pool.occasions().next().map_or("", |occasion| &occasion.file),
            summary: summary(change, trend),
        }
    };
    trend.changes.iter().map(tell).collect()
}

/// The command that lists the records behind a change.
fn list_command(paths: &[String], series: &Series<'_>, change: &ToldChange<'_>) -> String {
    let paths = match paths.len() {
        ..=3 => paths.iter().map(|path| format!(" {}", as_argument(path))).collect(),
        _ => " FILES".to_owned(),
    };
    let row = series.row();
    let node = change.node.map(|node| format!(" --where {}", as_argument(&format!("node={node}"))));
    let gpu = change.gpu_index.map(|index| format!(" --where gpu={index}"));
    let (node, gpu) = (node.unwrap_or_default(), gpu.unwrap_or_default());
    format!("agg list{paths} -b {} -m {}{node}{gpu}", as_argument(&row.benchmark), as_argument(&row.metric))
}

/// `paths` are those that the command was given.
pub(crate) fn tables(trend: &Trend<'_>, normalize: Normalize, paths: &[String]) -> Vec<Table> {
    let dates: Vec<Day> = trend.dates().into_iter().collect();
    let mut answer = Table::new(
        format!(
            "{} in {} series of {} on {}, over {} from {} to {}",
            if trend.changes.is_empty() { "No drift or step".to_owned() } else { count(trend.changes.len(), "change") },
            trend.tests.iter().map(Vec::len).sum::<usize>(),
            count(trend.gpu_count(), "GPU"),
            count(trend.machine_count(), "machine"),
            count(dates.len(), trend.axis.noun()),
            trend.axis.name(dates[0]),
            trend.axis.name(dates[dates.len() - 1])
        ),
        &[],
    );
    if trend.changes.is_empty() {
        answer.notes.push(format!("No series has changed by {}% or more, beyond its noise.", trend.tolerance_percent));
    }
    answer.notes.extend(cautions(trend));
    let mut tables = vec![answer];
    for (told, change) in told(trend, normalize).iter().zip(&trend.changes) {
        let [before, after] = [told.before, told.after].map(crate::record::rounded);
        let others = Some(told.tests.len() - 1).filter(|others| *others > 0);
        let others = others.map(|others| format!(", and so does {}", count(others, "other test"))).unwrap_or_default();
        let others = if told.tests.len() > 2 { others.replace("does", "do") } else { others };
        let evidence =
            format!("{} shows it, from {before} to {after} {}, as in {}{others}.", told.tests[0], told.unit, told.file);
        let hint = format!("`{}` lists the figures.", list_command(paths, trend.evidence(change)[0], told));
        tables.push(Table { notes: vec![evidence], hints: vec![hint], ..Table::new(&told.summary, &[]) });
    }
    tables.push(by_date(trend, &dates, normalize));
    tables
}

fn by_date(trend: &Trend<'_>, dates: &[Day], normalize: Normalize) -> Table {
    let shown: Vec<Day> =
        dates[..1].iter().chain(&dates[dates.len().saturating_sub(LATEST_DATES).max(1)..]).copied().collect();
    let noun = trend.axis.noun();
    let mut table =
        Table::new(format!("The median of each test's series, by {noun}"), &["test", "device", "series", "unit"]);
    table.headers.extend(shown.iter().map(|day| trend.axis.name(*day)));
    for all in &trend.tests {
        let (scale, days) = (Scale::of(all[0].row(), normalize), medians(all));
        let on =
            |date: &Day| Cell::or_dash(days.iter().find(|(own, _)| own == date).map(|(_, figure)| scale.show(*figure)));
        let opening = [test_name(&all[0]), device_label(all[0].row()), all.len().to_string(), scale.unit.clone()];
        table.rows.push(opening.into_iter().map(Cell::from).chain(shown.iter().map(on)).collect());
    }
    if shown.len() < dates.len() {
        table.notes.push(format!("The first {noun} and the latest {LATEST_DATES} of {}.", dates.len()));
        table.hints.push(format!("`agg report --by {noun}` has them all."));
    }
    table
}
