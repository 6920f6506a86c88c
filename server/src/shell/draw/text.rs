//! Text from outside, made safe for a terminal, and fitted to its width.

use std::fmt::Write;

use console::{measure_text_width, style};
use serde_json::Value;

use super::Lines;

/// Below this, wrapping makes text harder to read than overflowing does.
const NARROWEST_TEXT: usize = 20;

/// What could move the cursor, start an escape sequence or turn the reading order.
fn is_unsafe(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Marks such characters as the registry does. It has marked most, but not carriage returns or keys.
fn marked(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for letter in line.chars() {
        match is_unsafe(letter) && letter != '\t' {
            true => drop(write!(shown, "⟦U+{:04X}⟧", u32::from(letter))),
            false => shown.push(letter),
        }
    }
    shown
}

pub fn one_line(text: &str) -> String {
    let lines: Lines = text.lines().map(marked).collect();
    lines.join(" ").replace('\t', " ")
}

/// Indented JSON, with the unsafe characters that JSON lets stand escaped too.
pub fn json(value: &Value) -> String {
    let mut escaped = String::new();
    for letter in format!("{value:#}").chars() {
        match is_unsafe(letter) && letter != '\n' {
            true => drop(write!(escaped, "\\u{:04x}", u32::from(letter))),
            false => escaped.push(letter),
        }
    }
    escaped
}

/// A value in words. It is not yet safe to print.
pub(super) fn plain(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => String::new(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(plain).collect()),
        Value::Object(object) => {
            let pair = |(key, value): (&String, &Value)| format!("{key}: {}", plain(value));
            joined(object.iter().map(pair).collect())
        }
    }
}

/// The lines as they are, in colour if they are a diff.
pub(super) fn block(text: &str) -> Lines {
    let is_diff = text.starts_with("diff --git ")
        || (text.starts_with(['-', '@']) && text.lines().any(|line| line.starts_with("@@ -")));
    let coloured = |line: String| match line.chars().next().filter(|_| is_diff) {
        Some('+') => style(line).green().to_string(),
        Some('-') => style(line).red().to_string(),
        Some('@') => style(line).cyan().to_string(),
        Some('d') => style(line).bold().to_string(),
        _ => line,
    };
    text.lines().map(marked).map(coloured).collect()
}

/// Breaks only at spaces, so that an address or a SHA stays whole.
pub(super) fn wrapped(text: &str, width: usize) -> Lines {
    let mut lines = Lines::new();
    for paragraph in text.lines().map(marked) {
        let (mut line, mut used, mut has_word) = (String::new(), 0, false);
        for word in paragraph.split_inclusive(' ') {
            let fits = used + measure_text_width(word.trim_end()) <= width.max(NARROWEST_TEXT);
            if !fits && has_word {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
                (used, has_word) = (0, false);
            }
            has_word |= !word.trim().is_empty();
            line += word;
            used += measure_text_width(word);
        }
        lines.push(line);
    }
    lines
}

/// `text` wrapped to the right of `label`.
pub(super) fn hanging(label: &str, text: &str, width: usize) -> Lines {
    let lines = wrapped(text, width.saturating_sub(measure_text_width(label)));
    beside(label, lines)
}

pub(super) fn beside(label: &str, mut lines: Lines) -> Lines {
    let blank = " ".repeat(measure_text_width(label));
    if lines.is_empty() {
        lines.push(String::new());
    }
    for (index, line) in lines.iter_mut().enumerate() {
        if index == 0 || !line.is_empty() {
            line.insert_str(0, if index == 0 { label } else { &blank });
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_is_left() {
        let hostile = "a\u{1b}]0;x\u{7}\rb\u{9b}2J\u{202e}\r\nc";
        let shown = "a⟦U+001B⟧]0;x⟦U+0007⟧⟦U+000D⟧b⟦U+009B⟧2J⟦U+202E⟧";
        assert_eq!(block(hostile), [shown, "c"]);
        assert_eq!(wrapped(hostile, 200), [shown, "c"]);
        assert_eq!(one_line(hostile), format!("{shown} c"));

        let document = json!({ hostile: hostile });
        let printed = super::json(&document);
        assert!(!printed.replace('\n', "").contains(is_unsafe), "{printed}");
        assert_eq!(serde_json::from_str::<Value>(&printed).unwrap(), document);
    }

    #[test]
    fn wrapping_counts_columns_and_keeps_a_long_word_whole() {
        let address = "https://forge.example.com/acme/shop/pulls/3";
        assert_eq!(
            wrapped(&format!("日本語日本語 日本語日本語 see {address} now"), 20),
            ["日本語日本語", "日本語日本語 see", address, "now"]
        );
    }

    #[test]
    fn a_long_indent_stays_with_its_word() {
        let line = " ".repeat(40_000) + "x";
        assert_eq!(wrapped(&line, 20), [line]);
    }
}
