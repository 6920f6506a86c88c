//! The tools, called through the registry.

mod contract;
mod harness;
mod snapshots;
