//! How a command fails.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use crate::settings::SettingsError;

/// An exit status other than 0, and what to say on standard error.
#[derive(Debug)]
pub struct Exit {
    status: u8,
    message: String,
}

impl Exit {
    pub fn new(status: u8, message: impl Display) -> Self {
        Self {
            status,
            message: message.to_string(),
        }
    }

    /// For a command that has already said what went wrong.
    pub fn quiet(status: u8) -> Self {
        Self::new(status, "")
    }

    /// Status 1.
    pub fn failure(message: impl Display) -> Self {
        Self::new(1, message)
    }

    /// Status 2: bad arguments or settings.
    pub fn usage(message: impl Display) -> Self {
        Self::new(2, message)
    }

    pub(super) fn report(self) -> ExitCode {
        self.message.lines().for_each(say);
        ExitCode::from(self.status)
    }
}

impl From<SettingsError> for Exit {
    fn from(error: SettingsError) -> Self {
        Self::usage(error)
    }
}

pub(super) fn warn(message: &str) {
    say(&format!("warning: {message}"));
}

fn say(line: &str) {
    // With standard error closed there is no one to tell.
    let _ = writeln!(std::io::stderr(), "forgeline: {line}");
}
