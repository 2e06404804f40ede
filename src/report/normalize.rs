//! What a report divides by, and which results that leaves out.

use compact_str::{CompactString, format_compact};

use super::head::Head;
use crate::record::{Better, Bound, Dimension, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Normalize {
    /// As measured
    #[default]
    None,
    /// For each SM, CU or EU
    #[cfg_attr(feature = "cli", value(alias = "per-sm"))]
    PerCu,
    /// For each unit and clock
    PerClock,
    /// Per cent of the limit that applies to the metric
    Peak,
}

impl Normalize {
    pub const ALL: [Self; 4] = [Self::None, Self::PerCu, Self::PerClock, Self::Peak];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::PerCu => "per-cu",
            Self::PerClock => "per-clock",
            Self::Peak => "peak",
        }
    }

    /// Per unit, a head that counts tokens or the like comes to count their operations, so that large and small models
    /// stand in one ranking.
    pub(super) fn dimension(self, head: &Head) -> Dimension {
        if self.is_per_unit() && head.work().is_some() { Dimension::Flops } else { head.dimension }
    }

    pub fn is_per_unit(self) -> bool {
        matches!(self, Self::PerCu | Self::PerClock)
    }

    /// A latency does not change with the card's size, so per clock it is a plain number of clocks.
    pub fn counts_clocks(self, bound: Bound) -> bool {
        self == Self::PerClock && bound == Bound::Latency
    }

    /// What brings a value from its base unit into that of the report.
    pub fn scaling(self, head: &Head) -> Scaling {
        let units = f64::from(head.compute_units.filter(|_| !self.counts_clocks(head.limited_by)).unwrap_or(1));
        let size = match self {
            Self::None => return Scaling { factor: 1.0, divisor: head.dimension.usual_unit().scale },
            Self::Peak => return Scaling { factor: 100.0, divisor: head.peak.unwrap_or(f64::NAN) },
            Self::PerCu => units,
            Self::PerClock => units * head.clock_mhz.map_or(1.0, |clock| clock.0),
        };
        let (factor, divisor) = (head.work().unwrap_or(1.0), self.dimension(head).usual_unit().scale);
        // A time falls as the card grows, so it is multiplied by the size.
        match head.better {
            Better::Higher => Scaling { factor, divisor: divisor * size },
            Better::Lower => Scaling { factor: factor * size, divisor },
        }
    }

    pub(super) fn unit(self, head: &Head) -> CompactString {
        let dimension = self.dimension(head);
        let label = if dimension == Dimension::Other { &head.base_unit } else { dimension.usual_unit().label };
        let hardware = match self {
            Self::None => return label.into(),
            Self::Peak => return "% of peak".into(),
            _ if self.counts_clocks(head.limited_by) => return "clocks".into(),
            Self::PerCu => "CU",
            Self::PerClock => "CU·MHz",
        };
        let by = if head.better == Better::Higher { "per" } else { "×" };
        format_compact!("{label} {by} {hardware}").trim_start().into()
    }

    pub(super) fn excludes(self, head: &Head) -> Option<LeftOut> {
        let is_per_unit = self.is_per_unit() && !self.counts_clocks(head.limited_by);
        let is_marked = || head.limited_by == Bound::Nothing && !head.test().marks().is_empty();
        match head.status {
            Status::Implausible => Some(LeftOut::Implausible),
            Status::Failed => Some(LeftOut::Failed),
            Status::Ignored => Some(LeftOut::Ignored),
            Status::Sick => Some(LeftOut::Sick),
            _ if self != Self::None && is_marked() => Some(LeftOut::Marked),
            _ if is_per_unit && !head.limited_by.scales_with_cores() => Some(LeftOut::DoesNotApply),
            _ if is_per_unit && head.test().gpus() > 1 => Some(LeftOut::Total),
            _ if self != Self::None && head.device.is_none() && head.compute_units.is_none() => Some(LeftOut::NoDevice),
            _ if is_per_unit && head.compute_units.is_none() => Some(LeftOut::NoUnits),
            _ if self == Self::PerClock && head.clock_mhz.is_none() => Some(LeftOut::NoClock),
            _ if self == Self::Peak && head.peak.is_none() => Some(LeftOut::NoLimit),
            _ => None,
        }
    }
}

/// The two are kept apart, since multiplying by a reciprocal would turn a round figure into 1379.9999999.
#[derive(Clone, Copy)]
pub(crate) struct Scaling {
    pub factor: f64,
    pub divisor: f64,
}

impl Scaling {
    pub fn of(self, value: f64) -> f64 {
        value * self.factor / self.divisor
    }
}

/// Why a result is not in a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LeftOut {
    Implausible,
    Failed,
    Ignored,
    Sick,
    Marked,
    DoesNotApply,
    Total,
    NoDevice,
    NoUnits,
    NoClock,
    NoLimit,
}
