//! One row of a report.

use std::ops::Deref;
use std::sync::Arc;

use compact_str::CompactString;
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::field::Field;
use super::head::Head;
use super::normalize::Normalize;
use super::pool::Pool;
use crate::record::{Megahertz, Role, decimal_fraction};

/// One benchmark, metric and parameter set, on one card at one clock or on whatever `--by` names.
/// Serializes as `agg report --format json` prints it.
#[derive(Clone, Debug)]
pub(crate) struct ReportRow {
    /// What its runs share.
    pub(super) head: Arc<Head>,
    pub pool: Pool,
    pub runs: usize,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub unit: CompactString,
    /// How many of the runs are above their peak.
    pub above_peak: usize,
    /// The highest share of its peak that a run has reached, or zero where none is known.
    pub most_of_peak: f64,
    /// Its figure rests on a clock that must be wrong, as it is above the limit. So it has no place in a ranking.
    pub is_apart: bool,
    /// With `--best`, the number of runs that this one is the best of.
    pub best_of: Option<usize>,
}

impl Deref for ReportRow {
    type Target = Head;

    fn deref(&self) -> &Head {
        &self.head
    }
}

impl ReportRow {
    /// The keys that every row has in JSON.
    pub const KEYS: &str = "device benchmark metric params compute_units clock_mhz clock_basis origin runs median min \
        max unit unit_name vendor chip limited_by kind place above_peak differs best_of url";

    /// The fields of `--by`.
    pub fn by(&self) -> &[Field] {
        &self.pool.all.by
    }

    /// Whether it is of one card, and not of a slice that may hold several.
    pub fn is_of_card(&self) -> bool {
        self.by().is_empty() || self.by().contains(&Field::Device)
    }

    /// Its value of each field of `--by`.
    pub fn slice(&self) -> impl Iterator<Item = (&Field, Option<CompactString>)> {
        self.by().iter().map(|field| (field, self.pool.value(field)))
    }

    /// The same for the rows of one card, or of one value of each field of `--by`.
    pub fn subject(&self) -> impl Ord + use<'_> {
        let slice: Vec<Option<CompactString>> =
            self.slice().map(|(_, value)| value.map(|own| own.to_lowercase())).collect();
        let is_of_member = self.by().contains(&Field::Author) && self.pool.value(&Field::Author).is_some();
        let place = self.place.as_ref().map(|place| Some(place).filter(|_| !is_of_member));
        (self.by().is_empty().then(|| self.card()), slice, place)
    }

    /// The same for the rows that one line of an overview holds.
    pub fn line(&self) -> impl Ord + use<'_> {
        (self.subject(), self.test().gpus(), Vec::from_iter(self.test().workload()), self.test().marks())
    }

    pub fn rests_on_clock(&self, normalize: Normalize) -> bool {
        matches!(normalize, Normalize::PerClock | Normalize::Peak) && self.limited_by.scales_with_cores()
    }

    /// The least clock at which its card could have given its best run, where that is above the limit.
    pub fn implied_clock(&self) -> Option<Megahertz> {
        let is_by_clock = self.above_peak > 0 && self.limited_by.scales_with_cores() && self.work().is_none();
        self.clock_mhz.filter(|_| is_by_clock).map(|clock| Megahertz(clock.0 * self.most_of_peak))
    }

    /// The parameters that rows have to share to be ranked against each other: a model, or a taught tool's preset. A
    /// taught tool's numbers, such as sizes, are rather the columns of one table, unless members are ranked.
    pub fn contest(&self) -> Vec<(&str, &str)> {
        let is_shared = |(name, value): &(&str, &str)| match self.description.has_known_tests() {
            true => self.description.role(name) == Role::Workload,
            false => self.by().contains(&Field::Author) || decimal_fraction(value).is_none(),
        };
        self.params.pairs().filter(is_shared).collect()
    }

    /// Higher is better, also for a time.
    pub fn goodness(&self) -> f64 {
        self.better.merit(self.median)
    }

    /// Puts rows in the order of time, where the first fields of `--by` have one. Those without a value come last.
    pub fn time_order(&self) -> Option<impl Ord + use<>> {
        let order = |(field, value): (&Field, Option<CompactString>)| {
            let year = self.architecture.filter(|_| *field == Field::Architecture).map(|own| own.first_year);
            (value.is_none(), year, value)
        };
        let fields = self.by().iter().take_while(|field| field.is_in_time());
        Some(fields.map(|field| order((field, self.pool.value(field)))).collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
    }

    /// Whether all its runs have its parameters. In an overview each card of a pooled row has its own best setting.
    pub fn has_one_setting(&self) -> bool {
        self.pool.heads().all(|head| head.params == self.params)
    }

    /// The distinct limits of its runs' hardware, for each unit and clock.
    pub fn limits_per_clock(&self) -> Vec<f64> {
        if self.peak_per_clock.is_some() || self.runs == 1 {
            return Vec::from_iter(self.peak_per_clock);
        }
        let mut limits: Vec<f64> = self.pool.heads().filter_map(|head| head.peak_per_clock).collect();
        limits.sort_by(f64::total_cmp);
        limits.dedup();
        limits
    }

    /// The address of the post, if all its runs have the same.
    pub fn url(&self) -> Option<&str> {
        let mut urls = self.pool.occasions().map(|occasion| occasion.url.as_deref());
        urls.next()?.filter(|first| urls.all(|url| url == Some(first)))
    }
}

impl Serialize for ReportRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("device", &self.device)?;
        map.serialize_entry("benchmark", &self.benchmark)?;
        map.serialize_entry("metric", &self.metric)?;
        map.serialize_entry("params", &self.params)?;
        map.serialize_entry("compute_units", &self.compute_units)?;
        map.serialize_entry("clock_mhz", &self.clock_mhz)?;
        map.serialize_entry("clock_basis", &self.clock_basis)?;
        map.serialize_entry("origin", &self.origin)?;
        map.serialize_entry("runs", &self.runs)?;
        map.serialize_entry("median", &self.median)?;
        map.serialize_entry("min", &self.min)?;
        map.serialize_entry("max", &self.max)?;
        map.serialize_entry("unit", &self.unit)?;
        map.serialize_entry("unit_name", &self.unit_name)?;
        map.serialize_entry("vendor", &self.vendor)?;
        map.serialize_entry("chip", &self.chip)?;
        map.serialize_entry("limited_by", &self.limited_by)?;
        map.serialize_entry("kind", &self.kind)?;
        map.serialize_entry("place", &self.place())?;
        map.serialize_entry("above_peak", &self.above_peak)?;
        map.serialize_entry("differs", &Counts(self))?;
        map.serialize_entry("best_of", &self.best_of)?;
        map.serialize_entry("url", &self.url())?;
        if !self.by().contains(&Field::Platform) {
            map.serialize_entry("platform", &self.platform)?;
        }
        for (field, value) in self.slice().filter(|(field, _)| !Self::KEYS.split(' ').any(|key| key == field.name())) {
            match value
                .as_deref()
                .filter(|_| field.is_number())
                .map(|text| (text.parse::<u64>(), decimal_fraction(text)))
            {
                Some((Ok(whole), _)) => map.serialize_entry(field.name(), &whole)?,
                Some((_, Some(number))) => map.serialize_entry(field.name(), &number)?,
                _ => map.serialize_entry(field.name(), &value)?,
            }
        }
        map.end()
    }
}

/// Each field in which a row's runs differ, with the number of its values.
struct Counts<'r>(&'r ReportRow);

impl Serialize for Counts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.pool.differences().iter().map(|own| (own.field.name(), own.values.len())))
    }
}
