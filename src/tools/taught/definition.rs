//! A tool as a user defines it in TOML. docs/teaching.md has the format.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::plain_line::squeezed;
use super::template::{Slot, Template};
use crate::record::{Benchmark, Better, Bound, Dimension, Headlines, Metric, Unit};
use crate::tools::typed::{SpelledUnit, known_unit, one_line};

pub(crate) const LARGEST_DEFINITION: usize = 64 << 10;
const MOST_TEMPLATES: usize = 200;

/// Why a definition is refused.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub(crate) struct DefinitionFault {
    /// In the definition, from 1.
    pub line: usize,
    pub reason: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ToolKeys {
    name: Spanned<String>,
    start: Option<Spanned<String>>,
    #[serde(default)]
    context: Vec<Spanned<String>>,
    #[serde(default)]
    metric: Vec<MetricKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MetricKeys {
    name: Spanned<String>,
    line: Option<Spanned<String>>,
    column: Option<Spanned<String>>,
    unit: Option<String>,
    better: Option<Spanned<String>>,
    limited_by: Option<Spanned<String>>,
}

/// A line that gives a figure.
#[derive(Debug)]
pub(super) struct FigureTemplate {
    pub metric: String,
    pub template: Template,
    /// Holds where neither the line nor the context gives one.
    pub unit: SpelledUnit,
}

/// A column of figures in a hand-made table.
#[derive(Debug)]
pub(super) struct ColumnMetric {
    pub metric: String,
    /// Squeezed.
    pub title: String,
    /// Its longest word, in lower case.
    marker: String,
    pub unit: SpelledUnit,
}

#[derive(Debug)]
pub(crate) struct Definition {
    /// The TOML, which a store keeps.
    pub source: String,
    pub benchmark: Arc<Benchmark>,
    /// The user named this very definition, so it is worth a word if it matches nothing.
    pub is_expected: bool,
    pub(super) start: Option<Template>,
    pub(super) context: Vec<Template>,
    pub(super) figures: Vec<FigureTemplate>,
    pub(super) columns: Vec<ColumnMetric>,
}

/// A fault, at its place in the TOML.
type Checked<T> = Result<T, (Range<usize>, String)>;

fn refuse<T>(key: &Spanned<String>, reason: impl Into<String>) -> Checked<T> {
    Err((key.span(), reason.into()))
}

fn name(key: &Spanned<String>) -> Checked<String> {
    match one_line(key.get_ref()) {
        name if name.is_empty() => refuse(key, "the name is empty"),
        name if name.contains(',') => {
            refuse(key, "a name holds no comma, since commas part the names that --benchmark and --metric take")
        }
        name => Ok(name),
    }
}

fn template(key: &Spanned<String>, has_start: bool) -> Checked<Template> {
    let template = Template::new(key.get_ref()).or_else(|reason| refuse(key, reason))?;
    if template.is_bare() && !has_start {
        return refuse(
            key,
            "a template with no text of its own would match too many lines; add a word of the line, or use a definition file with `start`",
        );
    }
    Ok(template)
}

fn context_template(key: &Spanned<String>, has_start: bool) -> Checked<Template> {
    let template = template(key, has_start)?;
    if template.has(&Slot::Value) { refuse(key, "{value} belongs in the `line` of a [[metric]]") } else { Ok(template) }
}

/// One of an enum's names, in any letter case.
fn named<T: std::str::FromStr<Err = String>>(key: Option<&Spanned<String>>, label: &str) -> Checked<Option<T>> {
    let parse = |key: &Spanned<String>| {
        key.get_ref().trim().to_lowercase().parse().or_else(|reason| refuse(key, format!("{label}: {reason}")))
    };
    key.map(parse).transpose()
}

fn column(keys: &MetricKeys, title: &Spanned<String>) -> Checked<(ColumnMetric, Metric)> {
    let words = title.get_ref().split(|c: char| !c.is_alphanumeric());
    let Some(marker) = words.max_by_key(|word| word.len()).filter(|word| !word.is_empty()) else {
        return refuse(title, "a column is known by its title, which has to hold a letter or a digit");
    };
    let unit = SpelledUnit::new(keys.unit.as_deref().unwrap_or_default());
    let described = described(keys, &unit, vec![unit.unit])?;
    let (metric, title) = (name(&keys.name)?, squeezed(title.get_ref()));
    Ok((ColumnMetric { metric, title, marker: marker.to_ascii_lowercase(), unit }, described))
}

fn figure(keys: &MetricKeys, line: &Spanned<String>, has_start: bool) -> Checked<(FigureTemplate, Metric)> {
    let template = template(line, has_start)?;
    if !template.has(&Slot::Value) {
        return refuse(line, "the line has no {value}, which stands for the figure");
    }
    let unit = SpelledUnit::new(keys.unit.as_deref().or(template.words_around_value().1).unwrap_or_default());
    // A tool's `GB/s` may well mean GiB/s, but not MB/s.
    if let Some(printed) = template.words_around_value().1.and_then(known_unit)
        && unit.unit.dimension == printed.dimension
        && !(0.8..1.25).contains(&(unit.unit.scale / printed.scale))
    {
        return refuse(line, format!("the line has another unit than `unit`, which is {}", unit.label()));
    }
    let described = described(keys, &unit, if template.has(&Slot::Unit) { Vec::new() } else { vec![unit.unit] })?;
    Ok((FigureTemplate { metric: name(&keys.name)?, template, unit }, described))
}

fn described(keys: &MetricKeys, unit: &SpelledUnit, units: Vec<&'static Unit>) -> Checked<Metric> {
    let bound: Bound = named(keys.limited_by.as_ref(), "limited_by")?.unwrap_or(Bound::Cores);
    let is_rate_of_other_kind =
        matches!(unit.unit.dimension, Dimension::Bytes | Dimension::Flops | Dimension::Operations)
            && !bound.counts().is_empty()
            && !bound.counts().contains(&unit.unit.dimension);
    if let Some(key) = keys.limited_by.as_ref().filter(|_| is_rate_of_other_kind) {
        return refuse(
            key,
            format!(
                "the limit `{}` is in {}, and cannot hold a figure in {}",
                bound.name(),
                bound.counts()[0].name(),
                unit.label()
            ),
        );
    }
    let (metric, better) = (name(&keys.name)?, named::<Better>(keys.better.as_ref(), "better")?);
    Ok(Metric { better, ..Metric::new(&metric, &units, bound.for_any_tool()) })
}

impl Definition {
    pub fn new(source: &str) -> Result<Self, DefinitionFault> {
        let fault = |(place, reason): (Range<usize>, String)| DefinitionFault {
            line: 1 + source.as_bytes()[..place.start].iter().filter(|byte| **byte == b'\n').count(),
            reason,
        };
        if source.len() > LARGEST_DEFINITION {
            return Err(fault((0..0, format!("a definition is at most {} KiB", LARGEST_DEFINITION >> 10))));
        }
        let keys: ToolKeys = toml::from_str(source).map_err(|error| {
            let place = error.span().unwrap_or_default();
            let is_single_table = source[place.start..].starts_with("[metric]");
            fault((
                place,
                if is_single_table { "write [[metric]], in double brackets" } else { error.message() }.to_owned(),
            ))
        })?;
        Self::checked(source, &keys).map_err(fault)
    }

    fn checked(source: &str, keys: &ToolKeys) -> Checked<Self> {
        if keys.metric.is_empty() {
            return refuse(&keys.name, "the tool has no [[metric]], so it can give no figure");
        }
        if keys.metric.len() + keys.context.len() > MOST_TEMPLATES {
            return refuse(&keys.name, format!("a tool has at most {MOST_TEMPLATES} metrics and lines of context"));
        }
        let has_start = keys.start.is_some();
        let start =
            keys.start.as_ref().map(|key| context_template(key, false).map(Template::open_ended)).transpose()?;
        let context = keys.context.iter().map(|key| context_template(key, has_start)).collect::<Checked<_>>()?;
        let (mut figures, mut metrics): (Vec<FigureTemplate>, Vec<Metric>) = (Vec::new(), Vec::new());
        let mut columns = Vec::new();
        for keys in &keys.metric {
            let metric = match (&keys.line, &keys.column) {
                (Some(line), None) => {
                    let (figure, metric) = figure(keys, line, has_start)?;
                    let is_same =
                        |other: &&FigureTemplate| other.template.source.eq_ignore_ascii_case(&figure.template.source);
                    if let Some(other) = figures.iter().find(is_same) {
                        return refuse(line, format!("the metric `{}` has this line already", other.metric));
                    }
                    figures.push(figure);
                    metric
                }
                (None, Some(title)) => {
                    let (column, metric) = column(keys, title)?;
                    columns.push(column);
                    metric
                }
                _ => return refuse(&keys.name, "a metric has either a `line` or a `column`"),
            };
            match metrics.iter().find(|other| other.name == metric.name) {
                Some(other) if (other.better, other.limit.bounds()) != (metric.better, metric.limit.bounds()) => {
                    return refuse(
                        &keys.name,
                        "a metric may have several lines, but `better` and `limited_by` must be the same for all",
                    );
                }
                Some(_) => {}
                None => metrics.push(metric),
            }
        }
        let order: Vec<&str> = metrics.iter().filter_map(|metric| metric.name.as_deref()).collect();
        let benchmark = Benchmark {
            headlines: Headlines::in_order(&order),
            metrics: metrics.clone(),
            ..Benchmark::undescribed(&name(&keys.name)?)
        };
        Ok(Self {
            source: source.to_owned(),
            benchmark: Arc::new(benchmark),
            is_expected: false,
            start,
            context,
            figures,
            columns,
        })
    }

    /// A definition with a metric for each pattern that has `{value}`, named by the words before that. The other
    /// patterns are its context.
    pub fn of_patterns(name: &str, patterns: &[String]) -> Result<Self, String> {
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let (mut context, mut metrics) = (Vec::new(), String::new());
        for pattern in patterns {
            let template = Template::new(pattern).map_err(|reason| format!("`{pattern}`: {reason}"))?;
            if template.has(&Slot::Value) {
                let words = template.words_around_value().0.join("_").to_lowercase();
                let metric = if words.is_empty() { "value" } else { &words };
                metrics += &format!("\n[[metric]]\nname = {}\nline = {}\n", quoted(metric), quoted(pattern));
            } else {
                context.push(quoted(pattern));
            }
        }
        if metrics.is_empty() {
            return Err("write {value} where the figure stands, as in \"Score: {value} points\"".to_owned());
        }
        let source = format!("name = {}\ncontext = [{}]\n{metrics}", quoted(name), context.join(", "));
        Self::new(&source).map_err(|fault| fault.reason)
    }

    pub fn name(&self) -> &str {
        &self.benchmark.name
    }

    /// What a text has to hold for this tool to have a figure in it.
    pub(in crate::tools) fn markers(&self) -> Vec<String> {
        let of_lines = match &self.start {
            Some(start) => start.markers(),
            None => self.figures.iter().flat_map(|figure| figure.template.markers()).collect(),
        };
        of_lines.into_iter().chain(self.columns.iter().map(|column| column.marker.clone())).collect()
    }
}
