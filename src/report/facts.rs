//! The records of a command, with what many of them share held once.

use std::collections::BTreeSet;

use compact_str::CompactString;

use super::head::Head;
use crate::record::Params;

/// Who ran one GPU, where, when and under what.
#[derive(Clone, Debug)]
pub(crate) struct OccasionRow {
    pub file: CompactString,
    pub gpu_index: Option<u32>,
    pub driver: Option<CompactString>,
    pub platform: Option<CompactString>,
    pub author: Option<CompactString>,
    pub date: Option<CompactString>,
    pub url: Option<CompactString>,
    pub node: Option<CompactString>,
    pub labels: Params,
}

#[derive(Debug, Default)]
pub(super) struct Facts {
    pub heads: Vec<Head>,
    pub occasions: Vec<OccasionRow>,
    /// For each record, the indices of its head and its occasion.
    pub records: Vec<(u32, u32)>,
    /// In lower case, to tell a file that is named for its tool from one that is named for its node.
    pub tool_names: Vec<String>,
}

impl Facts {
    pub fn parameters(&self) -> BTreeSet<&str> {
        self.heads.iter().flat_map(|head| head.params.pairs()).map(|(key, _)| key).collect()
    }

    pub fn labels(&self) -> BTreeSet<&str> {
        self.occasions.iter().flat_map(|occasion| occasion.labels.pairs()).map(|(key, _)| key).collect()
    }

    /// As in `agg check`, a log that names no node stands for one itself, or its folder does if it is named for its tool.
    pub fn node_or_log<'o>(&self, occasion: &'o OccasionRow) -> Option<&'o str> {
        if occasion.node.is_some() || occasion.author.is_some() || occasion.url.is_some() {
            return occasion.node.as_deref();
        }
        let mut parts = occasion.file.rsplit(['/', '\\']);
        let stem = parts.next().map(|name| name.rsplit_once('.').map_or(name, |(stem, _)| stem))?;
        let lower = stem.to_lowercase();
        let is_tool = lower.len() >= 3 && self.tool_names.iter().any(|name| name.starts_with(&lower));
        parts.next().filter(|folder| is_tool && *folder != ".").or(Some(stem))
    }
}
