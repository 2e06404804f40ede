//! Proposes a definition for the lines that no reader has taken. A user looks at it before anything is stored.

mod metrics;
mod name;
mod numbers;
#[cfg(feature = "web")]
pub(super) mod teachable;

use std::collections::{BTreeMap, BTreeSet};

use super::sightings::with_next_line;
use crate::document::{Document, dates};
use crate::languages::Words;
use crate::tools::handmade::numeric_columns;
use crate::tools::reader::Reader;
use crate::tools::text::{is_source_code, snake_case};
use crate::tools::typed::known_unit;
use numbers::{Number, numbers};

const LONGEST_LINE: usize = 600;
const MOST_METRICS: usize = 12;
const MOST_CONTEXT: usize = 6;

enum Source {
    /// A template.
    Line(String),
    /// A table's column, by its title.
    Column(String),
}

struct ProposedMetric {
    name: String,
    source: Source,
    /// Where the template has none.
    unit: Option<String>,
    posts: BTreeSet<usize>,
}

pub(crate) struct Proposal {
    pub name: String,
    context: Vec<String>,
    metrics: Vec<ProposedMetric>,
}

/// What the texts hold, by the index of its post among them all.
#[derive(Default)]
pub(in crate::tools) struct Survey {
    posts: usize,
    name: Option<String>,
    numbers: Vec<(usize, Number)>,
    /// For each line such as `Preset: 4K`, by its key in lower case: that key as written, and each post's values.
    fields: BTreeMap<String, (String, BTreeMap<usize, BTreeSet<String>>)>,
    columns: Vec<ProposedMetric>,
}

/// The key with its colon and the value of a line such as `Preset: 4K`. A known setting needs no colon.
fn field(line: &str) -> Option<(&str, &str)> {
    let first_word = line
        .split([' ', '\t'])
        .next()
        .filter(|word| word.starts_with(char::is_uppercase) && Words::Setting.has(&word.to_lowercase()));
    let (key, value) = line.split_at(line.find(':').map(|colon| colon + 1).or(first_word.map(str::len))?);
    let is_key = key.starts_with(char::is_alphabetic)
        && key.split_whitespace().count() <= 2
        && key.chars().all(|c| c.is_alphabetic() || " :".contains(c));
    (is_key && (1..=4).contains(&value.split_whitespace().count())).then(|| (key, value.trim()))
}

fn column(title: &str, post: usize) -> Option<ProposedMetric> {
    let words: Vec<&str> = title.split([' ', '(', ')', '[', ']']).filter(|word| !word.is_empty()).collect();
    let has = |kind: Words| words.iter().any(|word| kind.has(&word.to_lowercase()));
    let is_unit = |word: &&&str| {
        known_unit(word).is_some() && !word.eq_ignore_ascii_case("min") || word.to_lowercase().ends_with("/s")
    };
    let unit = words.iter().rfind(is_unit).map(|word| (*word).to_owned());
    // As in `AvgFPS`.
    let ends_in_score = Words::Score.all().iter().any(|word| title.to_lowercase().ends_with(word) && word.len() == 3);
    let is_result = (has(Words::Score) || ends_in_score || unit.is_some())
        && !has(Words::NoResult)
        && !has(Words::Difference)
        && !title.eq_ignore_ascii_case("duration")
        && !title.contains('%');
    let name = snake_case(&title.replace('/', " per "));
    is_result.then(|| ProposedMetric { name, source: Source::Column(title.to_owned()), unit, posts: [post].into() })
}

impl Survey {
    pub fn start_text(&mut self, document: &Document<'_>) {
        self.name = self.name.take().or(name::title(document).and_then(name::in_title));
    }

    /// Reads the lines of one post for which `is_unclaimed` holds.
    pub fn add_post(&mut self, reader: &mut Reader<'_>, is_unclaimed: &[bool]) {
        self.posts += 1;
        while !reader.is_at_end() {
            let (at, text) = (reader.at, reader.line());
            let is_own = is_unclaimed[at] && reader.quote_depth(at) == 0 && text.len() <= LONGEST_LINE;
            if let Some((end, titles)) = is_own.then(|| numeric_columns(reader)).flatten() {
                self.add_columns(&titles);
                reader.at = end;
                continue;
            }
            if is_own && !is_source_code(text) && !dates::has_date(text) {
                let line = with_next_line(reader, at).unwrap_or(text.to_owned());
                self.numbers.extend(numbers(&line).into_iter().map(|number| (self.posts, number)));
                if let Some((key, value)) = field(&line) {
                    let (_, values) = self.fields.entry(snake_case(key)).or_insert((key.to_owned(), BTreeMap::new()));
                    values.entry(self.posts).or_default().insert(value.to_lowercase());
                }
            }
            reader.at += 1;
        }
    }

    fn add_columns(&mut self, titles: &[String]) {
        for new in titles.iter().filter_map(|title| column(title, self.posts)) {
            match self.columns.iter().position(|known| known.name == new.name) {
                Some(known) => self.columns[known].posts.extend(new.posts),
                None if self.columns.len() < MOST_METRICS => self.columns.push(new),
                None => {}
            }
        }
    }

    /// The settings that differ among the posts with figures, and any other line whose value changes within those.
    fn context(&self, metrics: &[ProposedMetric]) -> Vec<String> {
        let posts: BTreeSet<usize> = metrics.iter().flat_map(|metric| &metric.posts).copied().collect();
        let mut context = Vec::new();
        for (name, (key, by_post)) in &self.fields {
            let values = || by_post.iter().filter(|(post, _)| posts.contains(post)).map(|(_, values)| values);
            let has = |kind: Words| name.split('_').any(|word| kind.has(word));
            let (distinct, uses) =
                (values().flatten().collect::<BTreeSet<_>>().len(), values().map(BTreeSet::len).sum::<usize>());
            let is_other =
                has(Words::Card) || has(Words::NoResult) || has(Words::Score) || ["value", "unit"].contains(&&**name);
            let is_metric = metrics.iter().any(|metric| metric.name.ends_with(name));
            let varies_with_figures = values().any(|own| own.len() > 1) && distinct < uses;
            let is_setting = has(Words::Setting) && (distinct > 1 || values().count() == posts.len());
            context.extend(
                (!is_other && !is_metric && (is_setting || varies_with_figures)).then(|| format!("{key} {{{name}}}")),
            );
        }
        context.truncate(MOST_CONTEXT);
        context
    }

    /// `fallback` is the name where no title gives one.
    pub fn proposal(mut self, fallback: &str) -> Option<Proposal> {
        let found: Vec<(usize, &Number)> = self.numbers.iter().map(|(post, number)| (*post, number)).collect();
        let mut metrics = metrics::metrics(&found);
        metrics.truncate(MOST_METRICS);
        let context = self.context(&metrics);
        metrics.append(&mut self.columns);
        (!metrics.is_empty()).then(|| Proposal {
            name: self.name.unwrap_or(fallback.replace(',', " ")),
            context,
            metrics,
        })
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

impl ProposedMetric {
    /// Its part of a definition file.
    fn table(&self, name: &str) -> String {
        let (key, text) = match &self.source {
            Source::Line(line) => ("line", line),
            Source::Column(title) => ("column", title),
        };
        let unit = self.unit.as_ref().map(|unit| format!("unit = {}\n", quoted(unit))).unwrap_or_default();
        format!("\n[[metric]]\nname = {}\n{key} = {}\n{unit}", quoted(name), quoted(text))
    }
}

impl Proposal {
    /// As a definition file.
    pub fn source(&self) -> String {
        let mut source = format!("name = {}\n", quoted(&self.name));
        if !self.context.is_empty() {
            source +=
                &format!("context = [{}]\n", self.context.iter().map(|own| quoted(own)).collect::<Vec<_>>().join(", "));
        }
        source + &self.metrics.iter().map(|metric| metric.table(&metric.name)).collect::<String>()
    }

    /// As templates for `--pattern`, which cannot name a column.
    pub fn patterns(&self) -> Option<Vec<&str>> {
        let lines = self
            .metrics
            .iter()
            .map(|metric| if let Source::Line(line) = &metric.source { Some(&**line) } else { None });
        lines.chain(self.context.iter().map(|own| Some(&**own))).collect()
    }
}
