//! What a check says about one figure, and why. `render` puts it into words.

use super::clue::{Cause, Clue};
use crate::record::{Bound, Bus, Listing, ListingFault, Megahertz, Part, Record, Sign, UnitCount, named};

/// From the worst to the least telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Verdict {
    Failed,
    Impossible,
    Missing,
    Low,
    AboveReference,
    Normal,
    Unknown,
}

named!(Verdict {
    Failed => "failed", Impossible => "impossible", Missing => "missing", Low => "low", AboveReference => "above_reference",
    Normal => "normal", Unknown => "unknown",
});

#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Result(Record<'a>),
    /// One field of a listing, by its name and its printed value.
    Listing(&'a Listing, &'static str, f64),
    /// This result of another document is missing here.
    Lacking(Record<'a>),
    /// What a listing such as nvidia-smi's shows, where no figure tests it.
    Sign(&'a Sign),
    /// The node as a whole.
    Node,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PeerGroup {
    Card,
    Architecture,
    Baseline,
}

named!(PeerGroup { Card => "card", Architecture => "architecture", Baseline => "baseline" });

/// Other runs of the same test.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub(crate) struct Others {
    pub runs: usize,
    pub of: PeerGroup,
    /// Their median in the base unit, brought to this card's units and clock where the cores limit it.
    pub median: f64,
}

/// A limit in the figure's base unit. The two ends differ where the card's name covers several models.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LimitRange {
    pub least: f64,
    pub most: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum UsualFrom {
    /// So many healthy runs of the card, in this test or else in like tests of any tool.
    Card {
        runs: usize,
        is_same_test: bool,
    },
    Architecture {
        runs: usize,
        is_same_test: bool,
    },
    GeneralShare,
    /// The rule on this line of the site's file.
    Rule {
        line: usize,
    },
}

/// What a healthy card gives, in the figure's base unit. For a time, `floor` is the most that is normal.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Usual {
    pub floor: f64,
    pub typical: f64,
    pub from: UsualFrom,
}

/// What a node lacks by a site's rules.
#[derive(Clone, Debug)]
pub(crate) enum Unmet {
    Gpus { found: usize, required: usize },
    Device { found: String, required: String },
    Test { name: String, line: usize },
}

#[derive(Clone)]
pub(crate) enum Reason<'a> {
    OwnCheckFailed,
    /// A mapped buffer need not be copied. Holds the tool's own words for that, if it has any.
    MayMoveNothing(Option<&'static str>),
    Implausible,
    FellBackToCpu,
    NoLimit(Gap),
    /// No limit is known, and the figure is this many times that of other runs.
    ByOthers {
        ratio: f64,
    },
    /// The figure was held against its limit, against what is usual, or both.
    Compared(Explanation),
    /// The same card gives so much more in another run of the paste.
    BelowTwin(Record<'a>),
    /// The card shows fewer units than its model has, and the figure is in step with that.
    FewerUnits,
    /// The clock that was measured under load is too low, and the figure is in step with it.
    LowClock {
        measured: Megahertz,
        reference: Megahertz,
    },
    /// The model lies partly in the host's memory.
    Offloaded,
    /// The figure is this share of what the network's ports carry, in bytes a second. Their count may be unknown.
    AgainstNetwork {
        limit: f64,
        is_count_known: bool,
    },
    /// A run over several hosts is as fast as one within a host.
    AsFastAsOneHost,
    /// A run over several hosts does without the fast network that GPUs need.
    OverSockets,
    ShownBySign,
    Unmet(Unmet),
    Listing(ListingReason<'a>),
    /// So many of a fleet's nodes have the result.
    MissingFromNode {
        holders: usize,
        nodes: usize,
    },
    MissingSinceBaseline,
}

/// Why a figure has no limit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Gap {
    Device,
    RanOnCpu,
    EmulatedLocalMemory,
    /// The benchmark marks the test as one that its limit does not hold for.
    Marked,
    MetricHasNone,
    Clock,
    IntegratedGpu,
    Catalog,
}

/// Why a figure stands where it does against its limit.
#[derive(Clone, Debug)]
pub(crate) enum Explanation {
    // The figure is in the usual range, or the test has none.
    Usual,
    /// It passes the limit by no more than a timer's error.
    AtLimit,
    /// The figure on this line, of another width, size or CPU, stands for the run.
    UsualAtBest {
        line: u32,
    },
    TooSmallToTell,
    StagedInHost,
    Pageable,
    NeedNotLoadCores,
    NeedNotFillPath,

    // The figure is above the limit.
    Broadcast,
    FitsCache,
    Fp64OnMatrixUnits,
    CacheOrOverclock,
    BeyondAnyMemory,
    /// In the tool's own words.
    Quirk(&'static str),
    UncertainLimit,
    ContradictsStatedClock {
        stated: Megahertz,
        implied: Megahertz,
    },
    AboveReferenceClock {
        implied: Megahertz,
    },
    AboveModelsClocks,
    Boosts {
        printed: Megahertz,
        implied: Megahertz,
    },
    BeyondAnyClock {
        implied: Megahertz,
    },
    UnlistedBridge,
    HostNvlink,
    BeyondLink,

    // The figure is below the usual range, or below the other cells of its matrix.
    BelowUsual,
    BelowMatrix,
    SomeNvlinks,
    MeshWithoutLink,
    MobileLanes,
    UncertainlyReached,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ListingReason<'a> {
    Faulty(&'a ListingFault),
    Units(UnitCount),
    LanesAUnit(f64),
    /// The verdict says on which side of this reference the value lies.
    ReferenceClock(Megahertz),
    ReferenceBandwidth(f64),
    NoReference,
}

/// A figure far from those of the other GPUs of a fleet.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outlier {
    pub median: f64,
    pub gpus: usize,
    pub is_worse: bool,
}

/// How a figure stands to the baseline's.
#[derive(Clone, Copy)]
pub(crate) struct SinceBaseline<'a> {
    /// The first of the baseline's runs.
    pub before: Record<'a>,
    pub runs: Others,
    /// The share by which the figure may be worse.
    pub tolerance: f64,
    /// The tolerance is wider than the one asked for, as the figure varies by more.
    pub is_for_noise: bool,
    pub is_worse: bool,
}

pub(crate) struct Judgement<'a> {
    pub file: &'a str,
    /// An index into the answer's nodes.
    pub node: usize,
    pub subject: Subject<'a>,
    pub verdict: Verdict,
    pub reason: Reason<'a>,
    pub cause: Option<Cause>,
    pub clue: Option<Clue<'a>>,
    /// Where a slow GPU is, if its tool says so. Tools number the GPUs in different ways.
    pub bus: Option<Bus>,
    pub limit: Option<LimitRange>,
    /// It is there only if the figure was held against it.
    pub usual: Option<Usual>,
    /// Of its run's widths and sizes this figure is the best, and so stands for them.
    pub is_best: bool,
    pub others: Option<Others>,
    /// The clock that the card's other runs imply, where they contradict the stated one.
    pub implied_clock: Option<Megahertz>,
    pub outlier: Option<Outlier>,
    pub since_baseline: Option<Box<SinceBaseline<'a>>>,
}

impl<'a> Judgement<'a> {
    pub(super) fn new(file: &'a str, subject: Subject<'a>, verdict: Verdict, reason: Reason<'a>) -> Self {
        Self {
            file,
            node: 0,
            subject,
            verdict,
            reason,
            cause: None,
            clue: None,
            bus: None,
            limit: None,
            usual: None,
            is_best: false,
            others: None,
            implied_clock: None,
            outlier: None,
            since_baseline: None,
        }
    }

    pub(super) fn explain(&mut self, cause: Option<Cause>, clue: Clue<'a>) {
        (self.cause, self.clue) = (cause, Some(clue));
    }

    pub fn device(&self) -> Option<&'a str> {
        match self.subject {
            Subject::Result(record) | Subject::Lacking(record) => record.result.device(),
            Subject::Listing(listing, ..) => listing.setup.device.as_ref().map(|device| &*device.value),
            Subject::Sign(sign) => sign.gpu.name.as_deref(),
            Subject::Node => None,
        }
    }

    pub fn gpu_index(&self) -> Option<u16> {
        match self.subject {
            Subject::Result(record) | Subject::Lacking(record) => record.setup().gpu_index,
            Subject::Listing(listing, ..) => listing.gpu_index,
            Subject::Sign(sign) => sign.gpu.index,
            Subject::Node => None,
        }
    }

    pub fn author(&self) -> Option<&'a str> {
        match self.subject {
            Subject::Result(record) => record.result.run.byline.author.as_deref(),
            Subject::Sign(sign) => sign.author.as_deref(),
            _ => None,
        }
    }

    pub fn part(&self) -> Part {
        self.record().map_or(Part::Other, |record| record.bound().part())
    }

    /// What the figure should be: by the site's rule, the baseline, the fleet, its twin, or healthy runs.
    pub fn expected(&self) -> Option<f64> {
        let twin = if let Reason::BelowTwin(twin) = self.reason { Some(twin.result.value()) } else { None };
        let in_matrix = match self.clue {
            Some(Clue::SlowPair { others, .. } | Clue::SlowGpu { others, .. }) => Some(others),
            _ => None,
        };
        let of_rule =
            self.usual.filter(|usual| matches!(usual.from, UsualFrom::Rule { .. }) && self.verdict == Verdict::Low);
        of_rule
            .map(|usual| usual.floor)
            .or(self.since_baseline.as_ref().map(|change| change.runs.median))
            .or(self.outlier.map(|outlier| outlier.median))
            .or(twin)
            .or(in_matrix)
            .or(self.usual.map(|usual| usual.typical))
            .or(self.others.map(|others| others.median))
    }

    /// The figure's speed as a share of what it should be.
    pub fn share_of_expected(&self) -> Option<f64> {
        let result = self.record()?.result;
        Some(result.figure.better.scaling(result.value() / self.expected().filter(|expected| *expected > 0.0)?))
    }

    /// Whether it is slow, as opposed to wrong or absent.
    pub fn is_slow(&self) -> bool {
        self.verdict == Verdict::Low || (self.is_straggler() && self.verdict > Verdict::Low)
    }

    /// Whether the figure is that of a cache, and so says nothing about the memory.
    pub fn is_of_cache(&self) -> bool {
        matches!(self.reason, Reason::Compared(Explanation::FitsCache))
    }

    /// Whether it shows that its part of the GPU is sound, which a test that need not load that part does not.
    pub fn vouches(&self) -> bool {
        let is_at_limit = matches!(self.reason, Reason::Compared(Explanation::AtLimit));
        let is_past_limit = self.verdict == Verdict::AboveReference
            && !self.is_of_cache()
            && self.record().is_some_and(|record| record.result.figure.expectation.share.is_some());
        // A slow card may hold its rate as well as a fast one.
        let is_of_speed = self.record().is_none_or(|record| record.bound() != Bound::FirstSeconds);
        !self.is_alarm()
            && is_of_speed
            && (is_at_limit || is_past_limit || (self.verdict == Verdict::Normal && self.usual.is_some()))
    }

    pub fn record(&self) -> Option<Record<'a>> {
        if let Subject::Result(record) = self.subject { Some(record) } else { None }
    }

    /// Whether it is an outlier on the bad side.
    pub fn is_straggler(&self) -> bool {
        self.outlier.is_some_and(|outlier| outlier.is_worse)
    }

    pub fn is_alarm(&self) -> bool {
        self.verdict <= Verdict::Low || self.is_straggler()
    }
}
