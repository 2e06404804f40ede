//! The tool that the user has taught the page: patterns or a definition, and what its controls change in that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::words::sentence;
use crate::tools::Definition;

pub(super) const UNNAMED: &str = "benchmark";

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct MetricEdit {
    pub name: String,
    pub is_off: bool,
    pub is_lower_better: Option<bool>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Taught {
    /// A definition file, or else a pattern on each line.
    pub text: String,
    pub name: String,
    /// By the names that the text gives them.
    pub metrics: BTreeMap<String, MetricEdit>,
}

pub(super) fn metrics_of(table: &mut Table) -> impl Iterator<Item = &mut Table> {
    table.get_mut("metric").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_table_mut)
}

pub(super) fn text_of<'t>(table: &'t Table, key: &str) -> Option<&'t str> {
    table.get(key)?.as_str()
}

impl Taught {
    pub fn is_definition(&self) -> bool {
        self.text.lines().map(str::trim).any(|line| line.starts_with("[[metric]]") || line.starts_with("[metric]"))
    }

    /// As the text has it. A fault is a sentence.
    pub fn unedited(&self) -> Result<Option<Definition>, String> {
        let patterns: Vec<String> =
            self.text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect();
        let definition = match () {
            _ if self.is_definition() => {
                Definition::new(&self.text).map_err(|fault| format!("line {}: {fault}", fault.line))
            }
            _ if patterns.is_empty() => return Ok(None),
            _ => Definition::of_patterns(UNNAMED, &patterns),
        };
        definition.map(Some).map_err(|fault| sentence(&fault))
    }

    pub fn definition(&self) -> Result<Option<Definition>, String> {
        let Some(unedited) = self.unedited()? else { return Ok(None) };
        // An edited definition is written anew, and loses its comments.
        let is_edited = !self.name.trim().is_empty() || !self.metrics.is_empty();
        let mut definition = if is_edited { self.edited(&unedited.source)? } else { unedited };
        definition.is_expected = true;
        Ok(Some(definition))
    }

    fn edited(&self, source: &str) -> Result<Definition, String> {
        let mut table: Table = source.parse().map_err(|_| "The definition cannot be edited here.")?;
        let rename = |table: &mut Table, name: &str| {
            table.extend((!name.trim().is_empty()).then(|| ("name".to_owned(), name.trim().into())));
        };
        rename(&mut table, &self.name);
        let edited = |metric: &mut Table| {
            let edit = self.metrics.get(text_of(metric, "name")?).cloned().unwrap_or_default();
            rename(metric, &edit.name);
            metric.extend(
                edit.is_lower_better
                    .map(|is_lower| ("better".to_owned(), if is_lower { "lower" } else { "higher" }.into())),
            );
            (!edit.is_off).then(|| Value::Table(metric.clone()))
        };
        let metrics: Vec<Value> = metrics_of(&mut table).filter_map(edited).collect();
        if metrics.is_empty() {
            return Err("Tick at least one figure.".to_owned());
        }
        table.insert("metric".to_owned(), metrics.into());
        Definition::new(&table.to_string()).map_err(|fault| sentence(&fault.reason))
    }
}
