//! Comparisons for a reviewer: of two specs, and of two tool surfaces.

mod operation;
mod report;
mod schema;
mod shape;
mod snapshot;
mod source;
pub mod specs;
#[cfg(test)]
mod tests;
pub mod tools;
mod wiring;

use std::collections::{BTreeMap, BTreeSet};

pub use report::Report;

#[derive(Clone, Copy)]
struct Pair<T> {
    old: T,
    new: T,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Change {
    breaking: bool,
    /// Markdown.
    text: String,
}

impl Change {
    fn new(breaking: bool, text: impl Into<String>) -> Self {
        Self {
            breaking,
            text: text.into(),
        }
    }
}

/// Each key of either map, in order, with what each map has under it.
fn paired<'a, K: Ord, V>(
    old: &'a BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> impl Iterator<Item = (&'a K, Option<&'a V>, Option<&'a V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (key, old.get(key), new.get(key)))
}
