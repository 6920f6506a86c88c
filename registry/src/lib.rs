//! forgeline's tools, expanded from the TOML files in `tools/`, and what surrounds every call.
//!
//! A [`Registry`] lists, calls and reads on behalf of a [`Caller`]; [`mcp::Handler`] puts it
//! behind the protocol.

mod answer;
mod call;
mod caller;
mod context;
mod cursor;
mod directory;
mod document;
mod expanded;
mod failure;
mod functions;
mod grant;
mod input;
pub mod mcp;
pub mod model;
mod paging;
mod pointers;
mod policy;
mod prompts;
pub mod publish;
mod readers;
mod registry;
mod resources;
mod schema;
mod select;
mod selection;

pub use crate::{
    call::{AuditCheck, CallObserver, Channel, Consent, Progress},
    caller::{Caller, Link},
    expanded::{PROMPTS, RESOURCES, TOOLS},
    failure::{Failure, FailureKind},
    grant::Grant,
    model::Tier,
    policy::Policy,
    readers::may_read,
    registry::{Listed, Options, Registry},
    selection::Selection,
};
