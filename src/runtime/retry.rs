//! When a read is worth another try.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use chrono::{DateTime, Utc};
use http::HeaderMap;
use http::header::RETRY_AFTER;
use tokio::time::Instant;

use super::Call;
use crate::{Error, ErrorKind};

const FIRST_WAIT: Duration = Duration::from_millis(100);
/// When a server asks for more patience than this, the caller decides.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// How long to wait before trying again, or `None` to give up.
pub(super) fn wait(call: &Call, error: &Error, retries_done: u32) -> Option<Duration> {
    use ErrorKind::{RateLimited, Unavailable, Unreachable};
    // How long an answer that is being prepared is worth waiting for is the caller's to say.
    let is_preparing = error.status() == Some(202);
    if is_preparing || !matches!(error.kind(), Unreachable | Unavailable | RateLimited) {
        return None;
    }
    let wait = error.retry_after().unwrap_or_else(|| backoff(retries_done));
    let has_time = || {
        call.deadline
            .is_none_or(|deadline| Instant::now() + wait < deadline)
    };
    (wait <= LONGEST_WAIT && has_time()).then_some(wait)
}

/// Doubles each time, with jitter so that callers who failed together do not return together.
fn backoff(retries_done: u32) -> Duration {
    let base = FIRST_WAIT * (1 << retries_done.min(4));
    let percent = RandomState::new().hash_one(retries_done) % 100;
    base + base * percent as u32 / 100
}

/// Reads `Retry-After`, which holds seconds or a date.
pub(super) fn requested(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }
    let date = DateTime::parse_from_rfc2822(value).ok()?;
    Some((date.to_utc() - Utc::now()).to_std().unwrap_or_default())
}
