//! What `agg run` has seen of the GPU while it measured it.

use nom::Parser;

use super::Lines;
use crate::record::{Fact, ListedGpu, Slowdown};
use crate::tools::text::{has, small, starts, strip, words};

pub(super) const MARKERS: &[&str] = &["throttling:", "other programs:"];

const THROTTLES: [(&str, Fact); 4] = [
    ("temperature", Fact::Slowdown(Slowdown::Heat)),
    ("power brake", Fact::Slowdown(Slowdown::PowerBrake)),
    ("hardware slowdown", Fact::Slowdown(Slowdown::Hardware)),
    ("power limit", Fact::AtPowerLimit),
];

/// The lines of a header. Other tools, and prose, use the same labels.
const HEADER_LINES: usize = 12;

pub(super) fn read(lines: &mut Lines<'_>) {
    for (at, text) in lines.all() {
        let facts: Vec<Fact> = if let Some(causes) = strip(text, "throttling:") {
            THROTTLES.into_iter().filter(|(cause, _)| has(causes, cause)).map(|(_, fact)| fact).collect()
        } else if starts(text, "other programs: working") {
            vec![Fact::Process("another program".into())]
        } else {
            continue;
        };
        let above = || (at.saturating_sub(HEADER_LINES)..at).rev().map(|index| lines.text(index));
        let header = || above().take_while(|text| !starts(text, "agg run") && !has(text, "(spread"));
        if header().any(|text| starts(text, "compute units:")) {
            let index = header().find_map(|text| Some((words("gpu index:"), small).parse(text).ok()?.1.1));
            facts.into_iter().for_each(|fact| lines.push(at, None, &ListedGpu { index, ..ListedGpu::default() }, fact));
        }
    }
}
