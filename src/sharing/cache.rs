//! Decoded values under their ETags. None is used before the server has answered 304 for it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::time::Duration;

use http::HeaderValue;
use tokio::time::Instant;

use super::{Decoded, Key};
use crate::memory::lock;

/// GoCD's ETags miss a few changes, such as the right to operate that a plugin's role gives.
const MAX_AGE: Duration = Duration::from_secs(300);
/// What an entry takes besides its value.
const ENTRY_BYTES: usize = 1 << 10;

pub(crate) struct Cache {
    capacity: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: HashMap<Key, Entry>,
    by_last_use: BTreeMap<u64, Key>,
    uses: u64,
    bytes: usize,
}

struct Entry {
    etag: HeaderValue,
    value: Decoded,
    bytes: usize,
    read_at: Instant,
    last_use: u64,
}

impl Cache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            capacity,
            state: Mutex::default(),
        }
    }

    pub(crate) fn get(&self, key: Key) -> Option<(HeaderValue, Decoded)> {
        let state = &mut *lock(&self.state);
        let entry = (state.remove(key)).filter(|entry| entry.read_at.elapsed() < MAX_AGE)?;
        let found = (entry.etag.clone(), entry.value.clone());
        state.insert(key, entry);
        Some(found)
    }

    pub(crate) fn insert(&self, key: Key, etag: HeaderValue, value: Decoded) {
        let bytes = value.memory.settle_for_cache(ENTRY_BYTES);
        if bytes > self.capacity {
            return;
        }
        let state = &mut *lock(&self.state);
        state.remove(key);
        while (state.oldest()).is_some_and(|oldest| {
            state.bytes + bytes > self.capacity || oldest.read_at.elapsed() >= MAX_AGE
        }) {
            state.remove_oldest();
        }
        let entry = Entry {
            etag,
            value,
            bytes,
            read_at: Instant::now(),
            last_use: 0,
        };
        state.insert(key, entry);
    }

    pub(crate) fn remove(&self, key: Key) {
        let _freed_after_unlocking = lock(&self.state).remove(key);
    }

    /// False if there is none. A value's memory is free once no call uses it.
    pub(crate) fn evict_oldest(&self) -> bool {
        let oldest = lock(&self.state).remove_oldest();
        oldest.is_some()
    }
}

impl State {
    fn insert(&mut self, key: Key, mut entry: Entry) {
        self.uses += 1;
        entry.last_use = self.uses;
        self.bytes += entry.bytes;
        self.by_last_use.insert(entry.last_use, key);
        self.entries.insert(key, entry);
    }

    fn remove(&mut self, key: Key) -> Option<Entry> {
        let entry = self.entries.remove(&key)?;
        self.by_last_use.remove(&entry.last_use);
        self.bytes -= entry.bytes;
        Some(entry)
    }

    fn oldest(&self) -> Option<&Entry> {
        self.entries.get(self.by_last_use.values().next()?)
    }

    fn remove_oldest(&mut self) -> Option<Entry> {
        self.remove(*self.by_last_use.values().next()?)
    }
}
