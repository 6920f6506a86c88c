//! Typed clients for GoCD and Forgejo, each behind the feature of its name.
//!
//! ```no_run
//! # #[cfg(feature = "gocd")]
//! # async fn example() -> Result<(), forgeline_sdk::Error> {
//! let gocd = forgeline_sdk::gocd::Client::from_env()?;
//!
//! let reply = gocd.get_pipeline_status().pipeline_name("build").send().await?;
//! println!("paused: {}", reply.decode().await?.paused);
//!
//! for run in gocd.get_pipeline_history().pipeline_name("build").items().all().await? {
//!     println!("run {}", run.counter);
//! }
//! # Ok(())
//! # }
//! ```
//!
//! Each operation is a method of its client. `send` gives a [`Reply`] or an [`Error`], and a paged
//! operation's `items` gives [`Items`]. A [`Connection`] holds the limits, certificates and proxy,
//! and [`update`](fn@update) changes a configuration safely.

mod clients;
mod connection;
mod error;
mod etag;
mod generated;
pub mod lenient;
mod memory;
mod narrow;
mod operation;
mod paging;
pub mod redact;
mod refusal;
mod reply;
mod runtime;
mod scope;
mod sharing;
mod token;
mod update;

pub use connection::{Connection, ConnectionBuilder, RequestObserver, tls_config};
pub use error::{Error, ErrorKind, FieldError};
pub use etag::clean_etag;
/// Gives [`Items`] and [`ByteStream`] methods such as `try_next` and `skip`.
#[doc(no_inline)]
pub use futures_util::{StreamExt, TryStreamExt};
pub use generated::Sending;
pub use memory::{MemoryBudget, Reservation, decoded_size};
pub use narrow::Narrow;
pub use operation::{Effect, Operation, Paging, Service};
pub use paging::{Items, after_cursor};
pub use reply::{ByteStream, Reply, Siphon};
pub use runtime::Upload;
pub use scope::{PlannedRequest, Scope};
pub use sharing::Shared;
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
