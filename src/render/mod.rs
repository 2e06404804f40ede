//! Tables, charts, pages and exports. Nothing is computed here.

pub(crate) mod chart;
pub(crate) mod check;
pub(crate) mod compare;
pub(crate) mod export;
pub(crate) mod forecast;
pub(crate) mod format;
pub(crate) mod html;
pub(crate) mod listings;
pub(crate) mod markup;
mod mask;
pub(crate) mod records;
pub(crate) mod report;
mod table;
pub(crate) mod trend;
pub(crate) mod verification;
mod words;

pub(crate) use mask::Mask;
pub(crate) use report::as_argument;
pub(crate) use table::{Cell, Table};
#[cfg(feature = "web")]
pub(crate) use words::subject_label;
pub(crate) use words::{Scale, card_label, count, test_label};
