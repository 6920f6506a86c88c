//! Reads a whole body, within the limits of size, time and memory.

use bytes::Bytes;

use super::Call;
use crate::connection::Slot;
use crate::memory::UNCOUNTED_BYTES;
use crate::reply::Drain;
use crate::{Error, Reservation};

/// What a siphon is given at a time, however much has arrived.
const PIECE: usize = 64 << 10;
/// A length that is only announced earns no more memory than this.
const MAX_ADVANCE: usize = 16 << 20;

/// A reply whose body has yet to be read.
pub(crate) struct Download {
    pub response: reqwest::Response,
    pub slot: Slot,
    pub memory: Reservation,
}

/// A body that is counted for as long as any part of it is held.
struct Counted {
    body: Vec<u8>,
    _memory: Reservation,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

impl Call {
    /// `limit` is on what is held, and so not on what a siphon takes out.
    pub(crate) async fn read(
        &self,
        download: &mut Download,
        limit: usize,
        siphon: Option<&dyn Drain>,
    ) -> Result<Bytes, Error> {
        let announced = (download.response.content_length())
            .filter(|_| siphon.is_none())
            .map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        if announced > Some(limit) {
            return Err(self.too_large(limit));
        }
        siphon.inspect(|siphon| siphon.restart());
        let (mut body, mut taken) = (Vec::new(), 0);
        while let Some(chunk) = self.within(download.response.chunk()).await? {
            if body.is_empty() && announced == Some(chunk.len()) && chunk.len() <= UNCOUNTED_BYTES {
                self.reserve(download, chunk.len()).await?;
                return Ok(chunk);
            }
            for piece in chunk.chunks(PIECE) {
                let length = body.len() + piece.len();
                if length > limit {
                    return Err(self.too_large(limit));
                }
                let capacity = match announced {
                    _ if length <= body.capacity() => body.capacity(),
                    Some(all) if body.is_empty() => all.min(MAX_ADVANCE),
                    Some(all) => all,
                    None => (body.capacity() / 2 * 3).min(limit),
                };
                let capacity = capacity.max(length);
                self.reserve(download, capacity + taken).await?;
                body.reserve_exact(capacity - body.len());
                body.extend_from_slice(piece);
                taken = siphon.map_or(0, |siphon| siphon.drain(&mut body));
            }
        }
        download.memory.settle();
        let _memory = download.memory.clone();
        Ok(Bytes::from_owner(Counted { body, _memory }))
    }

    /// A reply may wait for memory only in a slot for large ones, or it would keep small requests out.
    async fn reserve(&self, download: &mut Download, bytes: usize) -> Result<(), Error> {
        let slots = &self.session.connection.0.slots;
        let result = match download.memory.try_grow_to(bytes) {
            Ok(true) => Ok(()),
            Ok(false) if slots.try_enlarge(&mut download.slot) => {
                Box::pin(download.memory.grow_to(bytes)).await
            }
            Ok(false) => Err(Reservation::busy()),
            Err(error) => Err(error),
        };
        result.map_err(|error| error.during(self.operation))
    }

    /// The answer to a write is not counted: refusing it would leave the outcome unknown.
    pub(crate) fn reservation(&self) -> Reservation {
        let budget = &self.session.connection.0.memory;
        match &self.session.scope {
            _ if self.operation.is_write() => Reservation::unbounded(),
            Some(scope) => budget.reservation_since(scope.began()),
            None => budget.reservation(),
        }
    }

    /// Room for what a body is decoded into. A scope keeps the most that it needed until it ends.
    pub(crate) async fn reserve_decoded(&self, bytes: usize) -> Result<Option<Reservation>, Error> {
        if bytes <= UNCOUNTED_BYTES || self.operation.is_write() {
            return Ok(None);
        }
        let memory = match (&self.session.scope, &self.session.decoder) {
            (Some(scope), None) => scope.decoded_memory(|| self.reservation()),
            _ => self.reservation(),
        };
        let grown = Box::pin(memory.grow_to(bytes)).await;
        memory.settle();
        grown.map_err(|error| error.during(self.operation))?;
        Ok(Some(memory))
    }
}
