//! The words of `agg check`.

mod cards;
mod findings;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod list;
mod notes;
mod opening;
pub(crate) mod prometheus;
pub(crate) mod ranking;
mod reasons;
pub(crate) mod reference;
mod reply;
pub(crate) mod rules;
pub(super) mod styles;
mod test_words;
mod voice;

pub(crate) use findings::listed;
pub(crate) use reasons::reason;
pub(crate) use reply::Reply;
pub(crate) use test_words::test_words;
pub(crate) use voice::Voice;
#[cfg(feature = "web")]
pub(crate) use {cards::telling_figures, findings::figure, list::verdict_word, voice::shows};
