//! Checks a POST's headers, and reads its body within the limits.

use std::time::Duration;

use bytes::Bytes;
use forgeline_sdk::{MemoryBudget, Reservation, decoded_size};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::time::timeout;

use super::response::Refusal;
use crate::settings::{Settings, unless_zero};

const JSON: &str = "application/json";
const JSON_AND_EVENTS: &str = "application/json, text/event-stream";
/// How long a refused body is thrown away for. Closing at once could reset the connection before the refusal is read.
const DISCARD_FOR: Duration = Duration::from_secs(5);
/// A message is held as text, as parsed JSON, and as the arguments that are made of it.
const COPIES: usize = 3;

/// Checks the media types, and spells out a wildcard in `Accept`, which rmcp would refuse.
pub(super) fn negotiate(headers: &mut HeaderMap) -> Result<(), Refusal> {
    let content_type = headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok());
    if !content_type.is_some_and(|value| essence(value).eq_ignore_ascii_case(JSON)) {
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            format!("Send `Content-Type: {JSON}`."),
        ));
    }
    if headers
        .get(header::ACCEPT)
        .is_some_and(|accept| accept == JSON_AND_EVENTS)
    {
        return Ok(());
    }
    if !accepts(headers, [JSON, "application/*", "*/*"])
        || !accepts(headers, ["text/event-stream", "text/*", "*/*"])
    {
        let message = format!(
            "An answer may be JSON or a stream of events. Send `Accept: {JSON_AND_EVENTS}`."
        );
        return Err(Refusal::new(StatusCode::BAD_REQUEST, message));
    }
    headers.insert(header::ACCEPT, HeaderValue::from_static(JSON_AND_EVENTS));
    Ok(())
}

fn essence(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

fn accepts(headers: &HeaderMap, ranges: [&str; 3]) -> bool {
    let values = headers
        .get_all(header::ACCEPT)
        .into_iter()
        .filter_map(|value| value.to_str().ok());
    let mut listed = values.flat_map(|value| value.split(',')).map(essence);
    !headers.contains_key(header::ACCEPT)
        || listed.any(|listed| {
            ranges
                .iter()
                .any(|range| range.eq_ignore_ascii_case(listed))
        })
}

pub(super) struct BodyLimits {
    bytes: usize,
    time: Duration,
    memory: MemoryBudget,
}

impl BodyLimits {
    pub fn new(settings: &Settings, memory: &MemoryBudget) -> Self {
        let time = unless_zero(settings.client_body_timeout).unwrap_or(Duration::MAX);
        Self {
            bytes: settings.max_request_bytes.0,
            time,
            memory: memory.clone(),
        }
    }

    pub async fn read(&self, headers: &HeaderMap, mut body: Incoming) -> Result<Bytes, Refusal> {
        if body.size_hint().lower() <= self.bytes as u64 {
            match timeout(self.time, self.collect(&mut body)).await {
                Ok(Ok(Some(whole))) => return Ok(whole),
                Ok(Ok(None)) => {}
                Ok(Err(refusal)) => {
                    discard(body);
                    return Err(refusal);
                }
                Err(_) => {
                    let message = format!(
                        "The request's body took longer than {:?} (CLIENT_BODY_TIMEOUT).",
                        self.time
                    );
                    return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, message));
                }
            }
        }
        // A client that waits for "100 Continue" has sent nothing, and reading would invite it to.
        if !headers.contains_key(header::EXPECT) {
            discard(body);
        }
        let message = format!(
            "The request is larger than {} bytes (MAX_REQUEST_BYTES).",
            self.bytes
        );
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }

    /// `None` if it is too large. It is counted in the budget, with its parsed forms, until it is dropped.
    async fn collect(&self, body: &mut Incoming) -> Result<Option<Bytes>, Refusal> {
        let (mut text, memory) = (Vec::new(), self.memory.reservation());
        while let Some(frame) = body.frame().await {
            let broke_off =
                |_| Refusal::new(StatusCode::BAD_REQUEST, "The request's body broke off.");
            let chunk = frame.map_err(broke_off)?.into_data().unwrap_or_default();
            let length = text.len() + chunk.len();
            if length > self.bytes {
                return Ok(None);
            }
            memory.grow_to(length).await.map_err(lack_of_memory)?;
            text.extend_from_slice(&chunk);
        }
        let parsed = decoded_size(&text).saturating_mul(COPIES);
        memory.grow_to(parsed).await.map_err(lack_of_memory)?;
        memory.settle();
        Ok(Some(Bytes::from_owner(CountedBody {
            text,
            _memory: memory,
        })))
    }
}

struct CountedBody {
    text: Vec<u8>,
    _memory: Reservation,
}

impl AsRef<[u8]> for CountedBody {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

fn lack_of_memory(error: forgeline_sdk::Error) -> Refusal {
    match error.retry_after() {
        Some(wait) => {
            let reason = "The server is busy: it is at MEMORY_BUDGET_BYTES.";
            Refusal::for_now(StatusCode::SERVICE_UNAVAILABLE, reason, wait)
        }
        None => Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "Once parsed, the request would be larger than MEMORY_BUDGET_BYTES.",
        ),
    }
}

fn discard(mut body: Incoming) {
    tokio::spawn(timeout(DISCARD_FOR, async move {
        while let Some(Ok(_)) = body.frame().await {}
    }));
}
