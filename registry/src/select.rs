//! What expanded handlers call: building a request's body, and selecting from its reply.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{
    context::Context,
    failure::{Failure, FailureKind, Result},
    model::{Field, Output, Scalar, Select},
};

/// The build has checked that the types agree.
pub(crate) fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(internal)
}

pub(crate) fn serialized(answer: impl Serialize) -> Result<Value> {
    serde_json::to_value(answer).map_err(internal)
}

fn internal(error: serde_json::Error) -> Failure {
    Failure::new(
        FailureKind::Internal,
        format!("forgeline could not convert a value ({error}); please report this."),
    )
}

/// Puts each value that is set at its path. An empty path is the whole body.
pub(crate) fn body(parts: Vec<(&[&str], Option<Value>)>) -> Value {
    let mut body = Value::Object(Map::new());
    for (path, value) in parts
        .into_iter()
        .filter_map(|(path, value)| Some((path, value?)))
    {
        let slot = path.iter().fold(&mut body, |slot, key| {
            if !slot.is_object() {
                *slot = Value::Object(Map::new());
            }
            &mut slot[key]
        });
        *slot = value;
    }
    body
}

pub(crate) fn answer(cx: &Context<'_>, etag: Option<String>, reply: Value) -> Result<Value> {
    match cx.tool.output {
        Output::Selected(fields) => object(fields, etag.as_deref(), &reply).map_err(|path| {
            Failure::bad_reply(format_args!("`{path}` is missing or of another type"))
        }),
        Output::Derived(_) => Ok(reply),
    }
}

/// An error is the path that could not be read.
type Selected<T> = Result<T, String>;

fn object(fields: &[Field], etag: Option<&str>, reply: &Value) -> Selected<Value> {
    let mut selected = Map::with_capacity(fields.len());
    for field in fields {
        let value = match field.select {
            Select::Etag => Some(etag.ok_or("ETag")?.into()),
            _ => select(&field.select, reply)?,
        };
        match value {
            Some(value) if field.optional && is_empty(&value) => {}
            Some(value) => drop(selected.insert(field.name.to_owned(), value)),
            None if field.optional => {}
            None => return Err(path_of(&field.select).unwrap_or_else(|| field.name.to_owned())),
        }
    }
    Ok(selected.into())
}

/// `None` where the reply has nothing. A null list is an empty one; a list whose key is absent is not.
fn select(what: &Select, reply: &Value) -> Selected<Option<Value>> {
    Ok(match (what, reply) {
        (Select::Flag(flag), _) => Some((*flag).into()),
        (Select::Words(words), _) => Some((*words).into()),
        (Select::Each(_), Value::Null) => Some(Value::Array(Vec::new())),
        (_, Value::Null) => None,
        (Select::Key(key, inner), Value::Object(object)) => match object.get(*key) {
            Some(value) => select(inner, value).map_err(|path| {
                if path.is_empty() {
                    (*key).to_owned()
                } else {
                    format!("{key}.{path}")
                }
            })?,
            None => None,
        },
        (Select::Each(inner), Value::Array(items)) => {
            let present = items.iter().filter(|item| !item.is_null());
            let selected = present
                .map(|item| select(inner, item)?.ok_or_else(|| path_of(inner).unwrap_or_default()));
            Some(selected.collect::<Selected<Value>>()?)
        }
        (Select::Fields(fields), _) => Some(object(fields, None, reply)?),
        (Select::Document(required), Value::Object(_)) => match missing_key(reply, required) {
            Some(key) => return Err(key.to_owned()),
            None => Some(reply.clone()),
        },
        // How Forgejo writes a time that was never set.
        (Select::Scalar(Scalar::Time), Value::String(time))
            if time.starts_with("0001-") || time.starts_with("1970-01-01") =>
        {
            None
        }
        (Select::Scalar(scalar), value) if fits(*scalar, value) => Some(value.clone()),
        _ => return Err(path_of(what).unwrap_or_default()),
    })
}

pub(crate) fn missing_key<'a>(document: &Value, required: &[&'a str]) -> Option<&'a str> {
    let mut keys = required.iter().copied();
    keys.find(|key| document.get(key).is_none())
}

fn fits(scalar: Scalar, value: &Value) -> bool {
    match scalar {
        Scalar::Text | Scalar::Time => value.is_string(),
        Scalar::Integer => value.is_i64() || value.is_u64(),
        Scalar::Number => value.is_number(),
        Scalar::Boolean => value.is_boolean(),
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_str().is_some_and(str::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

fn path_of(what: &Select) -> Option<String> {
    match what {
        Select::Key(key, inner) => {
            Some(path_of(inner).map_or_else(|| (*key).to_owned(), |rest| format!("{key}.{rest}")))
        }
        Select::Each(inner) => {
            Some(path_of(inner).map_or_else(|| "[]".to_owned(), |rest| format!("[].{rest}")))
        }
        _ => None,
    }
}
