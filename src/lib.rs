//! Typed clients for GoCD and Forgejo.

mod connection;
mod error;
mod etag;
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
pub use operation::{Effect, Operation, Paging, Service};
pub use paging::{Items, after_cursor};
pub use reply::{ByteStream, Reply};
pub use runtime::Upload;
pub use scope::{PlannedRequest, Scope};
pub use token::Token;
pub use update::update;
