//! Rate limits, each replica's own.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::{HeaderMap, HeaderName};
use moka::future::Cache;
use moka::policy::EvictionPolicy;

use super::Problem;

const SIGN_INS: Quota = Quota::per_minute(NonZeroU32::new(30).unwrap());
/// Bounds how fast one account can fill the store.
const ISSUES: Quota = Quota::per_minute(NonZeroU32::new(600).unwrap());
const MAX_KEYS: u64 = 50_000;
/// An allowance is whole again by then.
const FORGET_AFTER: Duration = Duration::from_secs(60);

pub(super) struct Throttles(Cache<Key, Arc<DefaultDirectRateLimiter>>);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Network(IpAddr),
    Account(String),
}

impl Throttles {
    pub fn new() -> Self {
        let cache = Cache::builder()
            .max_capacity(MAX_KEYS)
            .eviction_policy(EvictionPolicy::lru());
        Self(cache.time_to_idle(FORGET_AFTER).build())
    }

    pub async fn count_sign_in(&self, client: IpAddr) -> Result<(), Problem> {
        // One IPv6 host commonly has a whole /64.
        let network = match client.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        self.count(
            Key::Network(network),
            SIGN_INS,
            "sign-ins from your address",
        )
        .await
    }

    pub async fn count_issue(&self, account_id: &str) -> Result<(), Problem> {
        self.count(
            Key::Account(account_id.to_owned()),
            ISSUES,
            "new credentials",
        )
        .await
    }

    async fn count(&self, key: Key, quota: Quota, what: &str) -> Result<(), Problem> {
        let limiter = self
            .0
            .get_with(key, async { Arc::new(RateLimiter::direct(quota)) })
            .await;
        limiter.check().map_err(|not_until| {
            Problem::too_many(what, not_until.wait_time_from(limiter.clock().now()))
        })
    }
}

/// The last address in a proxy's header. Those before it are the client's own words.
pub(super) fn forwarded_address(headers: &HeaderMap, name: &HeaderName) -> Option<IpAddr> {
    let line = headers.get_all(name).iter().next_back()?;
    let last = line.as_bytes().rsplit(|byte| *byte == b',').next()?;
    let last = str::from_utf8(last).ok()?.trim();
    // Some proxies add the port.
    last.parse()
        .or_else(|_| last.parse().map(|address: SocketAddr| address.ip()))
        .ok()
}
