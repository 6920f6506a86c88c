use std::fmt::Display;

/// One or more mistakes, a line each, as `file:line: what is wrong; the fix`.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct Error(Vec<String>);

impl Error {
    pub(crate) fn new(location: impl Display, message: impl Display) -> Self {
        Self(vec![format!("{location}: {message}")])
    }

    /// Fails with all of `errors` at once, if there are any.
    pub(crate) fn if_any(errors: Vec<Self>) -> Result<(), Self> {
        if errors.is_empty() {
            return Ok(());
        }
        Err(Self(errors.into_iter().flat_map(|error| error.0).collect()))
    }
}

/// The overlay's messages already carry their location.
impl From<String> for Error {
    fn from(message: String) -> Self {
        Self(vec![message])
    }
}
