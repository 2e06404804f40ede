//! The records of a command, with what many of them share held once.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};

use super::head::{Head, part_by_platform, unify_spellings};
use crate::document::without_dates;
use crate::record::{Params, unpacked_name};
use crate::tools::Registry;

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
    /// In a store, rises with each text that is ingested.
    pub arrival: u32,
}

impl OccasionRow {
    /// Whether nothing but its file tells whose it is.
    fn is_anonymous(&self) -> bool {
        self.node.is_none() && self.author.is_none() && self.url.is_none()
    }
}

#[derive(Debug, Default)]
pub(super) struct Facts {
    pub heads: Vec<Head>,
    pub occasions: Vec<OccasionRow>,
    /// For each record, the indices of its head and its occasion.
    pub records: Vec<(u32, u32)>,
    /// In lower case, to tell a file that is named for its tool from one that is named for its node.
    pub tool_names: Vec<String>,
    /// Some occasion has an author, a date or an address.
    pub has_credits: bool,
    /// By file.
    log_names: OnceLock<HashMap<CompactString, CompactString>>,
}

impl Facts {
    pub fn new(mut heads: Vec<Head>, occasions: Vec<OccasionRow>, records: Vec<(u32, u32)>, tools: &Registry) -> Self {
        unify_spellings(&mut heads);
        part_by_platform(&mut heads);
        let tool_names = tools.benchmarks().map(|benchmark| benchmark.name.to_lowercase()).collect();
        let has_credits = occasions.iter().any(|own| own.author.is_some() || own.date.is_some() || own.url.is_some());
        Self { heads, occasions, records, tool_names, has_credits, log_names: OnceLock::new() }
    }

    pub fn parameters(&self) -> BTreeSet<&str> {
        self.heads.iter().flat_map(|head| head.params.pairs()).map(|(key, _)| key).collect()
    }

    pub fn labels(&self) -> BTreeSet<&str> {
        self.occasions.iter().flat_map(|occasion| occasion.labels.pairs()).map(|(key, _)| key).collect()
    }

    /// What stands for the node of a log that names none: its name without a date. As in `agg check`, its folder does
    /// if the log is named for its tool, or if other folders have a log of that name too.
    pub fn log_name(&self, occasion: &OccasionRow) -> Option<&CompactString> {
        let names = self.log_names.get_or_init(|| {
            let files: HashSet<&CompactString> =
                self.occasions.iter().filter(|own| own.is_anonymous()).map(|own| &own.file).collect();
            let paths: Vec<(&CompactString, Vec<String>)> =
                files.into_iter().map(|file| (file, undated_parts(file))).collect();
            let mut folders: HashMap<&String, HashSet<Option<&String>>> = HashMap::default();
            for (_, parts) in &paths {
                parts.first().into_iter().for_each(|stem| _ = folders.entry(stem).or_default().insert(parts.get(1)));
            }
            let name = |parts: &[String]| {
                let (stem, lower) = (parts.first()?, parts.first()?.to_lowercase());
                let is_tool = lower.len() >= 3 && self.tool_names.iter().any(|name| name.starts_with(&lower));
                Some(parts.get(1).filter(|_| is_tool || folders[stem].len() > 1).unwrap_or(stem).into())
            };
            paths.iter().filter_map(|(file, parts)| Some(((*file).clone(), name(parts)?))).collect()
        });
        names.get(&occasion.file).filter(|_| occasion.is_anonymous())
    }
}

/// The file's name without its extension, and then the folders above it. Dates are taken out, and so are folders
/// that are only numbered, as those of years and months are.
pub(super) fn undated_parts(file: &str) -> Vec<String> {
    let undated = without_dates(unpacked_name(file));
    let stem = undated
        .rsplit_once('.')
        .filter(|(_, ending)| !ending.contains(['/', '\\']))
        .map_or(&*undated, |(stem, _)| stem);
    let parts = stem.rsplit(['/', '\\']).map(|part| part.trim_matches(['_', '-', '.', ' ']));
    let is_named =
        |(depth, part): &(usize, &str)| part.contains(char::is_alphabetic) || (*depth == 0 && !part.is_empty());
    parts.enumerate().filter(is_named).map(|(_, part)| part.to_owned()).collect()
}
