//! Who is calling. The caller's own tokens are verified with the servers, and then do the work.

mod check;
mod tokens;
mod upstream;
mod upstreams;

use forgeline_registry::Caller;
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
}

/// Why a request has no caller. The text goes to a stranger, so it quotes no server.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Denial {
    /// 401: the credentials are missing or were refused.
    Unauthorized(String),
    /// 503: they could not be checked.
    Unavailable(String),
}
