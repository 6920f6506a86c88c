//! Running reads side by side, and each only once.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, PoisonError},
};

use futures_util::future::join_all;
use tokio::sync::{OnceCell, Semaphore};

const MAX_AT_ONCE: usize = 10;

/// Those who want one key at once share one computation.
pub(crate) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// Boxed, so that a future that makes many reads stays small.
    pub fn get(&self, key: K, compute: impl Future<Output = V>) -> impl Future<Output = V> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (cell, compute) = (cells.entry(key).or_default().clone(), Box::pin(compute));
        async move { cell.get_or_init(|| compute).await.clone() }
    }
}

/// Awaits all the reads, a bounded number at once, and gives their results in order.
pub fn in_parallel<F: Future>(
    reads: impl IntoIterator<Item = F>,
) -> impl Future<Output = Vec<F::Output>> {
    // Collected first: a future that holds an iterator's closure is often not provably `Send`.
    bounded(reads.into_iter().collect())
}

async fn bounded<F: Future>(reads: Vec<F>) -> Vec<F::Output> {
    let turns = Semaphore::new(MAX_AT_ONCE);
    let mut waiting = Vec::with_capacity(reads.len());
    for read in reads {
        waiting.push(in_turn(&turns, read));
    }
    join_all(waiting).await
}

async fn in_turn<F: Future>(turns: &Semaphore, read: F) -> F::Output {
    let _turn = turns.acquire().await;
    read.await
}
