//! Tools that users teach with a definition file or a pattern.

mod columns;
mod definition;
mod follow;
mod matching;
mod nearest;
mod plain_line;
mod propose;
mod sightings;
mod template;
mod trailing;
mod typical;

pub(crate) use definition::{Definition, LARGEST_DEFINITION};
pub(super) use follow::Follower;
pub(super) use nearest::unmatched;
pub(crate) use propose::Proposal;
pub(super) use propose::Survey;
#[cfg(feature = "web")]
pub(crate) use propose::teachable::{Teachable, teachable_numbers};
pub(super) use typical::Typical;
