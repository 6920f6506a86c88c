//! The tools, called through the registry.

mod contract;
mod gocd;
mod forgejo;
mod guards;
mod harness;
mod runs;
mod snapshots;
