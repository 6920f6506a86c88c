//! Text from a server stays text, in a terminal and in rendered Markdown.

use std::fmt::Display;

const LONGEST_CODE: usize = 160;
const SHORT_LIST: usize = 6;

pub fn code(text: impl Display) -> String {
    let text = text
        .to_string()
        .replace('`', "'")
        .replace(char::is_control, " ");
    format!("`{}`", console::truncate_str(&text, LONGEST_CODE, "…"))
}

/// A sentence that can quote a server, such as an error.
pub fn prose(text: impl Display) -> String {
    let mut escaped = String::new();
    for character in text.to_string().chars() {
        if matches!(character, '\\' | '<' | '[') {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    escaped
}

/// How much of a list of names to show.
#[derive(Clone, Copy)]
pub enum Lists {
    Short,
    Whole,
}

impl Lists {
    pub fn show(self, names: impl IntoIterator<Item = impl Display>) -> String {
        self.join(names.into_iter().map(code))
    }

    /// As [`Self::show`], for items that are Markdown already.
    pub fn join(self, items: impl IntoIterator<Item = String>) -> String {
        let most = match self {
            Self::Short => SHORT_LIST,
            Self::Whole => usize::MAX,
        };
        let mut items = items.into_iter();
        let shown = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
        match items.count() {
            0 => shown,
            more => format!("{shown} and {more} more"),
        }
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
