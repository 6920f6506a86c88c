//! The `request` log line, written when the answer has been sent or the client has gone.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::{HeaderName, HeaderValue, Method, Request, Uri};
use hyper::body::{Frame, SizeHint};

use super::activity::Busy;
use crate::metrics::Metrics;
use crate::request_id;

const REQUEST_ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");
/// The customary status in a log for a client that left before its answer.
const CLIENT_LEFT: u16 = 499;

/// Who made a request. A page puts one in its response's extensions to have it logged.
#[derive(Clone, Debug)]
pub struct Identity {
    pub login: String,
    pub credential_id: Option<String>,
    pub grant_id: Option<String>,
}

pub(super) struct Record {
    pub request_id: String,
    pub identity: Option<Identity>,
    method: Method,
    uri: Uri,
    status: u16,
    started: Instant,
    metrics: Option<Arc<Metrics>>,
    _busy: Busy,
}

impl Record {
    pub fn begin<B>(request: &Request<B>, busy: Busy, metrics: Option<Arc<Metrics>>) -> Self {
        if let Some(metrics) = &metrics {
            metrics.request_started();
        }
        Self {
            request_id: request_id::next(),
            identity: None,
            method: request.method().clone(),
            uri: request.uri().clone(),
            status: CLIENT_LEFT,
            started: Instant::now(),
            metrics,
            _busy: busy,
        }
    }

    pub fn path(&self) -> &str {
        self.uri.path()
    }

    /// The credential or grant that made the request.
    pub fn delegate_id(&self) -> Option<&str> {
        let identity = self.identity.as_ref()?;
        (identity.credential_id.as_deref()).or(identity.grant_id.as_deref())
    }

    pub fn attach(mut self, mut response: Response) -> Response<RecordedBody> {
        self.status = response.status().as_u16();
        if let Ok(id) = HeaderValue::from_str(&self.request_id) {
            response.headers_mut().insert(REQUEST_ID_HEADER, id);
        }
        response.map(|body| RecordedBody {
            body,
            _record: self,
        })
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let identity = self.identity.as_ref();
        tracing::info!(
            method = self.method.as_str(),
            path = self.path(),
            status = self.status,
            duration_ms = self.started.elapsed().as_millis(),
            request_id = self.request_id,
            login = identity.map(|identity| identity.login.as_str()),
            credential_id = identity.and_then(|identity| identity.credential_id.as_deref()),
            grant_id = identity.and_then(|identity| identity.grant_id.as_deref()),
            "request"
        );
        if let Some(metrics) = &self.metrics {
            metrics.request_ended(self.status);
        }
    }
}

/// A body that keeps its request's record open.
pub(super) struct RecordedBody {
    body: Body,
    _record: Record,
}

impl hyper::body::Body for RecordedBody {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
