//! Reads the YAML file that `CONFIG_FILE` names.

use std::fs::File;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

/// The file's keys and values, in order. A null counts as unset, and is left out.
pub(super) fn read(path: &Path) -> Result<IndexMap<String, Value>, String> {
    let name = path.display();
    let file =
        File::open(path).map_err(|error| format!("CONFIG_FILE: cannot read {name}: {error}"))?;
    // A snippet of the file in an error could show a password.
    let options = serde_saphyr::options! { with_snippet: false, strict_booleans: true };
    match serde_saphyr::from_reader_with_options(file, options) {
        Ok(Value::Null) => Ok(IndexMap::new()),
        Ok(Value::Object(entries)) => Ok(entries
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .collect()),
        Ok(_) => Err(format!(
            "CONFIG_FILE: {name} must hold `key: value` lines, such as `toolset: readonly`"
        )),
        Err(error) => Err(format!(
            "CONFIG_FILE: {name} is not valid YAML: {}",
            describe(&error)
        )),
    }
}

fn describe(error: &serde_saphyr::Error) -> String {
    error.render_with_formatter(&serde_saphyr::UserMessageFormatter)
}

/// A value as the text that its variable would hold.
pub(super) fn as_text(value: &Value, separator: Option<&str>) -> Result<String, String> {
    let items: Vec<String> = match (value, separator) {
        (Value::Array(items), Some(_)) => items.iter().map(scalar).collect::<Result<_, _>>()?,
        (Value::Object(entries), Some(_)) => entries
            .iter()
            .map(|(name, value)| Ok(format!("{name}: {}", scalar(value)?)))
            .collect::<Result<_, String>>()?,
        _ => return scalar(value),
    };
    // The final line break tells a list of one line from text that commas divide.
    let end = separator
        .filter(|separator| *separator == "\n")
        .unwrap_or_default();
    Ok(items.join(separator.unwrap_or_default()) + end)
}

fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err("a single value is needed here, not a list or a map".to_owned()),
    }
}
