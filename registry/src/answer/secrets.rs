//! Keeps a document's secrets from the model, by the fields that hold them.

use forgeline_macros::key;
use serde_json::{Map, Value};

use super::{
    digest,
    mask::{MASK, is_secret_value, masked, says_secret},
};

const VALUE: &str = key!(gocd::{EnvironmentVariable, ConfigurationProperty}.value);
const PASSWORD: &str = key!(gocd::GitMaterialAttributes.password);

pub(super) const PLACEHOLDER_START: &str = "[secret ";

/// Ciphertext is secret too: whoever can edit a pipeline can have a job decrypt it.
pub(super) fn is_ciphertext(key: &str) -> bool {
    matches!(
        key,
        key!(gocd::{EnvironmentVariable, ConfigurationProperty}.encrypted_value)
            | key!(gocd::GitMaterialAttributes.encrypted_password)
    )
}

/// Names the ciphertext by its digest, so that it is found again however the document is rearranged.
fn placeholder(ciphertext: &str) -> String {
    format!("{PLACEHOLDER_START}{}]", digest(ciphertext.as_bytes()))
}

/// Other text may begin in the same way, such as `[secret santa]`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let inside = text
        .strip_prefix(PLACEHOLDER_START)
        .and_then(|rest| rest.split_once(']'));
    inside.is_some_and(|(digest, _)| {
        digest.len() >= 8 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// GoCD reads `"true"` as true.
pub(crate) fn is_set(flag: Option<&Value>) -> bool {
    flag.is_some_and(|flag| {
        flag == true
            || flag
                .as_str()
                .is_some_and(|word| word.eq_ignore_ascii_case("true"))
    })
}

/// A secret in clear gets no digest, from which a short one could be guessed.
pub(super) fn mask_fields(object: &mut Map<String, Value>) {
    if !(object.iter())
        .any(|(key, _)| matches!(key.as_str(), VALUE | PASSWORD) || is_ciphertext(key))
    {
        return;
    }
    let secure =
        is_set(object.get(key!(gocd::{EnvironmentVariable, ConfigurationProperty}.secure)));
    // A variable and a parameter have a name, and a plugin's property has a key.
    let name = object
        .get(key!(gocd::EnvironmentVariable.name))
        .or(object.get(key!(gocd::ConfigurationProperty.key)));
    let is_named_secret = name.and_then(Value::as_str).is_some_and(says_secret);
    for (key, value) in object {
        let is_secret = key == PASSWORD || (secure && key == VALUE);
        let may_be_secret = is_named_secret && key == VALUE;
        match value {
            Value::String(text) if text.is_empty() || is_placeholder(text) => {}
            Value::String(text) if is_ciphertext(key) => *text = placeholder(text),
            Value::String(text) if !is_secret && !is_secret_value(text) => {}
            Value::String(_) | Value::Number(_) if is_secret || may_be_secret => {
                *value = MASK.into()
            }
            _ => {}
        }
    }
}

/// In a command's list of arguments, masks the one after a flag such as `--password`.
pub(super) fn mask_arguments(items: &mut [Value]) {
    let mut follows_flag = false;
    for item in items {
        let text = item.as_str().unwrap_or_default();
        let is_secret = follows_flag && !text.starts_with('-') && is_secret_value(text);
        follows_flag = text.starts_with('-') && !text.contains(['=', ' ']) && says_secret(text);
        if is_secret {
            *item = MASK.into();
        }
    }
}

pub(crate) fn mask_all(document: &mut Value) {
    match document {
        Value::Array(items) => {
            mask_arguments(items);
            items.iter_mut().for_each(mask_all);
        }
        Value::Object(object) => {
            mask_fields(object);
            object.values_mut().for_each(mask_all);
        }
        // Within a longer text, a URL is taken to end at a quote, which a password may hold.
        Value::String(text) => *text = masked(text).into_owned(),
        _ => {}
    }
}
