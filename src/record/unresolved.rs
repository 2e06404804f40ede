//! What a text leaves open about the hardware of a run.

use std::sync::Arc;

/// What the user could supply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Lack {
    Device,
    /// The device's name covers several models.
    Model,
    Clock,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Unresolved {
    /// `None` where there is nothing to supply.
    pub lack: Option<Lack>,
    pub why: String,
    /// How to supply it on the command line.
    pub remedy: &'static str,
    /// The cards that it may be.
    pub candidates: Vec<Arc<str>>,
}

impl Unresolved {
    pub fn message(&self) -> String {
        if self.remedy.is_empty() { self.why.clone() } else { format!("{}; {}", self.why, self.remedy) }
    }
}
