//! What to do about a fault, for the card, the system and the tool at hand.

use crate::judge::{Cause, Clue, Judgement, Reason, Subject, Verdict};
use crate::record::{Caveat, Fact, Part, Slowdown, Spec, Vendor};

const NETWORK: &str = "Run the test on each node alone, then with NCCL_DEBUG=INFO: it should say NET/IB and GDRDMA, and list every port. Time each port with `ib_write_bw`.";

struct System {
    spec: Spec,
    is_windows: bool,
}

impl System {
    fn of(judgement: &Judgement<'_>) -> Self {
        let (spec, driver) = match judgement.subject {
            Subject::Result(record) | Subject::Lacking(record) => {
                (record.setup().spec, record.setup().driver.as_deref())
            }
            Subject::Listing(listing, ..) => (listing.setup.spec, listing.driver.as_deref()),
            Subject::Sign(sign) => {
                let vendor = if sign.tool.is_some_and(|tool| tool.starts_with("nvidia")) {
                    Vendor::Nvidia
                } else {
                    Vendor::Other
                };
                (sign.gpu.spec.as_deref().copied().unwrap_or(Spec { vendor, ..Spec::default() }), None)
            }
            Subject::Node => (Spec::default(), None),
        };
        // AMD's OpenCL for Windows runs on PAL.
        let is_windows_driver = |version: &str| version.contains("(PAL") || version.to_lowercase().contains("win");
        let mentions_windows = judgement.record().is_some_and(|record| names_windows(&record.document.bytes));
        Self { spec, is_windows: driver.is_some_and(is_windows_driver) || mentions_windows }
    }

    /// The command that shows the clocks, and what holds them down.
    fn monitor(&self) -> &'static str {
        match self.spec.vendor {
            Vendor::Nvidia if self.spec.is_integrated => "`tegrastats` and `nvpmodel -q`",
            Vendor::Nvidia => "`nvidia-smi -q`",
            Vendor::Apple => "`sudo powermetrics --samplers gpu_power`",
            _ if self.is_windows => "GPU-Z's sensors",
            Vendor::Amd => "`rocm-smi`",
            Vendor::Intel => "`intel_gpu_top`",
            Vendor::Other => "the driver's monitor",
        }
    }

    fn link_listing(&self) -> &'static str {
        match self.spec.vendor {
            Vendor::Nvidia => "`nvidia-smi -q`",
            _ if self.is_windows => "GPU-Z",
            _ => "`sudo lspci -vv` for the bridge above the card",
        }
    }

    fn topology(&self) -> &'static str {
        if self.spec.vendor == Vendor::Amd { "`rocm-smi --showtopo`" } else { "`nvidia-smi topo -m`" }
    }
}

/// Whether a paste of one machine's size has a prompt, a program or a driver of Windows.
fn names_windows(text: &[u8]) -> bool {
    let signs: [&[u8]; 5] = [b"C:\\", b".exe", b"(Win64)", b"(Windows)", b"WDDM"];
    text.len() < 64 << 10 && signs.iter().any(|sign| memchr::memmem::find(text, sign).is_some())
}

/// One or two whole sentences.
pub(super) fn advice(judgement: &Judgement<'_>) -> String {
    let system = System::of(judgement);
    match (judgement.verdict, judgement.cause) {
        (Verdict::Failed, _) if judgement.record().is_none() => "Undo any overclock, look in the system's log for the driver's errors, restart the machine, and run the tests again.".to_owned(),
        (Verdict::Failed, _) if judgement.part() == Part::PeerLinks && system.spec.nvlink.is_none() => {
            "Do not trust peer copies on this machine. Update the driver, turn off ACS and the IOMMU, and run the test again.".to_owned()
        }
        (Verdict::Failed, _) => "Undo any overclock and run the test again. If it still fails, look for ECC errors and in the \
            system's log, and have the card replaced."
            .to_owned(),
        (Verdict::Impossible, _) => "Check that the card and the clock are the ones named, and run the test again.".to_owned(),
        (Verdict::Missing, _) => "Look in the node's logs for an error, check that it sees all its GPUs, and run the tests again.".to_owned(),
        (_, Some(cause)) => for_cause(cause, judgement, &system),
        (_, None) => to_find_cause(judgement, &system),
    }
}

fn has_older_slot(judgement: &Judgement<'_>) -> bool {
    let (Some(Clue::Sign(sign) | Clue::FitsLinks(_, Some(sign))), spec) = (&judgement.clue, System::of(judgement).spec)
    else {
        return false;
    };
    matches!(sign.fact, Fact::Generation { most: Some(most), .. } if spec.pcie.is_some_and(|own| most < own.generation))
}

fn for_cause(cause: Cause, judgement: &Judgement<'_>, system: &System) -> String {
    let fact = if let Some(Clue::Sign(sign)) = judgement.clue { Some(&sign.fact) } else { None };
    let (spec, monitor) = (&system.spec, system.monitor());
    let is_on_board = spec.own_links().is_some();
    match cause {
        Cause::Link if spec.is_mobile => "Plug the laptop in and pick its fastest power mode; its wiring cannot be changed.".to_owned(),
        Cause::Link if has_older_slot(judgement) => "The card is fine, and this is all that its slot gives. Check the slot's generation in the BIOS; beyond that, only a newer board is faster.".to_owned(),
        Cause::Link if is_on_board => format!("Restart the node and read the link in {} under load. If it stays narrow, have the module and its riser reseated.", system.link_listing()),
        Cause::Link => {
            let slot = spec.pcie.map_or_else(|| "slot with all its lanes".to_owned(), |own| format!("{own} slot"));
            format!("Seat the card in a {slot}, without a riser, and check the slot's lanes and generation in the BIOS. In an enclosure or on an older board, this is all that the link gives.")
        }
        Cause::Numa => format!("Run the program with its memory on the GPU's own node, as `numactl --cpunodebind=N --membind=N` does; {} gives N.", system.topology()),
        Cause::AcsIommu => "Turn ACS off on the bridges above the GPUs and boot with `iommu=pt`. A virtual machine needs ACS, so there turn on ATS and `DirectTrans`.".to_owned(),
        Cause::NoP2p if fact == Some(&Fact::PeerAccessOff) => "Remove NCCL_P2P_DISABLE and NCCL_P2P_LEVEL from the job and its environment.".to_owned(),
        Cause::NoP2p if spec.vendor == Vendor::Amd => "Turn on Above 4G Decoding and Resizable BAR in the BIOS, and put the cards under one CPU.".to_owned(),
        Cause::NoP2p => "`nvidia-smi topo -p2p r` says why peer access is refused. Put the cards under one CPU, and check the IOMMU and, in a virtual machine, its passthrough.".to_owned(),
        Cause::Nvlink if spec.vendor == Vendor::Amd => "Read the links in `rocm-smi --showtopo` and restart the node. If one stays down, have the module or the bridge reseated.".to_owned(),
        Cause::Nvlink if spec.nvlink.is_none() && spec.bridge.is_some() => "Read `nvidia-smi nvlink -s`, and reseat each of the bridges.".to_owned(),
        Cause::Nvlink => "Read `nvidia-smi nvlink -s` and `-e`, and the fabric manager's log, and restart the node. If a link stays down, have the module serviced.".to_owned(),
        Cause::Network => NETWORK.to_owned(),
        Cause::Throttle => match fact {
            Some(Fact::Slowdown(Slowdown::Heat)) => "Check the cooling: dust, the fans and the air that reaches the card.".to_owned(),
            _ if spec.is_mobile => "Plug the laptop in, with its own charger, and pick its fastest power mode.".to_owned(),
            Some(Fact::Slowdown(Slowdown::PowerBrake | Slowdown::Hardware) | Fact::CutUnderLoad) => "Check the power supplies, their cables and the cooling, and that the machine's firmware supports this card.".to_owned(),
            Some(Fact::PowerLimit { usual, .. }) if spec.vendor == Vendor::Nvidia && !spec.is_mobile => {
                format!("Unless the limit is meant, raise it with `nvidia-smi -pl {}`, as an administrator.", usual.0)
            }
            Some(Fact::PowerLimit { .. } | Fact::StatedPowerLimit(_) | Fact::DrawsLimit(_)) => "Unless the limit is meant, raise it to the card's default.".to_owned(),
            Some(Fact::ClockFell { .. }) => format!("Check the cooling and the power limit, and watch {monitor} under load."),
            _ => format!("Undo any locked clock or power mode, and watch {monitor} under load."),
        },
        Cause::Shared => "Stop the other program, or wait for it, and run the test again.".to_owned(),
        Cause::Memory => format!("Undo any clock setting, and read the memory's clock, temperature and errors in {monitor} under load. Make sure that no other program uses the GPU."),
        Cause::FewerUnits if spec.is_integrated => "Pick the highest power mode, with `sudo nvpmodel -m 0`, and restart.".to_owned(),
        Cause::FewerUnits if fact == Some(&Fact::Partitioned) => "The run had only a part of the card; turn MIG off to measure all of it.".to_owned(),
        Cause::FewerUnits => "If the card is neither partitioned nor virtual, it is not the model that it claims to be: compare its PCI ID with the maker's.".to_owned(),
        Cause::CpuFallback => "Install the GPU's driver for this backend, give the program access to the GPU, and check that the tool lists it.".to_owned(),
        Cause::Offload => "If the card's memory has room, put all layers on it. Else take a smaller model or quantization.".to_owned(),
    }
}

/// What to run next, where the paste shows no cause.
fn to_find_cause(judgement: &Judgement<'_>, system: &System) -> String {
    let is_slot_cleared = matches!(judgement.clue, Some(Clue::FillsLinkElsewhere(_) | Clue::LinkIsWhole(_)));
    let has_caveat = |caveat: Caveat| {
        judgement.record().is_some_and(|record| record.result.test().caveats().any(|own| own == caveat))
    };
    match judgement.part() {
        Part::Other if has_caveat(Caveat::IsCollective) => NETWORK.to_owned(),
        _ if has_caveat(Caveat::FollowsBuild) => format!("Close other programs and try a current build, as old ones are slower. To find another cause, add {} from during the run to the output.", system.monitor()),
        Part::HostLink if is_slot_cleared => {
            "Run it again on an idle host, with aligned and pinned buffers. On a host with two sockets, bind it to the GPU's own.".to_owned()
        }
        Part::HostLink => format!("To find the cause, add the link's width and generation to the output, from {} under load.", system.link_listing()),
        Part::PeerLinks if system.spec.nvlink.is_some() => "To find the cause, add `nvidia-smi topo -m` and `nvidia-smi nvlink -s` to the output.".to_owned(),
        Part::PeerLinks => format!("To find the cause, add {} and `sudo lspci -vv` to the output.", system.topology()),
        _ if matches!(judgement.reason, Reason::Listing(_)) => format!("Read the clocks in {} under load.", system.monitor()),
        _ => format!("Close other programs and run it again. To find the cause, add {} from during the run to the output.", system.monitor()),
    }
}
