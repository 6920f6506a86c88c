//! Shares one answer's room among its sections, so that 300 red pipelines do not hide a lost agent.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use crate::{answer::digest, context::Context, failure::Result, functions::question::json_chars};

/// Room for what an item gains after the page is chosen.
const GROWTH_CHARS: usize = 40;
/// What one more section adds to the answer and to the cursor.
const SECTION_CHARS: usize = 80;

/// An item's place in its section: the highest rank first. It is short, as it goes into the cursor.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(super) struct Key(Reverse<i64>, String);

impl Key {
    pub fn new(rank: i64, identity: &str) -> Self {
        Self(Reverse(rank), digest(identity.as_bytes()))
    }
}

pub(super) struct Section<T> {
    pub name: &'static str,
    items: Vec<(Key, T)>,
}

impl<T> Section<T> {
    pub fn new(name: &'static str, items: impl IntoIterator<Item = (Key, T)>) -> Self {
        let mut items: Vec<(Key, T)> = items.into_iter().collect();
        items.sort_by(|a, b| a.0.cmp(&b.0));
        Self { name, items }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(|(_, item)| item)
    }

    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.items.iter_mut().map(|(_, item)| item)
    }

    pub fn into_list(self) -> Option<Vec<T>> {
        (!self.items.is_empty()).then(|| self.items.into_iter().map(|(_, item)| item).collect())
    }
}

/// A section, whatever its items.
pub(super) trait Page: Send {
    fn name(&self) -> &'static str;
    fn start_at(&mut self, key: &Key);
    fn size_of(&self, index: usize) -> Option<usize>;
    /// Keeps that many items, and gives the key of the first one dropped.
    fn keep(&mut self, count: usize) -> Option<Key>;
}

impl<T: Serialize + Send> Page for Section<T> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn start_at(&mut self, key: &Key) {
        self.items.retain(|(own, _)| own >= key);
    }

    fn size_of(&self, index: usize) -> Option<usize> {
        Some(json_chars(&self.items.get(index)?.1) + GROWTH_CHARS)
    }

    fn keep(&mut self, count: usize) -> Option<Key> {
        let first_dropped = self.items.get(count).map(|(key, _)| key.clone());
        self.items.truncate(count);
        first_dropped
    }
}

/// Takes an item from each section in turn while there is room. The cursor holds where each goes on.
pub(super) fn fit(
    cx: &Context<'_>,
    mut sections: Vec<&mut dyn Page>,
    only: Option<&str>,
    mut room: usize,
) -> Result<()> {
    let starts: Option<BTreeMap<String, Key>> = cx.position()?;
    for section in &mut sections {
        match starts.as_ref().map(|starts| starts.get(section.name())) {
            _ if only.is_some_and(|only| only != section.name()) => drop(section.keep(0)),
            Some(Some(start)) => section.start_at(start),
            Some(None) => drop(section.keep(0)),
            None => {}
        }
    }
    let filled = sections
        .iter()
        .filter(|section| section.size_of(0).is_some());
    room = room.saturating_sub(filled.count() * SECTION_CHARS);
    let mut counts = vec![0; sections.len()];
    // The first item always goes in, so that paging moves on.
    let mut is_first = true;
    for round in 0.. {
        for (section, count) in sections.iter().zip(&mut counts) {
            let size = section.size_of(round).filter(|_| *count == round);
            if let Some(size) = size.filter(|size| *size <= room || is_first) {
                (room, *count, is_first) = (room.saturating_sub(size), round + 1, false);
            }
        }
        if counts.iter().all(|count| *count <= round) {
            break;
        }
    }
    let rest: BTreeMap<&str, Key> = (sections.iter_mut().zip(counts))
        .filter_map(|(section, count)| Some((section.name(), section.keep(count)?)))
        .collect();
    if !rest.is_empty() {
        cx.more(rest);
    }
    Ok(())
}
