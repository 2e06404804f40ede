//! Reads GPU benchmark output as people post it, and turns it into typed records.
//!
//! ```
//! let post = "GTX 470 @800/1600/1800
//!
//! AccessType : linear
//! VectorElements : 2
//! Bandwidth : 1400.28 GB/s";
//!
//! let parsed = agg::parse(post.as_bytes(), &agg::Options::default())?;
//! let result = parsed.measurements().next().expect("one result");
//!
//! assert_eq!(result.device(), Some("GeForce GTX 470"));
//! assert_eq!((result.compute_units(), result.clock_mhz()), (Some(14), Some(1600.0)));
//! assert_eq!((result.metric(), result.line()), ("linear_read", 5));
//!
//! let bytes_per_clock = result.value() / 14.0 / 1600e6;
//! assert_eq!(format!("{bytes_per_clock:.1}"), "62.5");
//! # Ok::<(), agg::Error>(())
//! ```
//!
//! With `default-features = false` the crate offers [`parse()`] alone. It then has no I/O, threads or polars, and
//! builds for wasm32 too.
//! The default feature, `cli`, adds the `agg` command.

#![warn(missing_docs)]
// Much of judging, reporting and rendering has no caller but the command.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod attribute;
mod catalog;
mod corpus;
mod document;
mod judge;
mod languages;
mod parallel;
mod planning;
mod read;
mod record;
mod render;
mod report;
mod signs;
mod source;
mod tools;

#[cfg(feature = "cli")]
mod address;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod live;
#[cfg(feature = "cli")]
mod store;
#[cfg(feature = "cli")]
mod verify;

#[cfg(feature = "web")]
mod web;

#[cfg(test)]
mod architecture;

pub use read::{Error, Options, parse};
pub use record::{Basis, Diagnostic, Listing, Measurement, Parsed, Status};

#[cfg(feature = "cli")]
pub use cli::run;
