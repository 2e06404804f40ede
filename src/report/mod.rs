//! Filters, normalizes, groups and compares records. `query` has the way from figures to a ranking.

pub(crate) mod compare;
mod conditions;
mod contents;
#[cfg(feature = "cli")]
mod data;
mod facts;
mod field;
#[cfg(any(feature = "web", test))]
mod frameless;
#[cfg(feature = "cli")]
mod frames;
mod grouping;
mod head;
#[cfg(feature = "cli")]
pub(crate) mod listed;
mod normalize;
mod normalized;
pub(crate) mod overview;
mod pipeline;
mod plan;
mod pool;
#[cfg(feature = "cli")]
mod query;
mod row;
mod shared_rows;
pub(crate) mod trend;

pub(crate) use contents::{Query, Report};
#[cfg(feature = "cli")]
pub(crate) use data::Data;
pub(crate) use field::Field;
#[cfg(feature = "cli")]
pub(crate) use frames::kept;
pub(crate) use normalize::{LeftOut, Normalize};
pub(crate) use normalized::Normalized;
#[cfg(feature = "web")]
pub(crate) use pipeline::Results;
pub(crate) use pool::{Difference, Pool};
pub(crate) use row::ReportRow;
