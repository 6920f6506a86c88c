//! Pages of a text or list that Forgejo sends whole.

use serde::{Deserialize, Serialize};

use crate::{
    answer::{digest, hidden, size_of, start_within},
    context::Context,
    cursor::Cursor,
    failure::Result,
};

/// Room for a place in the cursor, a warning, and numbers that are set last.
const PLACE_BYTES: usize = 400;

/// Where a page starts.
#[derive(Deserialize, Serialize)]
pub(super) struct Place {
    #[serde(rename = "i")]
    pub item: usize,
    #[serde(rename = "b")]
    pub byte: usize,
    #[serde(rename = "d")]
    digest: String,
}

impl Place {
    /// The cursor's place, as long as `whole` is what the earlier pages were cut from.
    pub fn within(cx: &Context<'_>, whole: &str) -> Result<Self> {
        Self::in_text_with(cx, digest(whole.as_bytes()))
    }

    /// The same for a text that is known by its digest.
    pub fn in_text_with(cx: &Context<'_>, digest: String) -> Result<Self> {
        match cx.position::<Self>()? {
            Some(place) if place.digest == digest => Ok(place),
            Some(_) => Err(Cursor::outdated()),
            None => Ok(Self {
                item: 0,
                byte: 0,
                digest,
            }),
        }
    }

    /// Says that more remains, from here.
    pub fn go_on_at(self, cx: &Context<'_>, item: usize, byte: usize) {
        cx.more(Self { item, byte, ..self });
    }
}

/// The bytes of JSON that are left beside the answer's other fields.
pub(super) fn room(cx: &Context<'_>, others: &impl Serialize) -> usize {
    let taken = size_of(others) + cx.cursor.encode().len() + PLACE_BYTES;
    cx.budget().saturating_sub(taken).max(cx.bound / 4)
}

/// The bytes that `text` takes in an answer.
pub(super) fn cost(text: &str) -> usize {
    size_of(&hidden::marked(text)) - r#""""#.len()
}

/// The start of `text` that fits: whole lines, or else a part of the first.
pub(super) fn fitting(text: &str, room: usize) -> &str {
    let mut part = start_within(text, room);
    while cost(part) > room {
        part = &part[..part.floor_char_boundary(part.len() / 8 * 7)];
    }
    match part.rfind('\n') {
        Some(end) if part.len() < text.len() => &part[..=end],
        _ => part,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_after_a_line_where_it_can_and_counts_the_marks() {
        assert_eq!(fitting("one\ntwo", 100), "one\ntwo");
        assert_eq!(fitting("one\ntwo\nthree\n", 12), "one\ntwo\n");
        assert_eq!(fitting("ääää\n", 5), "ää");
        let hidden = "\u{200b}".repeat(100);
        assert!((150..=300).contains(&cost(fitting(&hidden, 300))));
    }
}
