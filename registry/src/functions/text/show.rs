//! Raw bytes as an answer shows them.

use std::{borrow::Cow, sync::LazyLock};

use memchr::memmem;
use regex::Regex;

use crate::answer::{
    hidden,
    mask::{MAX_SECRET_BYTES, masked, secrets_in},
    size_of,
};

/// The most bytes of one line, where lines must be shortened.
const LINE_BYTES: usize = 2000;
/// More than a URL's scheme, or a terminal code, takes.
const SHORT_BYTES: usize = 32;

/// Colours and cursor movements.
static TERMINAL_CODES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:?]*[A-Za-z]").expect("the pattern is valid"));

/// Bytes that were no UTF-8; UTF-16's zeros; and UTF-8 that was read as Latin-1 or Windows-1252.
static DAMAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\x{fffd}|\x00.\x00|Ã[\x80-\xbf]|â[€\x80]|[ÐÑ][\x80-\xbf][ÐÑ]")
        .expect("the pattern is valid")
});

pub(crate) const DAMAGED: &str = "Some of this text was written in another encoding than it was read in, and is damaged: it shows as \u{fffd} or as stray characters, and a search for its words may miss.";

pub(crate) fn is_damaged(text: &str) -> bool {
    DAMAGE.is_match(text)
}

pub(crate) fn without_terminal_codes(text: &str) -> Cow<'_, str> {
    match text.contains('\x1b') {
        true => TERMINAL_CODES.replace_all(text, ""),
        false => text.into(),
    }
}

/// Secrets are masked here already: cut in two, one would no longer be recognised.
pub(super) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    };
    let text = match without_terminal_codes(&text) {
        Cow::Owned(plain) => plain.into(),
        Cow::Borrowed(_) => text,
    };
    match masked(&text) {
        Cow::Owned(masked) => masked.into(),
        Cow::Borrowed(_) => text,
    }
}

/// Moves a cut back to the start of a URL or a terminal code. In halves, neither would be
/// recognised, and a password would be shown.
pub(super) fn outside_url_and_code(raw: &[u8], cut: usize) -> usize {
    let near = cut.saturating_sub(MAX_SECRET_BYTES);
    let around = &raw[near..raw.len().min(cut + SHORT_BYTES)];
    let starts = memmem::rfind_iter(around, "://").map(|colon| {
        let before = raw[..near + colon].iter().rev().take("https".len());
        near + colon - before.take_while(|byte| byte.is_ascii_alphabetic()).count()
    });
    let url = starts
        .take_while(|start| *start > 0)
        .find(|start| *start < cut);
    let cut = url.unwrap_or(cut);
    let code = (cut.saturating_sub(SHORT_BYTES).max(1)..cut).rfind(|at| raw[*at] == 0x1b);
    let is_open = |code: &usize| !raw[*code..cut].iter().any(u8::is_ascii_alphabetic);
    outside_secret(raw, code.filter(is_open).unwrap_or(cut))
}

/// Moves a cut back to before the name or prefix by which a secret is recognised.
pub(super) fn outside_secret(raw: &[u8], cut: usize) -> usize {
    let near = cut.saturating_sub(MAX_SECRET_BYTES);
    let around = raw[near..raw.len().min(cut + MAX_SECRET_BYTES)].iter();
    let ascii = String::from_iter(around.map(|byte| {
        if byte.is_ascii() {
            char::from(*byte)
        } else {
            '~'
        }
    }));
    let places = secrets_in(&ascii)
        .into_iter()
        .map(|it| near + it.start..near + it.place.end);
    let mut cut_through = places.filter(|place| place.start > 0 && place.contains(&cut));
    cut_through.next().map_or(cut, |place| place.start)
}

/// The bytes that `text` takes in an answer, with two to spare for a line's end.
pub(super) fn cost(text: &str) -> usize {
    size_of(&hidden::marked(text))
}

/// A long line's start and end, and the part around `focus`, in at most a third of `room`.
pub(super) fn shortened(line: &str, focus: Option<usize>, room: usize) -> Cow<'_, str> {
    let most = LINE_BYTES.min(room / 3);
    if line.len() <= most && cost(line) <= most {
        return line.into();
    }
    let mut width = most / 3;
    loop {
        let around = focus.map(|focus| focus.saturating_sub(width / 2)..focus + width / 2);
        let parts = [
            Some(0..width),
            around,
            Some(line.len().saturating_sub(width)..line.len()),
        ];
        let (mut text, mut done) = (String::new(), 0);
        for part in parts.into_iter().flatten() {
            let [start, end] =
                [part.start, part.end].map(|at| line.floor_char_boundary(at).max(done));
            if start > done {
                text += &format!("[… {} bytes …]", start - done);
            }
            text += &line[start..end];
            done = end;
        }
        // A few invisible characters, once marked, can fill a small room.
        let limit = if width < 16 { room / 4 * 3 } else { most };
        if cost(&text) <= limit || width == 0 {
            return text.into();
        }
        width = width * 3 / 4;
    }
}
