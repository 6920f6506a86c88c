//! The one way that every request takes.

use std::time::Instant;

use bytes::Bytes;
use http::header::{IF_NONE_MATCH, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::Value;

use super::false_success::{is_labelled_html, is_web_page};
use super::{Call, Download, Expect, Request, retry};
use crate::connection::Slot;
use crate::refusal::{Refusal, Scrubber};
use crate::reply::{Content, Received, etag_in};
use crate::sharing::{Decoded, Decoder, Key, Lanes};
use crate::{Error, ErrorKind};

/// A failed validation echoes the whole entity, with the errors deep inside.
const LARGEST_REFUSAL: usize = 8 << 20;

type Success<C = Content> = (StatusCode, HeaderMap, C);

/// The content that several calls can have.
#[derive(Clone)]
pub(crate) enum Finished {
    Whole(Bytes),
    Decoded(Decoded),
}

pub(crate) type SharedReads = Lanes<Result<Success<Finished>, Error>>;

impl Call {
    pub(crate) async fn exec(mut self, mut request: Request) -> Result<Received, Error> {
        let target = request.target()?;
        let built = request.build(&self.session, &target)?;
        if let Some(scope) = &self.session.scope {
            scope.admit(self.operation, || request.plan(&target, &built))?;
        }
        let (status, headers, content) = match self.shared_reads(&built) {
            Some(reads) => self.join(reads, built).await?,
            None => {
                let slot = self.take_slot().await?;
                // Boxed, as it is the rarer way and every call's future would carry it.
                Box::pin(self.send(built, slot, request.json(), None)).await?
            }
        };
        Ok(Received::new(self, status, headers, content))
    }

    /// A download and a siphon each have one reader, and a read's body is not part of its key.
    fn shared_reads(&self, request: &reqwest::Request) -> Option<&SharedReads> {
        let session = &self.session;
        let is_plain_read = request.method() == Method::GET
            && request.body().is_none()
            && !self.operation.is_write();
        let is_finished = session.decoder.is_some() || self.expect != Expect::Stream;
        let reads = session.connection.0.shared_reads.as_ref();
        reads.filter(|_| is_plain_read && is_finished && session.siphon.is_none())
    }

    async fn join(&self, reads: &SharedReads, request: reqwest::Request) -> Result<Success, Error> {
        let key = Key::of(&request, self.session.decoder.as_ref());
        let mut call = self.clone();
        let shared = reads.join(key, move |joinable| async move {
            let slot = call.take_slot().await;
            drop(joinable);
            let (status, headers, content) = call.send(request, slot?, None, Some(key)).await?;
            let finished = match content {
                Content::Finished(finished) => finished,
                Content::Pending(_) => unreachable!("a download is not shared"),
            };
            Ok((status, headers, finished))
        });
        let (status, headers, finished) = shared.await?;
        Ok((status, headers, Content::Finished(finished)))
    }

    async fn take_slot(&self) -> Result<Slot, Error> {
        let is_large = self.expect == Expect::Stream || self.session.decoder.is_some();
        let slots = &self.session.connection.0.slots;
        let slot = slots.take(self.operation.service, is_large).await;
        slot.map_err(|error| {
            self.note_unsent();
            error.during(self.operation)
        })
    }

    /// With its retries. The time limit starts here, so that it measures the server alone.
    async fn send(
        &mut self,
        mut request: reqwest::Request,
        mut slot: Slot,
        sent: Option<&Value>,
        key: Option<Key>,
    ) -> Result<Success, Error> {
        self.restart_clock();
        let retries = if self.operation.is_write() {
            0
        } else {
            self.session.connection.0.retries
        };
        let mut retries_done = 0;
        loop {
            let spare = (retries_done < retries)
                .then(|| request.try_clone())
                .flatten();
            let started = Instant::now();
            let result = self.attempt(request, slot, sent, key).await;
            self.observe(&result, started);
            let error = match result {
                Ok(success) => return Ok(success),
                Err(error) => error,
            };
            let Some((spare, wait)) = spare.zip(retry::wait(self, &error, retries_done)) else {
                return Err(error);
            };
            tokio::time::sleep(wait).await;
            (request, slot) = (spare, self.take_slot().await?);
            retries_done += 1;
        }
    }

    fn observe(&self, result: &Result<Success, Error>, started: Instant) {
        if let Some(observer) = &self.session.connection.0.observer {
            let outcome = match result {
                Ok((status, ..)) => Ok(status.as_u16()),
                Err(error) if error.kind() == ErrorKind::BadReply => Err(error.kind()),
                Err(error) => error.status().ok_or(error.kind()),
            };
            observer.request_finished(self.operation, outcome, started.elapsed());
        }
    }

    async fn attempt(
        &self,
        mut request: reqwest::Request,
        slot: Slot,
        sent: Option<&Value>,
        key: Option<Key>,
    ) -> Result<Success, Error> {
        let (connection, decoder) = (&self.session.connection.0, &self.session.decoder);
        let cache_key = key.filter(|_| decoder.as_ref().is_some_and(|it| it.is_cached));
        let cache = connection.memory.cache();
        let cached = cache_key.and_then(|key| cache.get(key));
        if let Some((etag, _)) = &cached {
            request.headers_mut().insert(IF_NONE_MATCH, etag.clone());
        }
        let response = self.within(connection.http.execute(request)).await?;
        let status = response.status();
        if let Some((key, (_, value))) = cache_key.zip(cached) {
            if status == StatusCode::NOT_MODIFIED {
                let content = Content::Finished(Finished::Decoded(value));
                return Ok((status, HeaderMap::new(), content));
            }
            cache.remove(key);
        }
        let mut download = Download {
            response,
            slot,
            memory: self.reservation(),
        };
        if !status.is_success() {
            return Err(Box::pin(self.refused(download, sent)).await);
        }
        let headers = std::mem::take(download.response.headers_mut());
        if self.expect == Expect::Stream {
            self.check_download(&download.response, is_labelled_html(&headers))?;
        }
        let content = match decoder {
            Some(decoder) => {
                let value = Box::pin(self.decode(decoder, status, &headers, download)).await?;
                let etag = etag_in(&headers).and_then(|etag| HeaderValue::try_from(etag).ok());
                if let Some((key, etag)) = cache_key.zip(etag).filter(|_| status == StatusCode::OK)
                {
                    cache.insert(key, etag, value.clone());
                    connection.memory.wake();
                }
                Content::Finished(Finished::Decoded(value))
            }
            None if self.expect == Expect::Stream => Content::Pending(Box::new(download)),
            // Read here, so that a reply which breaks off is retried, and a write needs a whole answer.
            None => {
                let siphon = self.session.siphon.as_deref();
                let body = (self.read(&mut download, connection.max_reply_bytes, siphon)).await?;
                self.check_body(status.as_u16(), &body, is_labelled_html(&headers))?;
                Content::Finished(Finished::Whole(body))
            }
        };
        Ok((status, headers, content))
    }

    async fn decode(
        &self,
        decoder: &Decoder,
        status: StatusCode,
        headers: &HeaderMap,
        download: Download,
    ) -> Result<Decoded, Error> {
        let memory = download.memory.clone();
        let content = Content::Pending(Box::new(download));
        let reply = Received::new(self.clone(), status, headers.clone(), content);
        let value = (decoder.decode)(reply).await?;
        memory.settle();
        Ok(Decoded { value, memory })
    }

    async fn refused(&self, mut download: Download, sent: Option<&Value>) -> Error {
        let status = download.response.status().as_u16();
        let body = match self.read(&mut download, LARGEST_REFUSAL, None).await {
            Ok(body) => body,
            // Only the body tells a missing thing from a missing route.
            Err(error) if status == 404 && !self.operation.is_write() => return error,
            Err(_) => Bytes::new(),
        };
        let response = download.response;
        let location = response
            .headers()
            .get(LOCATION)
            .and_then(|value| value.to_str().ok());
        let refusal = Refusal {
            operation: self.operation,
            status,
            url: response.url(),
            location: location.and_then(|location| response.url().join(location).ok()),
            is_web_page: is_web_page(&body, is_labelled_html(response.headers())),
            body: &body,
            has_token: self.session.token.is_some(),
            retry_after: retry::requested(response.headers()),
        };
        refusal.into_error(&Scrubber::new(&self.session, sent))
    }
}
