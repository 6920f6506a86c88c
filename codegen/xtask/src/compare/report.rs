//! Markdown for a pull request or a CI summary.

use std::fmt::Display;

pub struct Report {
    pub markdown: String,
    /// Whether CI should stop for a person.
    pub needs_review: bool,
}

impl Report {
    pub(super) fn new(title: &str, verdict: &str, needs_review: bool) -> Self {
        Self {
            markdown: format!("# {title}\n\n{verdict}\n"),
            needs_review,
        }
    }

    /// Adds a headed list, unless it is empty.
    pub(super) fn section(&mut self, heading: &str, items: &[String]) {
        if !items.is_empty() {
            self.markdown += &format!("\n## {heading}\n\n");
            self.markdown
                .extend(items.iter().map(|item| format!("- {item}\n")));
        }
    }
}

/// A code span that its content cannot leave.
pub fn code(text: impl Display) -> String {
    format!(
        "`{}`",
        text.to_string()
            .replace('`', "'")
            .replace(char::is_control, " ")
    )
}

/// The first `most` names as code, and how many more there are.
pub fn names(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(code).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The two sides of a comparison, as they were named on the command line.
pub fn span(old: &str, new: Option<&str>) -> String {
    format!(
        "{} to {}",
        code(old),
        new.map_or("the working tree".to_owned(), code)
    )
}
