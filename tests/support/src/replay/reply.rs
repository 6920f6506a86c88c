//! What a replay sends.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use serde_json::Value;

use crate::recordings::{self, Exchange};

/// A reply for [`Replay::script`](super::Replay::script) or [`Replay::always`](super::Replay::always).
#[derive(Clone, Debug)]
pub struct Reply {
    content: Content,
    headers: BTreeMap<String, String>,
    delay: Duration,
    pub(super) skips_checks: bool,
}

#[derive(Clone, Debug)]
enum Content {
    Answer { status: u16, body: Bytes },
    HangUp,
    Unscripted,
}

impl Reply {
    /// The response of the exchange that [`recordings::find`] returns.
    pub fn recorded(id: &str) -> Self {
        recordings::find(id).into()
    }

    /// A recorded JSON response, changed.
    pub fn edited(id: &str, edit: impl FnOnce(&mut Value)) -> Self {
        let exchange = recordings::find(id);
        let mut json = exchange.json().clone();
        edit(&mut json);
        Self::like(exchange, json.to_string())
    }

    pub fn json(status: u16, json: Value) -> Self {
        Self::bytes(status, json.to_string())
            .header("content-type", "application/json;charset=utf-8")
    }

    pub fn text(status: u16, text: impl Into<String>) -> Self {
        Self::bytes(status, text.into()).header("content-type", "text/plain;charset=utf-8")
    }

    pub fn bytes(status: u16, body: impl Into<Bytes>) -> Self {
        let body = body.into();
        Self::new(Content::Answer { status, body })
    }

    pub fn empty(status: u16) -> Self {
        Self::bytes(status, Bytes::new())
    }

    /// Reads the request, then closes the connection without a word.
    pub fn hang_up() -> Self {
        Self::new(Content::HangUp)
    }

    /// Whatever the replay would answer without a script: a turn in a sequence, or something to delay.
    pub fn unscripted() -> Self {
        Self::new(Content::Unscripted)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.insert(name.to_lowercase(), value.to_string());
        self
    }

    pub fn after(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// Answers even a request that the server would refuse, as a proxy in front of it does.
    pub fn unchecked(mut self) -> Self {
        self.skips_checks = true;
        self
    }

    fn new(content: Content) -> Self {
        Self {
            content,
            headers: BTreeMap::new(),
            delay: Duration::ZERO,
            skips_checks: false,
        }
    }

    /// The status and headers of an exchange, with another body.
    pub(super) fn like(exchange: &Exchange, body: impl Into<Bytes>) -> Self {
        let mut reply = Self::bytes(exchange.response.status, body);
        reply.headers.clone_from(&exchange.response.headers);
        reply
    }

    pub(super) fn or_unscripted(self, answer: impl FnOnce() -> Option<Self>) -> Option<Self> {
        let Content::Unscripted = self.content else {
            return Some(self);
        };
        let mut reply = answer()?.after(self.delay);
        reply.headers.extend(self.headers);
        Some(reply)
    }

    pub(super) async fn send(self) -> Response {
        if !self.delay.is_zero() {
            tokio::time::sleep(self.delay).await;
        }
        let Content::Answer { status, body } = self.content else {
            // Unwinding ends the connection's task, and prints nothing.
            std::panic::resume_unwind(Box::new(()));
        };
        let mut response = Response::builder().status(status);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        let response = response.body(Body::from(body));
        response.expect("a reply has a valid status and headers")
    }
}

impl From<&Exchange> for Reply {
    fn from(exchange: &Exchange) -> Self {
        Self::like(exchange, exchange.response.body.bytes())
    }
}
