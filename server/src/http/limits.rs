//! How many calls may run, overall and for one user. Past a limit the answer is a quick "busy", never a queue.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use forgeline_registry::{Caller, Link};
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use http::StatusCode;
use moka::future::Cache;
use moka::policy::EvictionPolicy;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::response::Refusal;
use super::running::RunningCalls;
use crate::Settings;
use crate::auth::ANONYMOUS;

const MAX_USERS: u64 = 50_000;
/// Longer than any call, and than the minute in which a user's allowance refills.
const FORGET_AFTER: Duration = Duration::from_secs(600);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A place among the calls in flight, given back when dropped.
pub(super) type Slot = OwnedSemaphorePermit;

pub(super) struct Limits {
    in_flight: Arc<Semaphore>,
    in_flight_per_user: u32,
    rate_per_user: Option<Quota>,
    users: Cache<String, Arc<User>>,
}

pub(super) struct User {
    pub running: RunningCalls,
    in_flight: Arc<Semaphore>,
    rate: Option<DefaultDirectRateLimiter>,
}

impl Limits {
    pub fn new(settings: &Settings) -> Self {
        Self {
            in_flight: slots(settings.max_calls_in_flight),
            in_flight_per_user: settings.max_calls_in_flight_per_user,
            rate_per_user: NonZeroU32::new(settings.max_calls_per_minute_per_user)
                .map(Quota::per_minute),
            users: Cache::builder()
                .max_capacity(MAX_USERS)
                .eviction_policy(EvictionPolicy::lru())
                .time_to_idle(FORGET_AFTER)
                .build(),
        }
    }

    pub fn take_slot(&self) -> Result<Slot, Refusal> {
        Arc::clone(&self.in_flight)
            .try_acquire_owned()
            .map_err(|_| {
                let reason = "The server is busy: it is at MAX_CALLS_IN_FLIGHT.";
                Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, reason, RETRY_AFTER)
            })
    }

    pub async fn user(&self, caller: &Caller) -> Arc<User> {
        // One name may be two people, on GoCD and on the forge.
        let named_by_gocd = matches!(caller.gocd, Link::Ready(_)) && caller.login != ANONYMOUS;
        let key = match &caller.forgejo_login {
            Some(login) if !named_by_gocd => format!("forgejo:{login}"),
            _ => format!("gocd:{}", caller.login),
        };
        if let Some(user) = self.users.get(&key).await {
            return user;
        }
        let user = User {
            running: RunningCalls::default(),
            in_flight: slots(self.in_flight_per_user),
            rate: self.rate_per_user.map(RateLimiter::direct),
        };
        Box::pin(self.users.get_with(key, async { Arc::new(user) })).await
    }
}

impl User {
    pub fn take_slot(&self) -> Result<Slot, Refusal> {
        Arc::clone(&self.in_flight).try_acquire_owned().map_err(|_| {
            let reason = "The server is busy with your other calls: you are at MAX_CALLS_IN_FLIGHT_PER_USER.";
            Refusal::for_now(StatusCode::TOO_MANY_REQUESTS, reason, RETRY_AFTER)
        })
    }

    /// Counts one call against the user's rate.
    pub fn count_call(&self) -> Result<(), Refusal> {
        let Some(rate) = &self.rate else {
            return Ok(());
        };
        rate.check().map_err(|not_until| {
            let wait = not_until
                .wait_time_from(rate.clock().now())
                .max(RETRY_AFTER);
            let reason = "The server is busy: your calls are past MAX_CALLS_PER_MINUTE_PER_USER.";
            Refusal::for_now(StatusCode::TOO_MANY_REQUESTS, reason, wait)
        })
    }
}

fn slots(limit: u32) -> Arc<Semaphore> {
    let limit = if limit == 0 {
        usize::MAX
    } else {
        limit as usize
    };
    Arc::new(Semaphore::new(limit.min(Semaphore::MAX_PERMITS)))
}
