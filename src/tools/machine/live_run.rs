//! What `agg run` has seen of the GPU while it measured it.

use nom::Parser;

use super::Lines;
use crate::record::{Fact, ListedGpu, Slowdown};
use crate::tools::text::{has, small, split, starts, strip, words};

pub(super) const MARKERS: &[&str] = &["throttling:", "other programs:", "failed its check", "throttle=", " cause="];

const THROTTLES: [(&str, Fact); 4] = [
    ("temperature", Fact::Slowdown(Slowdown::Heat)),
    ("power brake", Fact::Slowdown(Slowdown::PowerBrake)),
    ("hardware slowdown", Fact::Slowdown(Slowdown::Hardware)),
    ("power limit", Fact::AtPowerLimit),
];

/// What a line of a sustained load gives as the reason for its clock.
fn of_load(text: &str) -> Option<Fact> {
    let reason = |key: &str| split(strip(text, "sustained")?, key)?.1.split([' ', ':']).next();
    match (reason("throttle="), reason("cause=")) {
        (Some("power_brake" | "hardware_slowdown"), _) => Some(Fact::CutUnderLoad),
        (_, Some("temperature")) => Some(Fact::Slowdown(Slowdown::Heat)),
        (_, Some(cause @ ("power_limit" | "lower_clock"))) => {
            Some(Fact::ClockFell { is_at_power_limit: cause == "power_limit" })
        }
        (_, Some("another_program")) => Some(Fact::SharedRun),
        _ => None,
    }
}

pub(super) fn read(lines: &mut Lines<'_>) {
    // The GPU of the run that the lines are in. Other tools, and prose, use the same labels outside one.
    let mut run: Option<ListedGpu> = None;
    for (at, text) in lines.all() {
        if starts(text, "compute units:") {
            let index =
                (words("gpu index:"), small).parse(lines.text(at.wrapping_sub(1))).ok().map(|(_, (_, index))| index);
            let is_own = ["timer:", "link:", "throttling:", "other programs:"]
                .iter()
                .any(|label| starts(lines.text(at + 1), label));
            run = is_own.then(|| ListedGpu { index, ..ListedGpu::default() });
        } else if has(text, ": failed its check, ") {
            lines.push(at, Some("agg run"), &run.clone().unwrap_or_default(), Fact::Crash);
        } else if let Some((causes, gpu)) = strip(text, "throttling:").zip(run.as_ref()) {
            let seen = THROTTLES.into_iter().filter(|(cause, _)| has(causes, cause));
            seen.for_each(|(_, fact)| lines.push(at, None, gpu, fact));
        } else if let Some(gpu) = run.as_ref().filter(|_| starts(text, "other programs: working")) {
            lines.push(at, None, gpu, Fact::SharedRun);
        } else if let Some(fact) = of_load(text) {
            lines.push(at, None, &run.clone().unwrap_or_default(), fact);
        }
    }
}
