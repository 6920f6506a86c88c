//! The tools, called through the registry.

mod contract;
mod guards;
mod harness;
mod snapshots;
