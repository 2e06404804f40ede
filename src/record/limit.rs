use super::{Dimension, named};

/// The part of the hardware that limits a metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    LocalMemory,
    /// A local-memory read that is counted once for each reader, so it may pass the limit.
    Broadcast,
    /// The first cache of a unit.
    L1Cache,
    Fp16,
    Fp32,
    Fp64,
    Int32,
    /// The matrix units. For FP16 on a card without any, the cores at their faster rate of FP16 and FP32.
    MatrixFp16,
    MatrixBf16,
    MatrixInt8,
    MatrixFp8,
    MatrixTf32,
    MatrixFp64,
    /// The cores, by a unit whose limit is not known.
    Cores,
    Dram,
    /// A copy that counts each byte once, though DRAM moves it twice.
    DramCopy,
    /// Data small enough to come from a cache.
    Cache,
    PinnedCopy,
    PageableCopy,
    /// The host link, both directions added.
    HostBothWays,
    Peer,
    PeerBothWays,
    /// Mapping a buffer, which may move nothing.
    Mapping,
    /// The card's own rate at the start of a sustained load, for a figure in per cent of that.
    FirstSeconds,
    /// A wait that is counted in clocks of the cores, however many of those there are.
    Latency,
    Nothing,
}

named!(Bound {
    LocalMemory => "local_memory", Broadcast => "broadcast", Fp16 => "fp16", Fp32 => "fp32", Fp64 => "fp64",
    Int32 => "int32", MatrixFp16 => "matrix_fp16", MatrixBf16 => "matrix_bf16", MatrixInt8 => "matrix_int8",
    MatrixFp8 => "matrix_fp8", MatrixTf32 => "matrix_tf32", MatrixFp64 => "matrix_fp64",
    Cores => "cores", Dram => "dram", DramCopy => "dram_copy", Cache => "cache",
    PinnedCopy => "pinned_copy", PageableCopy => "pageable_copy", HostBothWays => "host_both_ways", Peer => "peer",
    PeerBothWays => "peer_both_ways", Mapping => "mapping", L1Cache => "l1_cache", Latency => "latency", FirstSeconds => "first_seconds", Nothing => "none",
});

impl Bound {
    /// Whether a figure per unit and per clock means anything.
    pub fn scales_with_cores(self) -> bool {
        use Bound::*;
        matches!(self, LocalMemory | Broadcast | L1Cache | Fp16 | Fp32 | Fp64 | Int32 | Cores) || self.is_matrix()
    }

    pub fn is_matrix(self) -> bool {
        use Bound::*;
        matches!(self, MatrixFp16 | MatrixBf16 | MatrixInt8 | MatrixFp8 | MatrixTf32 | MatrixFp64)
    }

    /// The dimensions in which this bound has a peak.
    pub fn counts(self) -> &'static [Dimension] {
        match self {
            Self::Fp16 | Self::Fp32 | Self::Fp64 | Self::Int32 => &[Dimension::Flops, Dimension::Operations],
            _ if self.is_matrix() => &[Dimension::Flops, Dimension::Operations],
            Self::Cores | Self::Mapping | Self::Latency | Self::Nothing => &[],
            Self::FirstSeconds => &[Dimension::Other],
            _ => &[Dimension::Bytes],
        }
    }

    /// For a tool of which only this bound is known. A program may do all its work in FP32 and still be far from the
    /// peak, but one that says it measures a memory or a link can be held to what such tests reach.
    pub fn for_any_tool(self) -> Expectation {
        let expectation = match self {
            Self::Dram | Self::DramCopy => self.usually("memory of a taught tool"),
            Self::PinnedCopy => self.usually("pinned copy of a taught tool"),
            Self::Peer | Self::PeerBothWays => self.usually("short peer copy"),
            Self::LocalMemory => self.usually("local memory at one width"),
            _ => self.at_any_share(),
        };
        expectation.repeating(Repeats::Loosely)
    }

    /// For a test that healthy cards come near each other in. `kind` names its rows in `judge/shares.csv`.
    pub const fn usually(self, kind: &'static str) -> Expectation {
        Expectation { bound: self, kind: Some(kind), repeats: Repeats::OnArchitecture, factor: 1.0, work: None }
    }

    /// For a test that a browser has run, whose range is wide while no healthy runs narrow it.
    pub const fn in_browser(self) -> Expectation {
        self.usually(match self {
            Self::Fp32 => "FP32 in a browser",
            Self::Dram => "memory in a browser",
            _ => "other test in a browser",
        })
    }

    /// For a test too small or too short to load a large card, whose share of the limit says little.
    pub const fn at_any_share(self) -> Expectation {
        Expectation { bound: self, kind: None, repeats: Repeats::Loosely, factor: 1.0, work: None }
    }

    pub fn part(self) -> Part {
        match self {
            Self::Dram | Self::DramCopy | Self::Cache => Part::Memory,
            Self::PinnedCopy | Self::PageableCopy | Self::HostBothWays => Part::HostLink,
            Self::Peer | Self::PeerBothWays => Part::PeerLinks,
            Self::Mapping | Self::Latency | Self::Nothing => Part::Other,
            _ => Part::Cores,
        }
    }
}

/// What a figure tests, as a card's owner would name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Cores,
    Memory,
    HostLink,
    PeerLinks,
    Other,
}

named!(Part { Cores => "cores", Memory => "memory", HostLink => "host_link", PeerLinks => "peer_links", Other => "other" });

impl Part {
    pub fn words(self) -> &'static str {
        match self {
            Self::Cores => "cores",
            Self::Memory => "memory",
            Self::HostLink => "host link",
            Self::PeerLinks => "copies between GPUs",
            Self::Other => "other figures",
        }
    }
}

/// Which other runs a healthy card comes near to. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Repeats {
    /// The host, the driver or the tool's version moves the figure as much as a fault does.
    Loosely,
    OnCard,
    OnArchitecture,
    /// The test does nothing but fill its limit, so the like tests of other tools can stand in for it.
    InAnyTool,
}

/// What limits one figure, and how near a healthy card comes to that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Expectation {
    pub bound: Bound,
    /// `None` for a test that need not load a card.
    pub kind: Option<&'static str>,
    pub repeats: Repeats,
    /// The figure's limit is this many times that of the bound, such as 4 for a total over four GPUs.
    pub factor: f32,
    /// For a figure that counts tokens or the like: the bytes or operations that each of them takes.
    pub work: Option<f32>,
}

impl Expectation {
    pub fn is_of_browser(self) -> bool {
        self == self.bound.in_browser()
    }

    pub fn with_work(self, work: f64) -> Self {
        Self { work: Some(work as f32), ..self }
    }

    pub const fn repeating(self, repeats: Repeats) -> Self {
        Self { repeats, ..self }
    }

    pub const NONE: Self = Bound::Nothing.at_any_share();
    pub const CORES: Self = Bound::Cores.at_any_share();
    pub const DRAM: Self = Bound::Dram.usually("memory").repeating(Repeats::InAnyTool);
    pub const DRAM_COPY: Self = Self { bound: Bound::DramCopy, ..Self::DRAM };
    pub const FP32: Self = Bound::Fp32.usually("FP32").repeating(Repeats::InAnyTool);
    pub const FP64: Self = Bound::Fp64.usually("FP64").repeating(Repeats::InAnyTool);
    pub const PINNED: Self = Bound::PinnedCopy.usually("pinned copy").repeating(Repeats::InAnyTool);
    /// The way in which the GPUs are joined differs from one machine to the next.
    pub const PEER: Self = Bound::Peer.usually("peer copy").repeating(Repeats::Loosely);
    /// For a kernel that is the same in each run, and whose limit is not known.
    pub const STEADY_CORES: Self = Self::CORES.repeating(Repeats::OnCard);
    pub const PAGEABLE: Self = Bound::PageableCopy.at_any_share();
}
