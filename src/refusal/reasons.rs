//! Finds the reasons in the many shapes that a refusal's body has.

use serde_json::{Map, Value};

use crate::FieldError;

/// A path is copied for each item below it, so a huge key would cost its length many times over.
const LONGEST_PATH: usize = 300;

#[derive(Default)]
pub(super) struct Reasons {
    pub message: Option<String>,
    pub fields: Vec<FieldError>,
    /// Whether the operation itself answered, and not the router or a proxy before it.
    pub is_from_operation: bool,
}

impl Reasons {
    pub(super) fn read(body: &[u8]) -> Self {
        match serde_json::from_slice(body) {
            Ok(Value::Object(object)) => Self::from_object(&object),
            Ok(_) => Self::default(),
            // Broken JSON may be an echoed entity.
            Err(_) if matches!(body.trim_ascii_start().first(), Some(b'{' | b'[')) => {
                Self::default()
            }
            Err(_) => Self {
                message: str::from_utf8(body)
                    .ok()
                    .and_then(non_blank)
                    .map(str::to_owned),
                ..Self::default()
            },
        }
    }

    fn from_object(object: &Map<String, Value>) -> Self {
        let headline = ["message", "error", "result"]
            .iter()
            .find_map(|key| non_blank(object.get(*key)?.as_str()?));
        // In Forgejo's list is often the useful half.
        let details = object.get("errors").into_iter().flat_map(texts);
        let sentences: Vec<_> = headline.into_iter().chain(details).collect();

        let mut fields = Vec::new();
        match object.get("data") {
            Some(entity) => find_field_errors(entity, "", &mut fields),
            None => find_in_object(object, "", &mut fields),
        }
        for key in ["non_existent_users", "non_existent_roles", "enabled_users"] {
            fields.extend(
                object
                    .get(key)
                    .into_iter()
                    .flat_map(texts)
                    .map(|name| field_error(key, name)),
            );
        }
        Self {
            message: (!sentences.is_empty()).then(|| sentences.join(": ")),
            fields,
            is_from_operation: !object.contains_key("servlet"),
        }
    }
}

/// The depth is bounded, since the parser refuses JSON nested beyond 128 levels.
fn find_field_errors(value: &Value, path: &str, found: &mut Vec<FieldError>) {
    match value {
        Value::Object(object) => find_in_object(object, path, found),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                find_field_errors(item, &format!("{path}[{index}]"), found);
            }
        }
        _ => {}
    }
}

fn find_in_object(object: &Map<String, Value>, path: &str, found: &mut Vec<FieldError>) {
    let child = |key: &str| {
        let key = &key[..key.floor_char_boundary(LONGEST_PATH.saturating_sub(path.len()))];
        match path {
            "" => key.to_owned(),
            _ => format!("{path}.{key}"),
        }
    };
    for (key, value) in object {
        match value {
            Value::Object(errors) if key == "errors" => {
                for (field, messages) in errors {
                    found
                        .extend(texts(messages).map(|message| field_error(&child(field), message)));
                }
            }
            Value::Object(_) | Value::Array(_) => find_field_errors(value, &child(key), found),
            _ => {}
        }
    }
}

fn field_error(path: &str, message: &str) -> FieldError {
    FieldError {
        path: path.to_owned(),
        message: message.to_owned(),
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| non_blank(item.as_str()?))
}

fn non_blank(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}
