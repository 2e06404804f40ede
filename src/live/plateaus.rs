//! Finds the levels of memory in the curves of latency and bandwidth.

use super::samples::Samples;
use crate::record::median;

/// Latencies within this factor of each other are on one plateau.
const LEVEL: f64 = 1.12;
/// The next level is at least this many times slower. A smaller step comes from translating addresses.
const STEP: f64 = 1.2;
/// A cache is read at least this many times faster than the largest buffer.
const CACHED: f64 = 1.15;
/// A smaller buffer may lie in a cache as a whole.
const PAST_CACHES: usize = 256 << 20;
/// On NVIDIA's GPUs, all that holds more than this is L2.
const LARGEST_L1: usize = 256 << 10;
const FAR_L2: &str = "L2far";

pub(super) struct Point {
    pub bytes: usize,
    pub read: Samples,
    pub latency: Samples,
}

pub(super) struct Level<'p> {
    pub name: String,
    /// The largest buffer on a cache's plateau.
    pub holds: Option<usize>,
    /// The far half of an L2 has none: where all units read a buffer, each half keeps a copy of it.
    pub read: Option<&'p Samples>,
    pub latency: &'p Samples,
}

pub(super) fn is_level(one: f64, other: f64) -> bool {
    one.max(other) <= LEVEL * one.min(other)
}

/// The point with the median latency.
fn middle(plateau: &[Point]) -> &Point {
    let mut points: Vec<&Point> = plateau.iter().collect();
    points.sort_by(|left, right| left.latency.median().total_cmp(&right.latency.median()));
    points[points.len() / 2]
}

/// The stretches of at least two sizes with one latency, each a step above the one before.
fn plateaus(points: &[Point]) -> Vec<&[Point]> {
    let mut found: Vec<std::ops::Range<usize>> = Vec::new();
    let mut start = 0;
    while start < points.len() {
        // The first point may still lie on the rise, so each later one is held against the middle of those before it.
        let is_on_it =
            |end: &usize| is_level(middle(&points[start..*end]).latency.median(), points[*end].latency.median());
        let length = 1 + (start + 1..points.len()).take_while(is_on_it).count();
        let latency = |range: std::ops::Range<usize>| middle(&points[range]).latency.median();
        match found.last_mut() {
            _ if length < 2 => {}
            Some(last) if latency(start..start + length) < STEP * latency(last.clone()) => last.end = start + length,
            _ => found.push(start..start + length),
        }
        start += length;
    }
    found.into_iter().map(|range| &points[range]).collect()
}

/// The points go from the smallest size to the largest. Caches are numbered in the order in which they show.
pub(super) fn levels(points: &[Point], is_nvidia: bool) -> Vec<Level<'_>> {
    let Some(largest) = points.last() else { return Vec::new() };
    let mut levels: Vec<Level<'_>> = Vec::new();
    for plateau in plateaus(points) {
        let (last, latency) = (&plateau[plateau.len() - 1], &middle(plateau).latency);
        let mut reads: Vec<f64> = plateau.iter().map(|point| point.read.median()).collect();
        if median(&mut reads) < CACHED * largest.read.median() {
            let dram = Level { name: "DRAM".to_owned(), holds: None, read: Some(&largest.read), latency };
            levels.extend((largest.bytes >= PAST_CACHES).then_some(dram));
            break;
        }
        let name = match levels.last().map(|level| level.name.as_str()) {
            // Without the smallest sizes on a plateau, there is no telling which cache is the first.
            None if plateau[0].bytes > 2 * points[0].bytes => break,
            // The L2 of the largest chips has two halves, and a unit is nearer to one of them.
            Some("L2") if is_nvidia => FAR_L2.to_owned(),
            Some(_) if is_nvidia && (last.bytes <= LARGEST_L1 || levels.len() > 1) => continue,
            // No device has more caches, so a further step is noise.
            _ if levels.len() == 4 => continue,
            _ => format!("L{}", levels.len() + 1),
        };
        // A faster cache helps with the smaller buffers of a plateau. The first has none above it.
        let fastest = plateau.iter().max_by(|left, right| left.read.median().total_cmp(&right.read.median()));
        let read = (name != FAR_L2).then(|| &fastest.filter(|_| levels.is_empty()).unwrap_or(last).read);
        levels.push(Level { name, holds: Some(last.bytes), read, latency });
    }
    levels
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From points of KiB, clocks and GB/s.
    fn named(curve: &[(usize, u32, u32)], is_nvidia: bool) -> Vec<String> {
        let exact = |value: u32| Samples::exact(value.into());
        let point = |&(kib, latency, read): &(usize, u32, u32)| Point {
            bytes: kib << 10,
            latency: exact(latency),
            read: exact(read),
        };
        let points: Vec<Point> = curve.iter().map(point).collect();
        let shown = |level: Level<'_>| {
            format!(
                "{} {} {} {}",
                level.name,
                level.holds.unwrap_or(0) >> 10,
                level.latency.median(),
                level.read.map_or(0.0, Samples::median)
            )
        };
        levels(&points, is_nvidia).into_iter().map(shown).collect()
    }

    const HOPPER: [(usize, u32, u32); 14] = [
        (8, 34, 32600),
        (128, 34, 32700),
        (192, 34, 32500),
        (256, 156, 30000),
        (384, 280, 21000),
        (4096, 281, 10200),
        (24576, 282, 9600),
        (32768, 422, 9500),
        (40960, 525, 8000),
        (49152, 527, 6300),
        (65536, 683, 4850),
        (262144, 685, 4720),
        (524288, 900, 4720),
        (1048576, 910, 4710),
    ];

    #[test]
    fn each_plateau_that_is_faster_than_dram_is_a_cache() {
        assert_eq!(
            named(&HOPPER, true),
            ["L1 192 34 32700", "L2 24576 281 9600", "L2far 49152 527 0", "DRAM 0 685 4710"]
        );
        assert!(named(&HOPPER, false)[2].starts_with("L3 "));
    }

    #[test]
    fn a_plateau_that_starts_on_the_rise_keeps_its_end() {
        let mut curve = HOPPER;
        curve[7].1 = 470;
        assert_eq!(named(&curve, true)[2], "L2far 49152 525 0");
    }

    #[test]
    fn what_the_curves_leave_open_gets_no_name() {
        assert_eq!(named(&HOPPER[..7], true), ["L1 192 34 32700"]);
        assert_eq!(
            named(&[(8, 30, 900), (16, 60, 800), (64, 90, 700), (128, 91, 700), (1 << 20, 300, 90)], false),
            [""; 0]
        );
    }
}
