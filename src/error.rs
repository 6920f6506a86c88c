use std::fmt;
use std::time::Duration;

use crate::Operation;

const BUSY_FOR: Duration = Duration::from_secs(2);

/// Why a call failed, for code to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// A setting or an argument is wrong. Nothing was sent.
    InvalidRequest,
    /// The server did not accept the token.
    Unauthorized,
    /// The user or the token lacks a permission.
    Forbidden,
    /// The thing asked for does not exist, or is hidden from the user.
    NotFound,
    /// The server does not offer this operation, or not in this version.
    WrongApiVersion,
    /// The thing's present state rules the change out.
    Conflict,
    /// The thing changed after it was read: its ETag no longer matches.
    Stale,
    /// The server found the request invalid. See [`Error::field_errors`].
    Invalid,
    /// Too many requests. See [`Error::retry_after`].
    RateLimited,
    /// The server is starting, in maintenance, or down behind its proxy.
    Unavailable,
    /// The server failed.
    Server,
    /// The server refused for another reason.
    Refused,
    /// The server pointed elsewhere. Redirects are never followed.
    Redirect,
    /// No connection could be made, or it broke during a read.
    Unreachable,
    /// A read took too long.
    Timeout,
    /// A write got no proper answer, and may have been applied.
    OutcomeUnknown,
    /// The reply is not what the operation returns.
    BadReply,
    /// The reply is larger than the connection allows.
    TooLarge,
    /// The reply needs more memory than the whole [`MemoryBudget`](crate::MemoryBudget).
    OverBudget,
    /// This process has no memory or request slot to spare. See [`Error::retry_after`].
    Busy,
    /// The [`Scope`](crate::Scope) does not allow the operation. Nothing was sent.
    OutOfScope,
    /// The write was withheld by a dry run.
    DryRun,
}

/// What the server objects to in one field.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct FieldError {
    /// Where the field is, such as `stages[0].jobs[0].tasks[0].command`.
    pub path: String,
    /// The objection.
    pub message: String,
}

/// Any failure of the SDK. It displays as a short text with the cause and the fix, and no secret.
#[derive(Clone, thiserror::Error)]
#[error("{}", .0.text)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    text: String,
    operation: Option<&'static Operation>,
    status: Option<u16>,
    server_message: Option<String>,
    field_errors: Vec<FieldError>,
    retry_after: Option<Duration>,
    moved_to: Option<String>,
}

impl Error {
    /// Why the call failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The HTTP status, if there was a reply.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// The server's own reason, with secrets masked.
    pub fn server_message(&self) -> Option<&str> {
        self.0.server_message.as_deref()
    }

    /// The fields that failed validation.
    pub fn field_errors(&self) -> &[FieldError] {
        &self.0.field_errors
    }

    /// The operation that failed.
    pub fn operation(&self) -> Option<&'static Operation> {
        self.0.operation
    }

    /// How long the server asked to be left alone, or to wait when this process is busy.
    pub fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// The path to which a redirect pointed, if that is on the same server, as for a renamed repository.
    pub fn moved_to(&self) -> Option<&str> {
        self.0.moved_to.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            text: text.into(),
            operation: None,
            status: None,
            server_message: None,
            field_errors: Vec::new(),
            retry_after: None,
            moved_to: None,
        }))
    }

    pub(crate) fn bad_setting(text: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidRequest, text)
    }

    pub(crate) fn busy(cause: impl fmt::Display) -> Self {
        let text = format!("Busy: {cause}. Try again in {} s.", BUSY_FOR.as_secs());
        Self::new(ErrorKind::Busy, text).with_retry_after(Some(BUSY_FOR))
    }

    pub(crate) fn invalid_request(
        operation: &'static Operation,
        reason: impl fmt::Display,
    ) -> Self {
        let text = format!("{operation} was not sent: {reason}.");
        Self::new(ErrorKind::InvalidRequest, text).during(operation)
    }

    pub(crate) fn during(mut self, operation: &'static Operation) -> Self {
        self.0.operation = Some(operation);
        self
    }

    pub(crate) fn with_status(mut self, status: u16) -> Self {
        self.0.status = Some(status);
        self
    }

    pub(crate) fn with_reasons(mut self, message: Option<String>, fields: Vec<FieldError>) -> Self {
        self.0.server_message = message;
        self.0.field_errors = fields;
        self
    }

    pub(crate) fn with_moved_to(mut self, path: Option<String>) -> Self {
        self.0.moved_to = path;
        self
    }

    pub(crate) fn with_retry_after(mut self, wait: Option<Duration>) -> Self {
        self.0.retry_after = wait;
        self
    }
}

/// Short, since this is what `fn main() -> Result<(), Error>` prints.
impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:?}: {}", self.0.kind, self.0.text)
    }
}
