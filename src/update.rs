use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::redact::{MASK, has_masked_url};
use crate::{Error, ErrorKind, Reply};

/// Changes what was read, and writes it back unless someone else changed it meanwhile.
///
/// `write` gets the changed document and the ETag for `if_match`. The document is the spec's type,
/// or a `serde_json::Value` if `change` takes one. The answer is `None` when `change` changed
/// nothing, and then nothing is written. A lost race is [`ErrorKind::Stale`], and is not retried.
///
/// GoCD 26.1.0 masks the password in a material's URL, and would save the mask in its place. Such a
/// document is refused unless `change` puts the real URL back.
pub async fn update<T, Document, Written>(
    read: Reply<T>,
    change: impl FnOnce(&mut Document),
    write: impl AsyncFnOnce(Document, String) -> Result<Written, Error>,
) -> Result<Option<Written>, Error>
where
    Document: Serialize + DeserializeOwned,
{
    let etag = read.etag().map(str::to_owned).ok_or_else(|| {
        Error::new(
            ErrorKind::BadReply,
            "Nothing was written: the reply has no ETag to guard the write. Check that no proxy removes it.",
        )
    })?;
    let mut document: Document = read.narrow().await?;
    let before = to_json(&document)?;
    change(&mut document);
    let after = to_json(&document)?;
    if after == before {
        return Ok(None);
    }
    if let Some(path) = masked_url(&after) {
        return Err(Error::bad_setting(format!(
            "Nothing was written: the URL at {} has {MASK} for its credential, and saving that would destroy the real one. Put the real URL back, or move the credential to `username` and `password`.",
            path.trim_start_matches('.')
        )));
    }
    write(document, etag).await.map(Some)
}

fn to_json(document: &impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(document).map_err(|error| {
        Error::bad_setting(format!("The document cannot be written as JSON: {error}."))
    })
}

/// The path of the first masked URL.
fn masked_url(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(format!("[{index}]{}", masked_url(item)?))),
        Value::Object(fields) => fields.iter().find_map(|(key, field)| match field {
            Value::String(url) if key == "url" && has_masked_url(url) => Some(".url".to_owned()),
            _ => Some(format!(".{key}{}", masked_url(field)?)),
        }),
        _ => None,
    }
}
