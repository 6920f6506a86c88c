//! What a label or an app's name may hold, so that it shows, and shows as what it is.

use std::sync::LazyLock;

use regex::Regex;

/// U+2800 is the empty Braille cell.
static VISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[^\s\p{Default_Ignorable_Code_Point}\u2800]").expect("a valid pattern")
});

pub(super) fn is_blank(text: &str) -> bool {
    !VISIBLE.is_match(text)
}

/// Line separators and direction overrides count too: they make one name look like another.
pub(super) fn is_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
