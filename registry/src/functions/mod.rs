//! The functions behind tools that do more than select from one reply.

pub(crate) mod agent_fit;
pub(crate) mod agents;
pub(crate) mod artifacts;
pub(crate) mod blocked;
pub(crate) mod change;
pub(crate) mod comments;
pub(crate) mod compare;
pub(crate) mod config;
pub(crate) mod config_repo;
pub(crate) mod dates;
pub(crate) mod deployments;
pub(crate) mod diagnose;
pub(crate) mod environments;
pub(crate) mod find;
pub(crate) mod forgejo;
pub(crate) mod guard;
pub(crate) mod health;
pub(crate) mod history;
pub(crate) mod identity;
pub(crate) mod job;
pub(crate) mod job_log;
pub(crate) mod live;
pub(crate) mod named;
pub(crate) mod overview;

pub(crate) mod pipelines;
pub(crate) mod question;
pub(crate) mod repair;
pub(crate) mod run;
pub(crate) mod templates;
pub(crate) mod text;
pub(crate) mod trace;
pub(crate) mod trends;
pub(crate) mod wait;
