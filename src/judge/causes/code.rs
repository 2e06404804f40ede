use super::{Case, Cause, Evidence, PLAIN, Strength};
use crate::judge::message::say;
use crate::judge::yardsticks::Source;

pub(super) static CAUSE: Cause = Cause {
    name: "code",
    title: "the test has slowed down, and not the card",
    shown_by: "A figure is behind its baseline, while other tests of the same part, in the same log, are not",
    is_of_test: true,
    find,
    advice: |_, _| {
        "Look at what has changed in this test's code, its compiler or its libraries since the baseline.".into()
    },
    ..PLAIN
};

fn find<'a>(case: &Case<'_, 'a>) -> Option<Evidence<'a>> {
    let is_regression = case.is_slow() && matches!(case.judgement.yardstick()?.source, Source::Baseline { .. });
    let unchanged = case.unchanged().filter(|_| is_regression && case.is_of_chip())?;
    Some(Evidence::new(
        Strength::Likely,
        say!("The card is not to blame, as other tests in this log are unchanged, such as ", unchanged, "."),
    ))
}
