//! The tools, called through the registry.

mod contract;
mod guards;
mod harness;
mod runs;
mod snapshots;
