//! Finds the changes in the series of one test: first those of the whole fleet, then of a node, a GPU and a series.
//!
//! Each change that is found is taken out of its series, so that it is not found again further down.

use std::collections::{BTreeMap, BTreeSet};

use super::curve::{Curve, Day, Sensitivity, Shift, jitter, shifts, without_spikes};
use super::series::Series;
use crate::record::median;

/// The standard deviation of a point for each unit of the median jitter, and of the jitter's 80th percentile, where
/// the noise is normal. The jitter is that of a difference of two points.
const NOISE_BY_MEDIAN: f64 = 1.048;
const NOISE_BY_80TH_PERCENTILE: f64 = 0.552;
/// No test is taken to repeat better than this, nor better than the others where there is little or nothing to go by.
const LEAST_NOISE: f64 = 0.0025;
const LEAST_NOISE_OF_FEW: f64 = 0.01;
const NOISE_UNSEEN: f64 = 0.02;
/// A curve with this many days shows its own noise.
const LONG_CURVE: usize = 10;
/// A change is a group's if this share of its series have it.
const LEAST_SUPPORT: f64 = 0.7;

/// One change in one test.
#[derive(Debug)]
pub(super) struct Sighting {
    pub shift: Shift,
    /// Indices into the test's series.
    pub members: Vec<usize>,
    /// Its size, in standard deviations of a point.
    pub clarity: f64,
}

/// How much a point of this test varies by chance. A change in a few series, or in all on one day, does not count.
fn noise(all: &[Series<'_>], curves: &[Curve]) -> f64 {
    let machines = all.iter().map(|series| &series.machine).collect::<BTreeSet<_>>().len();
    let mut by_days: BTreeMap<(Day, Day), Vec<f64>> = BTreeMap::new();
    for pair in curves.iter().flat_map(|curve| curve.windows(2)) {
        by_days.entry((pair[0].0, pair[1].0)).or_default().push(pair[1].1 - pair[0].1);
    }
    let intervals = by_days.len();
    let is_fleet =
        machines >= 4 && by_days.values().map(Vec::len).sum::<usize>() >= 4 * intervals * all.len() / machines;
    let among_fleet = |mut changes: Vec<f64>| {
        let usual = median(&mut changes);
        changes.into_iter().map(move |change| (change - usual).abs())
    };
    let mut jitters: Vec<f64> = match is_fleet {
        true => by_days.into_values().flat_map(among_fleet).collect(),
        false => curves.iter().flat_map(|curve| jitter(curve)).collect(),
    };
    // The figures of one machine rise and fall together, so many of them say little more than a few.
    let samples = jitters.len().min(4 * machines * intervals);
    if samples < 2 {
        return jitters.iter().map(|jitter| jitter * NOISE_BY_MEDIAN).fold(NOISE_UNSEEN, f64::max);
    }
    let mut noise = median(&mut jitters) * NOISE_BY_MEDIAN;
    // Figures that are printed with few digits mostly repeat exactly, and only now and then jump by a digit.
    if is_fleet && intervals >= 4 {
        noise = noise.max(jitters[jitters.len() * 4 / 5] * NOISE_BY_80TH_PERCENTILE);
    }
    (noise * (1.0 + 3.0 / samples as f64)).max(if samples < 10 { LEAST_NOISE_OF_FEW } else { LEAST_NOISE })
}

/// The median of the curves day by day, each at a level of its own. A curve may lack some days.
fn pooled(curves: &[&Curve]) -> Curve {
    let mut common: BTreeMap<Day, f64> = BTreeMap::new();
    for _ in 0..3 {
        let mut by_day: BTreeMap<Day, Vec<f64>> = BTreeMap::new();
        for curve in curves {
            let level =
                curve.iter().map(|(day, y)| y - common.get(day).unwrap_or(&0.0)).sum::<f64>() / curve.len() as f64;
            curve.iter().for_each(|(day, y)| by_day.entry(*day).or_default().push(y - level));
        }
        common = by_day.into_iter().map(|(day, mut all)| (day, median(&mut all))).collect();
    }
    common.into_iter().collect()
}

/// How much of the shift a curve has, as a share of it, and that share's standard error. `None` if its days cannot tell.
fn share_of(shift: &Shift, others: &[Shift], curve: &Curve, noise: f64) -> Option<(f64, f64)> {
    // Only the days between the changes before and after it count, as this curve may not have those.
    let start = others.iter().map(|other| other.to).filter(|day| *day <= shift.from).max().unwrap_or(Day::MIN);
    let end = others.iter().map(|other| other.from).filter(|day| *day >= shift.to).min().unwrap_or(Day::MAX);
    let mut curve = without_spikes(curve, noise);
    curve.retain(|(day, _)| (start..=end).contains(day));
    let mean = curve.iter().map(|(day, _)| shift.at(*day)).sum::<f64>() / curve.len() as f64;
    let squares: f64 = curve.iter().map(|(day, _)| (shift.at(*day) - mean).powi(2)).sum();
    let products: f64 = curve.iter().map(|(day, y)| (shift.at(*day) - mean) * y).sum();
    (squares > 1e-12).then(|| (products / squares, noise / squares.sqrt()))
}

struct Search<'s, 'r> {
    all: &'s [Series<'r>],
    curves: Vec<Curve>,
    events: Vec<Vec<Day>>,
    noise: f64,
    penalty: f64,
    tolerance: f64,
    found: Vec<Sighting>,
}

impl Search<'_, '_> {
    /// Searches each group of series with one `key` that has several `parts`. The noise falls with up to `independent` of those.
    fn level<K: Ord, P: Ord>(&mut self, key: impl Fn(usize) -> K, part: impl Fn(usize) -> P, independent: usize) {
        let mut groups: BTreeMap<K, Vec<usize>> = BTreeMap::new();
        (0..self.all.len()).for_each(|index| groups.entry(key(index)).or_default().push(index));
        for members in groups.into_values() {
            let parts = members.iter().map(|index| part(*index)).collect::<BTreeSet<P>>().len();
            if parts > 1 {
                self.search(&members, self.noise / (parts.min(independent) as f64).sqrt());
            }
        }
    }

    fn search(&mut self, members: &[usize], noise: f64) {
        let curve = match members {
            [only] => self.curves[*only].clone(),
            _ => pooled(&members.iter().map(|index| &self.curves[*index]).collect::<Vec<_>>()),
        };
        let own_noise = if curve.len() >= LONG_CURVE { median(&mut jitter(&curve)) * NOISE_BY_MEDIAN } else { 0.0 };
        let (noise, events) = (noise.max(own_noise), &self.events[members[0]]);
        let found = shifts(&curve, &Sensitivity { noise, penalty: self.penalty, tolerance: self.tolerance, events });
        let sighting = |shift: &Shift| {
            let share = |index: &usize| Some((*index, share_of(shift, &found, &self.curves[*index], self.noise)?));
            let shares: Vec<(usize, (f64, f64))> = members.iter().filter_map(share).collect();
            let support = shares.iter().filter(|(_, (share, _))| *share > 0.5).count() as f64;
            // A noisy series counts as having the change unless it clearly has not.
            let having = shares.iter().filter(|(_, (share, error))| *share > 0.5 || 1.0 - share < 4.0 * error);
            let (members, clarity) =
                (having.map(|(index, _)| *index).collect(), shift.size.abs() / self.noise.max(noise));
            (support >= (LEAST_SUPPORT * shares.len() as f64).max(1.0)).then_some(Sighting {
                shift: *shift,
                members,
                clarity,
            })
        };
        for sighting in found.iter().filter_map(sighting).collect::<Vec<_>>() {
            for index in &sighting.members {
                self.curves[*index].iter_mut().for_each(|(day, y)| *y -= sighting.shift.at(*day));
            }
            self.found.push(sighting);
        }
    }
}

pub(super) fn sightings(all: &[Series<'_>], penalty: f64, tolerance: f64) -> Vec<Sighting> {
    let (curves, events): (Vec<Curve>, Vec<Vec<Day>>) =
        all.iter().map(|series| (series.curve(), series.events())).unzip();
    let noise = noise(all, &curves);
    let mut search = Search { all, curves, events: events.clone(), noise, penalty, tolerance, found: Vec::new() };
    // Nodes that got a driver on different days are searched apart.
    search.level(|index| &events[index], |index| &all[index].machine, 4);
    search.level(|index| &all[index].machine, |index| all[index].gpu, 1);
    search.level(|index| (&all[index].machine, all[index].gpu), |index| index, 1);
    (0..all.len()).for_each(|index| search.search(&[index], noise));
    search.found
}
