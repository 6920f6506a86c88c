//! How a command fails.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use forgeline_registry::{Failure, FailureKind};

use crate::settings::SettingsError;
use crate::shell::draw;

/// What each exit status other than 0 means.
#[derive(Clone, Copy, Debug)]
pub enum Status {
    Failure = 1,
    Usage = 2,
    Refused = 3,
    NotFound = 4,
    Outage = 5,
    /// The server took a write, but its effect was not seen.
    Unconfirmed = 6,
    /// A wait ended without the run's result: at a gate, stalled or out of time.
    NoResult = 7,
    Interrupted = 130,
}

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
        Self::new(Status::Failure as u8, message)
    }

    /// Status 2: bad arguments or settings.
    pub fn usage(message: impl Display) -> Self {
        Self::new(Status::Usage as u8, message)
    }

    pub fn reworded(self, reword: impl FnOnce(&str) -> String) -> Self {
        Self::new(self.status, reword(&self.message))
    }

    pub fn status(&self) -> u8 {
        self.status
    }

    pub fn message(&self) -> &str {
        &self.message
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

impl From<Failure> for Exit {
    fn from(failure: Failure) -> Self {
        let status = match failure.kind {
            FailureKind::Usage => Status::Usage,
            FailureKind::Refused => Status::Refused,
            FailureKind::NotFound => Status::NotFound,
            FailureKind::Unavailable => Status::Outage,
            FailureKind::Internal => Status::Failure,
        };
        Self::new(status as u8, failure.message)
    }
}

pub(super) fn warn(message: &str) {
    say(&format!("warning: {message}"));
}

pub(crate) fn say(line: &str) {
    // With standard error closed there is no one to tell.
    let _ = writeln!(std::io::stderr(), "forgeline: {}", draw::one_line(line));
}
