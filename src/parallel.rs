//! Spreads work over the cores. Without the `cli` feature there are no threads, and the work is done in turn.

use std::cmp::Ordering;

#[cfg(feature = "cli")]
use rayon::prelude::*;

pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Send + Sync) -> Vec<U> {
    // Starting the threads takes longer than a small job.
    #[cfg(feature = "cli")]
    if items.len() > 1 {
        return items.par_iter().map(work).collect();
    }
    items.iter().map(work).collect()
}

pub(crate) fn join<A: Send, B: Send>(one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "cli")]
    return rayon::join(one, other);
    #[cfg(not(feature = "cli"))]
    (one(), other())
}

/// Equal items may change places.
pub(crate) fn sort<T: Send>(items: &mut [T], order: impl Fn(&T, &T) -> Ordering + Sync) {
    #[cfg(feature = "cli")]
    items.par_sort_unstable_by(order);
    #[cfg(not(feature = "cli"))]
    items.sort_unstable_by(order);
}
