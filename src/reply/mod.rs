//! A successful reply, which the caller takes in the form that it needs.

mod decode;
mod siphon;
mod stream;

use std::fmt;
use std::marker::PhantomData;

use bytes::Bytes;
use http::header::ETAG;
use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use decode::decode;
pub(crate) use siphon::Drain;
pub use siphon::Siphon;
pub use stream::ByteStream;

use crate::memory::UNCOUNTED_BYTES;
use crate::runtime::{Call, Download, Expect, Finished, is_labelled_html};
use crate::{Error, ErrorKind, Narrow, Reservation, Shared, clean_etag, decoded_size};

/// A reply with a 2xx status. Its body is decoded only when asked for.
///
/// `T` is the spec's type for the body: `()` where there is none, and [`ByteStream`] for text and files.
pub struct Reply<T> {
    received: Received,
    body_type: PhantomData<fn() -> T>,
}

/// A reply without its type, so that the work on it is compiled once.
pub(crate) struct Received {
    call: Call,
    status: StatusCode,
    headers: HeaderMap,
    etag: Option<String>,
    content: Content,
}

pub(crate) enum Content {
    Finished(Finished),
    Pending(Box<Download>),
}

impl Default for Content {
    fn default() -> Self {
        Self::Finished(Finished::Whole(Bytes::new()))
    }
}

impl<T> Reply<T> {
    pub(crate) fn new(received: Received) -> Self {
        Self {
            received,
            body_type: PhantomData,
        }
    }

    /// The HTTP status, from 200 to 299.
    pub fn status(&self) -> StatusCode {
        self.received.status
    }

    /// The reply's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.received.headers
    }

    /// The ETag, with its quotes, ready for `if_match`.
    pub fn etag(&self) -> Option<&str> {
        self.received.etag.as_deref()
    }

    /// Forgejo's `X-Total-Count`: the length of the whole list, with the items that this user cannot see.
    pub fn total_count(&self) -> Option<u64> {
        self.headers()
            .get("x-total-count")?
            .to_str()
            .ok()?
            .parse()
            .ok()
    }

    /// Decodes the body into the spec's type.
    pub async fn decode(mut self) -> Result<T, Error>
    where
        T: DeserializeOwned,
    {
        if self.received.call.expect == Expect::Nothing {
            self.received.content = Content::default();
        }
        self.narrow().await
    }

    /// Decodes only the fields that `N` has, which is faster and survives faults in the others.
    pub async fn narrow<N: DeserializeOwned>(self) -> Result<N, Error> {
        self.received.decode(None, <[u8]>::len).await
    }

    /// As [`Self::narrow`], for a type that the build has checked against this reply's schema.
    pub async fn read<N: Narrow<T> + DeserializeOwned>(self) -> Result<N, Error> {
        self.narrow().await
    }

    /// As [`Self::read`], with a list taken out by `siphon` while it arrives.
    ///
    /// This is for the `decode` of a client's `shared` or `cached`. Elsewhere the body has arrived
    /// already, and the siphon takes nothing.
    pub async fn read_through<N, I, C>(self, siphon: &Siphon<I, C>) -> Result<N, Error>
    where
        N: Narrow<T> + DeserializeOwned,
        I: DeserializeOwned,
        C: Extend<I> + Send,
    {
        self.received.decode(Some(siphon), <[u8]>::len).await
    }

    /// The body as it was sent, untyped. Where a body is not due and there is none, it is `null`.
    pub async fn json(self) -> Result<Value, Error> {
        self.received.decode(None, decoded_size).await
    }

    /// The whole body, within the connection's limits of size and time.
    pub async fn bytes(mut self) -> Result<Bytes, Error> {
        self.received.whole(None).await
    }

    /// The whole body as text, with U+FFFD for what is not UTF-8.
    pub async fn text(mut self) -> Result<String, Error> {
        let body = self.received.whole(None).await?;
        let _memory = self.received.call.reserve_decoded(body.len()).await?;
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    /// Where to count what is kept of a stream. In the `decode` of `shared` or `cached`, it stays with the value.
    pub fn reservation(&self) -> Reservation {
        match &self.received.content {
            Content::Pending(download) => download.memory.clone(),
            Content::Finished(_) => self.received.call.reservation(),
        }
    }

    /// The error for a body that is not what the operation returns, as in "it is not a feed".
    pub fn unreadable(&self, problem: &str) -> Error {
        self.received.unreadable(problem)
    }

    /// The body piece by piece. A download may have any size and take any time, as long as it flows.
    pub fn into_stream(self) -> ByteStream {
        ByteStream::new(self.received)
    }

    pub(crate) fn into_shared<V: Send + Sync + 'static>(self) -> Result<Shared<V>, Error> {
        let shared = match self.received.content {
            Content::Finished(Finished::Decoded(decoded)) => decoded.downcast(),
            _ => None,
        };
        shared.ok_or_else(|| Error::bad_setting("`send` must use the client that it is given."))
    }
}

impl<T> fmt::Debug for Reply<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reply")
            .field("operation", &self.received.call.operation.id)
            .field("status", &self.received.status)
            .finish_non_exhaustive()
    }
}

impl Received {
    pub(crate) fn new(
        call: Call,
        status: StatusCode,
        headers: HeaderMap,
        content: Content,
    ) -> Self {
        Self {
            etag: etag_in(&headers),
            call,
            status,
            headers,
            content,
        }
    }

    async fn whole(&mut self, siphon: Option<&dyn Drain>) -> Result<Bytes, Error> {
        self.check_download_is_ready()?;
        let mut download = match std::mem::take(&mut self.content) {
            Content::Finished(Finished::Whole(body)) => return Ok(body),
            Content::Finished(Finished::Decoded(_)) => return Ok(Bytes::new()),
            Content::Pending(download) => download,
        };
        let limit = self.call.session.connection.0.max_reply_bytes;
        let body = Box::pin(self.call.read(&mut download, limit, siphon)).await?;
        if self.call.expect != Expect::Stream {
            let is_html = is_labelled_html(&self.headers);
            self.call.check_body(self.status.as_u16(), &body, is_html)?;
        }
        Ok(body)
    }

    async fn decode<N: DeserializeOwned>(
        mut self,
        siphon: Option<&dyn Drain>,
        size: fn(&[u8]) -> usize,
    ) -> Result<N, Error> {
        let body = self.whole(siphon).await?;
        let _memory = match body.len() > UNCOUNTED_BYTES {
            true => self.call.reserve_decoded(size(&body)).await?,
            false => None,
        };
        decode(self.json_in(&body)).map_err(|problem| match body.is_empty() {
            true => self.unreadable("it is empty"),
            false => self.unreadable(&problem),
        })
    }

    fn json_in<'a>(&self, body: &'a [u8]) -> &'a [u8] {
        let may_be_empty = self.call.expect == Expect::Nothing || self.status != StatusCode::OK;
        if body.is_empty() && may_be_empty {
            b"null"
        } else {
            body
        }
    }

    /// GoCD answers a read with 202 while it loads its dashboard or makes a zip.
    fn is_still_preparing(&self) -> bool {
        self.status == StatusCode::ACCEPTED && !self.call.operation.is_write()
    }

    fn still_preparing(&self) -> Error {
        let operation = self.call.operation;
        let text = format!(
            "{} is still preparing its answer to {} (202). Try again in a few seconds.",
            operation.service, operation.id
        );
        self.call
            .error(ErrorKind::Unavailable, &text)
            .with_status(self.status.as_u16())
    }

    /// Keeps a zip that is not made yet from passing for an empty file.
    fn check_download_is_ready(&self) -> Result<(), Error> {
        if self.call.expect == Expect::Stream && self.is_still_preparing() {
            return Err(self.still_preparing());
        }
        Ok(())
    }

    fn unreadable(&self, problem: &str) -> Error {
        if self.is_still_preparing() {
            return self.still_preparing();
        }
        let problem = format!(
            "the reply is not what that operation returns: {problem}. Check the base URL and the server's version."
        );
        self.call.bad_reply(self.status.as_u16(), &problem)
    }
}

pub(crate) fn etag_in(headers: &HeaderMap) -> Option<String> {
    Some(clean_etag(headers.get(ETAG)?.to_str().ok()?).into_owned())
}
