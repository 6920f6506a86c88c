//! One user's calls in flight, so that `notifications/cancelled` can reach one. Without sessions rmcp drops it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::messages;

#[derive(Clone, Default)]
pub(super) struct RunningCalls(Arc<Mutex<Vec<Arc<Call>>>>);

pub(super) struct Call {
    /// Its id is read only when a cancellation arrives.
    pub request: Bytes,
    /// The credential or grant that made it.
    pub delegate_id: Option<String>,
    pub stop: CancellationToken,
}

/// Keeps a call on the list until it is dropped.
pub(super) struct Running {
    pub call: Arc<Call>,
    among: RunningCalls,
}

impl RunningCalls {
    pub fn add(&self, call: Call) -> Running {
        let call = Arc::new(call);
        self.lock().push(Arc::clone(&call));
        Running {
            call,
            among: self.clone(),
        }
    }

    /// Two clients of one user may both be using an id. Then neither call is stopped.
    pub fn cancel(&self, id: &Value, delegate_id: Option<&str>) {
        let mut calls = self.lock().clone();
        calls.retain(|call| {
            call.delegate_id.as_deref() == delegate_id
                && messages::id_of(&call.request).as_ref() == Some(id)
        });
        if let [only] = calls.as_slice() {
            only.stop.cancel();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Arc<Call>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.among
            .lock()
            .retain(|call| !Arc::ptr_eq(call, &self.call));
    }
}
