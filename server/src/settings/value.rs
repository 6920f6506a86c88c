//! How each kind of value is read from text, and printed without its secrets.

use std::path::PathBuf;

use forgeline_registry::{Policy, Selection, Tier};
use http::{HeaderName, HeaderValue, header};
use secrecy::{ExposeSecret, SecretString};
use tracing::Level;

pub(super) const MASK: &str = "***";

pub(super) trait Value: Sized {
    /// Joins the items of a YAML list or map into one text; `None` allows neither.
    const SEPARATOR: Option<&'static str> = None;

    /// The error gives the cause and the fix, and never repeats a secret.
    fn parse(text: &str) -> Result<Self, String>;

    /// The value in a form that is safe to print; `written` is the text that it came from.
    fn show(&self, written: &str) -> String {
        written.to_owned()
    }
}

pub(super) fn check<T: Value>(text: &str) -> Result<String, String> {
    T::parse(text).map(|value| value.show(text))
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T, String> {
    if let Some((_, value)) = choices.iter().find(|(word, _)| *word == text) {
        return Ok(*value);
    }
    let words: Vec<&str> = choices.iter().map(|(word, _)| *word).collect();
    let lower = text.to_lowercase();
    let hint = words
        .iter()
        .map(|word| (strsim::osa_distance(word, &lower), word))
        .filter(|(distance, word)| *distance <= word.len() / 3 + 1)
        .min()
        .map(|(_, word)| format!("; did you mean {word:?}?"))
        .unwrap_or_default();
    Err(format!("{text:?} is not one of {}{hint}", words.join(", ")))
}

impl<T: Value> Value for Option<T> {
    fn parse(text: &str) -> Result<Self, String> {
        (!text.is_empty()).then(|| T::parse(text)).transpose()
    }

    fn show(&self, written: &str) -> String {
        self.as_ref()
            .map(|value| value.show(written))
            .unwrap_or_default()
    }
}

impl<T: Value> Value for Vec<T> {
    const SEPARATOR: Option<&'static str> = Some(",");

    fn parse(text: &str) -> Result<Self, String> {
        text.split(|c: char| c == ',' || c.is_whitespace())
            .filter(|item| !item.is_empty())
            .map(T::parse)
            .collect()
    }
}

impl Value for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }
}

impl Value for PathBuf {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.into())
    }
}

impl Value for HeaderName {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
            .map_err(|_| format!("{text:?} is not a header's name, such as X-Forwarded-For"))
    }
}

impl Value for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "1" | "yes" | "on" => Ok(true),
            "0" | "no" | "off" => Ok(false),
            word => one_of(word, &[("true", true), ("false", false)]),
        }
    }

    fn show(&self, _: &str) -> String {
        self.to_string()
    }
}

impl Value for u32 {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse()
            .map_err(|_| format!("{text:?} is not a whole number from 0 to {}", u32::MAX))
    }
}

/// A bound on answers, with room for what each carries besides its content.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AnswerChars(pub usize);

impl Value for AnswerChars {
    fn parse(text: &str) -> Result<Self, String> {
        const LEAST: u32 = 1000;
        let chars = text.parse().ok().filter(|chars: &u32| *chars >= LEAST);
        chars.map(|chars| Self(chars as usize)).ok_or_else(|| {
            format!(
                "{text:?} is not a whole number from {LEAST} to {}",
                u32::MAX
            )
        })
    }
}

impl Value for Level {
    fn parse(text: &str) -> Result<Self, String> {
        let levels = [
            ("debug", Level::DEBUG),
            ("info", Level::INFO),
            ("warn", Level::WARN),
            ("error", Level::ERROR),
        ];
        one_of(&text.to_lowercase(), &levels)
    }

    fn show(&self, written: &str) -> String {
        written.to_lowercase()
    }
}

impl Value for Tier {
    fn parse(text: &str) -> Result<Self, String> {
        let tiers = [
            ("readonly", Tier::Readonly),
            ("actions", Tier::Actions),
            ("full", Tier::Full),
        ];
        one_of(text, &tiers)
    }
}

impl Value for Selection {
    const SEPARATOR: Option<&'static str> = Some(",");

    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" => Ok(Self::default()),
            _ => text.parse::<Self>().map_err(|error| error.to_string()),
        }
    }
}

impl Value for Policy {
    const SEPARATOR: Option<&'static str> = Some(",");

    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "" => Ok(Self::default()),
            _ => text.parse::<Self>().map_err(|error| error.to_string()),
        }
    }
}

/// A number of bytes, written plain or with a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub usize);

impl Value for ByteSize {
    fn parse(text: &str) -> Result<Self, String> {
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit: Option<usize> = match text.strip_prefix(number).map(str::to_lowercase).as_deref()
        {
            Some("" | "b") => Some(1),
            Some("kb") => Some(1_000),
            Some("mb") => Some(1_000_000),
            Some("gb") => Some(1_000_000_000),
            Some("kib") => Some(1 << 10),
            Some("mib") => Some(1 << 20),
            Some("gib") => Some(1 << 30),
            _ => None,
        };
        unit.and_then(|unit| unit.checked_mul(number.trim_end().parse().ok()?))
            .filter(|bytes| *bytes > 0)
            .map(Self)
            .ok_or_else(|| {
                format!("{text:?} is not a size above zero, such as 500000, 512KiB or 4MiB")
            })
    }
}

/// A key for signing, long enough to be safe.
#[derive(Clone, Debug)]
pub struct SigningKey(SecretString);

impl SigningKey {
    pub fn expose(&self) -> &[u8] {
        self.0.expose_secret().as_bytes()
    }
}

impl Value for SigningKey {
    fn parse(text: &str) -> Result<Self, String> {
        match text.len() {
            32.. => Ok(Self(text.into())),
            length => Err(format!("the key has {length} bytes; it needs at least 32")),
        }
    }

    fn show(&self, _: &str) -> String {
        MASK.to_owned()
    }
}

/// Extra headers for an upstream server. Their values count as secrets.
#[derive(Clone, Debug)]
pub struct Headers(pub Vec<(HeaderName, HeaderValue)>);

impl Value for Headers {
    const SEPARATOR: Option<&'static str> = Some("\n");

    fn parse(text: &str) -> Result<Self, String> {
        let separator = if text.contains('\n') { '\n' } else { ',' };
        let entries = text
            .split(separator)
            .map(str::trim)
            .filter(|entry| !entry.is_empty());
        let headers = entries.enumerate().map(|(index, entry)| {
            let (name, value) = parse_header(entry)
                .ok_or_else(|| format!("entry {} is not of the form `Name: value`", index + 1))?;
            if name == header::AUTHORIZATION {
                return Err(
                    "Authorization carries each caller's own token, and cannot be set".to_owned(),
                );
            }
            Ok((name, value))
        });
        headers.collect::<Result<_, _>>().map(Self)
    }

    fn show(&self, _: &str) -> String {
        let names: Vec<String> = self
            .0
            .iter()
            .map(|(name, _)| format!("{name}: {MASK}"))
            .collect();
        names.join(", ")
    }
}

fn parse_header(entry: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = entry.split_once(':')?;
    let mut value: HeaderValue = value.trim().parse().ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}
