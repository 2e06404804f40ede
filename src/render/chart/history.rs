//! The charts of a trend: one for each test and card, with a line for each GPU.

use super::lines::{Lines, Points};
use super::source::source;
use super::{Body, Chart, ChartKind, with_distinct_names};
use crate::render::trend::{altered_label, gpu_name, test_name};
use crate::render::words::device_label;
use crate::render::{Scale, count};
use crate::report::Normalize;
use crate::report::trend::{Change, Day, Series, Shape, Trend, medians, value_on};

/// The tests that show a change come first, and the rest are cut.
const MOST_CHARTS: usize = 24;
/// With more GPUs than this, only those that have changed get a colour.
const MOST_NAMED: usize = 4;
const MOST_OTHERS: usize = 1024;

pub(crate) fn for_trend(trend: &Trend<'_>, normalize: Normalize) -> Vec<Chart> {
    let changes_in = |test: usize| -> Vec<&Change> {
        trend.changes.iter().filter(|change| change.shown_by.iter().any(|(own, _)| *own == test)).collect()
    };
    let mut tests: Vec<usize> = (0..trend.tests.len()).collect();
    tests.sort_by_key(|test| {
        (!trend.changes.iter().any(|change| change.shown_by[0].0 == *test), changes_in(*test).is_empty())
    });
    let cut = if tests.len() > MOST_CHARTS {
        format!(" {MOST_CHARTS} of {} tests are drawn.", tests.len())
    } else {
        String::new()
    };
    let draw = |test: usize| chart(trend, test, &changes_in(test), normalize, &cut);
    with_distinct_names(tests.into_iter().take(MOST_CHARTS).map(draw).collect())
}

fn chart(trend: &Trend<'_>, test: usize, changes: &[&Change], normalize: Normalize, cut: &str) -> Chart {
    let all = &trend.tests[test][..];
    let (row, scale) = (all[0].row(), Scale::of(all[0].row(), normalize));
    let line = |series: &[Series<'_>]| -> Points {
        medians(series).into_iter().map(|(date, figure)| (date, figure * scale.factor)).collect()
    };
    let by_gpu: Vec<&[Series<'_>]> =
        all.chunk_by(|one, next| (&one.machine, one.gpu) == (&next.machine, next.gpu)).collect();
    let stands_out = |series: &Series<'_>| {
        let gpu = (series.machine.clone(), series.gpu.unwrap_or(0));
        by_gpu.len() <= MOST_NAMED
            || changes.iter().any(|change| change.gpus.len() <= MOST_NAMED && change.gpus.contains(&gpu))
    };
    let (mut named, mut others) = (Vec::new(), Vec::new());
    named.extend((by_gpu.len() > MOST_NAMED).then(|| ("median".to_owned(), line(all))));
    // The median of a GPU's copies does not show one slow pair.
    let shown =
        changes.iter().flat_map(|change| &change.shown_by).filter(|(own, members)| *own == test && members.len() == 1);
    for series in shown.map(|(_, members)| &all[members[0]..=members[0]]).take(2) {
        named.extend(series[0].pair().map(|(from, to)| {
            (format!("{} GPU {from} to {to}", series[0].machine.name().unwrap_or_default()), line(series))
        }));
    }
    for series in &by_gpu {
        if named.len() <= MOST_NAMED && stands_out(&series[0]) {
            named.push((gpu_name(&series[0]), line(series)));
        } else {
            others.push(line(series));
        }
    }
    let others_label = match others.len() {
        number if number > MOST_OTHERS => format!("{MOST_OTHERS} of {number} GPUs"),
        number => count(number, if named.len() > 1 { "other GPU" } else { "GPU" }),
    };
    others.truncate(MOST_OTHERS);
    let event = |change: &&Change| {
        let altered = Some(altered_label(change)).filter(|label| !label.is_empty()).map(|label| format!(": {label}"));
        // The change's own size is that of the test which shows it most clearly, and may be another.
        let members = change.shown_by.iter().filter(|(own, _)| *own == test).flat_map(|(_, members)| members);
        let days = medians(members.map(|index| &all[*index]));
        let on = |day: Day| value_on(&days, day);
        let percent = if change.shown_by[0].0 == test {
            change.percent
        } else {
            100.0 * (on(change.last) / on(change.from) - 1.0)
        };
        (change.shape == Shape::Step).then(|| (change.to, format!("{percent:+.1}%{}", altered.unwrap_or_default())))
    };
    let events = changes.iter().filter_map(event).collect();
    let of_cells = if by_gpu.len() < all.len() { " A line is the median of one GPU's copies." } else { "" };
    let way = if row.better.merit(1.0) > 0.0 { "Higher" } else { "Lower" };
    let days = medians(all).into_iter().map(|(day, _)| (day, trend.axis.name(day))).collect();
    let lines = Body::Lines(Lines { named, others: (others_label, others), days, events, unit: scale.in_words() });
    let subtitle = format!("{}. {way} is better; the axis does not start at zero.{of_cells}{cut}", device_label(row));
    let name = ["trend", &test_name(&all[0]), &device_label(row)];
    let chart = Chart::new(ChartKind::Time, &name, &row.benchmark, [test_name(&all[0]), subtitle], lines);
    Chart { source: source(all.iter().flat_map(|series| &series.points).map(|(_, row)| *row)), ..chart }
}
