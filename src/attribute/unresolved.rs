//! Says what stays open about a block's hardware, and why.

use std::sync::Arc;

use super::devices::Doubt;
use super::settle::Clues;
use crate::catalog::NameKind;
use crate::record::{Evidence, Lack, Setup, Unresolved};

const SUPPLY_DEVICE: &str = "supply it with --device NAME";

fn unknown_device(doubt: Option<&Doubt>) -> Unresolved {
    let unknown = |why: &str, remedy: &'static str, candidates: &[Arc<str>]| Unresolved {
        lack: Some(Lack::Device),
        why: format!("the device is unknown: {why}"),
        remedy,
        candidates: candidates.to_vec(),
    };
    match doubt {
        Some(Doubt::RanOnHost) => Unresolved {
            why: "this ran on the CPU, which the text does not name".to_owned(),
            ..unknown("", SUPPLY_DEVICE, &[])
        },
        Some(Doubt::Unlike(names)) => Unresolved {
            lack: None,
            why: format!("a figure of unlike cards together ({}) belongs to no one device", names.join(", ")),
            ..unknown("", "", &[])
        },
        Some(Doubt::ListIsCut) => unknown(
            "the list of the run's GPUs has lost its start",
            "if they are alike, supply one with --device NAME",
            &[],
        ),
        Some(Doubt::MayBeTotal(name)) => unknown(
            &format!("the text has several of the {name}, and this may be their total"),
            "if one ran, supply it with --device NAME",
            std::slice::from_ref(name),
        ),
        Some(Doubt::Aside(name)) => unknown(
            &format!("{name} may be named only in passing, or for another run"),
            SUPPLY_DEVICE,
            std::slice::from_ref(name),
        ),
        Some(Doubt::Several(names)) => {
            unknown(&format!("the text does not say which of {} ran", names.join(", ")), SUPPLY_DEVICE, names)
        }
        Some(Doubt::Unnamed) | None => unknown("no line near this block names one", SUPPLY_DEVICE, &[]),
    }
}

/// `needs_clock` holds where the cores limit one of the block's figures.
pub(super) fn of(clues: &Clues, setup: &Setup, needs_clock: bool) -> Option<Unresolved> {
    let Some(device) = &setup.device else { return Some(unknown_device(clues.choice.card.as_ref().err())) };
    let (name, candidates) = (&device.value, Vec::new());
    if device.evidence == Evidence::PATH {
        let why = format!("the text names no device, so the {name} is taken from the name of its file or folder");
        return Some(Unresolved { lack: Some(Lack::Device), why, remedy: "--device NAME overrules that", candidates });
    }
    match &clues.choice.card {
        _ if !needs_clock => None,
        Ok(card) if setup.units.is_none() && matches!(card.value.kind, NameKind::Family | NameKind::Chip) => {
            let mut candidates: Vec<Arc<str>> = card.value.models.iter().map(|model| (*model.name).into()).collect();
            candidates.dedup();
            let is_listed = (1..=4).contains(&candidates.len());
            let listed = if is_listed { format!(" ({})", candidates.join(", ")) } else { String::new() };
            let why = format!("{name} can be several models{listed}, so the unit count is unknown");
            Some(Unresolved { lack: Some(Lack::Model), why, remedy: "supply the model with --device NAME", candidates })
        }
        _ => setup.clock.is_none().then(|| Unresolved {
            lack: Some(Lack::Clock),
            why: format!("the text does not settle the clock of the {name}"),
            remedy: "supply it with --clock MHZ",
            candidates,
        }),
    }
}
