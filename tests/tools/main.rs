//! The tools, called through the registry.

mod changes;
mod contract;
mod delivery;
mod forgejo;
mod gocd;
mod guards;
mod harness;
mod runs;
mod snapshots;
