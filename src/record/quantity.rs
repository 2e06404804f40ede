use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::named;

/// The clock that the compute units run on.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize)]
pub(crate) struct Megahertz(pub f64);

impl Megahertz {
    pub fn hertz(self) -> f64 {
        self.0 * 1e6
    }

    pub fn from_gigahertz(gigahertz: f64) -> Self {
        Self((gigahertz * 1e6).round() / 1e3)
    }

    /// A clock as a user types it.
    pub fn typed(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        // No card runs below 10 MHz, so a mark before three digits parts the thousands.
        let number = lower.trim_end_matches("mhz").trim_end();
        let thousands = number
            .split_once([',', '.', ' ', '\''])
            .filter(|(before, after)| before.len() == 1 && after.len() == 3 && after.parse::<u16>().is_ok());
        let lower = thousands.map_or_else(|| lower.replace(',', "."), |(before, after)| [before, after].concat());
        let clock = match lower.strip_suffix("ghz") {
            Some(gigahertz) => gigahertz.trim().parse().ok().map(Self::from_gigahertz),
            None => lower.trim_end_matches("mhz").trim().parse().ok().map(Self),
        };
        clock
            .filter(|clock| (50.0..=10_000.0).contains(&clock.0))
            .ok_or_else(|| "give a clock between 50 and 10000 MHz, such as 1350 or 1.35GHz".to_owned())
    }

    pub fn is_near(self, other: Self) -> bool {
        (self.0 / other.0 - 1.0).abs() < 0.01
    }
}

impl fmt::Display for Megahertz {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0} MHz", self.0)
    }
}

impl Serialize for Megahertz {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.fract() == 0.0 { serializer.serialize_u64(self.0 as u64) } else { serializer.serialize_f64(self.0) }
    }
}

/// A number of SMs, CUs, EUs or cores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct UnitCount(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) struct BytesPerSecond(pub f64);

impl BytesPerSecond {
    pub fn from_gigabytes(gigabytes: f64) -> Self {
        Self(gigabytes * 1e9)
    }
}

/// What a figure measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    Bytes,
    Flops,
    Operations,
    Pixels,
    Numbers,
    Options,
    Interactions,
    Iterations,
    Frames,
    Tokens,
    Hashes,
    /// Of the cells of a simulation.
    Updates,
    /// Whatever a user's own kernel counts.
    Items,
    Time,
    Error,
    /// Something that agg cannot convert, such as points. The figure holds the name of its unit.
    Other,
}

named!(Dimension {
    Bytes => "B/s", Flops => "FLOP/s", Operations => "OP/s", Pixels => "pixel/s", Numbers => "number/s",
    Options => "option/s", Interactions => "interaction/s", Iterations => "iteration/s", Frames => "frame/s",
    Tokens => "token/s", Hashes => "hash/s", Updates => "update/s", Items => "item/s", Time => "s", Error => "ULP", Other => "other",
});

impl Dimension {
    /// The unit that reports use.
    pub fn usual_unit(self) -> &'static Unit {
        match self {
            Self::Bytes => &units::GB_S,
            Self::Flops => &units::GFLOP_S,
            Self::Operations => &units::GOP_S,
            Self::Pixels => &units::MPIXEL_S,
            Self::Numbers => &units::GNUMBERS_S,
            Self::Options => &units::GOPTIONS_S,
            Self::Interactions => &units::GINTERACTIONS_S,
            Self::Iterations => &units::GITERATIONS_S,
            Self::Frames => &units::FPS,
            Self::Tokens => &units::TOKENS_S,
            Self::Hashes => &units::MHASHES_S,
            Self::Updates => &units::MUPDATES_S,
            Self::Items => &units::MITEMS_S,
            Self::Time => &units::MICROSECONDS,
            Self::Error => &units::ULP,
            Self::Other => &units::OTHER,
        }
    }

    pub fn is_rate(self) -> bool {
        !matches!(self, Self::Time | Self::Error)
    }
}

/// A unit as one tool prints and means it: the same label can have another scale in another tool.
#[derive(Debug, PartialEq)]
pub(crate) struct Unit {
    pub label: &'static str,
    /// How many base units one printed unit is.
    pub scale: f64,
    pub dimension: Dimension,
}

impl Unit {
    pub const fn new(label: &'static str, scale: f64, dimension: Dimension) -> Self {
        Self { label, scale, dimension }
    }
}

/// Units that several tools share.
pub(crate) mod units {
    use super::{Dimension, Unit};

    pub const GB_S: Unit = Unit::new("GB/s", 1e9, Dimension::Bytes);
    /// 2^30 bytes, printed as GB.
    pub const BINARY_GB_S: Unit = Unit::new("GB/s", 1_073_741_824.0, Dimension::Bytes);
    pub const GFLOP_S: Unit = Unit::new("GFLOP/s", 1e9, Dimension::Flops);
    pub const TFLOPS: Unit = Unit::new("TFLOPS", 1e12, Dimension::Flops);
    pub const GOP_S: Unit = Unit::new("GOP/s", 1e9, Dimension::Operations);
    pub const MPIXEL_S: Unit = Unit::new("Mpix/s", 1e6, Dimension::Pixels);
    pub const GNUMBERS_S: Unit = Unit::new("GNumbers/s", 1e9, Dimension::Numbers);
    pub const GOPTIONS_S: Unit = Unit::new("GOptions/s", 1e9, Dimension::Options);
    pub const GINTERACTIONS_S: Unit = Unit::new("Ginteractions/s", 1e9, Dimension::Interactions);
    pub const GITERATIONS_S: Unit = Unit::new("Giterations/s", 1e9, Dimension::Iterations);
    pub const FPS: Unit = Unit::new("fps", 1.0, Dimension::Frames);
    pub const TOKENS_S: Unit = Unit::new("t/s", 1.0, Dimension::Tokens);
    pub const MHASHES_S: Unit = Unit::new("MH/s", 1e6, Dimension::Hashes);
    pub const MUPDATES_S: Unit = Unit::new("MLUPs/s", 1e6, Dimension::Updates);
    pub const MITEMS_S: Unit = Unit::new("Mitems/s", 1e6, Dimension::Items);
    pub const MILLISECONDS: Unit = Unit::new("ms", 1e-3, Dimension::Time);
    pub const MICROSECONDS: Unit = Unit::new("us", 1e-6, Dimension::Time);
    pub const NANOSECONDS: Unit = Unit::new("ns", 1e-9, Dimension::Time);
    pub const ULP: Unit = Unit::new("ULP", 1.0, Dimension::Error);
    pub const PER_CENT: Unit = Unit::new("%", 1.0, Dimension::Other);
    pub const OTHER: Unit = Unit::new("", 1.0, Dimension::Other);
}

/// A number as printed, with its unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quantity {
    pub printed: f64,
    pub unit: &'static Unit,
}

impl Quantity {
    pub fn new(printed: f64, unit: &'static Unit) -> Self {
        Self { printed, unit }
    }

    /// In the dimension's base unit.
    pub fn value(self) -> f64 {
        // A millionth has no exact float, but a million has.
        if self.unit.scale < 1.0 {
            self.printed / self.unit.scale.recip().round()
        } else {
            self.printed * self.unit.scale
        }
    }
}

impl Dimension {
    /// A value in the base unit, as people read it.
    pub fn show(self, value: f64) -> String {
        let unit = self.usual_unit();
        format!("{} {}", rounded(value / unit.scale), unit.label)
    }
}

/// At least three digits, and no decimals from 1000 up.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-4..1e9).contains(&size) => format!("{value:.2e}"),
        size => {
            let decimals = [999.95, 9.995, 0.9995, 0.09995, 0.009995, 0.0009995]
                .iter()
                .position(|least| size >= *least)
                .unwrap_or(6);
            format!("{value:.decimals$}")
        }
    }
}

/// In binary units if the size is a whole number of those, or ends in a half, and else in decimal ones.
pub(crate) fn size_label(bytes: u64) -> String {
    let binary = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let decimal = [(1_000_000_000, "GB"), (1_000_000, "MB"), (1000, "kB")];
    let largest = |units: [(u64, &'static str); 3]| units.into_iter().find(|(size, _)| bytes >= *size);
    let exact = largest(binary).filter(|(size, _)| bytes.is_multiple_of(*size / if *size > 1 << 10 { 2 } else { 1 }));
    let (size, unit) = exact.or(largest(decimal)).unwrap_or((1, "B"));
    format!("{} {unit}", (bytes as f64 / size as f64 * 10.0).round() / 10.0)
}

/// There has to be at least one value.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    values.sort_unstable_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// The range of the middle half, as a share of the median.
pub(crate) fn spread(values: &mut [f64]) -> f64 {
    let middle = median(values);
    if middle == 0.0 { 0.0 } else { (values[values.len() * 3 / 4] - values[values.len() / 4]) / middle }
}
