//! Which names say that their value is secret, and which values are none whatever their name.

use std::sync::LazyLock;

use regex::Regex;

use super::{MASK, pattern};

/// A word that ends in one of these, such as `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "password passwd passphrase secret token credential credentials apikey";
/// These count only at the end of a longer name: `DB_PASS`, but not `PWD` or `AUTH_MODE`.
const SECRET_LAST_WORDS: &str = "pass pwd auth";
const SECRET_KEYS: &str = "api access private signing encryption master license deploy ssh";
const OPEN_KEYS: &str = "pub cache project primary foreign sort partition idempotency issue";
/// A name that ends in one of these tells about a secret, as `TOKEN_FILE` does.
const DESCRIPTIONS: &str = "file path dir url uri endpoint host name id arn user username type \
    length size count limit ttl expiry timeout enabled required policy provider helper stdin version";

/// A reference, another mask, or a switch.
static NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(\$[A-Za-z_]\w*|\$[{(].*|%\w+%|#\{[^}]*\}|\{\{.*|<[^>]*>?|\*+|\[secret [0-9a-f]{8,}\]",
        r"|(?i-u:\[(secure|masked|hidden|filtered|redacted)\]|true|false|yes|no|on|off|null|nil|none|undefined|[01]))?$",
    ))
});

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// The words of `db.password`, `DB_PASSWORD` or `dbPassword2`.
fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let parts = name.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    parts.flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

pub(super) fn is_upper_case(name: &str) -> bool {
    !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Where in a name the word that says secret stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SecretWord {
    Alone,
    Last,
    Earlier,
}

pub(super) fn secret_word(name: &str) -> Option<SecretWord> {
    let words: Vec<&str> = words(name).flat_map(str::from_utf8).collect();
    let last = words.len().checked_sub(1)?;
    let is_secret = |index: &usize| {
        let word = words[*index].to_ascii_lowercase();
        let before = index.checked_sub(1).map(|index| words[index]);
        match before {
            Some(before) if word == "key" => {
                is_among(before, SECRET_KEYS)
                    || before.eq_ignore_ascii_case("secret")
                    || (*index == last && is_upper_case(name) && !is_among(before, OPEN_KEYS))
            }
            _ if is_among(&word, SECRET_LAST_WORDS) => {
                *index == last && (before.is_some() || name.starts_with('_'))
            }
            _ => SECRET_ENDINGS.split(' ').any(|end| word.ends_with(end)),
        }
    };
    match (0..=last).rfind(is_secret)? {
        _ if is_among(words[last], DESCRIPTIONS)
            || words.iter().any(|it| is_among(it, "public")) =>
        {
            None
        }
        _ if last == 0 => Some(SecretWord::Alone),
        index if index == last => Some(SecretWord::Last),
        _ => Some(SecretWord::Earlier),
    }
}

/// Whether a variable or parameter of this name holds a secret.
pub(crate) fn says_secret(name: &str) -> bool {
    secret_word(name).is_some()
}

/// Whether this, under a name that says secret, is the secret or our mask for it.
pub(crate) fn is_secret_value(value: &str) -> bool {
    value == MASK || !NO_SECRET.is_match(value)
}

/// Whether GoCD fills a part of this value in from a secret manager, and so masks it.
pub(crate) fn has_secret_reference(value: &str) -> bool {
    value.contains("{{SECRET:[")
}
