//! Raw bytes as an answer shows them.

use std::{borrow::Cow, sync::LazyLock};

use forgeline_sdk::redact::url_passwords;
use regex::Regex;

use crate::answer::{hidden, size_of};

/// The most bytes of one line, where lines must be shortened.
const LINE_BYTES: usize = 2000;

/// Colours and cursor movements.
static TERMINAL_CODES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1b\[[0-9;:?]*[A-Za-z]").expect("the pattern is valid"));

/// Passwords are masked here already: cut in two, a URL would no longer be recognised.
pub(crate) fn readable(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = match str::from_utf8(bytes) {
        Ok(text) => Cow::Borrowed(text),
        Err(_) => String::from_utf8_lossy(bytes),
    };
    if text.contains('\x1b') {
        text = TERMINAL_CODES.replace_all(&text, "").into_owned().into();
    }
    match url_passwords(&text) {
        Cow::Owned(masked) => masked.into(),
        Cow::Borrowed(_) => text,
    }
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
