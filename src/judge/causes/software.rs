use super::{Case, Cause, Evidence, PLAIN, Strength};
use crate::judge::message::say;
use crate::judge::thresholds::WITH_OTHER_SOFTWARE;
use crate::record::{Record, Role};

pub(super) static CAUSE: Cause = Cause {
    name: "software",
    title: "other software is faster",
    shown_by: "The same card gives much more with another driver, build or backend; or the run went through a layer such as clvk.",
    find,
    advice: |_, _| {
        "Run it again with the driver, build or backend that is faster, or with the maker's current one.".into()
    },
    ..PLAIN
};

/// The platforms that translate to another interface, or are no longer developed.
const STAND_INS: [&str; 5] = ["browser", "clvk", "openclon12", "clover", "beignet"];

/// The backend, the platform, the driver and the build, each with what stands before it in a sentence.
fn software(record: Record<'_>) -> [(&'static str, Option<&str>); 4] {
    let run = record.result.run;
    [
        ("", record.result.test().value(Role::Software)),
        ("", run.occasion.platform.as_deref()),
        ("driver ", run.setup.driver.as_deref()),
        ("build ", run.occasion.labels.get("build")),
    ]
}

fn find<'a>(case: &Case<'_, 'a>) -> Option<Evidence<'a>> {
    let record = case.is_slow().then_some(case.record)?;
    let with_other = |other: Record<'a>| {
        let is_same_tool = other.result.metric_key() == record.result.metric_key();
        let mut pairs = software(other).into_iter().zip(software(record)).take(if is_same_tool { 4 } else { 3 });
        let ((lead, theirs), (_, own)) =
            pairs.find(|((_, theirs), (_, own))| theirs.is_some() && own.is_some() && theirs != own)?;
        // Each backend numbers the GPUs for itself.
        let is_same_gpu = lead.is_empty() || other.setup().gpu_index == record.setup().gpu_index;
        let is_alike = (other.bound(), other.result.figure.expectation.work)
            == (record.bound(), record.result.figure.expectation.work);
        let message = say!(format!("With {lead}{} in place of {}, the same card gives ", theirs?, own?), other, ".");
        (is_same_gpu && is_alike && other.result.value() > WITH_OTHER_SOFTWARE * record.result.value())
            .then_some(message)
    };
    let shown = case.faster_twin().into_iter().chain(case.state(case.part()).sound).find_map(with_other);
    let platform = record.result.run.occasion.platform.as_deref().filter(|_| case.is_of_chip());
    let stand_in = platform.filter(|name| STAND_INS.iter().any(|own| name.to_lowercase().contains(own)));
    let words = |name: &str| say!(format!("It ran on {name}, which is often far slower than the maker's own driver."));
    shown
        .map(|own| Evidence::new(Strength::Likely, own))
        .or(stand_in.map(|name| Evidence::new(Strength::Fits, words(name))))
}

#[cfg(test)]
#[test]
fn example() {
    let paste = "Platform: rusticl
        Device: AMD Radeon RX 6800
        Single-precision compute (GFLOPS)
        float : 6100.50
        Platform: AMD Accelerated Parallel Processing
        Device: AMD Radeon RX 6800
        Single-precision compute (GFLOPS)
        float : 15900.50";
    super::examples::assert_names(&CAUSE, paste);
}
