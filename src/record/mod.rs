//! The types that every other module speaks in.

mod benchmark;
mod byline;
mod card_error;
pub(crate) mod columns;
mod document;
mod filter;
mod flat;
mod id;
mod inference;
mod json;
mod limit;
mod listing;
mod listing_row;
mod occasion;
mod page;
mod params;
mod parsed;
pub(crate) mod peaks;
mod place;
mod quantity;
mod setup;
mod shared;
mod sign;
mod spec;
mod thousands;
mod unmatched;
mod unresolved;
mod verification;

pub(crate) use benchmark::{Benchmark, Better, Caveat, Headlines, Limit, Metric, Role, Test};
pub(crate) use byline::{Byline, DayOrder, KnownPost, WrittenDate, day_of};
pub(crate) use card_error::{Action, CardError, Counter};
pub(crate) use document::{Content, Origin, ReadDocument};
pub(crate) use filter::{Condition, Conditions, Filter, Relation, is_model, key_and_value, names};
pub(crate) use flat::Record;
pub(crate) use id::{FixedIds, Id, Pin};
pub(crate) use inference::{Bytes, Inference, ModelEvidence, ModelSize, Offload, OffloadSign};
pub(crate) use limit::{Bound, Expectation, Part, Repeats};
pub use listing::Listing;
pub(crate) use listing::{FieldValue, ListingFault};
pub(crate) use listing_row::ListingRow;
pub(crate) use occasion::{EarlierLabels, IngestedOccasion, Labels, Occasion};
pub(crate) use page::{EarlierCards, MembersCard, ThreadPage, ThreadPages};
pub(crate) use params::{Params, decimal_fraction};
pub use parsed::{Diagnostic, Measurement, Parsed, Status};
pub(crate) use parsed::{Figure, Loss, RUN_CELLS, Run, Topic};
pub(crate) use place::{Layout, Row, SourceLines};
pub(crate) use quantity::{
    BytesPerSecond, Dimension, Megahertz, Quantity, Unit, UnitCount, median, rounded, size_label, spread, units,
};
pub use setup::Basis;
pub(crate) use setup::{Correction, Evidence, Setup, Sourced};
pub(crate) use shared::Shared;
pub(crate) use sign::{Bus, Fact, ListedGpu, Redirector, ShownChip, Sign, Slowdown, Watts, parts_by_host};
pub(crate) use spec::{Architecture, Capability, PcieLink, PeerAccess, Share, Spec, Vendor};
pub(crate) use thousands::doubt_lost_thousands;
pub(crate) use unmatched::{NearLine, Unmatched};
pub(crate) use unresolved::{Lack, Unresolved};
pub(crate) use verification::{CardReport, Step, StepKind, StepResult, Verification};

/// Gives a fieldless enum its names in JSON, Parquet and messages, from one list.
macro_rules! named {
    ($type:ident { $($variant:ident => $name:literal),+ $(,)? }) => {
        impl $type {
            /// The name that JSON output uses.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(format!("`{name}` is not one of: {}", [$($name),+].join(", "))),
                }
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    };
}
pub(crate) use named;

/// Text from outside, made harmless for a terminal, a chart or a page.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if is_unprintable(c) { ' ' } else { c }).collect()
}

/// Control characters, the marks that reorder text, and the two code points that XML forbids.
pub(crate) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The name of the text in a file, which for `gpu01.log.gz` is `gpu01.log`.
pub(crate) fn unpacked_name(file: &str) -> &str {
    file.strip_suffix(".gz").unwrap_or(file)
}

pub(crate) fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map_or_else(String::new, |first| first.to_uppercase().chain(characters).collect())
}

/// With a capital and a full stop.
pub(crate) fn as_sentence(words: &str) -> String {
    capitalized(words.trim_end_matches('.')) + "."
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}
