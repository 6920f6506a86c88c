//! Buffers for large replies, used again. An allocator keeps each freed one resident for a while,
//! and so holds many times the memory that a run of such calls needs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;

/// From this size on, a reply takes a spare buffer.
pub(crate) const LARGE: usize = 256 << 10;
const LARGEST_KEPT: usize = 8 << 20;
const MOST_KEPT: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Spares(Arc<Mutex<Vec<Vec<u8>>>>);

struct Lent {
    buffer: Vec<u8>,
    home: Spares,
}

impl Spares {
    /// An empty buffer.
    pub fn take(&self) -> Vec<u8> {
        self.lock().pop().unwrap_or_default()
    }

    /// The buffer comes back when the last of these bytes is dropped.
    pub fn lend(&self, buffer: Vec<u8>) -> Bytes {
        if buffer.len() < LARGE || buffer.capacity() > LARGEST_KEPT {
            return buffer.into();
        }
        let home = self.clone();
        Bytes::from_owner(Lent { buffer, home })
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Vec<u8>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let mut spares = self.home.lock();
        if spares.len() < MOST_KEPT {
            self.buffer.clear();
            spares.push(std::mem::take(&mut self.buffer));
        }
    }
}
