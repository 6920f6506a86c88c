//! Typed clients for GoCD and Forgejo.

mod clients;
mod connection;
mod error;
mod etag;
mod generated;
pub mod lenient;
mod operation;
mod paging;
pub mod redact;
mod refusal;
mod reply;
mod runtime;
mod scope;
mod token;
mod update;

pub use connection::{Connection, ConnectionBuilder, RequestObserver};
pub use error::{Error, ErrorKind, FieldError};
pub use etag::clean_etag;
pub use generated::Sending;
pub use operation::{Effect, Operation, Paging, Service};
pub use paging::{Items, after_cursor};
pub use reply::{ByteStream, Reply};
pub use runtime::Upload;
pub use scope::{PlannedRequest, Scope};
pub use token::Token;
pub use update::update;

/// The client for GoCD, generated from `specs/gocd`.
#[cfg(feature = "gocd")]
pub mod gocd {
    include!(concat!(env!("OUT_DIR"), "/gocd.rs"));
}

/// The client for Forgejo, generated from `specs/forgejo`.
#[cfg(feature = "forgejo")]
pub mod forgejo {
    include!(concat!(env!("OUT_DIR"), "/forgejo.rs"));
}
