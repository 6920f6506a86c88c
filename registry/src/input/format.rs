//! The forms that a text argument can be held to.

use crate::model::Format;

/// Returns the text as it is to be used, or what is wrong with it.
pub(super) fn check(format: Format, text: String) -> Result<String, String> {
    if format == Format::Free {
        return Ok(text);
    }
    // A file's name may really begin or end with a space.
    let text = if format == Format::FilePath {
        text.trim_matches('/')
    } else {
        text.trim()
    };
    if text.contains(char::is_control) {
        return Err("must be one line, without control characters".to_owned());
    }
    let (fits, rule) = match format {
        Format::Free | Format::Line => (true, ""),
        Format::Name => (
            is_segment(text),
            "must be a name: no slash, backslash or white space, and not `.` or `..`",
        ),
        Format::Repository => {
            let (owner, name) = text.split_once('/').unwrap_or_default();
            let name = name.strip_suffix(".git").unwrap_or(name);
            if is_segment(owner) && is_segment(name) && !owner.contains([':', '@']) {
                return Ok(format!("{owner}/{name}"));
            }
            (false, "must be `owner/name`, such as `acme/shop`")
        }
        Format::FilePath => {
            let plain = text.is_empty()
                || text
                    .split('/')
                    .all(|segment| !matches!(segment, "" | "." | ".."));
            (
                plain,
                "must be a path from the root, without `.`, `..` or empty parts",
            )
        }
        Format::GitRef => {
            let plain = !text.contains([' ', '\\', '~', '^', '?', '*', '['])
                && !text.contains("..")
                && text != ".";
            (
                plain && !text.starts_with('-'),
                r"must be a name in git: no space, `..` or any of \ ~ ^ ? * [, and no leading `-`",
            )
        }
        Format::Sha
            if matches!(text.len(), 40 | 64)
                && text.bytes().all(|byte| byte.is_ascii_hexdigit()) =>
        {
            return Ok(text.to_lowercase());
        }
        Format::Sha => (
            false,
            "must be a whole SHA of 40 or 64 hex digits, as an earlier answer gave it",
        ),
    };
    if fits {
        Ok(text.to_owned())
    } else {
        Err(rule.to_owned())
    }
}

fn is_segment(text: &str) -> bool {
    !matches!(text, "" | "." | "..")
        && !text.contains(|letter: char| letter.is_whitespace() || matches!(letter, '/' | '\\'))
}
