//! Filters, normalizes, groups and compares records. Only reading their frames and aggregating them needs polars.

pub(crate) mod compare;
mod conditions;
mod contents;
#[cfg(feature = "cli")]
mod data;
mod facts;
mod field;
#[cfg(feature = "cli")]
mod frames;
mod grouping;
mod head;
#[cfg(feature = "cli")]
pub(crate) mod listed;
mod normalize;
pub(crate) mod overview;
#[cfg(feature = "cli")]
mod pipeline;
mod pool;
mod row;
pub(crate) mod trend;

pub(crate) use contents::{Query, Report};
#[cfg(feature = "cli")]
pub(crate) use data::Data;
pub(crate) use field::Field;
#[cfg(feature = "cli")]
pub(crate) use frames::kept;
pub(crate) use normalize::{LeftOut, Normalize};
pub(crate) use pool::Difference;
pub(crate) use row::ReportRow;
