//! Reads JSON as the servers really send it.

use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use serde_json::value::RawValue;

/// Decodes straight from `body`. Only when that fails is it looked at again, to mend or explain it.
pub(crate) fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    let first_error = match strict(body) {
        Ok(value) => return Ok(value),
        Err(error) => error,
    };
    match without_nulls(body) {
        Some(list) => strict(list.as_bytes()).map_err(|error| match body.trim_ascii() {
            b"null" => "it is null".to_owned(),
            _ => explain::<T>(list.as_bytes(), &error),
        }),
        None => Err(explain::<T>(body, &first_error)),
    }
}

fn strict<T: DeserializeOwned>(body: &[u8]) -> serde_json::Result<T> {
    // Checked once here, UTF-8 is not checked again for each key, which takes a third off a large reply.
    let text = str::from_utf8(body).map_err(de::Error::custom)?;
    let mut json = serde_json::Deserializer::from_str(text);
    let value = match body.trim_ascii_start().first() {
        Some(b'[') => T::deserialize(List(&mut json)),
        _ => T::deserialize(&mut json),
    }?;
    json.end().map(|()| value)
}

/// Forgejo sends `null` for an empty list, and puts it into lists.
fn without_nulls(body: &[u8]) -> Option<String> {
    let items: Option<Vec<Option<&RawValue>>> = serde_json::from_slice(body).ok()?;
    let items: Vec<_> = items
        .into_iter()
        .flatten()
        .flatten()
        .map(RawValue::get)
        .collect();
    Some(format!("[{}]", items.join(",")))
}

fn explain<T: DeserializeOwned>(body: &[u8], error: &serde_json::Error) -> String {
    let problem = without_values(&error.to_string());
    let mut json = serde_json::Deserializer::from_slice(body);
    match serde_path_to_error::deserialize::<_, T>(&mut json) {
        Err(located) if error.is_data() && located.path().iter().next().is_some() => {
            format!("at {}, {problem}", located.path())
        }
        _ if error.is_data() => problem,
        _ => format!("it is not whole JSON ({problem})"),
    }
}

/// serde quotes a string of the wrong type, which could be a secret.
fn without_values(problem: &str) -> String {
    match problem.split_once('"').zip(problem.rsplit_once('"')) {
        Some(((before, _), (_, after))) => format!("{}{after}", before.trim_end()),
        None => problem.to_owned(),
    }
}

/// A body that is a list. serde would fill a struct from it, so that `[]` passed for all defaults.
struct List<D>(D);

impl<'de, D: Deserializer<'de>> Deserializer<'de> for List<D> {
    type Error = D::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.0.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.0.deserialize_newtype_struct(name, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        _visitor: V,
    ) -> Result<V::Value, D::Error> {
        Err(de::Error::custom("it is a list, where an object is due"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
