//! The cap on one server's requests in flight.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::{Error, Service};

const MAX_WAIT: Duration = Duration::from_secs(10);

/// Downloads and large replies get three quarters of the slots, so that small requests always find one.
pub(crate) struct Slots {
    all: Arc<Semaphore>,
    large: Arc<Semaphore>,
}

/// One request's slot, which it holds until its reply has been read.
pub(crate) struct Slot {
    _any: OwnedSemaphorePermit,
    large: Option<OwnedSemaphorePermit>,
}

impl Slots {
    pub(super) fn new(limit: Option<usize>) -> Self {
        let limit = limit.unwrap_or(usize::MAX).min(Semaphore::MAX_PERMITS);
        Self {
            all: Arc::new(Semaphore::new(limit)),
            large: Arc::new(Semaphore::new(limit - limit / 4)),
        }
    }

    pub(crate) async fn take(&self, service: Service, is_large: bool) -> Result<Slot, Error> {
        let slot = timeout(MAX_WAIT, async {
            let large = match is_large {
                true => Some(self.large.clone().acquire_owned().await.ok()?),
                false => None,
            };
            let _any = self.all.clone().acquire_owned().await.ok()?;
            Some(Slot { _any, large })
        });
        slot.await.ok().flatten().ok_or_else(|| {
            Error::busy(format!(
                "as many requests to {service} are in flight as are allowed, so this one was not sent"
            ))
        })
    }

    /// For a reply that turns out large. False if there is no room for another.
    pub(crate) fn try_enlarge(&self, slot: &mut Slot) -> bool {
        if slot.large.is_none() {
            slot.large = self.large.clone().try_acquire_owned().ok();
        }
        slot.large.is_some()
    }
}
