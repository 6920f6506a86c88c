//! Makes invisible characters visible as `⟦U+E0041⟧`, and turns the marks back on the way in, so
//! that text which is read, edited and written loses nothing.

use std::{borrow::Cow, fmt::Write};

const OPEN: char = '⟦';

/// Joiners and ordinary variation selectors stay: scripts and emoji need them.
fn is_hidden(letter: char) -> bool {
    match letter {
        '\t' | '\n' | '\r' => false,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => {
            true
        }
        '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}'
        | '\u{fff9}'..='\u{fffb}'
        | '\u{e0000}'..='\u{e01ef}' => true,
        _ => letter.is_control(),
    }
}

/// The character that a mark at the start of `text` stands for, and the text after the mark.
fn leading_mark(text: &str) -> Option<(char, &str)> {
    let inside = text.strip_prefix("⟦U+")?;
    let digits = inside
        .bytes()
        .take(6)
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b'A'..=b'F'))
        .count();
    let (digits, rest) = inside.split_at(digits);
    let letter = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    Some((letter, rest.strip_prefix('⟧')?)).filter(|_| is_hidden(letter) || letter == OPEN)
}

pub(crate) fn marked(text: &str) -> Cow<'_, str> {
    // Text that happens to hold a mark has its bracket marked, or it would not come back as it was.
    let needs_mark = |(index, letter): (usize, char)| {
        is_hidden(letter) || (letter == OPEN && leading_mark(&text[index..]).is_some())
    };
    if !text.char_indices().any(needs_mark) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for (index, letter) in text.char_indices() {
        if needs_mark((index, letter)) {
            let _ = write!(shown, "⟦U+{:04X}⟧", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    Cow::Owned(shown)
}

pub(crate) fn restored(text: String) -> String {
    if !text.contains(OPEN) {
        return text;
    }
    let (mut original, mut rest) = (String::with_capacity(text.len()), text.as_str());
    while let Some(first) = rest.chars().next() {
        let (letter, after) = leading_mark(rest).unwrap_or((first, &rest[first.len_utf8()..]));
        original.push(letter);
        rest = after;
    }
    original
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn visible_text_is_untouched_and_a_tag_character_is_shown() {
        assert_eq!(
            marked("Vec<String> a < b && c\n👩‍💻"),
            "Vec<String> a < b && c\n👩‍💻"
        );
        assert_eq!(marked("a\u{e0041}\u{1b}"), "a⟦U+E0041⟧⟦U+001B⟧");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn marking_hides_nothing_and_loses_nothing(parts in prop::collection::vec(
            prop::sample::select(&["⟦", "⟧", "U+", "001B", "27E6", "⟦U+001B⟧", "⟦U+27E6⟧", "\u{1b}", "\u{e0041}", "é", "\n"][..]), 0..12,
        )) {
            let text = parts.concat();
            let shown = marked(&text).into_owned();
            prop_assert!(!shown.contains(is_hidden));
            prop_assert_eq!(restored(shown), text);
        }
    }
}
