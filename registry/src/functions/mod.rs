//! The functions behind tools that do more than select from one reply.

pub(crate) mod config;
pub(crate) mod locator;
pub(crate) mod question;
pub(crate) mod run;
