//! What is true of a team's delivery: its runs, what is live, and which changes each run holds.
//!
//! Every question and guard takes its facts from here, so that no two can disagree. A [`Reader`]
//! makes one call's requests, and records in its [`Gaps`] whatever it could not find out.

pub mod change;
mod failure;
pub mod graph;
pub mod lineage;
pub mod model;
mod read;
mod sparse;
pub mod timeline;
pub mod trend;
pub mod xml;

pub use self::{
    failure::{Failure, FailureKind, Result, clipped},
    read::*,
    sparse::Sparse,
};
