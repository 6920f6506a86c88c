//! The tools, called through the registry.

mod changes;
mod contract;
mod delivery;
mod estate;
mod failed_job;
mod forgejo;
mod gocd;
mod guards;
mod harness;
mod over_time;
mod played;
mod runs;
mod snapshots;
