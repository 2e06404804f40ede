//! Why a figure is low, and what shows that.

use crate::record::{Megahertz, PcieLink, Record, Sign, Sourced, UnitCount, named};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Cause {
    Link,
    Numa,
    AcsIommu,
    NoP2p,
    Nvlink,
    Network,
    Throttle,
    Shared,
    Memory,
    FewerUnits,
    CpuFallback,
    Offload,
}

named!(Cause {
    Link => "link", Numa => "numa", AcsIommu => "acs_iommu", NoP2p => "no_p2p", Nvlink => "nvlink", Network => "network",
    Throttle => "throttle", Shared => "shared", Memory => "memory", FewerUnits => "fewer_units",
    CpuFallback => "cpu_fallback", Offload => "offload",
});

impl Cause {
    /// Whether it can slow any figure of a GPU, and not those of one part.
    pub(super) fn slows_all(self) -> bool {
        matches!(self, Self::Throttle | Self::Shared | Self::FewerUnits | Self::CpuFallback | Self::Offload)
    }
}

#[derive(Clone)]
pub(crate) enum Clue<'a> {
    /// This line says it by itself.
    Sign(&'a Sign),

    /// The figure is what these links would give. The sign, if any, shows the first of them.
    FitsLinks(Vec<PcieLink>, Option<&'a Sign>),
    ReportedLink {
        reported: PcieLink,
        own: PcieLink,
    },
    /// A like GPU of the machine has two, four or eight times the rate.
    FractionOfTwin(u8),
    FillsLinkElsewhere(Record<'a>),
    LinkIsWhole(&'a Sign),
    FarNode {
        binding: &'a Sign,
        gpu: &'a Sign,
    },
    /// The same GPU has its usual rate with the other CPU.
    FarCpu,

    NoPeerGain,
    BuiltWithoutPeerAccess,
    SlowerThanStaged {
        staged: f64,
    },
    SlowPair {
        from: u64,
        to: u64,
        others: f64,
    },
    SlowGpu {
        gpu: u64,
        others: f64,
    },
    /// Too fast for PCIe, so the GPUs' own links carry it.
    OverOwnLinks,
    /// The same pair is joined by a bridge in the other nodes.
    BridgeElsewhere,
    /// A host link of the pair is slow as well.
    SlowHostLink(Record<'a>),
    OneHostIsFine,
    /// The link of the hosts' network, as this line gives it.
    NetworkPort(&'a Sign),

    /// This figure of another part of the GPU is normal.
    RestIsFine(Record<'a>),
    /// The cores and the memory both reach about this share of what is usual.
    AllDown {
        share: f64,
    },
    ImpliedClock {
        implied: Megahertz,
        given: Sourced<Megahertz>,
    },
    FewerUnits {
        shown: UnitCount,
        least: UnitCount,
        line: Option<u32>,
    },
}

#[cfg(feature = "web")]
impl<'a> Clue<'a> {
    /// The lines of listings that it rests on.
    pub fn signs(&self) -> Vec<&'a Sign> {
        match self {
            Self::Sign(sign) | Self::FitsLinks(_, Some(sign)) | Self::LinkIsWhole(sign) | Self::NetworkPort(sign) => {
                vec![sign]
            }
            Self::FarNode { binding, gpu } => vec![binding, gpu],
            _ => Vec::new(),
        }
    }
}
