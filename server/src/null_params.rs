//! Clients written in Go send `"arguments": null` for none, which gocd-mcp takes and rmcp refuses.

use bytes::Bytes;
use serde_json::Value;

/// The message without the nulls among its `params`. Any other comes back as it was.
pub(crate) fn dropped_from(message: Bytes) -> Bytes {
    let rewritten = || {
        let text = str::from_utf8(&message).ok()?;
        let mut json: Value = text.contains("null").then(|| text.parse())?.ok()?;
        let params = json.get_mut("params")?.as_object_mut()?;
        let count = params.len();
        params.retain(|_, value| !value.is_null());
        (params.len() < count).then(|| format!("{json}\n"))
    };
    rewritten().map_or(message, Bytes::from)
}
