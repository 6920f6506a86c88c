//! Keeps a document's secrets from the model, and puts them back when it is written.

use forgeline_sdk::redact::{has_masked_url, url_passwords};
use serde_json::{Map, Value};

use super::digest;

const MASK: &str = "******";
const PLACEHOLDER_START: &str = "[secret ";

/// Ciphertext is secret too: whoever can edit a pipeline can have a job decrypt it.
fn is_ciphertext(key: &str) -> bool {
    matches!(key, "encrypted_value" | "encrypted_password")
}

fn is_plain_secret(key: &str, secure: bool) -> bool {
    key == "password" || (secure && key == "value")
}

/// Names the ciphertext by its digest, so that it is found again however the document is rearranged.
fn placeholder(ciphertext: &str) -> String {
    format!("{PLACEHOLDER_START}{}]", digest(ciphertext.as_bytes()))
}

/// Other text may begin in the same way, such as `[secret santa]`.
fn is_placeholder(text: &str) -> bool {
    let inside = text
        .strip_prefix(PLACEHOLDER_START)
        .and_then(|rest| rest.split_once(']'));
    inside.is_some_and(|(digest, _)| {
        digest.len() >= 8 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}

/// GoCD reads `"true"` as true.
fn is_set(flag: Option<&Value>) -> bool {
    flag.is_some_and(|flag| {
        flag == true
            || flag
                .as_str()
                .is_some_and(|word| word.eq_ignore_ascii_case("true"))
    })
}

pub(super) fn mask_fields(object: &mut Map<String, Value>) {
    let secure = is_set(object.get("secure"));
    for (key, value) in object {
        match value {
            Value::String(text) if text.is_empty() || is_placeholder(text) => {}
            Value::String(text) if is_ciphertext(key) => *text = placeholder(text),
            Value::String(_) | Value::Number(_) if is_plain_secret(key, secure) => {
                *value = MASK.into()
            }
            _ => {}
        }
    }
}

pub(crate) fn mask_all(document: &mut Value) {
    match document {
        Value::Array(items) => items.iter_mut().for_each(mask_all),
        Value::Object(object) => {
            mask_fields(object);
            object.values_mut().for_each(mask_all);
        }
        // Within a longer text, a URL is taken to end at a space or a quote, which a password may hold.
        Value::String(text) => *text = url_passwords(text).into_owned(),
        _ => {}
    }
}

/// Replaces each mask in `edited` by the secret in `current` that it hid. Returns a sentence for
/// each mask that cannot be replaced; such a document must not be written.
pub(crate) fn restore(edited: &mut Value, current: &Value) -> Vec<String> {
    let mut originals = Vec::new();
    let mut current = current.clone();
    each_string(&mut current, String::new(), &mut |field, text| {
        let shown = if is_ciphertext(field.key) {
            placeholder(text)
        } else {
            url_passwords(text).into_owned()
        };
        // One that GoCD masked counts too, or it would be given the secret of its twin.
        if shown != *text || has_masked_url(text) {
            originals.push((field.path.to_owned(), shown, text.clone()));
        }
    });
    let mut problems = Vec::new();
    each_string(edited, String::new(), &mut |field, text| {
        let path = field.path;
        if !field.holds_mask(text) {
            return;
        }
        // Ciphertext goes back only where ciphertext belongs, and so stays masked on the next read.
        let belongs = is_ciphertext(field.key) == is_placeholder(text);
        let hidden: Vec<_> = originals
            .iter()
            .filter(|(_, shown, _)| belongs && shown == text)
            .collect();
        let unambiguous = hidden
            .first()
            .filter(|first| hidden.iter().all(|other| other.2 == first.2));
        match unambiguous.or_else(|| hidden.iter().find(|(original_path, ..)| original_path == path)) {
            Some((.., original)) if !has_masked_url(original) => text.clone_from(original),
            _ if has_masked_url(text) => problems.push(format!(
                "`{path}` holds a masked credential that cannot be put back: its text was changed, or GoCD itself masks it (from 26.1.0). \
                 Writing it would store the asterisks. Give the URL without credentials, and those as `username` and `password`."
            )),
            _ => problems.push(format!(
                "`{path}` holds a mask that matches no secret of this pipeline as it is now. Read the config again, or give a new secret in clear."
            )),
        }
    });
    problems
}

/// Where a new document holds a mask, which nothing could replace.
pub(crate) fn masked_paths(document: &Value) -> Vec<String> {
    let mut paths = Vec::new();
    each_string(&mut document.clone(), String::new(), &mut |field, text| {
        paths.extend(field.holds_mask(text).then(|| field.path.to_owned()));
    });
    paths
}

struct StringField<'a> {
    path: &'a str,
    key: &'a str,
    secure: bool,
}

impl StringField<'_> {
    fn holds_mask(&self, text: &str) -> bool {
        is_placeholder(text)
            || (is_ciphertext(self.key) && text.starts_with(PLACEHOLDER_START))
            || has_masked_url(text)
            || (text == MASK && is_plain_secret(self.key, self.secure))
    }
}

fn each_string(
    value: &mut Value,
    path: String,
    visit: &mut impl FnMut(StringField<'_>, &mut String),
) {
    let secure = is_set(value.get("secure"));
    let children: Vec<(String, &str, &mut Value)> = match value {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| (format!("{path}[{index}]"), "", item))
            .collect(),
        Value::Object(object) => {
            let dot = if path.is_empty() { "" } else { "." };
            object
                .iter_mut()
                .map(|(key, item)| (format!("{path}{dot}{key}"), key.as_str(), item))
                .collect()
        }
        _ => return,
    };
    for (path, key, child) in children {
        match child {
            Value::String(text) => visit(
                StringField {
                    path: &path,
                    key,
                    secure,
                },
                text,
            ),
            _ => each_string(child, path, visit),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_that_gocd_masked_is_not_given_another_s_password() {
        let current =
            serde_json::json!(["https://a:one@git.test/r", "https://a:******@git.test/r"]);
        let mut edited = current.clone();
        mask_all(&mut edited);
        let problems = restore(&mut edited, &current);
        assert_eq!((&edited, problems.len()), (&current, 1));
        assert!(problems[0].starts_with("`[1]` holds a masked credential"));
    }
}
