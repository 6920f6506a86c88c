//! One call's context, and the errors that its transport can give.

use std::any::TypeId;
use std::error::Error as StdError;
use std::time::Duration;

use tokio::time::Instant;

use super::Session;
use crate::refusal::Scrubber;
use crate::{ByteStream, Error, ErrorKind, Operation};

/// The body that a successful reply has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Expect {
    Json,
    Nothing,
    Stream,
}

impl Expect {
    pub(crate) fn of<T: 'static>() -> Self {
        match TypeId::of::<T>() {
            id if id == TypeId::of::<()>() => Self::Nothing,
            id if id == TypeId::of::<ByteStream>() => Self::Stream,
            _ => Self::Json,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Call {
    pub session: Session,
    pub operation: &'static Operation,
    pub expect: Expect,
    pub deadline: Option<Instant>,
}

impl Call {
    pub(crate) fn new(session: &Session, operation: &'static Operation, expect: Expect) -> Self {
        Self {
            session: session.clone(),
            operation,
            expect,
            deadline: None,
        }
    }

    pub(crate) fn restart_clock(&mut self) {
        self.deadline = self
            .timeout()
            .and_then(|limit| Instant::now().checked_add(limit));
    }

    fn timeout(&self) -> Option<Duration> {
        self.session.connection.0.timeout
    }

    /// Waits for the network until the deadline.
    pub(crate) async fn within<T>(
        &self,
        work: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Error> {
        let result = match self.deadline {
            Some(deadline) => tokio::time::timeout_at(deadline, work)
                .await
                .map_err(|_| self.timed_out())?,
            None => work.await,
        };
        result.map_err(|error| self.transport_failed(&error))
    }

    pub(crate) fn error(&self, kind: ErrorKind, text: &str) -> Error {
        Error::new(
            kind,
            Scrubber::new(&self.session, None).scrub(text, LONGEST_TEXT),
        )
        .during(self.operation)
    }

    /// An error about a reply that had a success status, which for a write leaves the outcome open.
    pub(crate) fn bad_reply(&self, status: u16, problem: &str) -> Error {
        let Operation { service, id, .. } = self.operation;
        let doubt = if self.operation.is_write() {
            CHECK_FIRST
        } else {
            ""
        };
        let text = format!("{service} answered {id} with status {status}, but {problem}{doubt}");
        self.error(ErrorKind::BadReply, &text).with_status(status)
    }

    pub(super) fn too_large(&self, limit: usize) -> Error {
        let Operation { service, id, .. } = self.operation;
        let fix = if self.operation.is_write() {
            CHECK_FIRST
        } else {
            " Ask for less, or raise the limit."
        };
        let text = format!("{service}'s reply to {id} is over the limit of {limit} bytes.{fix}");
        self.error(ErrorKind::TooLarge, &text)
    }

    fn timed_out(&self) -> Error {
        let Operation { service, id, .. } = self.operation;
        let limit = self.timeout().unwrap_or_default();
        let cause = format!("{service} did not finish answering {id} within {limit:?}.");
        self.interrupted(
            ErrorKind::Timeout,
            &cause,
            " Try again, or raise the timeout.",
        )
    }

    fn transport_failed(&self, error: &reqwest::Error) -> Error {
        let Operation { service, id, .. } = self.operation;
        let root = causes(error)
            .last()
            .map(ToString::to_string)
            .unwrap_or_default();
        if !error.is_connect() {
            let cause = format!("The connection to {service} broke during {id} ({root}).");
            return self.interrupted(ErrorKind::Unreachable, &cause, " Try again.");
        }
        self.note_unsent();
        let fix = match causes(error).find_map(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(rustls::CertificateError::UnknownIssuer)) => {
                "To trust its certificate, put it or its authority's in the file that SSL_CERT_FILE names."
            }
            Some(rustls::Error::InvalidCertificate(_)) => {
                "Use a name that its certificate lists, or renew the certificate."
            }
            Some(_) => "Check that this port speaks HTTPS.",
            None => "Check that it is running, and the base URL and any proxy setting.",
        };
        let url = self.session.connection.base_url();
        // A read's error may be shown beside a write that did go out.
        let unsent = match self.operation.is_write() {
            true => ", so nothing was sent",
            false => "",
        };
        let text = format!("{service} cannot be reached at {url} ({root}){unsent}. {fix}");
        self.error(ErrorKind::Unreachable, &text)
    }

    pub(super) fn note_unsent(&self) {
        if let Some(scope) = &self.session.scope
            && self.operation.is_write()
        {
            scope.write_never_left();
        }
    }

    fn interrupted(&self, kind: ErrorKind, cause: &str, fix: &str) -> Error {
        if self.operation.is_write() {
            let text = format!("{cause} The outcome is unknown.{CHECK_FIRST}");
            return self.error(ErrorKind::OutcomeUnknown, &text);
        }
        self.error(kind, &format!("{cause}{fix}"))
    }
}

const CHECK_FIRST: &str = " The change may have been applied: check before sending it again.";
const LONGEST_TEXT: usize = 1_500;

/// An error and all that led to it. `io::Error` leaves what it wraps out of `source`.
fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn StdError),
            None => error.source(),
        }
    })
}
