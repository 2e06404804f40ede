//! What the name of a file, and those of the folders above it, say about its runs: their card, node and date.

use std::sync::{Arc, LazyLock};

use chrono::NaiveDate;
use regex::Regex;

use super::naming::{Named, Naming};
use crate::catalog::Catalog;
use crate::record::Evidence;

/// The file and this many folders above it count. Those further up belong to the machine, and not to the logs.
const FOLDERS: usize = 2;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// `2026-11-02`, `20261102T0400`, `2026/11/02` or `02.11.2026`, with the time of day where one follows.
static DATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x-u)(?:^|[\x20-\x2f\x3a-\x7e])(?<date>
            (?:(?<y>20\d\d)[-_./\\]?(?<m>[01]\d)[-_./\\]?(?<d>[0-3]\d) | (?<d2>[0-3]\d)\.(?<m2>[01]\d)\.(?<y2>20\d\d))
            (?:[-_T\ ]?[0-2]\d(?:[-:.h]?[0-5]\d){1,2}Z?)?
        )(?:$|[\x20-\x2f\x3a-\x7e])",
    )
});

/// How clusters name their hosts: a usual word and a number, or any word and a number that is padded with zeros.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?xi-u)^(?:
            (?:[a-z0-9]+-)*(?:node|host|dgx|hgx|cn|nid|compute|worker|server|srv|ip)(?:-[a-z0-9]+)*?-?[a-z]?\d+[a-z]?
          | (?:[a-z0-9]+-)*gpu-?\d\d+ | [a-z][a-z0-9-]*[a-z-]0\d+
        )$",
    )
});

/// Words that name a log, and no machine. With a number they count runs.
const GENERAL_WORDS: &str = "after all archive before bench benchmark benchmarks daily data day desktop documents \
    downloads file job log logs new nightly old out output page part pass paste post report result results round run \
    runs slurm stderr stdout step temp test tests thread tmp try v week weekly";

pub(super) struct PathClues<'p> {
    /// The file's name without its extension, and then the folders above it.
    parts: Vec<&'p str>,
    catalog: &'p Catalog,
}

impl<'p> PathClues<'p> {
    pub fn new(path: &'p str, catalog: &'p Catalog) -> Self {
        let is_ending = |ending: &str| ending.len() <= 5 && ending.starts_with(char::is_alphabetic);
        let stem = path.rsplit_once('.').filter(|(_, ending)| is_ending(ending)).map_or(path, |(stem, _)| stem);
        // Year, month and day may each be a folder, and those count as one.
        let dates: Vec<_> = DATE.captures_iter(stem).filter_map(|found| Some(found.name("date")?.range())).collect();
        let slashes = stem.rmatch_indices(['/', '\\']).map(|(at, _)| at);
        let starts = slashes.filter(|at| !dates.iter().any(|date| date.contains(at))).map(|at| at + 1).chain([0]);
        let part = |end: &mut usize, start: usize| Some(&stem[start..std::mem::replace(end, start.saturating_sub(1))]);
        Self { parts: starts.scan(stem.len(), part).take(FOLDERS + 1).collect(), catalog }
    }

    fn near(&self) -> impl Iterator<Item = &'p str> + Clone {
        self.parts.iter().copied()
    }

    /// The card that the nearest name gives, if it gives just one. Of the file's own name only, without `by_folder`.
    pub fn card(&self, by_folder: bool) -> Option<Named> {
        static COUNTED: LazyLock<Regex> =
            LazyLock::new(|| regex(r"(?i-u)(?:^|[-_ ])(?:[2-9]x|x[2-9](?:$|[-_ ])|mig|vs)"));
        for name in self.near().take(if by_folder { usize::MAX } else { 1 }) {
            let name = respelled(&without_date(name));
            let mut mentions = self.catalog.mentions(&name);
            mentions.retain(|mention| !mention.is_bare_number);
            if mentions.is_empty() {
                continue;
            }
            // Several cards, a part of one, or a processor.
            if COUNTED.is_match(&name) || mentions.iter().any(|mention| mention.identity.spec.is_cpu) {
                return None;
            }
            let naming = Naming::of(mentions.into_iter().map(|mention| Evidence::PATH.of(mention.identity)));
            return if let Naming::One(card) = naming { Some(card) } else { None };
        }
        None
    }

    /// The date that stands nearest to the file's name.
    pub fn date(&self) -> Option<Arc<str>> {
        let last_in = |part: &str| DATE.captures_iter(part).filter_map(|found| day(&found)).last();
        self.near().find_map(last_in).map(|day| day.to_string().into())
    }

    /// A name such as `gpu017`. Logs that are filed by date are filed by machine too, so there any name will do.
    pub fn node(&self, benchmarks: &[String]) -> Option<Arc<str>> {
        let names = self.near().map(|part| own_name(&without_date(part), benchmarks)).filter(|name| !name.is_empty());
        let names: Vec<String> = names.filter(|name| !self.is_card(name)).collect();
        let like_a_host = names.iter().flat_map(|name| name.split(['_', '.', ' '])).find(|word| HOST.is_match(word));
        let any_name = || {
            let dated = self.near().position(|part| DATE.is_match(part))?;
            let beside_date = self.near().take(dated + 2).map(|part| own_name(&without_date(part), benchmarks));
            let name = beside_date.into_iter().find(|name| !name.is_empty())?;
            (name.starts_with(char::is_alphabetic) && !name.contains([' ', '_']) && !self.is_card(&name))
                .then_some(name)
        };
        like_a_host.map(str::to_owned).or_else(any_name).map(Arc::from)
    }

    fn is_card(&self, name: &str) -> bool {
        !HOST.is_match(name) && self.catalog.mentions(name).iter().any(|mention| !mention.is_bare_number)
    }
}

/// A file's name has no spaces, and is typed in haste. NVIDIA's series from 20 on have no GTX, so that is their RTX.
pub(super) fn respelled(name: &str) -> String {
    static BRAND: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i-u)(radeon|geforce|tesla|quadro|firepro|instinct)([a-z])"));
    static NO_GTX: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i-u)gtx([-_ ]?[2-5]0[5-9]0)"));
    NO_GTX.replace_all(&BRAND.replace_all(name, "$1 $2"), "rtx$1").into_owned()
}

fn day(found: &regex::Captures<'_>) -> Option<NaiveDate> {
    let number = |names: [&str; 2]| names.iter().find_map(|name| found.name(name))?.as_str().parse::<u32>().ok();
    NaiveDate::from_ymd_opt(number(["y", "y2"])? as i32, number(["m", "m2"])?, number(["d", "d2"])?)
}

fn without_date(name: &str) -> String {
    let found = DATE.captures(name).filter(|found| day(found).is_some()).and_then(|found| found.name("date"));
    found.map_or_else(|| name.to_owned(), |date| format!("{}_{}", &name[..date.start()], &name[date.end()..]))
}

/// What is left of a name without the words at either end that name a tool or a log.
fn own_name(name: &str, benchmarks: &[String]) -> String {
    const MARKS: [char; 4] = ['-', '_', '.', ' '];
    let is_general = |word: &str| {
        let word = word.to_lowercase();
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_tool = word.len() >= 3 && benchmarks.iter().any(|benchmark| benchmark.contains(&word));
        word.is_empty() || is_tool || GENERAL_WORDS.split_ascii_whitespace().any(|general| general == stem)
    };
    let mut rest = name;
    while let Some((_, after)) = rest.split_once(MARKS).filter(|(word, _)| is_general(word)) {
        rest = after;
    }
    while let Some((before, _)) = rest.rsplit_once(MARKS).filter(|(_, word)| is_general(word)) {
        rest = before;
    }
    if is_general(rest) || !rest.contains(char::is_alphabetic) { String::new() } else { rest.to_owned() }
}
