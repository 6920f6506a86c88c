//! Finds the setting that a misspelt name was meant to be.

use super::table::{Definition, TABLE};

pub(super) fn letters(name: &str) -> String {
    let letters = name.chars().filter(|letter| letter.is_alphanumeric());
    let letters: String = letters.flat_map(char::to_lowercase).collect();
    letters.replace("ies", "y").replace("address", "addr")
}

/// `gocd` and `mcp` alone also begin other programs' variables, so they count only before our own word.
pub(super) fn without_program(letters: &str) -> &str {
    match letters {
        "gocdtoolset" | "mcptoolset" => "toolset",
        _ => letters
            .trim_start_matches("forgeline")
            .trim_start_matches("gocdmcp"),
    }
}

/// Whether the variable may be a slip for `CONFIG_FILE`; and if so, whether it names this program.
pub(super) fn for_config_file(name: &str) -> Option<bool> {
    let name = letters(name);
    let bare = without_program(&name);
    let is_ours = bare != name;
    (bare == "configfile" || (is_ours && bare == "config")).then_some(is_ours)
}

/// The nearest setting within `edits(its name's length)`, ignoring case, punctuation, a plural
/// in -ies, and a program's name as a prefix.
fn nearest(name: &str, edits: fn(usize) -> usize) -> Option<&'static Definition> {
    let name = letters(name);
    let bare = without_program(&name);
    TABLE
        .iter()
        .filter_map(|definition| {
            let known = letters(definition.key);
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

/// Most variables are meant for other programs, so only a slip of one letter counts, or two in a long name.
pub(super) fn for_variable(name: &str) -> Option<&'static Definition> {
    nearest(name, |length| if length < 15 { 1 } else { 2 })
}
