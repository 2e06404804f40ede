//! Where, when and under what a run was made, as far as that has no bearing on its hardware or its ID.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Params, Sourced};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Occasion {
    /// Only what the user has set. The post's own author stays in its byline, from which IDs are made.
    pub author: Option<Arc<str>>,
    /// In ISO form. It overrules the post's date.
    pub date: Option<Sourced<Arc<str>>>,
    pub node: Option<Sourced<Arc<str>>>,
    /// The OpenCL platform, backend or programming model.
    pub platform: Option<Arc<str>>,
    /// The user's own labels, sorted by their keys.
    pub labels: Params,
}

/// What the user says about the occasion of some runs. Five keys fill a record's own fields, and any other is a label.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Labels(pub BTreeMap<String, String>);

impl Labels {
    pub const AUTHOR: &str = "author";
    pub const DATE: &str = "date";
    pub const DRIVER: &str = "driver";
    pub const NODE: &str = "node";
    pub const PLATFORM: &str = "platform";

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// These labels, with `older` filling what they leave open.
    pub fn over(&self, older: &Self) -> Self {
        Self(older.0.iter().chain(&self.0).map(|(key, value)| (key.clone(), value.clone())).collect())
    }
}

/// The labels of a log's first lines, which were ingested before it grew.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EarlierLabels {
    pub last_line: u32,
    pub labels: Labels,
}

/// The day of a date in ISO form. `None` for one that is kept as written, since its day and month are in doubt.
pub(crate) fn day_of(date: &str) -> Option<chrono::NaiveDate> {
    date.get(..10).filter(|day| day.as_bytes()[4] == b'-')?.parse().ok()
}
