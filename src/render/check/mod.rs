//! The words of `agg check`.

mod advice;
mod cards;
mod clues;
mod findings;
pub(crate) mod json;
pub(crate) mod list;
mod notes;
mod opening;
mod reasons;
mod reply;
pub(crate) mod rules;
mod styles;

pub(crate) use reply::Reply;
#[cfg(feature = "web")]
pub(crate) use {clues::capitalized, clues::sign, findings::figure, list::verdict_word, reasons::reason};
