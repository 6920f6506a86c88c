//! The functions behind tools that do more than select from one reply.

pub(crate) mod config;
