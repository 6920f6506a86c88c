//! Helpers for the narrow structs given to [`Reply::narrow`](crate::Reply::narrow).

use serde::{Deserialize, Deserializer};

/// Reads `null` as the type's default. Both servers send it for empty lists and texts.
///
/// ```
/// #[derive(serde::Deserialize)]
/// struct Issue {
///     #[serde(default, deserialize_with = "forgeline_sdk::lenient::null_as_default")]
///     assignees: Vec<String>,
/// }
///
/// let issue: Issue = serde_json::from_str(r#"{"assignees": null}"#)?;
/// assert!(issue.assignees.is_empty());
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
