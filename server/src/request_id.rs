//! The id that joins a request's log lines.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// Sixteen random hex digits: a randomly keyed hash of a counter, which costs no system call.
pub(crate) fn next() -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static COUNTER: AtomicU64 = AtomicU64::new(0);
    format!(
        "{:016x}",
        KEY.hash_one(COUNTER.fetch_add(1, Ordering::Relaxed))
    )
}
