//! What shows a cause, or rules one out, in words.

use crate::judge::{Clue, Remark};
use crate::record::{Basis, Fact, Part, Record, Redirector, Sign, Slowdown};

pub(super) fn part_name(part: Part) -> &'static str {
    match part {
        Part::Cores => "cores",
        Part::Memory => "memory",
        Part::HostLink => "host link",
        Part::PeerLinks => "copies between GPUs",
        Part::Other => "other figures",
    }
}

/// What the line shows, as the rest of a sentence that starts with it.
fn shows(sign: &Sign) -> String {
    let gpu = sign.gpu.index.map_or_else(|| "the GPU".to_owned(), |index| format!("GPU {index}"));
    match &sign.fact {
        Fact::Lanes { current, .. } => format!("shows a link of x{current}"),
        Fact::Generation { most: Some(most), .. }
            if sign.gpu.spec.as_ref().and_then(|spec| spec.pcie).is_some_and(|own| *most < own.generation) =>
        {
            format!("shows that the slot has only generation {most}")
        }
        Fact::Generation { current, .. } => format!("shows generation {current} of PCIe"),
        Fact::NarrowLink => "speaks of a riser or an enclosure".to_owned(),
        Fact::Slowdown(Slowdown::Heat) => "shows that heat holds the clock down".to_owned(),
        Fact::Slowdown(Slowdown::PowerBrake) => "shows that the power brake holds the clock down".to_owned(),
        Fact::Slowdown(Slowdown::Hardware) => {
            "shows that the board itself has cut the clock, for heat or for power".to_owned()
        }
        Fact::Slowdown(Slowdown::PowerState) => "shows the card held in a state that saves power".to_owned(),
        Fact::PowerLimit { current, usual } => {
            format!("shows a power limit of {} W in place of {} W", current.0, usual.0)
        }
        Fact::ClockFell { is_at_power_limit: true } => "shows that the power limit has lowered the clock".to_owned(),
        Fact::ClockFell { .. } => "shows that the clock fell with it".to_owned(),
        Fact::CutUnderLoad => format!("shows that the board cut the clock of {gpu} under load, for heat or for power"),
        Fact::SharedRun => format!("shows that another program was using {gpu}"),
        Fact::AtPowerLimit => "shows the card at its power limit".to_owned(),
        Fact::StatedPowerLimit(watts) => format!("gives this run a power limit of {} W", watts.0),
        Fact::CoreClock(clock) => format!("shows the cores at {clock}"),
        Fact::MemoryClock { current, most: Some(most) } => format!("shows the memory at {current} of {most}"),
        Fact::MemoryClock { current, most: None } => format!("shows the memory at its idle {current} under load"),
        Fact::DrawsLimit(watts) => format!("shows the card held at a power limit of {} W", watts.0),
        Fact::Unreachable => "shows that the host could not be reached".to_owned(),
        Fact::Crash => "shows an error of the GPU or of its driver".to_owned(),
        Fact::Process(name) => format!("shows that {name} uses {gpu}"),
        Fact::Partitioned => "shows that MIG divides the card".to_owned(),
        Fact::FarSocket => "says that this run crosses to the other socket".to_owned(),
        Fact::FarFrom { gpu, cpu } => format!("shows that device {gpu} is far from CPU {cpu}"),
        Fact::Redirects(Redirector::Iommu) => {
            "shows that the IOMMU translates the traffic between PCIe devices".to_owned()
        }
        Fact::Redirects(Redirector::Acs) => {
            "shows that ACS sends the traffic between PCIe devices through the CPU".to_owned()
        }
        Fact::NoPeerAccess => "shows that the GPUs cannot reach each other".to_owned(),
        Fact::PeerAccessOff => "shows that the job has switched peer access off".to_owned(),
        Fact::Nvlinks { up, .. } if sign.tool.is_some_and(|tool| tool.starts_with("rocm")) => {
            format!("shows that {gpu} reaches {up} of its peers over xGMI")
        }
        Fact::Nvlinks { up: 0, .. } => format!("shows no active NVLink on {gpu}"),
        Fact::Nvlinks { up, of: Some(all) } => format!("shows {up} of {all} NVLinks on {gpu}"),
        Fact::Nvlinks { up, of: None } => format!("shows only {up} NVLinks on {gpu}"),
        Fact::Sockets => "shows that the job uses plain sockets, and not InfiniBand or RoCE".to_owned(),
        Fact::NetworkPort { gigabits, .. } => format!("gives the ports as {gigabits} Gb/s"),
        Fact::GpuMentioned => format!("names the {}, which has no run here", sign.gpu.name.as_deref().unwrap_or("GPU")),
        Fact::NoGpuFound => "shows that no GPU was found".to_owned(),
        Fact::BoundToNode(node) => format!("binds the run to NUMA node {node}"),
        Fact::BoundToCpu(cpu) => format!("binds the run to the CPUs from {cpu} on"),
        Fact::NumaNode(node) => format!("puts {gpu} on node {node}"),
        Fact::NearCpus(_) => format!("puts {gpu} beside other CPUs"),
        Fact::Listed
        | Fact::Address
        | Fact::Host(_)
        | Fact::HostHeading(_)
        | Fact::Hosts(_)
        | Fact::BusyPercent(_)
        | Fact::Visible(_)
        | Fact::SeveralHosts
        | Fact::NetworkPortCount(_) => {
            format!("is about {gpu}")
        }
    }
}

/// `line 12`, with its file where that is not the figure's.
fn place(sign: &Sign, record: Record<'_>) -> String {
    let is_own = record.document.signs.as_ptr_range().contains(&std::ptr::from_ref(sign));
    if is_own { format!("line {}", sign.line) } else { format!("line {} of {}", sign.line, sign.file) }
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

pub(crate) fn sign(sign: &Sign) -> String {
    format!("Line {} {}.", sign.line, shows(sign))
}

/// Whole sentences.
pub(super) fn clue(clue: &Clue<'_>, record: Record<'_>) -> String {
    let said = |sign: &Sign| format!("{} {}", place(sign, record), shows(sign));
    let at = |other: Record<'_>| {
        let file = if other.document.id == record.document.id {
            String::new()
        } else {
            format!(" of {}", other.document.name)
        };
        format!("{} on line {}{file}", other.result.show(other.result.value()), other.result.line())
    };
    let show = |value: f64| record.result.show(value);
    match clue {
        Clue::Sign(sign) => capitalized(&said(sign)) + ".",
        Clue::FitsLinks(links, sign) => {
            let links = links.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ");
            format!(
                "That fits a {links} link{}.",
                sign.map_or_else(String::new, |sign| format!(", and {}", said(sign)))
            )
        }
        Clue::ReportedLink { reported, own } => {
            format!("The driver reported the link as {reported}, where the card has {own}.")
        }
        Clue::FractionOfTwin(times) => {
            format!("That is 1/{times} of a like GPU's rate, as fewer lanes or an older link would give.")
        }
        Clue::FillsLinkElsewhere(other) => format!("The slot is not at fault, as the same card copies {}.", at(*other)),
        Clue::LinkIsWhole(sign) => {
            format!("The slot is not at fault, as {} shows the whole link.", place(sign, record))
        }
        Clue::FarNode { binding, gpu } => format!("{}, and {}.", capitalized(&said(binding)), said(gpu)),
        Clue::FarCpu => "This copy crosses to the other socket.".to_owned(),
        Clue::NoPeerGain => "Peer-to-peer is no faster than without it, so it is not in use.".to_owned(),
        Clue::BuiltWithoutPeerAccess => {
            "These cards are built without peer access over PCIe, so that is no fault.".to_owned()
        }
        Clue::SlowerThanStaged { staged } => format!(
            "Through the host the same pair copies {}, so its peer traffic is being sent through the root complex.",
            show(*staged)
        ),
        Clue::SlowPair { from, to, others } => {
            format!("The link from GPU {from} to GPU {to} is slow, where others carry {} or more.", show(*others))
        }
        Clue::SlowGpu { gpu, .. } => format!("Every copy to and from GPU {gpu} is slow, and no other."),
        Clue::OverOwnLinks => {
            "That is too fast for PCIe, so the GPUs' own links carry it, and some of those are down or slow.".to_owned()
        }
        Clue::BridgeElsewhere => "That fits PCIe, so this pair has lost its bridge.".to_owned(),
        Clue::SlowHostLink(other) => format!("It goes over a host link that is slow too, with {}.", at(*other)),
        Clue::OneHostIsFine => "One node alone is fine, and several together are not.".to_owned(),
        Clue::NetworkPort(sign) => format!("The run spans several hosts, and {}.", said(sign)),
        Clue::RestIsFine(other) => {
            format!("Only the memory is slow: its {} gave a normal {}.", part_name(other.bound().part()), at(*other))
        }
        Clue::AllDown { share } => format!(
            "The cores and the memory are both at about {:.0}% of what is usual, which points to the clock or to another program.",
            100.0 * share
        ),
        Clue::ImpliedClock { implied, given } => {
            let stated = if given.evidence.basis == Basis::Stated { "the stated " } else { "" };
            format!("A healthy card gives that at about {implied}, not at {stated}{}.", given.value)
        }
        Clue::FewerUnits { shown, least, line } => {
            let place = line.map_or_else(|| "The tool".to_owned(), |line| format!("Line {line}"));
            format!("{place} shows {} {}s, where this model has {}.", shown.0, record.setup().spec.unit_name(), least.0)
        }
    }
}

pub(super) fn remark(remark: &Remark<'_>) -> String {
    let meaning = match (&remark.sign.fact, remark.is_disproved) {
        (Fact::Generation { .. }, true) => "that is the idle state, as the copies could not pass through it",
        (Fact::Generation { current, most }, false) if Some(*current) < *most => {
            "an idle card lowers it, so only a reading under load or a timed copy can tell"
        }
        (Fact::AtPowerLimit, _) => "at the default limit that is normal under full load",
        (Fact::SharedRun, _) => "the card may be faster than these figures",
        (Fact::Process(_), false) => "stop it before a benchmark",
        (_, true) => "the figures are normal all the same",
        (_, false) => &format!("no figure here shows the full speed of the {}", part_name(remark.part)),
    };
    format!("Line {} {}; {meaning}.", remark.sign.line, shows(remark.sign))
}
