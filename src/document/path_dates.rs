//! The dates in the names of files and folders.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::NaiveDate;
use regex::{Captures, Regex};

/// `2026-11-02`, `20261102T0400`, `2026/11/02` or `02.11.2026`, with the time of day where one follows.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?x-u)(?:^|[\x20-\x2f\x3a-\x7e])(?<date>
            (?:(?<y>20\d\d)[-_./\\]?(?<m>[01]\d)[-_./\\]?(?<d>[0-3]\d) | (?<d2>[0-3]\d)\.(?<m2>[01]\d)\.(?<y2>20\d\d))
            (?:[-_T\ ]?[0-2]\d(?:[-:.h]?[0-5]\d){1,2}Z?)?
        )(?:$|[\x20-\x2f\x3a-\x7e])",
    )
    .expect("the pattern is valid")
});

/// Each date in the path, with its place.
pub(crate) fn dates_in_path(path: &str) -> impl Iterator<Item = (Range<usize>, NaiveDate)> {
    let dated = |found: Captures<'_>| {
        let number = |names: [&str; 2]| names.iter().find_map(|name| found.name(name))?.as_str().parse::<u32>().ok();
        let day = NaiveDate::from_ymd_opt(number(["y", "y2"])? as i32, number(["m", "m2"])?, number(["d", "d2"])?)?;
        Some((found.name("date")?.range(), day))
    };
    let after = |from: usize| DATE.captures_at(path, from);
    std::iter::successors(after(0), move |last| after(last.name("date")?.end())).filter_map(dated)
}

/// The path with `_` in place of each date.
pub(crate) fn without_dates(path: &str) -> String {
    let mut rest = path.to_owned();
    let places: Vec<Range<usize>> = dates_in_path(path).map(|(place, _)| place).collect();
    places.into_iter().rev().for_each(|place| rest.replace_range(place, "_"));
    rest
}
