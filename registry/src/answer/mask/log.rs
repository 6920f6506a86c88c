//! The secrets that one line alone does not give away.

use std::{borrow::Cow, sync::LazyLock};

use memchr::{memchr, memmem, memrchr};
use regex::bytes::Regex;

use super::{MASK, MAX_SECRET_BYTES, is_secret_value, says_secret};

/// Masking a shorter value wherever it occurs would garble ordinary words and numbers.
const MIN_VALUE_BYTES: usize = 6;
const MAX_VALUES: usize = 200;
/// A key's lines have 64 or 70 characters, but for the last.
const MIN_KEY_LINE_BYTES: usize = 40;
/// Such as `Proc-Type:`, and a blank line.
const MAX_KEY_HEADERS: u8 = 4;

static START: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("-----BEGIN [A-Z0-9 ]*PRIVATE KEY|environment variable '")
        .expect("the pattern is fixed, and tested")
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Within {
    #[default]
    Text,
    KeyHeaders(u8),
    Key,
    /// A secret variable's value of several lines.
    Value,
}

/// Follows a log from its start. It masks the lines of private keys; and since GoCD prints a job's
/// variables first, it masks the value of each whose name says secret wherever that comes again.
#[derive(Clone, Debug, Default)]
pub(crate) struct LogMask {
    within: Within,
    /// The longest first, or masking one could leave the rest of another.
    values: Vec<memmem::Finder<'static>>,
}

impl LogMask {
    /// Takes the next whole lines. Their number stays the same.
    pub fn lines<'a>(&mut self, lines: &'a [u8]) -> Cow<'a, [u8]> {
        if self.within == Within::Text && !START.is_match(lines) {
            return self.without_values(lines);
        }
        let (mut shown, mut rest) = (Vec::with_capacity(lines.len()), lines);
        while !rest.is_empty() {
            if self.within == Within::Text {
                let start = START.find(rest).map_or(rest.len(), |start| {
                    memrchr(b'\n', &rest[..start.start()]).map_or(0, |end| end + 1)
                });
                shown.extend_from_slice(&self.without_values(&rest[..start]));
                rest = &rest[start..];
            }
            let line;
            (line, rest) = rest.split_at(memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            let line = self.follow(line);
            shown.extend_from_slice(&self.without_values(&line));
        }
        match shown == lines {
            true => lines.into(),
            false => shown.into(),
        }
    }

    pub fn text<'a>(&mut self, lines: &'a str) -> Cow<'a, str> {
        match self.lines(lines.as_bytes()) {
            Cow::Borrowed(_) => lines.into(),
            Cow::Owned(shown) => String::from_utf8_lossy(&shown).into_owned().into(),
        }
    }

    fn without_values<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let mut text = Cow::Borrowed(text);
        for value in &self.values {
            let (mut shown, mut copied) = (Vec::new(), 0);
            for start in value.find_iter(&text) {
                shown.extend_from_slice(&text[copied..start]);
                shown.extend_from_slice(MASK.as_bytes());
                copied = start + value.needle().len();
            }
            if copied > 0 {
                shown.extend_from_slice(&text[copied..]);
                text = shown.into();
            }
        }
        text
    }

    fn follow<'a>(&mut self, line: &'a [u8]) -> Cow<'a, [u8]> {
        let text = line.trim_ascii_end();
        let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let word = text.iter().rev().take_while(is_base64).count();
        let is_full = word >= MIN_KEY_LINE_BYTES;
        let (within, hidden) = match self.within {
            Within::Value => match text.strip_prefix(b"pr|").and_then(|it| it.get(13..)) {
                Some(part) => (self.learn(part), 0),
                None => (Within::Text, 0),
            },
            Within::KeyHeaders(_) | Within::Key if is_full => (Within::Key, word),
            // Base64 comes in fours, and a diff puts a plus before it.
            Within::Key if word % 4 == 0 || (word % 4 == 1 && text.starts_with(b"+")) => {
                (Within::Text, word)
            }
            Within::KeyHeaders(left @ 1..) if !text.ends_with(b"-----") => {
                (Within::KeyHeaders(left - 1), 0)
            }
            _ => (self.begun_by(text), 0),
        };
        self.within = within;
        match hidden {
            0 => line.into(),
            _ => {
                let start = (text.len() - hidden).max(usize::from(text.starts_with(b"+")));
                [&line[..start], MASK.as_bytes(), &line[text.len()..]]
                    .concat()
                    .into()
            }
        }
    }

    fn begun_by(&mut self, line: &[u8]) -> Within {
        let line = String::from_utf8_lossy(line);
        let variable = line
            .split_once(" environment variable '")
            .and_then(|(_, rest)| {
                (rest.split_once("' to value '")).or(rest.split_once("' with value '"))
            });
        match variable {
            Some((name, value)) if says_secret(name) => self.learn(value.as_bytes()),
            _ if line.contains("-----BEGIN ")
                && line.contains("PRIVATE KEY")
                && line.ends_with("-----")
                && !line.contains("-----END") =>
            {
                Within::KeyHeaders(MAX_KEY_HEADERS)
            }
            _ => Within::Text,
        }
    }

    /// Takes one line of a value, of which the last ends with a quote.
    fn learn(&mut self, line: &[u8]) -> Within {
        let last = line.strip_suffix(b"'");
        let value = last.unwrap_or(line).trim_ascii();
        if (MIN_VALUE_BYTES..MAX_SECRET_BYTES).contains(&value.len())
            && self.values.len() < MAX_VALUES
            && is_secret_value(&String::from_utf8_lossy(value))
            && !value.starts_with(MASK.as_bytes())
            && !self.values.iter().any(|known| known.needle() == value)
        {
            let place = (self.values).partition_point(|it| it.needle().len() > value.len());
            (self.values).insert(place, memmem::Finder::new(value).into_owned());
        }
        last.map_or(Within::Value, |_| Within::Text)
    }
}
