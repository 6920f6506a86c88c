//! Rate limits, each replica's own.

use std::convert::Infallible;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::request::Parts;
use http::{HeaderMap, HeaderName};
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::Web;
use crate::account::oauth::{ErrorCode, OAuthError};
use crate::http::Visit;

const MAX_KEYS: u64 = 50_000;
/// An allowance is whole again by then.
const FORGET_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Throttles(Cache<Action, Arc<DefaultDirectRateLimiter>>);

/// What is counted, and for whom.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Action {
    SignIn(Network),
    Register(Network),
    Authorize(Network),
    Token(Network),
    /// Bounds how fast one account can fill the store.
    Issue {
        account_id: String,
    },
}

impl Action {
    /// The most in a minute, and their name.
    fn limit(&self) -> (u32, &'static str) {
        match self {
            Self::SignIn(_) => (30, "sign-ins from your address"),
            Self::Register(_) => (20, "registrations from your address"),
            Self::Authorize(_) => (120, "authorization requests from your address"),
            Self::Token(_) => (600, "token requests from your address"),
            Self::Issue { .. } => (600, "new credentials"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("Too many {what}. Try again in {seconds} s.")]
pub(super) struct TooMany {
    what: &'static str,
    pub seconds: u64,
}

impl From<TooMany> for OAuthError {
    fn from(excess: TooMany) -> Self {
        let wait = Duration::from_secs(excess.seconds);
        ErrorCode::TooManyRequests { wait }.because(excess.to_string())
    }
}

impl Throttles {
    pub fn new() -> Self {
        let cache = Cache::builder()
            .max_capacity(MAX_KEYS)
            .eviction_policy(EvictionPolicy::lru());
        Self(cache.time_to_idle(FORGET_AFTER).build())
    }

    pub async fn count(&self, action: Action) -> Result<(), TooMany> {
        let (per_minute, what) = action.limit();
        let quota = Quota::per_minute(NonZeroU32::new(per_minute).unwrap_or(NonZeroU32::MIN));
        let limiter = self
            .0
            .get_with(action, async { Arc::new(RateLimiter::direct(quota)) })
            .await;
        limiter.check().map_err(|not_until| TooMany {
            what,
            seconds: not_until.wait_time_from(limiter.clock().now()).as_secs() + 1,
        })
    }
}

/// A client's IPv4 address, or its IPv6 /64, all of which one host commonly has.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Network(Option<IpAddr>);

impl FromRequestParts<Arc<Web>> for Network {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, web: &Arc<Web>) -> Result<Self, Infallible> {
        let header = web.site.client_address_header.as_ref();
        let forwarded = header.and_then(|name| forwarded_address(&request.headers, name));
        let peer = request
            .extensions
            .get()
            .map(|visit: &Visit| visit.client.ip());
        Ok(Self(forwarded.or(peer).map(
            |client| match client.to_canonical() {
                IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
                address => address,
            },
        )))
    }
}

/// The last address in a proxy's header. Those before it are the client's own words.
fn forwarded_address(headers: &HeaderMap, name: &HeaderName) -> Option<IpAddr> {
    let line = headers.get_all(name).iter().next_back()?;
    let last = line.as_bytes().rsplit(|byte| *byte == b',').next()?;
    let last = str::from_utf8(last).ok()?.trim();
    // Some proxies add the port.
    last.parse()
        .or_else(|_| last.parse().map(|address: SocketAddr| address.ip()))
        .ok()
}
