//! Reads the YAML file that `CONFIG_FILE` names.

use std::fs::File;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use serde_saphyr::options::NonFiniteFloatPolicy;

/// The file's keys and values, in order. A null counts as unset, and is left out.
#[derive(Default)]
pub(super) struct Contents {
    pub entries: IndexMap<String, Value>,
    /// Those of the documents after the first, which do not count.
    pub later: Vec<(String, Value)>,
    /// The keys that were left out.
    pub unset: Vec<String>,
}

pub(super) fn read(path: &Path) -> Result<Contents, String> {
    let name = path.display();
    let mut file =
        File::open(path).map_err(|error| format!("CONFIG_FILE: cannot read {name}: {error}"))?;
    let options = serde_saphyr::options! {
        // A snippet of the file in an error could show a password.
        with_snippet: false,
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    let mut contents = Contents::default();
    for document in serde_saphyr::read_with_options(&mut file, options) {
        let mut entries = match document {
            Ok(Value::Null) => continue,
            Ok(Value::Object(entries)) => entries,
            Ok(_) => {
                return Err(format!(
                    "CONFIG_FILE: {name} must hold `key: value` lines, such as `toolset: readonly`"
                ));
            }
            Err(error) => {
                let problem = describe(&error);
                return Err(format!("CONFIG_FILE: {name} is not valid YAML: {problem}"));
            }
        };
        let unset = entries.iter().filter(|(_, value)| value.is_null());
        contents.unset.extend(unset.map(|(key, _)| key.clone()));
        entries.retain(|_, value| !value.is_null());
        match contents.entries.is_empty() {
            true => contents.entries.extend(entries),
            false => contents.later.extend(entries),
        }
    }
    Ok(contents)
}

fn describe(error: &serde_saphyr::Error) -> String {
    let problem = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    match problem.contains("alias") {
        true => problem + "; put a value that begins with * in quotes",
        false => problem,
    }
}

/// A value as the text that its variable would hold.
pub(super) fn as_text(value: &Value, separator: Option<&str>) -> Result<String, String> {
    let items: Vec<String> = match (value, separator) {
        (Value::Array(items), Some(_)) => items.iter().map(list_item).collect::<Result<_, _>>()?,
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

fn list_item(item: &Value) -> Result<String, String> {
    match item.as_object().and_then(|map| map.keys().next()) {
        Some(key) => Err(format!(
            "the item that begins \"{key}:\" is read as a map; drop the space after the colon, or put the item in quotes"
        )),
        None => scalar(item),
    }
}

fn scalar(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.trim().to_owned()),
        Value::Number(number) if number.is_f64() => Err(
            "YAML rounds a number with a fraction or many digits; give a whole number, add a unit, or put it in quotes"
                .to_owned(),
        ),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err("a single value is needed here, not a list or a map".to_owned()),
    }
}
