//! Why a figure is low. Each cause has a file: when it applies, its evidence, its words, its advice and an example.

mod acs_iommu;
mod case;
mod code;
mod cpu_fallback;
pub(super) mod errors;
mod fewer_units;
pub(super) mod identity;
mod link;
mod memory;
mod network;
mod no_p2p;
mod numa;
mod nvlink;
mod offload;
mod open;
mod shared;
mod software;
mod system;
mod throttle;

pub(super) use case::{Case, Gpus};
pub(crate) use errors::advice as advice_for;
pub(crate) use open::advice;

use super::message::{Message, say};
use super::yardsticks::Yardstick;
use crate::record::{Fact, Part, Sign, Spec};
use system::System;

/// Of two causes with equally strong evidence, the earlier is named.
pub(crate) static ALL: [&Cause; 16] = [
    &identity::CAUSE,
    &errors::CAUSE,
    &cpu_fallback::CAUSE,
    &offload::CAUSE,
    &memory::CAUSE,
    &throttle::CAUSE,
    &shared::CAUSE,
    &fewer_units::CAUSE,
    &nvlink::CAUSE,
    &no_p2p::CAUSE,
    &acs_iommu::CAUSE,
    &link::CAUSE,
    &numa::CAUSE,
    &software::CAUSE,
    &code::CAUSE,
    &network::CAUSE,
];

pub(crate) struct Cause {
    /// Its key in JSON.
    pub name: &'static str,
    /// The same in a few words.
    pub title: &'static str,
    pub shown_by: &'static str,
    /// What the card is said to do where the evidence alone shows a fault. The figure follows, if there is one.
    pub verb: &'static str,
    /// It can slow any figure of a GPU, and not only those of one part.
    pub slows_all: bool,
    /// It clears the card, so an answer speaks of the test.
    pub is_of_test: bool,
    find: for<'a> fn(&Case<'_, 'a>) -> Option<Evidence<'a>>,
    /// What a line of a listing amounts to by itself, and which part it is about.
    in_listing: fn(&Sign, &Spec) -> Option<(Weight, Part)>,
    /// It gets the fact of the evidence's line, if there is one.
    advice: fn(&System, Option<&Fact>) -> String,
}

/// What a cause need not say.
const PLAIN: Cause = Cause {
    name: "",
    title: "",
    shown_by: "",
    verb: "is held back, and",
    slows_all: false,
    is_of_test: false,
    find: |_| None,
    in_listing: |_, _| None,
    advice: |_, _| String::new(),
};

/// How sure a line is to slow the part that it is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weight {
    Fault,
    /// It may be meant, or be so by design.
    Suspect,
    /// A healthy card shows it too.
    Harmless,
}

/// From the strongest on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// The run itself says so.
    Certain,
    /// A line shows it.
    Shown,
    /// A line or another run points to it.
    Likely,
    /// The figures fit it.
    Fits,
}

#[derive(Clone)]
pub(crate) struct Evidence<'a> {
    /// `None` where the evidence only narrows the search.
    pub cause: Option<&'static Cause>,
    pub message: Message<'a>,
    strength: Strength,
    /// It makes the figure low.
    pub(super) convicts: bool,
    /// It is worth saying of a figure that is not low.
    pub(super) is_remark: bool,
    /// What the figure should be, where the evidence knows better than the yardsticks.
    pub(super) against: Option<Yardstick<'a>>,
    /// The figure is slow through this other part of the GPU.
    pub(super) through: Option<Part>,
}

impl<'a> Evidence<'a> {
    fn new(strength: Strength, message: Message<'a>) -> Self {
        Self { cause: None, message, strength, convicts: false, is_remark: false, against: None, through: None }
    }

    fn of_sign(strength: Strength, sign: &'a Sign) -> Self {
        Self::new(strength, say!(sign, "."))
    }

    pub(super) fn by_itself(cause: &'static Cause, sign: &'a Sign) -> Self {
        Self { cause: Some(cause), ..Self::of_sign(Strength::Shown, sign) }
    }

    fn convicting(self, convicts: bool) -> Self {
        Self { convicts, ..self }
    }

    fn remark(self) -> Self {
        Self { is_remark: true, ..self }
    }
}

/// The strongest evidence about a figure. It convicts if any does.
pub(super) fn find<'a>(case: &Case<'_, 'a>) -> Option<Evidence<'a>> {
    let of_cause = |cause: &&'static Cause| Some(Evidence { cause: Some(*cause), ..(cause.find)(case)? });
    let found: Vec<Evidence<'a>> = ALL.iter().filter_map(of_cause).chain(open::borne_out(case)).collect();
    let convicting = found.iter().find(|own| own.convicts);
    let is_low = case.is_slow() || convicting.is_some();
    match found.iter().filter(|own| is_low || own.is_remark).min_by_key(|own| own.strength) {
        Some(best) => Some(Evidence {
            convicts: convicting.is_some(),
            against: best.against.or(convicting.and_then(|own| own.against)),
            ..best.clone()
        }),
        None => is_low.then(|| open::hint(case))?,
    }
}

pub(super) fn in_listing(sign: &Sign, spec: &Spec) -> Option<(Weight, Part, &'static Cause)> {
    ALL.iter().find_map(|cause| (cause.in_listing)(sign, spec).map(|(weight, part)| (weight, part, *cause)))
}

/// The cause of a listing's own field that is too low.
pub(super) fn of_field<'a>(field: &str) -> Option<Evidence<'a>> {
    let cause = [("compute_units", &fewer_units::CAUSE), ("mem_clock_mhz", &memory::CAUSE)]
        .into_iter()
        .find(|(own, _)| *own == field)?
        .1;
    Some(Evidence { cause: Some(cause), ..Evidence::new(Strength::Certain, Message::default()) })
}

#[cfg(test)]
mod examples {
    use super::*;
    use crate::judge::{Check, Rules};
    use crate::record::{Content, Filter, Id};

    /// Two cards that copy 18 GB/s through the host, and `direct` GB/s with peer access.
    pub fn pair(card: &str, direct: f64) -> String {
        let matrix = |mode: &str, rate: f64| {
            format!(
                "Unidirectional P2P={mode} Bandwidth Matrix (GB/s)\n D\\D 0 1\n 0 N/A {rate:.2}\n 1 {rate:.2} N/A\n"
            )
        };
        let devices = format!("Device: 0, {card}, pciBusID: 1\nDevice: 1, {card}, pciBusID: 2\n");
        devices + &matrix("Disabled", 18.0) + &matrix("Enabled", direct)
    }

    /// The paste has findings, and all have this cause.
    pub fn assert_names(cause: &Cause, paste: &str) {
        let catalog = crate::catalog::Catalog::built_in();
        let mut document = crate::read::Reading::new(&catalog)
            .load(Id::default(), "paste", Content::new(paste.as_bytes().to_vec()))
            .unwrap();
        crate::signs::add_to(&mut document, &catalog);
        let (documents, rules, filter) = (&[document], &Rules::default(), &Filter::default());
        let answer = Check { documents, healthy: &[], baseline: None, rules, filter }.answer();
        let mut named: Vec<_> = answer.findings.iter().map(|finding| finding.cause.map(|own| own.name)).collect();
        named.dedup();
        assert_eq!(named, [Some(cause.name)]);
    }
}
