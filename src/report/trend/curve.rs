//! Splits one curve over time into stretches that are level or that slope, and tells its steps and drifts.

use crate::record::median;

/// Fewer points on a slope are as well explained by a step.
const SHORTEST_DRIFT: usize = 4;
/// What a slope costs beside a step, and a step on a day when the driver changed. A step is 1.
const SLOPE_COST: f64 = 0.9;
const EXPECTED_STEP_COST: f64 = 0.6;

/// The days since the start of the calendar.
pub(crate) type Day = i32;

/// Each day once and in order, with the logarithm of its figure. Higher is better.
pub(super) type Curve = Vec<(Day, f64)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Step,
    Drift,
}

/// One change of a curve. It lies between the two days: a step's second day is the first at its new level.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shift {
    pub shape: Shape,
    pub from: Day,
    pub to: Day,
    pub size: f64,
}

impl Shift {
    /// How much of it has happened by this day.
    pub fn at(&self, day: Day) -> f64 {
        match self.shape {
            Shape::Step => self.size * f64::from(u8::from(day >= self.to)),
            Shape::Drift => self.size * (f64::from(day - self.from) / f64::from(self.to - self.from)).clamp(0.0, 1.0),
        }
    }
}

pub(super) struct Sensitivity<'s> {
    /// The standard deviation of a point.
    pub noise: f64,
    /// By how many variances a change has to improve the fit.
    pub penalty: f64,
    /// The least size of a change that is told.
    pub tolerance: f64,
    /// The days on which a step is expected.
    pub events: &'s [Day],
}

/// The sums from which any stretch is fitted at once: of x, y, xx, xy and yy.
struct Sums(Vec<[f64; 5]>);

#[derive(Clone, Copy, Default)]
struct Stretch {
    start: usize,
    end: usize,
    mean: (f64, f64),
    slope: f64,
}

impl Sums {
    fn of(points: &[(f64, f64)]) -> Self {
        let mut sums = vec![[0.0; 5]];
        for (x, y) in points {
            let (last, terms) = (sums[sums.len() - 1], [*x, *y, x * x, x * y, y * y]);
            sums.push(std::array::from_fn(|term| last[term] + terms[term]));
        }
        Self(sums)
    }

    /// The best line through a stretch, and the sum of the squares that it leaves.
    fn fit(&self, start: usize, end: usize, slopes: bool) -> (Stretch, f64) {
        let ([x, y, xx, xy, yy], count) =
            (std::array::from_fn(|term| self.0[end][term] - self.0[start][term]), (end - start) as f64);
        let covariance = xy - x * y / count;
        let slope = if slopes { covariance / (xx - x * x / count) } else { 0.0 };
        (Stretch { start, end, mean: (x / count, y / count), slope }, yy - y * y / count - slope * covariance)
    }

    /// Whether some run of points lies far enough from the mean that a search can pay. Most curves have none.
    fn may_change(&self, least_gain: f64) -> bool {
        let count = self.0.len() - 1;
        let mean = self.0[count][1] / count as f64;
        let mut lengths =
            std::iter::successors(Some(1), |length| Some(length * 2)).take_while(|length| *length < count);
        lengths.any(|length| {
            let excess = |start: usize| self.0[start + length][1] - self.0[start][1] - mean * length as f64;
            (0..=count - length).any(|start| excess(start).powi(2) / length as f64 > least_gain / 6.0)
        })
    }
}

/// A single day that stands out from both its neighbours is a bad run, and no change.
pub(super) fn without_spikes(curve: &[(Day, f64)], noise: f64) -> Curve {
    let is_spike = |at: usize| {
        let (Some(before), Some(after)) = (at.checked_sub(1), curve.get(at + 1)) else { return false };
        let (rise, fall) = (curve[at].1 - curve[before].1, curve[at].1 - after.1);
        rise * fall > 0.0 && rise.abs().min(fall.abs()) > 4.0 * noise
    };
    (0..curve.len()).filter(|at| !is_spike(*at)).map(|at| curve[at]).collect()
}

/// How far the changes from one day to the next lie from their median, which a steady drift or one step does not move.
pub(super) fn jitter(curve: &[(Day, f64)]) -> Vec<f64> {
    let mut changes: Vec<f64> = curve.windows(2).map(|pair| pair[1].1 - pair[0].1).collect();
    if changes.len() < 3 {
        return Vec::new();
    }
    let usual = median(&mut changes);
    // The median itself says nothing about the noise.
    if changes.len() % 2 == 1 {
        changes.remove(changes.len() / 2);
    }
    let mut jitters: Vec<f64> = changes.into_iter().map(|change| (change - usual).abs()).collect();
    // Among so few, one step would move their median.
    if jitters.len() <= 4 {
        jitters.sort_by(f64::total_cmp);
        jitters.pop();
    }
    jitters
}

/// The partition that explains the curve best, when each further stretch and each slope has its price.
fn stretches(points: &[(f64, f64)], sums: &Sums, cost_of_start: impl Fn(usize) -> f64, unit: f64) -> Vec<Stretch> {
    let mut best: Vec<(f64, Stretch)> = vec![(0.0, Stretch::default())];
    for end in 1..=points.len() {
        let kinds = (0..end).flat_map(|start| [(start, false), (start, true)]);
        let priced = kinds.filter(|(start, slopes)| !slopes || end - start >= SHORTEST_DRIFT).map(|(start, slopes)| {
            let (stretch, squares) = sums.fit(start, end, slopes);
            (best[start].0 + squares / unit + cost_of_start(start) + if slopes { SLOPE_COST } else { 0.0 }, stretch)
        });
        let cheapest = priced.min_by(|left, right| left.0.total_cmp(&right.0)).expect("one stretch always fits");
        best.push(cheapest);
    }
    let ends = std::iter::successors(Some(points.len()), |end| Some(best[*end].1.start).filter(|start| *start > 0));
    let mut found: Vec<Stretch> = ends.map(|end| best[end].1).collect();
    found.reverse();
    found
}

pub(super) fn shifts(curve: &[(Day, f64)], sensitivity: &Sensitivity<'_>) -> Vec<Shift> {
    let curve = without_spikes(curve, sensitivity.noise);
    let Some(&(first_day, first)) = curve.first() else { return Vec::new() };
    let points: Vec<(f64, f64)> = curve.iter().map(|(day, y)| (f64::from(day - first_day), y - first)).collect();
    let (sums, unit) = (Sums::of(&points), sensitivity.penalty * sensitivity.noise.powi(2));
    if !sums.may_change(unit * EXPECTED_STEP_COST) {
        return Vec::new();
    }
    let cost_of_start = |at: usize| if sensitivity.events.contains(&curve[at].0) { EXPECTED_STEP_COST } else { 1.0 };
    let fitted = |stretch: &Stretch, at: usize| stretch.mean.1 + stretch.slope * (points[at].0 - stretch.mean.0);

    let (mut found, mut earlier) = (Vec::new(), None::<Stretch>);
    for stretch in stretches(&points, &sums, cost_of_start, unit) {
        let (mut start, last) = (stretch.start, stretch.end - 1);
        if let Some(earlier) = earlier {
            let (before, jump) = (start - 1, fitted(&stretch, start) - fitted(&earlier, start - 1));
            // A slope on either side goes on between the two days, and that much of the jump is no step.
            let by_slopes = [earlier.slope, stretch.slope].map(|slope| slope * (points[start].0 - points[before].0));
            let explained =
                jump.clamp(by_slopes[0].min(by_slopes[1]).min(0.0), by_slopes[0].max(by_slopes[1]).max(0.0));
            let is_clear = explained == 0.0 || (jump - explained).abs() > 4.0 * sensitivity.noise;
            if is_clear && (jump - explained).abs() >= sensitivity.tolerance {
                found.push(Shift {
                    shape: Shape::Step,
                    from: curve[before].0,
                    to: curve[start].0,
                    size: jump - explained,
                });
            } else if stretch.slope != 0.0 && earlier.slope == 0.0 && jump / by_slopes[1] > 0.5 {
                start = before;
            }
        }
        let size = fitted(&stretch, last) - fitted(&stretch, start);
        if size.abs() >= sensitivity.tolerance {
            found.push(Shift { shape: Shape::Drift, from: curve[start].0, to: curve[last].0, size });
        }
        earlier = Some(stretch);
    }
    found
}

/// The value of this day, or else the last one before it, or else the first. `points` are in the order of their days.
pub(crate) fn value_on<T: Copy>(points: &[(Day, T)], day: Day) -> T {
    points[points.partition_point(|(own, _)| *own <= day).saturating_sub(1)].1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(percents: &[f64]) -> Vec<(Shape, Day, Day, i32)> {
        let curve: Curve = (0..).step_by(7).zip(percents.iter().map(|percent| percent / 100.0)).collect();
        let found = shifts(&curve, &Sensitivity { noise: 0.004, penalty: 25.0, tolerance: 0.02, events: &[] });
        found.iter().map(|shift| (shift.shape, shift.from, shift.to, (shift.size * 100.0).round() as i32)).collect()
    }

    #[test]
    fn steps_and_drifts_are_told_apart() {
        assert_eq!(told(&[0.2, -0.3, 0.1, 0.0, -4.2, -3.9]), [(Shape::Step, 21, 28, -4)]);
        assert_eq!(told(&[0.2, -2.3, -3.9, -6.0, -8.2, -9.9]), [(Shape::Drift, 0, 35, -10)]);
        assert_eq!(told(&[0.0, 0.1, -9.0, -9.1, -9.0, 0.0, 0.1]), [(Shape::Step, 7, 14, -9), (Shape::Step, 28, 35, 9)]);
    }

    #[test]
    fn a_drift_is_dated_from_its_start() {
        assert_eq!(told(&[0.0, 0.1, -0.1, 0.0, 0.0, 0.0, -3.0, -6.0, -9.0, -12.0]), [(Shape::Drift, 35, 63, -12)]);
    }

    #[test]
    fn noise_one_bad_day_and_a_small_step_are_no_change() {
        assert_eq!(told(&[0.5, -0.6, 0.3, 0.7, -0.4, 0.0]), []);
        assert_eq!(told(&[0.1, 0.0, -30.0, 0.1, -0.1, 0.0]), []);
        assert_eq!(told(&[0.0, 0.0, 0.0, 0.0, 0.0, -1.5, -1.5, -1.5, -1.5, -1.5]), []);
    }
}
