//! Makes a server's words fit to show.

use serde_json::Value;

use crate::Token;
use crate::redact::{MASK, url_passwords};
use crate::runtime::Session;

/// Masking a shorter value would only garble ordinary words.
const SHORTEST_CREDENTIAL: usize = 8;
const SHORTEST_PASSWORD: usize = 4;

/// Knows the secrets that one request carried, which its answer might quote.
pub(crate) struct Scrubber<'a> {
    secrets: Vec<&'a str>,
    sent: Option<&'a Value>,
}

impl<'a> Scrubber<'a> {
    pub(crate) fn new(session: &'a Session, sent: Option<&'a Value>) -> Self {
        let headers = session.connection.0.extra_headers.values();
        let mut secrets: Vec<_> = headers
            .filter_map(|value| value.to_str().ok())
            .chain(session.token.as_ref().map(Token::expose))
            .filter(|secret| secret.len() >= SHORTEST_CREDENTIAL)
            .collect();
        if let Some(sent) = sent {
            collect_secrets(sent, &mut secrets);
        }
        // Longest first, or masking one secret could leave the rest of another.
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { secrets, sent }
    }

    /// One line of at most `limit` characters and an ellipsis, without secrets.
    pub(crate) fn scrub(&self, text: &str, limit: usize) -> String {
        let mut text = without_quoted_json(text, self.sent);
        for secret in &self.secrets {
            text = text.replace(secret, MASK);
        }
        let text = url_passwords(&text);
        let words = text.split(|c: char| c.is_whitespace() || c.is_control());
        let line = words
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        match line.char_indices().nth(limit) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        }
    }
}

/// GoCD quotes the JSON around a missing or mistyped property as it was sent, passwords and all.
fn without_quoted_json(text: &str, sent: Option<&Value>) -> String {
    let Some((before, quoted)) = text.split_once("`{\"") else {
        return text.to_owned();
    };
    let (inside, after) = quoted.rsplit_once("}`").unwrap_or_default();
    let part = serde_json::from_str(&format!("{{\"{inside}}}")).ok();
    let path = sent.zip(part).and_then(|(sent, part)| path_to(&part, sent));
    match path.as_deref().map(|path| path.trim_start_matches('.')) {
        None | Some("") => format!("{before}`{{…}}`{after}"),
        Some(path) => format!("{before}at `{path}`{after}"),
    }
}

fn path_to(part: &Value, whole: &Value) -> Option<String> {
    match whole {
        _ if whole == part => Some(String::new()),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(index, item)| Some(format!("[{index}]{}", path_to(part, item)?))),
        Value::Object(fields) => (fields.iter())
            .find_map(|(key, field)| Some(format!(".{key}{}", path_to(part, field)?))),
        _ => None,
    }
}

fn collect_secrets<'a>(value: &'a Value, secrets: &mut Vec<&'a str>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_secrets(item, secrets)),
        Value::Object(fields) => {
            let is_secure = fields.get("secure") == Some(&Value::Bool(true));
            for (key, field) in fields {
                let is_secret = (is_secure && key == "value")
                    || [
                        "password",
                        "secret",
                        "token",
                        "encrypted_value",
                        "authorization_header",
                    ]
                    .iter()
                    .any(|ending| key.ends_with(ending));
                match field.as_str() {
                    Some(text) if is_secret && text.len() >= SHORTEST_PASSWORD => {
                        secrets.push(text)
                    }
                    _ => collect_secrets(field, secrets),
                }
            }
        }
        _ => {}
    }
}
