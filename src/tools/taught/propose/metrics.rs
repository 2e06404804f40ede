//! Sorts a text's numbers into metrics: those whose words recur from post to post while they themselves vary.

use std::collections::{BTreeMap, BTreeSet};

use super::numbers::{Number, is_resolution};
use super::{ProposedMetric, Source};
use crate::languages::Words;
use crate::tools::taught::sightings::is_extreme;
use crate::tools::text::snake_case;

/// Where only a number's recurring shows that it is a result, it has to be in so many posts.
const POSTS_WITHOUT_A_HINT: usize = 3;
/// With so many different words before one label, those name its tests.
const FEWEST_TESTS: usize = 3;

/// A template has no more words before its figure.
const TEMPLATE_WORDS: usize = 12;

/// A number, and the index of its post.
pub(super) type Found<'n> = (usize, &'n Number);

fn posts(found: &[Found<'_>]) -> BTreeSet<usize> {
    found.iter().map(|(post, _)| *post).collect()
}

fn distinct(found: &[Found<'_>]) -> usize {
    found.iter().map(|(_, number)| &number.written).collect::<BTreeSet<_>>().len()
}

fn grouped<'n, K: Ord>(found: impl IntoIterator<Item = Found<'n>>, key: impl Fn(&Number) -> K) -> Vec<Vec<Found<'n>>> {
    let mut groups: BTreeMap<K, Vec<Found<'n>>> = BTreeMap::new();
    found.into_iter().for_each(|own| groups.entry(key(own.1)).or_default().push(own));
    groups.into_values().collect()
}

/// Parts the numbers whose labels end alike. `Graphics score` is a metric of its own if it stands beside another score,
/// and `Min FPS` or `4K score` always is. `My score` is just a score.
fn by_label(found: Vec<Found<'_>>) -> Vec<Vec<Found<'_>>> {
    let telling = |number: &Number| -> Vec<String> {
        let is_filler = |word: &&String| Words::LabelFiller.has(word);
        let start = number
            .label
            .iter()
            .rev()
            .skip(1)
            .position(|word| is_filler(&word))
            .map_or(0, |back| number.label.len() - 1 - back);
        number.label[start..].to_vec()
    };
    let labels = grouped(found, telling);
    let mut labels_in_post: BTreeMap<usize, usize> = BTreeMap::new();
    labels.iter().flat_map(|own| posts(own)).for_each(|post| *labels_in_post.entry(post).or_default() += 1);
    let is_own_metric = |own: &Vec<Found<'_>>| {
        let label = telling(own[0].1);
        let is_beside_others = own.iter().any(|(post, _)| labels_in_post[post] > 1);
        label.len() > 1 && (is_beside_others || label.iter().any(|word| is_extreme(word) || is_resolution(word)))
    };
    let (mut metrics, rest): (Vec<_>, Vec<_>) = labels.into_iter().partition(is_own_metric);
    metrics.extend(Some(rest.concat()).filter(|rest| !rest.is_empty()));
    metrics
}

/// The words that end the text before each of the numbers.
fn common_end<'n>(found: &[Found<'n>]) -> Vec<&'n str> {
    let words = |number: &'n Number| number.before.split_whitespace().rev();
    let shared = |(place, word): &(usize, &str)| {
        found
            .iter()
            .all(|(_, own)| words(own).nth(*place).is_some_and(|other| other.to_lowercase() == word.to_lowercase()))
    };
    let mut end: Vec<&str> =
        words(found[0].1).enumerate().take(TEMPLATE_WORDS).take_while(shared).map(|(_, word)| word).collect();
    // A card's number that all the lines happen to share is no part of the template.
    let label = found.iter().map(|(_, own)| own.label.len()).min().unwrap_or(0)
        + usize::from(end.first().is_some_and(|last| [":", "="].contains(last)));
    let is_counted = end.last().is_some_and(|first| first.chars().all(char::is_lowercase))
        && found.iter().all(|(_, own)| words(own).nth(end.len()).is_some_and(|word| word.parse::<u64>().is_ok()));
    end.truncate(if is_counted { end.len() } else { label });
    end.reverse();
    end
}

/// Whether what stands before the label names a test, as in `[shading] phong: FPS: 120`. A card does not recur so.
fn has_tests(found: &[Found<'_>], label_words: usize) -> bool {
    let test = |number: &Number| {
        let words: Vec<&str> = number.before.split_whitespace().collect();
        let test = words[..words.len().saturating_sub(label_words)].join(" ");
        // With a figure in it, the text is that of the line's first metric.
        Some(test).filter(|test| test.starts_with('[') && test.ends_with([':', ']']))
    };
    let tests: Option<BTreeSet<String>> = found.iter().map(|(_, number)| test(number)).collect();
    tests.is_some_and(|tests| tests.len() >= FEWEST_TESTS)
}

/// `words` are those of its template before the figure.
fn metric(found: &[Found<'_>], words: Vec<&str>) -> Option<ProposedMetric> {
    let units: BTreeSet<String> = found.iter().filter_map(|(_, own)| Some(own.unit.as_ref()?.to_lowercase())).collect();
    let (unit, has_all) =
        (found.iter().find_map(|(_, own)| own.unit.clone()), found.iter().all(|(_, own)| own.unit.is_some()));
    let after = match &unit {
        Some(unit) if has_all && units.len() == 1 => format!(" {unit}"),
        Some(_) if has_all => " {unit}".to_owned(),
        _ => String::new(),
    };
    let has_tests = has_tests(found, words.len());
    // One figure for each test, without the test's name, would pool unlike figures.
    let is_behind_tests = !has_tests
        && found.iter().all(|(_, own)| own.before.starts_with('['))
        && found.len() >= FEWEST_TESTS * posts(found).len();
    let before = words.join(" ").replace('{', "{{").replace('}', "}}");
    let line = format!("{}{before} {{value}}{after}", if has_tests { "{test} " } else { "" });
    let label = snake_case(&words.join(" "));
    let is_label = label.split('_').count() <= found[0].1.label.len() + 1 && !label.is_empty();
    let name = if is_label { label } else { snake_case(&unit.as_deref()?.replace('/', " per ")) };
    let unit = if found.iter().any(|(_, own)| own.is_time) {
        Some("s".to_owned())
    } else {
        unit.filter(|_| after.is_empty() && units.iter().all(|own| Words::Points.has(own)))
    };
    let is_usable = !is_behind_tests && (!words.is_empty() || !after.is_empty());
    is_usable.then(|| ProposedMetric { name, source: Source::Line(line.trim().to_owned()), unit, posts: posts(found) })
}

/// The metric that one number would be, whatever it looks like.
#[cfg(feature = "web")]
pub(super) fn metric_of(number: &Number) -> Option<ProposedMetric> {
    metric(&[(0, number)], common_end(&[(0, number)]))
}

/// The best first.
pub(super) fn metrics(all: &[Found<'_>]) -> Vec<ProposedMetric> {
    let all = || all.iter().copied().filter(|(_, number)| !number.is_about_setup());
    let is_thread = posts(&all().collect::<Vec<_>>()).len() > 1;
    let labelled = all()
        .filter(|(_, number)| number.is_set_off && number.label.first().is_some_and(|word| !word.starts_with('(')));
    let last_word = |number: &Number| {
        let last = number.label.iter().rfind(|word| !is_resolution(word));
        (last.cloned(), number.label.last().cloned())
    };
    let (hinted, plain): (Vec<_>, Vec<_>) = grouped(labelled, last_word)
        .into_iter()
        .partition(|own| own.iter().any(|(_, number)| number.looks_like_result()));
    let starts_line = |(_, own): &Found<'_>| own.before.split_whitespace().count() <= own.label.len() + 1;
    // One member's paste may have each line only once.
    let recurs = |own: &Vec<Found<'_>>| match is_thread {
        true => distinct(own) > 1 && (posts(own).len() > 1 || distinct(own) > 3),
        false => distinct(own) > 1 || own.iter().all(starts_line),
    };
    let (recurring, rare): (Vec<_>, Vec<_>) = hinted.into_iter().partition(recurs);
    let with_results = posts(&recurring.concat());
    let is_of_same_output =
        |own: &Vec<Found<'_>>| own.iter().all(|found| starts_line(found) && with_results.contains(&found.0));
    let mut groups: Vec<Vec<Found<'_>>> =
        recurring.into_iter().chain(rare.into_iter().filter(is_of_same_output)).flat_map(by_label).collect();
    let is_common = |own: &Vec<Found<'_>>| posts(own).len().min(distinct(own)) >= POSTS_WITHOUT_A_HINT;
    let is_list = |own: &Vec<Found<'_>>| {
        distinct(own) > 1 && own.iter().all(|(_, number)| number.before.trim_end().ends_with(['-', '–', ':']))
    };
    // People also type their figure into a sentence, where only its unit marks it.
    let by_unit =
        grouped(all().filter(|(_, own)| own.has_unit_of_results()), |own| own.unit.as_deref().map(str::to_lowercase));
    let commonest = by_unit.into_iter().filter(|own| is_common(own) || is_list(own)).max_by_key(|own| posts(own).len());
    if let Some(in_prose) = commonest.filter(|own| posts(own).len() > 2 * with_results.len()) {
        return Vec::from_iter(metric(&in_prose, Vec::new()));
    }
    if groups.is_empty() {
        groups.extend(plain.into_iter().filter(|own| is_common(own) && own.iter().all(starts_line)).flat_map(by_label));
    }
    let mut metrics: Vec<ProposedMetric> = groups.iter().filter_map(|own| metric(own, common_end(own))).collect();
    metrics.sort_by_key(|own| (std::cmp::Reverse(own.posts.len()), !own.name.ends_with("score"), own.name.len()));
    metrics
}
