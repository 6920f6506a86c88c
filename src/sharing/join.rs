//! Equal reads share one request, but only one that has yet to leave: no answer is older than its read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, WeakShared};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::Key;
use crate::memory::lock;

/// How long the next request waits for the one in flight, which may hang.
const MAX_WAIT: Duration = Duration::from_secs(1);

type ByKey<T> = Mutex<HashMap<Key, Weak<Lane<T>>>>;

/// The reads that are under way, each with its outcome `T`.
pub(crate) struct Lanes<T>(Arc<ByKey<T>>);

/// The requests for one key: one in flight, and the next, which reads may still join.
struct Lane<T> {
    key: Key,
    all: Arc<ByKey<T>>,
    in_flight: Semaphore,
    next: Mutex<Option<WeakShared<BoxFuture<'static, T>>>>,
}

/// While this lives, more reads may join. Drop it before the request leaves.
pub(crate) struct Joinable<T>(Arc<Lane<T>>);

impl<T: Clone + Send + Sync + 'static> Lanes<T> {
    /// Joins the next request for `key`, or makes it with `send`.
    ///
    /// Whoever awaits the future drives it, so it is cancelled only when all have left.
    pub(crate) fn join<F>(
        &self,
        key: Key,
        send: impl FnOnce(Joinable<T>) -> F + Send + 'static,
    ) -> Shared<BoxFuture<'static, T>>
    where
        F: Future<Output = T> + Send,
    {
        let lane = self.lane(key);
        let mut next = lock(&lane.next);
        if let Some(request) = next.as_ref().and_then(WeakShared::upgrade) {
            return request;
        }
        let own = lane.clone();
        let request = async move {
            let _turn = timeout(MAX_WAIT, own.in_flight.acquire()).await;
            send(Joinable(own.clone())).await
        };
        let request = request.boxed().shared();
        *next = request.downgrade();
        request
    }

    fn lane(&self, key: Key) -> Arc<Lane<T>> {
        let mut all = lock(&self.0);
        let known = all.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let lane = Arc::new(Lane {
                key,
                all: self.0.clone(),
                in_flight: Semaphore::new(1),
                next: Mutex::default(),
            });
            *known = Arc::downgrade(&lane);
            lane
        })
    }
}

impl<T> Default for Lanes<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Drop for Joinable<T> {
    fn drop(&mut self) {
        *lock(&self.0.next) = None;
    }
}

impl<T> Drop for Lane<T> {
    fn drop(&mut self) {
        let mut all = lock(&self.all);
        // A new lane may have taken the key already.
        if (all.get(&self.key)).is_some_and(|lane| lane.strong_count() == 0) {
            all.remove(&self.key);
        }
    }
}
