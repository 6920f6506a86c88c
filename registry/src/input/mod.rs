//! Checks a call's arguments against its entry, before anything is sent.

mod format;
pub(crate) mod spelling;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    answer::{hidden, size_of},
    failure::{Failure, Result, clipped, did_you_mean},
    model::{Input, Kind},
};

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const MAX_DOCUMENT_DEPTH: usize = 64;
const MAX_LIST_ITEMS: usize = 500;

/// Arguments that passed, with defaults filled in.
pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn check(
        inputs: impl Iterator<Item = &'static Input> + Clone,
        raw: Map<String, Value>,
    ) -> Result<Self> {
        let mut mistakes = Vec::new();
        let checked = record(inputs, raw, "", &mut mistakes);
        if mistakes.is_empty() {
            return Ok(Self(checked));
        }
        mistakes.truncate(10);
        Err(Failure::usage(format!(
            "{} Nothing was sent.",
            mistakes.join(" ")
        )))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn all(&self) -> &Map<String, Value> {
        &self.0
    }

    /// These, with another value for an argument that was given.
    pub fn with(&self, name: &str, value: Value) -> Self {
        let mut all = self.0.clone();
        all.entry(name).and_modify(|given| *given = value);
        Self(all)
    }

    pub fn is_dry_run(&self) -> bool {
        self.get("dry_run").is_some_and(|flag| flag == true)
    }

    pub fn repository_part(&self, name: &str, index: usize) -> Option<Value> {
        Some(self.get(name)?.as_str()?.split('/').nth(index)?.into())
    }

    pub fn typed<T: DeserializeOwned>(&self) -> Result<T> {
        crate::select::typed(self.0.clone().into())
    }
}

/// Models send an empty value for an argument that they mean to leave out.
pub(crate) fn is_given(value: &Value) -> bool {
    !(value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty))
}

/// Replaces each `{name}` or `{name.key}` in an audit target or a prompt. A list gives each item.
pub(crate) fn fill(template: &str, values: &Map<String, Value>, unset: &str) -> String {
    let mut parts = template.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or(("", part));
        let (name, path) = name.split_once('.').unwrap_or((name, ""));
        let text = values.get(name).and_then(|value| text_at(value, path));
        filled += text.as_deref().unwrap_or(unset);
        filled += rest;
    }
    filled
}

fn text_at(value: &Value, path: &str) -> Option<String> {
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::Array(items) => {
            let texts = items.iter().filter_map(|item| text_at(item, path));
            Some(Vec::from_iter(texts).join(","))
        }
        Value::Object(object) => text_at(object.get(key)?, rest),
        // An object that the host quoted.
        Value::String(text) if !path.is_empty() => text_at(&serde_json::from_str(text).ok()?, path),
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub(crate) use forgeline_delivery::model::Repository;

fn record(
    inputs: impl Iterator<Item = &'static Input> + Clone,
    mut raw: Map<String, Value>,
    prefix: &str,
    mistakes: &mut Vec<String>,
) -> Map<String, Value> {
    let mut checked = Map::new();
    for input in inputs.clone() {
        // Models send null, and often "", for an argument that they mean to leave out.
        let takes_blank = input.required || matches!(input.kind, Kind::Text { blank: true, .. });
        let given = raw
            .swap_remove(input.name)
            .filter(|value| !value.is_null() && (takes_blank || value != ""));
        let value = match given {
            Some(value) => check(
                &input.kind,
                value,
                &format!("{prefix}{}", input.name),
                mistakes,
            ),
            None if input.required => {
                let name = input.alias.unwrap_or(input.name);
                mistakes.push(format!("`{prefix}{name}` is required."));
                None
            }
            None => input
                .default
                .and_then(|json| serde_json::from_str(json).ok()),
        };
        checked.extend(value.map(|value| (input.name.to_owned(), value)));
    }
    for name in raw.keys().take(10) {
        let known: Vec<&str> = (inputs.clone().map(|it| it.alias.unwrap_or(it.name))).collect();
        let advice = match did_you_mean(name, known.iter().copied()) {
            _ if known.is_empty() => " This tool takes none.".to_owned(),
            near if near.is_empty() => format!(" The known ones are `{}`.", known.join("`, `")),
            near => near,
        };
        mistakes.push(format!(
            "`{prefix}{}` is not a known argument.{advice}",
            clipped(name, 64)
        ));
    }
    checked
}

fn check(kind: &Kind, value: Value, path: &str, mistakes: &mut Vec<String>) -> Option<Value> {
    let checked = match (kind, unquoted(kind, value)) {
        (
            Kind::Text {
                format,
                max_length,
                blank,
                values,
            },
            Value::String(text),
        ) => text_value(text, *max_length, *blank, values)
            .and_then(|text| format::check(*format, text))
            .map(Value::from),
        (Kind::Integer { min, max }, Value::Number(number)) => integer(&number, *min, *max),
        (Kind::Boolean, Value::Bool(flag)) => Ok(flag.into()),
        (Kind::Object, Value::Object(object)) => document(object),
        (Kind::Record(fields), Value::Object(object)) => {
            Ok(record(fields.iter(), object, &format!("{path}."), mistakes).into())
        }
        (Kind::List(_), Value::Array(items)) if items.len() > MAX_LIST_ITEMS => {
            Err(format!("may hold at most {MAX_LIST_ITEMS} items"))
        }
        (Kind::List(kind), Value::Array(items)) => Ok(items
            .into_iter()
            .enumerate()
            .filter_map(|(index, item)| check(kind, item, &format!("{path}[{index}]"), mistakes))
            .collect()),
        (Kind::Text { .. }, _) => Err("must be a string".to_owned()),
        (Kind::Integer { .. }, _) => Err("must be a whole number".to_owned()),
        (Kind::Boolean, _) => Err("must be true or false".to_owned()),
        (Kind::Object | Kind::Record(_), _) => Err("must be a JSON object".to_owned()),
        (Kind::List(_), _) => Err("must be a list".to_owned()),
    };
    checked
        .map_err(|mistake| mistakes.push(format!("`{path}` {mistake}.")))
        .ok()
}

/// Hosts quote what they should not, and leave a name of digits bare.
fn unquoted(kind: &Kind, value: Value) -> Value {
    match (kind, value) {
        (Kind::Text { .. }, Value::Number(number)) if !number.is_f64() => number.to_string().into(),
        (Kind::Text { .. }, value) => value,
        (_, Value::String(text)) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        (_, value) => value,
    }
}

fn text_value(
    text: String,
    max_length: usize,
    blank: bool,
    values: &[&str],
) -> Result<String, String> {
    if text.len() > max_length && text.chars().nth(max_length).is_some() {
        return Err(format!("may be at most {max_length} characters long"));
    }
    if !values.is_empty() {
        let known = values
            .iter()
            .find(|value| value.eq_ignore_ascii_case(text.trim()));
        return known
            .map(|value| (*value).to_owned())
            .ok_or_else(|| format!("must be one of `{}`", values.join("`, `")));
    }
    if !blank && text.trim().is_empty() {
        return Err("must not be blank".to_owned());
    }
    Ok(hidden::restored(text))
}

fn integer(
    number: &serde_json::Number,
    min: Option<i64>,
    max: Option<i64>,
) -> Result<Value, String> {
    const EXACT_IN_A_FLOAT: f64 = 9e15;
    let float = number
        .as_f64()
        .filter(|float| float.fract() == 0.0 && float.abs() < EXACT_IN_A_FLOAT);
    let whole = number
        .as_i64()
        .or(float.map(|float| float as i64))
        .ok_or("must be a whole number of at most 18 digits")?;
    match (min, max) {
        (Some(min), _) if whole < min => Err(format!("must be at least {min}")),
        (_, Some(max)) if whole > max => Err(format!("must be at most {max}")),
        _ => Ok(whole.into()),
    }
}

fn document(object: Map<String, Value>) -> Result<Value, String> {
    fn restore(value: &mut Value, depth: usize) -> Result<(), String> {
        match value {
            _ if depth > MAX_DOCUMENT_DEPTH => {
                Err(format!("may nest at most {MAX_DOCUMENT_DEPTH} levels"))
            }
            Value::Array(items) => items
                .iter_mut()
                .try_for_each(|item| restore(item, depth + 1)),
            Value::Object(object) => object
                .values_mut()
                .try_for_each(|item| restore(item, depth + 1)),
            Value::String(text) => {
                *text = hidden::restored(std::mem::take(text));
                Ok(())
            }
            _ => Ok(()),
        }
    }
    if object.is_empty() {
        return Err("must not be empty".to_owned());
    }
    let mut document = Value::Object(object);
    restore(&mut document, 0)?;
    if size_of(&document) > MAX_DOCUMENT_BYTES {
        return Err(format!("may be at most {MAX_DOCUMENT_BYTES} bytes of JSON"));
    }
    Ok(document)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_placeholder_reaches_into_objects_and_lists() {
        let values = json!({
            "template": { "name": "deploy" }, "quoted": r#"{"name":"build"}"#,
            "uuids": ["a", "b"], "members": [{ "name": "c" }, { "name": 4 }],
        });
        let template = "{template.name} {quoted.name} {uuids} {members.name} {template}";
        let filled = fill(template, values.as_object().unwrap(), "-");
        assert_eq!(filled, "deploy build a,b c,4 -");
    }
}
