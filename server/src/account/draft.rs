//! What an owner asks for in a new credential, checked.

use chrono::TimeDelta;

use super::names::{is_blank, is_control};

const MAX_LABEL_BYTES: usize = 64;
const DEFAULT_SECONDS: i64 = 60 * 60;
const MIN_SECONDS: i64 = 60;
const MAX_SECONDS: i64 = 12 * 60 * 60;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    #[error("Give the credential a label, such as the name of the agent that will use it.")]
    EmptyLabel,
    #[error("The label takes {0} bytes; shorten it to {MAX_LABEL_BYTES} or fewer.")]
    LongLabel(usize),
    #[error("The label holds a control character; remove it.")]
    ControlInLabel,
    #[error("Choose a lifetime from 60 seconds to 12 hours.")]
    Lifetime,
}

impl DraftError {
    pub fn field(&self) -> &'static str {
        match self {
            Self::EmptyLabel | Self::LongLabel(_) | Self::ControlInLabel => "label",
            Self::Lifetime => "lifetime_seconds",
        }
    }
}

#[derive(Debug)]
pub struct Draft {
    label: String,
    lifetime: TimeDelta,
}

impl Draft {
    pub fn new(label: &str, lifetime_seconds: Option<i64>) -> Result<Self, DraftError> {
        let label = label.trim();
        let seconds = lifetime_seconds.unwrap_or(DEFAULT_SECONDS);
        match label.len() {
            _ if is_blank(label) => Err(DraftError::EmptyLabel),
            length if length > MAX_LABEL_BYTES => Err(DraftError::LongLabel(length)),
            _ if label.chars().any(is_control) => Err(DraftError::ControlInLabel),
            _ if !(MIN_SECONDS..=MAX_SECONDS).contains(&seconds) => Err(DraftError::Lifetime),
            _ => Ok(Self {
                label: label.to_owned(),
                lifetime: TimeDelta::seconds(seconds),
            }),
        }
    }

    pub fn label(&self) -> &str {
        &self.label
    }

    pub fn lifetime(&self) -> TimeDelta {
        self.lifetime
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_trimmed_and_measured_in_bytes() {
        let label = |text: &str| Draft::new(text, None).map(|draft| draft.label);
        assert_eq!(
            label(" \u{a0}nightly report\r\n"),
            Ok("nightly report".to_owned())
        );
        assert_eq!(label(&format!(" {} ", "é".repeat(32))), Ok("é".repeat(32)));
        assert_eq!(
            label(&format!("{}x", "é".repeat(32))),
            Err(DraftError::LongLabel(65))
        );
        for text in ["", " \t ", "\u{200b}", "\u{feff} \u{3164}\u{2800}\u{e0041}"] {
            assert_eq!(label(text), Err(DraftError::EmptyLabel), "{text:?}");
        }
        assert_eq!(label("👩\u{200d}🚒"), Ok("👩\u{200d}🚒".to_owned()));
        for text in [
            "a\nb",
            "a\0",
            "\u{1b}[2J",
            "a\u{7f}",
            "a\u{85}b",
            "a\u{202e}b",
        ] {
            assert_eq!(label(text), Err(DraftError::ControlInLabel), "{text:?}");
        }
    }

    #[test]
    fn a_lifetime_is_an_hour_unless_chosen_within_the_bounds() {
        let seconds = |asked| Draft::new("x", asked).map(|draft| draft.lifetime.num_seconds());
        assert_eq!(
            [None, Some(60), Some(43_200)].map(seconds),
            [Ok(3600), Ok(60), Ok(43_200)]
        );
        for asked in [i64::MIN, -60, 0, 59, 43_201, i64::MAX] {
            assert_eq!(seconds(Some(asked)), Err(DraftError::Lifetime));
        }
    }
}
