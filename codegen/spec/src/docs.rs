//! Makes a spec's prose safe for rustdoc.

/// One paragraph in which nothing is taken for a link, HTML or a doctest.
pub(crate) fn paragraph(prose: &str) -> String {
    let line = prose
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .replace("```", "`");
    let spans: Vec<_> = line.split('`').collect();
    let mut safe = String::new();
    for (index, span) in spans.iter().enumerate() {
        let is_code = index % 2 == 1 && index + 1 < spans.len() && !span.is_empty();
        if is_code {
            safe.push_str(&format!("`{span}`"));
        } else {
            safe.push_str(
                &span
                    .split(' ')
                    .map(escape_word)
                    .collect::<Vec<_>>()
                    .join(" "),
            );
        }
    }
    safe
}

fn escape_word(word: &str) -> String {
    if word.contains("://") {
        return format!("`{word}`");
    }
    let mut escaped = String::new();
    for letter in word.chars() {
        if matches!(letter, '[' | ']' | '<' | '>' | '\\' | '#' | '*' | '~') {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
