//! Lets a few tokens at a time read the lists of a whole large server.
//!
//! A question holds several such lists at once. If all callers began together, each would get one
//! list, and wait for the memory that the others' lists take.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, Mutex, PoisonError, Weak},
    time::{Duration, Instant},
};

use forgeline_sdk::{Error, Shared, gocd};
use tokio::{
    sync::{OnceCell, Semaphore, SemaphorePermit},
    time::timeout,
};

use super::Reader;
use crate::{Failure, Result};

const MAX_ADMITTED: usize = 8;
const MAX_WAIT: Duration = Duration::from_secs(10);
/// After this, a token's further calls queue anew, so that a busy token cannot keep its place for ever.
const OPEN_FOR: Duration = Duration::from_secs(1);
/// A call that holds only shorter lists gives its place up as soon as it has read them.
const LONG_LIST: usize = 500;

static GATE: Gate = Gate::new(MAX_ADMITTED);

struct Gate {
    places: Semaphore,
    /// By a hash of the token. The calls of one token share their lists, and so one place.
    tickets: Mutex<BTreeMap<u64, Weak<Ticket>>>,
}

#[derive(Default)]
struct Ticket(OnceCell<(SemaphorePermit<'static>, Instant)>);

/// One call's place, while it reads a list or holds a long one.
#[derive(Default)]
pub(super) struct Admission {
    current: Mutex<Weak<Ticket>>,
    kept: std::sync::OnceLock<Arc<Ticket>>,
}

impl Gate {
    const fn new(places: usize) -> Self {
        Self {
            places: Semaphore::const_new(places),
            tickets: Mutex::new(BTreeMap::new()),
        }
    }

    fn ticket(&self, token: Option<&str>) -> Arc<Ticket> {
        let mut hasher = DefaultHasher::new();
        token.hash(&mut hasher);
        let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
        tickets.retain(|_, ticket| ticket.strong_count() > 0);
        let known = tickets.entry(hasher.finish()).or_default();
        let is_open = |ticket: &Arc<Ticket>| {
            (ticket.0.get()).is_none_or(|(_, admitted_at)| admitted_at.elapsed() < OPEN_FOR)
        };
        let ticket = known.upgrade().filter(is_open).unwrap_or_default();
        *known = Arc::downgrade(&ticket);
        ticket
    }

    async fn admit(&'static self, ticket: &Ticket) -> Result<()> {
        let place = (ticket.0).get_or_try_init(async || {
            (self.places.acquire().await).map(|place| (place, Instant::now()))
        });
        match timeout(MAX_WAIT, place).await {
            Ok(Ok(_)) => Ok(()),
            _ => Err(Failure::unavailable(
                "Busy: too many other callers are reading GoCD's lists of all pipelines. Try again in 2 s.",
            )),
        }
    }
}

impl Reader {
    /// Makes a read whose reply grows with the whole server. `length` counts its items.
    pub(super) async fn whole_server_list<V, F>(
        &self,
        read: impl FnOnce(gocd::Client) -> F,
        length: fn(&V) -> usize,
    ) -> Result<Arc<V>>
    where
        F: Future<Output = Result<Shared<V>, Error>>,
    {
        let gocd = self.gocd.client.as_ref().map_err(Failure::clone)?;
        let ticket = {
            let current = self.admission.current.lock();
            let mut current = current.unwrap_or_else(PoisonError::into_inner);
            let token = gocd.token().map(|token| token.expose());
            let ticket = current.upgrade().unwrap_or_else(|| GATE.ticket(token));
            *current = Arc::downgrade(&ticket);
            ticket
        };
        GATE.admit(&ticket).await?;
        let turn = self.gocd().await?;
        let list = read(turn.clone()).await?;
        if length(&list) >= LONG_LIST {
            self.admission.kept.get_or_init(|| ticket);
        }
        Ok(self.hold(list))
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn one_token_s_calls_share_a_place_and_another_token_waits_for_it() {
        static GATE: Gate = Gate::new(1);
        let [first, second, other] = ["ann", "ann", "bob"].map(|token| GATE.ticket(Some(token)));
        let is_admitted = |ticket: &Ticket| GATE.admit(ticket).now_or_never().is_some();
        assert_eq!(
            [&first, &second, &other].map(|it| is_admitted(it)),
            [true, true, false]
        );
        drop(first);
        assert!(!is_admitted(&other));
        drop(second);
        assert!(is_admitted(&other));
    }
}
