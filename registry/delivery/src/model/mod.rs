//! Plain values, and the rules that need no request.

mod address;
mod agent;
#[cfg(test)]
pub(crate) mod built;
mod commit;
mod config_file;
mod definition;
pub mod diff;
mod filter;
mod locator;
mod material;
mod pipeline;
mod run;
mod span;
mod trouble;
mod webhook;

pub use self::{
    address::*, agent::*, commit::*, config_file::*, definition::*, filter::*, locator::*,
    material::*, pipeline::*, run::*, span::*, trouble::*, webhook::*,
};

/// A time, in milliseconds since the epoch.
pub type Millis = i64;

/// Reads an RFC 3339 time with any offset.
pub fn millis(time: &str) -> Option<Millis> {
    let time = chrono::DateTime::parse_from_rfc3339(time).ok()?;
    Some(time.timestamp_millis())
}

/// The result of a bounded search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Search<T> {
    Found(T),
    /// All was searched.
    Absent,
    /// A read failed or a limit was met, and the reader has recorded that gap.
    Unknown,
}

impl<T> Search<T> {
    pub fn found(&self) -> Option<&T> {
        match self {
            Self::Found(value) => Some(value),
            Self::Absent | Self::Unknown => None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown)
    }
}
