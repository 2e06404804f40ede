//! The fields that `--by` and `--where` take.

use anyhow::{Result, bail};
use chrono::Datelike;
use compact_str::{CompactString, ToCompactString, format_compact};

use super::facts::{Facts, OccasionRow};
use super::head::Head;
use crate::record::day_of;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    Device,
    Architecture,
    Vendor,
    Year,
    Kind,
    Origin,
    Chip,
    Clock,
    Units,
    Benchmark,
    Metric,
    Parameter(CompactString),

    Driver,
    Platform,
    Author,
    /// A record's node, or else the name of its log.
    Node,
    /// Only a node that is known.
    KnownNode,
    Gpu,
    Date,
    Week,
    Month,
    File,
    Label(CompactString),
}

/// These names always mean the built-in field.
const FIXED: [(&str, Field); 13] = [
    ("device", Field::Device),
    ("architecture", Field::Architecture),
    ("vendor", Field::Vendor),
    ("year", Field::Year),
    ("kind", Field::Kind),
    ("driver", Field::Driver),
    ("platform", Field::Platform),
    ("author", Field::Author),
    ("node", Field::Node),
    ("gpu", Field::Gpu),
    ("date", Field::Date),
    ("file", Field::File),
    ("origin", Field::Origin),
];

/// A parameter or a label of the same name takes the place of one of these.
const YIELDING: [(&str, Field); 7] = [
    ("week", Field::Week),
    ("month", Field::Month),
    ("clock", Field::Clock),
    ("units", Field::Units),
    ("chip", Field::Chip),
    ("benchmark", Field::Benchmark),
    ("metric", Field::Metric),
];

const OTHER_NAMES: [(&str, Field); 7] = [
    ("card", Field::Device),
    ("arch", Field::Architecture),
    ("member", Field::Author),
    ("host", Field::Node),
    ("gpu_index", Field::Gpu),
    ("clock_mhz", Field::Clock),
    ("compute_units", Field::Units),
];

impl Field {
    /// Whether a label cannot have this key, since the field of that name follows from the card or the file.
    pub fn is_derived(name: &str) -> bool {
        let derived = [Self::Driver, Self::Platform, Self::Author, Self::Node, Self::Date];
        FIXED.iter().any(|(own, field)| *own == name && !derived.contains(field))
    }

    pub(super) fn named(name: &str, facts: &Facts) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let among = |fields: &[(&str, Self)]| fields.iter().find(|(own, _)| *own == name).map(|(_, own)| own.clone());
        if let Some(field) = among(&FIXED) {
            return Ok(field);
        }
        let (parameters, labels) = (facts.parameters(), facts.labels());
        let parameter = parameters.iter().find(|own| own.eq_ignore_ascii_case(&name));
        let own = parameter.map(|own| Self::Parameter((*own).into()));
        let own = own.or_else(|| labels.contains(name.as_str()).then(|| Self::Label(name.as_str().into())));
        if let Some(field) = own.or_else(|| among(&YIELDING)).or_else(|| among(&OTHER_NAMES)) {
            return Ok(field);
        }
        let listed = |kind: &str, names: Vec<&str>| match names.len() {
            0 => String::new(),
            _ => format!("; {kind}: {}", names[..names.len().min(40)].join(", ")),
        };
        bail!(
            "these results have no field `{name}`{}{}{}",
            listed("the fields are", FIXED.iter().chain(&YIELDING).map(|(name, _)| *name).collect()),
            listed("their parameters", parameters.into_iter().collect()),
            listed("their labels", labels.into_iter().collect())
        )
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Parameter(name) | Self::Label(name) => name,
            Self::KnownNode => "node",
            _ => FIXED.iter().chain(&YIELDING).find(|(_, own)| own == self).map_or("", |(name, _)| name),
        }
    }

    /// Whether its value is the head's, and not the occasion's.
    pub(super) fn is_of_head(&self) -> bool {
        use Field::*;
        matches!(
            self,
            Device | Architecture | Vendor | Year | Kind | Origin | Chip | Clock | Units | Benchmark | Metric
        ) || matches!(self, Parameter(_))
    }

    /// Whether its values follow each other in time, so that tables and charts keep them in that order.
    pub fn is_in_time(&self) -> bool {
        matches!(self, Self::Architecture | Self::Year | Self::Date | Self::Week | Self::Month)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Year | Self::Clock | Self::Units | Self::Gpu | Self::Parameter(_))
    }

    pub(super) fn of_head(&self, head: &Head) -> Option<CompactString> {
        match self {
            Self::Device => head.device.clone(),
            Self::Architecture => head.architecture.map(|architecture| architecture.name.as_str().into()),
            Self::Vendor => head.vendor.map(|vendor| vendor.name().into()),
            Self::Year => head.year.map(|year| year.to_compact_string()),
            Self::Kind => head.kind.clone(),
            Self::Origin => head.origin.map(|origin| origin.name().into()),
            Self::Chip => head.chip.clone(),
            Self::Clock => head.clock_mhz.map(|clock| format_compact!("{}", clock.0)),
            Self::Units => head.compute_units.map(|units| units.to_compact_string()),
            Self::Benchmark => Some(head.benchmark.clone()),
            Self::Metric => Some(head.metric.clone()),
            Self::Parameter(name) => head.params.get(name).map(Into::into),
            _ => None,
        }
    }

    pub(super) fn of_occasion(&self, occasion: &OccasionRow, facts: &Facts) -> Option<CompactString> {
        let day = || day_of(occasion.date.as_deref()?);
        match self {
            Self::Driver => occasion.driver.clone(),
            Self::Platform => occasion.platform.clone(),
            Self::Author => occasion.author.clone(),
            Self::Node => occasion.node.as_ref().or_else(|| facts.log_name(occasion)).cloned(),
            Self::KnownNode => occasion.node.clone(),
            Self::Gpu => occasion.gpu_index.map(|index| index.to_compact_string()),
            Self::Date => day().and(occasion.date.as_ref()).map(|date| date[..10].into()),
            Self::Week => day().map(|day| format_compact!("{}-W{:02}", day.iso_week().year(), day.iso_week().week())),
            Self::Month => day().and(occasion.date.as_ref()).map(|date| date[..7].into()),
            Self::File => Some(occasion.file.clone()),
            Self::Label(key) => occasion.labels.get(key).map(Into::into),
            _ => None,
        }
    }

    /// Its value for each head if it is the heads', and else for each occasion.
    pub(super) fn values(&self, facts: &Facts) -> Vec<Option<CompactString>> {
        if self.is_of_head() {
            facts.heads.iter().map(|head| self.of_head(head)).collect()
        } else {
            facts.occasions.iter().map(|occasion| self.of_occasion(occasion, facts)).collect()
        }
    }
}
