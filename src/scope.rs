use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::Serialize;
use serde_json::Value;
use tokio::time::Instant;

use crate::{Error, ErrorKind, Operation, Reservation};

/// The limits of one unit of work: which operations it may use, and that it writes at most once.
///
/// One scope may be shared by the clients of both services.
#[derive(Debug)]
pub struct Scope {
    allowed: &'static [&'static str],
    dry_run: bool,
    write_claimed: AtomicBool,
    write_sent: AtomicBool,
    withheld: OnceLock<PlannedRequest>,
    unlisted: OnceLock<&'static Operation>,
    began: Instant,
    decoded_memory: OnceLock<Reservation>,
}

/// The write that a dry run did not send. Its body may hold secrets.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlannedRequest {
    /// The service and the operation's id, such as `gocd.pause_pipeline`.
    pub operation: String,
    /// The HTTP method.
    pub method: String,
    /// The path below the base URL, with its query.
    pub path: String,
    /// The body, where it is JSON or text.
    pub body: Option<Value>,
}

impl Scope {
    /// Allows the named operations, such as `gocd.pause_pipeline`. A dry run sends reads only.
    pub fn new(allowed: &'static [&'static str], dry_run: bool) -> Self {
        Self {
            allowed,
            dry_run,
            write_claimed: AtomicBool::new(false),
            write_sent: AtomicBool::new(false),
            withheld: OnceLock::new(),
            unlisted: OnceLock::new(),
            began: Instant::now(),
            decoded_memory: OnceLock::new(),
        }
    }

    /// Whether writes are withheld.
    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// The write that this dry run reached, if any.
    pub fn withheld(&self) -> Option<PlannedRequest> {
        self.withheld.get().cloned()
    }

    /// The first operation that was refused for not being allowed, even if its error was ignored.
    pub fn unlisted(&self) -> Option<&'static Operation> {
        self.unlisted.get().copied()
    }

    /// Whether a write may have reached a server, whatever the answer was.
    pub fn write_sent(&self) -> bool {
        self.write_sent.load(Ordering::SeqCst)
    }

    pub(crate) fn began(&self) -> Instant {
        self.began
    }

    pub(crate) fn decoded_memory(&self, empty: impl FnOnce() -> Reservation) -> Reservation {
        self.decoded_memory.get_or_init(empty).clone()
    }

    pub(crate) fn admit(
        &self,
        operation: &'static Operation,
        plan: impl FnOnce() -> PlannedRequest,
    ) -> Result<(), Error> {
        let refuse = |kind, why| {
            Err(Error::new(kind, format!("{operation} was not sent: {why}.")).during(operation))
        };
        let name = Some((operation.service.key(), operation.id));
        if !self.allowed.iter().any(|each| each.split_once('.') == name) {
            self.unlisted.get_or_init(|| operation);
            return refuse(
                ErrorKind::OutOfScope,
                "it is not among the operations that this call may use",
            );
        }
        if !operation.is_write() {
            return Ok(());
        }
        if self.write_claimed.swap(true, Ordering::SeqCst) {
            return refuse(ErrorKind::OutOfScope, "one call may write only once");
        }
        if self.dry_run {
            self.withheld.get_or_init(plan);
            return refuse(ErrorKind::DryRun, "this is a dry run");
        }
        self.write_sent.store(true, Ordering::SeqCst);
        Ok(())
    }

    /// Notes that no connection was made, so the admitted write went nowhere.
    pub(crate) fn write_never_left(&self) {
        self.write_sent.store(false, Ordering::SeqCst);
    }
}
