//! Finds the values that a text gives to names that say secret.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{
    Found, MAX_SECRET_BYTES,
    names::{SecretWord, is_secret_value, is_upper_case, secret_word},
    pattern,
};

const MAX_NAME_BYTES: usize = 100;
/// A shorter word after a colon is a count, as in "Tries to enter a password: 3".
const MIN_LAST_WORD_BYTES: usize = 4;

/// Words that follow a name in a sentence or a declaration.
const NO_VALUES: &str = "is are was must may can and or to not for with in if when requires required \
    missing invalid expired flag option argument parameter string str bytes any failed error passed ok";

static HINT: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i-u)pass|pwd|secret|token|credential|key|auth"));

/// What may stand between a name and its value.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r#"^(?:' (?:to|with) value '|\\?["'],? ?(?:value=|\\?"value\\?": ?)"#,
        r#"|(?:\\?["']\]?)?(?: *(?:=>|:=|=|:) *)|>| +)"#,
    ))
});

fn is_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(byte)
}

pub(super) fn secrets_in(text: &str) -> Vec<Found<'_>> {
    let (mut found, mut done) = (Vec::new(), 0);
    while let Some(hint) = HINT.find_at(text, done) {
        let (before, after) = text.as_bytes().split_at(hint.start());
        let start = before.len()
            - before
                .iter()
                .rev()
                .take_while(|it| is_name_byte(it))
                .count();
        done = before.len() + after.iter().take_while(|it| is_name_byte(it)).count();
        if done - start <= MAX_NAME_BYTES
            && let Some(place) = value_of(text, start..done)
            && is_secret_value(&text[place.clone()])
        {
            let label = &text[start..done];
            done = place.end;
            found.push(Found {
                start,
                label,
                place,
            });
        }
    }
    found
}

fn value_of(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    let link = LINK.find(&text[name.end..])?.as_str();
    let (before, start) = (&text[..name.start], name.end + link.len());
    let (name, rest) = (
        &text[name],
        &text[start..text.floor_char_boundary(start + MAX_SECRET_BYTES)],
    );
    if link.starts_with(' ') && link.trim().is_empty() && !name.starts_with("--") {
        return None;
    }
    let word = secret_word(name)?;
    // As in "Unexpected token: '}'", or a path before a compiler's message.
    let is_prose = || {
        let follows_word =
            (before.strip_suffix(' ')).is_some_and(|it| it.ends_with(|c: char| c.is_alphabetic()));
        let is_common = word == SecretWord::Alone && !name.to_lowercase().contains("pass");
        let is_title = word == SecretWord::Earlier && !is_upper_case(name);
        (follows_word && is_common) || is_title || before.ends_with(['/', '\\', ':', '#'])
    };
    let within = match link.trim() {
        // GoCD does not escape the quotes in a variable's value.
        link if link.ends_with("value '") => {
            let line = up_to(rest, &['\n']).trim_end();
            0..line.strip_suffix('\'').unwrap_or(line).len()
        }
        ">" => {
            let value = up_to(rest, &['<', '\n']);
            let is_element = before.ends_with('<') && rest[value.len()..].starts_with("</");
            is_element.then_some(0..value.len())?
        }
        "" => quoted(rest)
            .or_else(|| word_at(name, before, rest).filter(|_| !rest.starts_with('-')))?,
        "=" if link == "=" => quoted(rest).or_else(|| word_at(name, before, rest))?,
        ":" | "=" | "=>" | ":=" if is_prose() => return None,
        ":" | "=" if link.ends_with(' ') => {
            quoted(rest).or_else(|| last_word(name, link, before, rest))?
        }
        _ => quoted(rest)?,
    };
    Some(start + within.start..start + within.end)
}

fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split(ends).next().unwrap_or_default()
}

/// The inside of a string at the start of `text`. Within JSON, its quotes are escaped.
fn quoted(text: &str) -> Option<Range<usize>> {
    let quote = ["\"", "'", "\\\""]
        .into_iter()
        .find(|it| text.starts_with(it))?;
    let inside = &text[quote.len()..];
    let mut ends = inside.match_indices(['\n', '"', '\'']).map(|(at, _)| at);
    let end = ends.find_map(|at| match &inside[..=at] {
        through if through.ends_with('\n') => Some(None),
        through => (through.strip_suffix(quote))
            .filter(|value| !value.ends_with('\\'))
            .map(|value| Some(value.len())),
    })??;
    // In `"token=" + name + "x"`, the first quote ends a string.
    (!inside.starts_with([' ', ',', ')'])).then_some(quote.len()..quote.len() + end)
}

/// A value without quotes, unless it is source code or the rest of a sentence.
fn word_at(name: &str, before: &str, text: &str) -> Option<Range<usize>> {
    let mut word = up_to(text, &[' ', '\t', '\r', '\n', '"', '\'', '`', '\\']);
    if before.ends_with(['?', '&', ';']) {
        word = up_to(word, &['&', ';', '#']);
    }
    if !is_secret_value(word) {
        return None;
    }
    let word = word.trim_end_matches([',', ';', ':', '.', ')', ']', '}']);
    let last_part = |path: &'_ str| path.rsplit(['.', '-']).next().map(str::to_lowercase);
    let is_code = !is_upper_case(name)
        && !name.starts_with('-')
        && (word.contains(['(', '[', '<', '{']) || last_part(word) == last_part(name));
    let is_prose = NO_VALUES.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    (!is_code && !is_prose && !word.starts_with(['=', '>'])).then_some(0..word.len())
}

/// After `name: ` or `name = `, only one word that ends the line is a value.
fn last_word(name: &str, link: &str, before: &str, text: &str) -> Option<Range<usize>> {
    let word = word_at(name, before, text).filter(|it| it.len() >= MIN_LAST_WORD_BYTES)?;
    let (value, after) = text.split_at(word.end);
    let ends_line = after.is_empty() || after.starts_with(['\r', '\n', '"', '\'', '\\']);
    let is_identifier = value
        .bytes()
        .all(|it| it.is_ascii_alphabetic() || b"_.".contains(&it));
    (ends_line && !(link.contains('=') && is_identifier && !is_upper_case(name))).then_some(word)
}
