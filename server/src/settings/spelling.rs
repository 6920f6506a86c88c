//! Finds the setting that a misspelt name was meant to be.

use super::table::{Definition, TABLE};

/// The nearest setting within `edits(its name's length)`, ignoring case, punctuation, a plural
/// in -ies, and this program's name as a prefix.
fn nearest(name: &str, edits: fn(usize) -> usize) -> Option<&'static Definition> {
    let letters = |name: &str| -> String {
        name.to_lowercase()
            .chars()
            .filter(|c| c.is_alphanumeric())
            .collect()
    };
    let name = letters(name).replace("ies", "y");
    let bare = name.trim_start_matches("forgeline");
    TABLE
        .iter()
        .filter_map(|definition| {
            let known = letters(definition.key).replace("ies", "y");
            let distance =
                strsim::osa_distance(&name, &known).min(strsim::osa_distance(bare, &known));
            (distance <= edits(known.len())).then_some((distance, definition))
        })
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, definition)| definition)
}

/// Every key in the file is meant for this program, so a distant match is still worth naming.
pub(super) fn for_key(key: &str) -> Option<&'static Definition> {
    nearest(key, |length| length.div_ceil(3))
}

/// Most variables are meant for other programs, so only a slip of one letter counts.
pub(super) fn for_variable(name: &str) -> Option<&'static Definition> {
    nearest(name, |length| usize::from(length > "policy".len()))
}
