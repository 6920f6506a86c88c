//! Hides secrets in text: by the name that they are given, and by their own shape.

mod log;
mod named;
mod names;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, ops::Range, sync::LazyLock};

pub(crate) use forgeline_sdk::redact::MASK;
use forgeline_sdk::redact::url_passwords;
use regex::Regex;

pub(crate) use self::{
    log::LogMask,
    names::{has_secret_reference, is_secret_value, says_secret},
};

/// More than a secret on one line takes, a signed token included.
pub(crate) const MAX_SECRET_BYTES: usize = 4000;

/// Each has a lead, which stays, and then the secret or its mask.
const SHAPES: [&str; 10] = [
    r#"((?i:authorization)\\?["']?(?::|=| =>) ?\[?\\?["']?(?i:bearer|basic|token) )([\w.~+/=-]{8,}|\*{6})"#,
    r"\b(Bearer )([\w.~+/=-]{20,}|\*{6})",
    r#"(\bcurl\b[^\n|;]{0,200}? (?:-u|--user) ["']?[\w.@-]+:)([^\s"'$\\]+)"#,
    // GitHub, npm, GitLab, Slack, AWS, Google, a JSON web token, and forgeline's own.
    r"\b(gh[pousr]_|github_pat_|npm_)([A-Za-z0-9]{20,}\w*|\*{6})",
    r"\b(glpat-|xox[abprs]-)([\w-]{20,}|\*{6})",
    r"\b(AKIA|ASIA)([A-Z0-9]{16}\b|\*{6})",
    r"\b(AIza)([\w-]{35}|\*{6})",
    r"\b(eyJ)([\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+|\*{6})",
    r"\b(fl_(?:ro|session|at|rt|code|cs)_)([\w-]{43}|\*{6})",
    // A key on one line, as in JSON or after `echo $KEY`.
    r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY-----(?:\\+[rn]| )*)([A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/= ]|\\+[rn])*|\*{6})",
];

static SHAPE: LazyLock<Regex> = LazyLock::new(|| pattern(&SHAPES.join("|")));

/// Matches wherever [`SHAPES`] may, at a fraction of the cost.
static SHAPE_HINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        "uthorization|UTHORIZATION|Bearer |curl|gh[pousr]_|_pat_|npm_|glpat-|xox|A[KS]IA|AIza|eyJ|fl_|-BEGIN ",
    )
});

/// Classes are ASCII, which keeps the automata small.
fn pattern(source: &str) -> Regex {
    let source = (source.replace(r"\b", r"(?-u:\b)")).replace(r"\w", "[0-9A-Za-z_]");
    Regex::new(&source).expect("the pattern is fixed, and tested")
}

/// A secret in a text, or the mask in its place.
pub(crate) struct Found<'a> {
    /// Where its label begins.
    pub start: usize,
    /// The name or prefix that gave it away.
    pub label: &'a str,
    pub place: Range<usize>,
}

/// In order, and apart from one another. Those in URLs and in keys of several lines are not among them.
pub(crate) fn secrets_in(text: &str) -> Vec<Found<'_>> {
    let mut found = named::secrets_in(text);
    if SHAPE_HINT.is_match(text) {
        found.extend(SHAPE.captures_iter(text).filter_map(|groups| {
            let mut groups = groups.iter().skip(1).flatten();
            let label = groups.next()?;
            Some(Found {
                start: label.start(),
                label: label.as_str(),
                place: groups.next()?.range(),
            })
        }));
        found.sort_by_key(|it| (it.place.start, std::cmp::Reverse(it.place.end)));
    }
    found.dedup_by(|later, earlier| {
        let overlaps = later.place.start < earlier.place.end;
        if overlaps {
            earlier.place.end = earlier.place.end.max(later.place.end);
        }
        overlaps
    });
    found
}

/// Mask a text before cutting it: a part of a secret is not recognised.
pub(crate) fn masked(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for step in [without_key_blocks, url_passwords, without_found] {
        if let Cow::Owned(changed) = step(&text) {
            text = Cow::Owned(changed);
        }
    }
    text
}

fn without_key_blocks(text: &str) -> Cow<'_, str> {
    match text.contains("PRIVATE KEY") {
        true => LogMask::default().text(text),
        false => text.into(),
    }
}

fn without_found(text: &str) -> Cow<'_, str> {
    let (mut shown, mut copied) = (String::new(), 0);
    for Found { place, .. } in secrets_in(text) {
        if &text[place.clone()] != MASK {
            shown.extend([&text[copied..place.start], MASK]);
            copied = place.end;
        }
    }
    match copied {
        0 => text.into(),
        _ => (shown + &text[copied..]).into(),
    }
}
