//! Reading JSON whose shape is not guaranteed.

use anyhow::{Context, Result};
use serde_json::Value;

/// Parses a file's text; `name` names it in the error.
pub fn parse(text: &str, name: impl std::fmt::Display) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .with_context(|| format!("{name} is not JSON"))
}

/// The form in which JSON is committed.
pub fn pretty(value: &Value) -> String {
    format!("{value:#}\n")
}

/// An object's entries; none for anything else.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// An object's entries in the order of their keys.
pub fn sorted_entries(value: &Value) -> Vec<(&String, &Value)> {
    let mut entries: Vec<_> = entries(value).collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

/// A list's elements; none for anything else.
pub fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The strings in a list.
pub fn strings(value: &Value) -> impl Iterator<Item = &str> {
    elements(value).filter_map(Value::as_str)
}

/// What a `$ref` within `document` points to, or `value` itself if it is not a reference.
pub fn follow<'a>(document: &'a Value, value: &'a Value) -> Result<&'a Value> {
    let Some(reference) = value["$ref"].as_str() else {
        return Ok(value);
    };
    reference
        .strip_prefix('#')
        .and_then(|pointer| document.pointer(pointer))
        .with_context(|| format!("`{reference}` refers to nothing"))
}
