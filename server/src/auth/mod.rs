//! Who is calling. The caller's own tokens are verified with the servers, and then do the work.

mod check;
mod tokens;
mod upstream;
mod upstreams;

use forgeline_registry::{Caller, Grant};
use futures_util::future::BoxFuture;
use http::HeaderMap;

pub use check::{Health, Outage, Verdict};
pub use tokens::{CREDENTIAL_PREFIX, FORGEJO_TOKEN_HEADER, Tokens, bearer};
pub use upstream::Upstream;
pub(crate) use upstreams::ANONYMOUS;
pub use upstreams::Upstreams;

/// Turns a request's headers into a caller. [`Upstreams`] does so for personal tokens; another scheme wraps it.
pub trait Authenticator: Send + Sync {
    /// The server fills in the caller's `request_id`.
    fn authenticate<'a>(&'a self, headers: &'a HeaderMap) -> BoxFuture<'a, Result<Caller, Denial>>;

    /// The URL from which the sender of this request can learn how to sign in with OAuth, if it can.
    fn resource_metadata(&self, _headers: &HeaderMap) -> Option<String> {
        None
    }

    /// Hears that an app is about to be told `insufficient_scope`.
    fn note_challenge<'a>(&'a self, _grant: &'a Grant) -> BoxFuture<'a, ()> {
        Box::pin(async {})
    }
}

/// Why a request has no caller. The text goes to a stranger, so it quotes no server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Denial {
    /// 401: the credentials are missing or were refused.
    Unauthorized(String),
    /// 503: they could not be checked.
    Unavailable(String),
}
