//! The little JSON-RPC that this layer handles itself: splitting batches, and answering in rmcp's place.

use bytes::Bytes;
use http::HeaderMap;
use rmcp::model::ErrorCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

const MAX_BATCH: usize = 100;
const LAST_REVISION_WITH_BATCHES: &str = "2025-03-26";

pub(super) fn is_batch(body: &[u8]) -> bool {
    body.trim_ascii_start().starts_with(b"[")
}

/// A batch's messages, or the error that answers the whole of it.
pub(super) fn split_batch(headers: &HeaderMap, body: &Bytes) -> Result<Vec<Bytes>, Value> {
    let invalid = |message: &str| Err(error(Value::Null, ErrorCode::INVALID_REQUEST, message));
    if headers
        .get("mcp-protocol-version")
        .is_some_and(|revision| *revision > *LAST_REVISION_WITH_BATCHES)
    {
        return invalid(&format!(
            "MCP has no batches after revision {LAST_REVISION_WITH_BATCHES}; send each message alone."
        ));
    }
    match serde_json::from_slice::<Vec<&RawValue>>(body) {
        Ok(messages) if (1..=MAX_BATCH).contains(&messages.len()) => Ok(messages
            .iter()
            .map(|message| body.slice_ref(message.get().as_bytes()))
            .collect()),
        Ok(_) => invalid(&format!("A batch holds from 1 to {MAX_BATCH} messages.")),
        Err(cause) => Err(error(
            Value::Null,
            ErrorCode::PARSE_ERROR,
            &format!("Parse error: {cause}"),
        )),
    }
}

/// The error that answers `request`, unless it is a notification.
pub(super) fn error_for(request: &[u8], code: ErrorCode, message: &str) -> Option<Value> {
    Some(error(id_of(request)?, code, message))
}

/// `None` for a notification, and null for what cannot be read.
pub(super) fn id_of(request: &[u8]) -> Option<Value> {
    #[derive(Deserialize)]
    struct Envelope {
        id: Option<Value>,
    }
    serde_json::from_slice(request).map_or(Some(Value::Null), |Envelope { id }| id)
}

/// The id that a `notifications/cancelled` names.
pub(super) fn cancelled_id(notification: &[u8]) -> Option<Value> {
    let notification: Value = serde_json::from_slice(notification).ok()?;
    let id = notification.pointer("/params/requestId")?;
    (notification["method"] == "notifications/cancelled").then(|| id.clone())
}

fn error(id: Value, code: ErrorCode, message: &str) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

/// The reply in a body that is one JSON message, or a stream of events that ends with it.
pub(super) fn final_message(body: &str) -> Option<Value> {
    let last_event = body
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("data:"));
    serde_json::from_str(last_event.unwrap_or(body)).ok()
}
