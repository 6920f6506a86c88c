//! One bound on the memory that large replies and cached values take together.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::sharing::Cache;
use crate::{Error, ErrorKind};

/// Up to this size nothing is counted, so a small reply never waits for a large one.
pub(crate) const UNCOUNTED_BYTES: usize = 128 << 10;
const MAX_WAIT: Duration = Duration::from_secs(5);
/// What a `serde_json::Value` spends on a field or an item, besides its text.
const VALUE_BYTES: usize = 160;

/// A bound on memory, which any number of connections may share. Clones are the same budget.
///
/// It counts replies of over 128 KiB and every cached value. A reply that does not fit evicts cached
/// values, waits up to 5 s for other calls to end, and then fails as [`ErrorKind::Busy`].
#[derive(Clone)]
pub struct MemoryBudget(Arc<Budget>);

struct Budget {
    limit: usize,
    ledger: Mutex<Ledger>,
    changed: Notify,
    cache: Cache,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    /// How many reservations may still grow, by when their calls began.
    growing: BTreeMap<Instant, usize>,
}

/// A part of a [`MemoryBudget`], which is given back when the last clone is dropped.
#[derive(Clone)]
pub struct Reservation(Arc<Share>);

struct Share {
    /// Weak, since the budget's cache holds reservations.
    budget: std::sync::Weak<Budget>,
    call_began: Instant,
    state: Mutex<ShareState>,
}

#[derive(Default)]
struct ShareState {
    wanted: usize,
    counted: usize,
    is_growing: bool,
}

impl MemoryBudget {
    /// A budget of `limit` bytes, of which cached values may fill half.
    pub fn new(limit: usize) -> Self {
        Self(Arc::new(Budget {
            limit,
            ledger: Mutex::default(),
            changed: Notify::new(),
            cache: Cache::new(limit / 2),
        }))
    }

    /// The bytes that are counted now.
    pub fn used(&self) -> usize {
        lock(&self.0.ledger).used
    }

    /// An empty reservation, for memory of the caller's own.
    pub fn reservation(&self) -> Reservation {
        self.reservation_since(Instant::now())
    }

    pub(crate) fn reservation_since(&self, call_began: Instant) -> Reservation {
        Reservation(Arc::new(Share {
            budget: Arc::downgrade(&self.0),
            call_began,
            state: Mutex::default(),
        }))
    }

    pub(crate) fn cache(&self) -> &Cache {
        &self.0.cache
    }

    /// Has those who wait look again, as when there is something new to evict.
    pub(crate) fn wake(&self) {
        self.0.changed.notify_waiters();
    }
}

impl Reservation {
    /// One that belongs to no budget, and so never waits.
    pub(crate) fn unbounded() -> Self {
        Self(Arc::new(Share {
            budget: std::sync::Weak::new(),
            call_began: Instant::now(),
            state: Mutex::default(),
        }))
    }

    /// Makes it at least `bytes` large. Call this before allocating them.
    ///
    /// It fails as [`ErrorKind::Busy`] after 5 s, or at once as [`ErrorKind::OverBudget`].
    pub async fn grow_to(&self, bytes: usize) -> Result<(), Error> {
        if self.try_grow_to(bytes)? {
            return Ok(());
        }
        let Some(budget) = self.0.budget.upgrade() else {
            return Ok(());
        };
        let deadline = Instant::now() + MAX_WAIT;
        loop {
            let changed = budget.changed.notified();
            if self.try_grow_to(bytes)? {
                return Ok(());
            }
            if timeout_at(deadline, changed).await.is_err() {
                self.settle();
                return Err(Self::busy());
            }
        }
    }

    /// Says that it will not grow for now, which lets a younger call have the whole budget.
    pub fn settle(&self) {
        self.0.stop_growing(None);
    }

    pub(crate) fn busy() -> Error {
        Error::busy("other calls are using all the memory that is set aside for large replies")
    }

    pub(crate) fn try_grow_to(&self, bytes: usize) -> Result<bool, Error> {
        let budget = self.0.budget.upgrade().filter(|_| bytes > UNCOUNTED_BYTES);
        let Some(budget) = budget else {
            let state = &mut *lock(&self.0.state);
            state.wanted = state.wanted.max(bytes);
            return Ok(true);
        };
        if bytes > budget.limit {
            let text = format!(
                "This needs at least {bytes} bytes of memory, and {} are set aside for all calls together. Ask for less, or raise the limit.",
                budget.limit
            );
            return Err(Error::new(ErrorKind::OverBudget, text));
        }
        while !self.0.take(&budget, bytes) {
            if !budget.cache.evict_oldest() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Counts it even if it is small, as many may be cached. Gives its size.
    pub(crate) fn settle_for_cache(&self, overhead: usize) -> usize {
        let bytes = lock(&self.0.state).wanted.saturating_add(overhead);
        self.0.stop_growing(Some(bytes));
        bytes
    }
}

impl Share {
    /// Only the oldest call may go past half. If all could, each might wait for what the others hold.
    fn take(&self, budget: &Budget, bytes: usize) -> bool {
        let (state, ledger) = (&mut *lock(&self.state), &mut *lock(&budget.ledger));
        if bytes <= state.counted {
            return true;
        }
        if !std::mem::replace(&mut state.is_growing, true) {
            *ledger.growing.entry(self.call_began).or_default() += 1;
        }
        let ceiling = match ledger.growing.keys().next() == Some(&self.call_began) {
            true => budget.limit,
            false => budget.limit / 2,
        };
        let used = (ledger.used - state.counted).saturating_add(bytes);
        if used <= ceiling {
            (ledger.used, state.counted, state.wanted) = (used, bytes, bytes);
        }
        used <= ceiling
    }

    fn stop_growing(&self, new_size: Option<usize>) {
        let state = &mut *lock(&self.state);
        let size = new_size.unwrap_or(state.counted);
        let is_changed = state.is_growing || size != state.counted;
        let Some(budget) = self.budget.upgrade().filter(|_| is_changed) else {
            return;
        };
        let ledger = &mut *lock(&budget.ledger);
        ledger.used = ledger.used - std::mem::replace(&mut state.counted, size) + size;
        if std::mem::take(&mut state.is_growing)
            && let Some(others @ 1..) = ledger.growing.remove(&self.call_began).map(|all| all - 1)
        {
            ledger.growing.insert(self.call_began, others);
        }
        budget.changed.notify_waiters();
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.stop_growing(Some(0));
    }
}

/// About how much memory `json` takes as a `serde_json::Value`, which can be 80 times its length.
pub fn decoded_size(json: &[u8]) -> usize {
    let (mut values, mut in_string, mut is_escaped) = (1, false, false);
    for byte in json {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    json.len()
        .saturating_add(VALUE_BYTES.saturating_mul(values))
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl fmt::Debug for MemoryBudget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "MemoryBudget({} of {})",
            self.used(),
            self.0.limit
        )
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Reservation({})", lock(&self.0.state).wanted)
    }
}
