//! A caller's own decoding of a reply, done once for all who share the request.

use std::any::{Any, TypeId};
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::reply::Received;
use crate::{Error, Reply, Reservation};

type Value = Arc<dyn Any + Send + Sync>;
type Decode = dyn Fn(Received) -> BoxFuture<'static, Result<Value, Error>> + Send + Sync;

/// A decoded reply that other calls may hold too. Its memory is counted until the last clone is dropped.
#[derive(Debug)]
pub struct Shared<V> {
    value: Arc<V>,
    memory: Reservation,
}

/// The same without its type.
#[derive(Clone)]
pub(crate) struct Decoded {
    pub value: Value,
    pub memory: Reservation,
}

#[derive(Clone)]
pub(crate) struct Decoder {
    pub id: TypeId,
    pub is_cached: bool,
    pub decode: Arc<Decode>,
}

impl Decoder {
    /// Each `async fn` has a future of its own type, which therefore names it.
    pub(crate) fn new<T, V, F>(decode: fn(Reply<T>) -> F, is_cached: bool) -> Self
    where
        T: 'static,
        V: Send + Sync + 'static,
        F: Future<Output = Result<V, Error>> + Send + 'static,
    {
        let erased = move |received| {
            let value = decode(Reply::new(received));
            async { Ok(Arc::new(value.await?) as Value) }.boxed()
        };
        Self {
            id: TypeId::of::<F>(),
            is_cached,
            decode: Arc::new(erased),
        }
    }
}

impl Decoded {
    pub(crate) fn downcast<V: Send + Sync + 'static>(self) -> Option<Shared<V>> {
        Some(Shared {
            value: self.value.downcast().ok()?,
            memory: self.memory,
        })
    }
}

impl<V> Shared<V> {
    /// The value, and the reservation to keep for as long as it is used.
    pub fn into_parts(self) -> (Arc<V>, Reservation) {
        (self.value, self.memory)
    }
}

impl<V> Clone for Shared<V> {
    fn clone(&self) -> Self {
        Self {
            value: self.value.clone(),
            memory: self.memory.clone(),
        }
    }
}

impl<V> Deref for Shared<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.value
    }
}

impl fmt::Debug for Decoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Decoder").finish_non_exhaustive()
    }
}
