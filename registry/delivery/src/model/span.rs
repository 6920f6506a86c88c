//! A span of time.

use super::Millis;

/// Open at an end that is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub since: Option<Millis>,
    /// The first moment after it.
    pub until: Option<Millis>,
}

impl Span {
    pub fn is_unbounded(self) -> bool {
        self == Self::default()
    }

    pub fn starts_after(self, time: Millis) -> bool {
        self.since.is_some_and(|since| time < since)
    }

    pub fn contains(self, time: Millis) -> bool {
        !self.starts_after(time) && self.until.is_none_or(|until| time < until)
    }
}
