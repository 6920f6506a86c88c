//! What could not be checked, and why.

use std::{
    fmt::{self, Display},
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::{Failure, Result, clipped};

const MAX_REASON_BYTES: usize = 240;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    /// What is not known, such as "The log of build/3".
    pub subject: String,
    pub reason: String,
    /// No read failed and no limit was met: this caller has no way to find out.
    pub is_out_of_reach: bool,
}

/// Collects gaps from reads that run side by side.
#[derive(Default)]
pub struct Gaps(Mutex<Vec<Gap>>);

impl Gaps {
    /// The value, or else a gap.
    pub fn ok<T>(&self, subject: impl Display, result: Result<T>) -> Option<T> {
        result.map_err(|failure| self.add(subject, &failure)).ok()
    }

    /// Something that a limit, or a reply that says too little, leaves open.
    pub fn note(&self, subject: impl Display, reason: impl Into<String>) {
        self.add(subject, &Failure::refused(reason));
    }

    pub fn out_of_reach(&self, subject: impl Display, reason: impl Into<String>) {
        self.add(subject, &Failure::out_of_reach(reason));
    }

    /// Whether a read has failed, or a limit has been met.
    pub fn has_failures(&self) -> bool {
        self.list().iter().any(|gap| !gap.is_out_of_reach)
    }

    pub fn extend(&self, gaps: Vec<Gap>) {
        self.list().extend(gaps);
    }

    /// Sorted, so that an answer does not depend on which read ended first.
    pub fn take(&self) -> Vec<Gap> {
        let mut gaps = std::mem::take(&mut *self.list());
        gaps.sort();
        gaps.dedup();
        gaps
    }

    fn add(&self, subject: impl Display, failure: &Failure) {
        self.list().push(Gap {
            subject: subject.to_string(),
            reason: clipped(&failure.message, MAX_REASON_BYTES),
            is_out_of_reach: failure.is_out_of_reach(),
        });
    }

    fn list(&self) -> MutexGuard<'_, Vec<Gap>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Display for Gap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.subject, self.reason)
    }
}
