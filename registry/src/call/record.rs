//! A call's `tool_call` and `audit` lines, and its metric. Arguments are never logged.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use forgeline_sdk::ErrorKind;
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use crate::{
    Caller,
    failure::{Failure, FailureKind, Result, clipped},
    input::fill,
    model::Tool,
};

const MAX_LOGGED_BYTES: usize = 520;

/// Runs a function that logs, and then tells whether its lines were written, or why not.
pub type AuditCheck = fn(&dyn Fn()) -> BoxFuture<'static, Result<(), String>>;

/// Is told of every finished call.
pub trait CallObserver: Send + Sync {
    fn tool_called(&self, tool: &'static str, outcome: &'static str, duration: Duration);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Ok,
    /// The server took the write, but its effect was not seen.
    Unconfirmed,
    DryRun,
    /// The arguments were wrong, so nothing was attempted.
    Invalid,
    Refused,
    Failed,
    /// A write was sent, and may or may not have been applied.
    Unknown,
    Cancelled,
}

impl Outcome {
    pub fn of(result: &Result<Value>, dry_run: bool, write_sent: bool) -> Self {
        match result {
            Ok(_) if dry_run => Self::DryRun,
            Ok(answer) if answer["ok"] == false => Self::Unconfirmed,
            Ok(_) => Self::Ok,
            Err(failure)
                if write_sent
                    && (failure.came_from_read()
                        || failure.is(ErrorKind::BadReply)
                        || failure.is(ErrorKind::OutcomeUnknown)) =>
            {
                Self::Unknown
            }
            Err(failure) if failure.kind == FailureKind::Refused => Self::Refused,
            Err(_) => Self::Failed,
        }
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Unconfirmed => "unconfirmed",
            Self::DryRun => "dry_run",
            Self::Invalid => "invalid",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
            Self::Cancelled => "cancelled",
        }
    }
}

/// The guards that objected to a write, and that its `allow` lifted.
#[derive(Clone, Default)]
pub(crate) struct Lifted(Arc<Mutex<Vec<&'static str>>>);

impl Lifted {
    pub fn add(&self, guard: &'static str) {
        (self.0.lock().unwrap_or_else(PoisonError::into_inner)).push(guard);
    }

    fn joined(&self) -> Option<String> {
        let guards = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        (!guards.is_empty()).then(|| guards.join(","))
    }
}

pub(super) struct Record<'a> {
    tool: &'static Tool,
    caller: &'a Caller,
    /// Set for a write.
    target: Option<String>,
    pub lifted: Lifted,
    started: Instant,
}

impl<'a> Record<'a> {
    pub fn begin(tool: &'static Tool, caller: &'a Caller, arguments: &Map<String, Value>) -> Self {
        let target = tool.audit.map(|template| {
            clipped(
                &crate::answer::mask::masked(&fill(template, arguments, "")),
                MAX_LOGGED_BYTES,
            )
        });
        Self {
            tool,
            caller,
            target,
            lifted: Lifted::default(),
            started: Instant::now(),
        }
    }

    /// The audit line waits for the outcome; this one is there even if the process is killed first.
    pub async fn announce_write(&self, check: Option<AuditCheck>) -> Result<()> {
        let Some(check) = check else {
            self.log_write_started();
            return Ok(());
        };
        let written = check(&|| self.log_write_started());
        written.await.map_err(|cause| {
            Failure::refused(format!(
                "`{}` was not sent, because forgeline's audit log cannot be written: {cause}. Reads still work. \
                 Its operator must make room for LOG_FILE, or restart what reads the log.",
                self.tool.name
            ))
        })
    }

    /// A connected app's grant, client id and name.
    fn app(&self) -> [Option<&'a str>; 3] {
        self.caller.grant.as_ref().map_or([None; 3], |grant| {
            [&grant.id, &grant.client_id, &grant.client_name].map(|text| Some(text.as_str()))
        })
    }

    fn log_write_started(&self) {
        let Caller {
            login, request_id, ..
        } = self.caller;
        let forgejo_login = self.caller.forgejo_login_for(self.tool);
        let [grant_id, client_id, client] = self.app();
        tracing::info!(target: "audit", action = self.tool.name, login, forgejo_login, target = self.target, request_id, grant_id, client_id, client, "write_started");
    }

    pub fn end(mut self, outcome: Outcome, ok: bool, observer: Option<&dyn CallObserver>) {
        let Caller {
            login,
            request_id,
            credential_id,
            ..
        } = self.caller;
        let (tool, duration) = (self.tool.name, self.started.elapsed());
        self.audit(outcome);
        let duration_ms = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
        let [grant_id, _, client] = self.app();
        tracing::info!(
            tool,
            login,
            ok,
            duration_ms,
            request_id,
            credential_id,
            grant_id,
            client,
            "tool_call"
        );
        if let Some(observer) = observer {
            observer.tool_called(tool, outcome.as_str(), duration);
        }
    }

    fn audit(&mut self, outcome: Outcome) {
        let Caller {
            login,
            request_id,
            credential_id,
            ..
        } = self.caller;
        if let Some(target) = self.target.take().filter(|_| outcome != Outcome::Invalid) {
            let forgejo_login = self.caller.forgejo_login_for(self.tool);
            let [grant_id, client_id, client] = self.app();
            tracing::info!(target: "audit", action = self.tool.name, login, forgejo_login, target, outcome = outcome.as_str(), lifted = self.lifted.joined(), request_id, credential_id, grant_id, client_id, client, "audit");
        }
    }
}

/// A write that is dropped midway, as at shutdown, is audited all the same.
impl Drop for Record<'_> {
    fn drop(&mut self) {
        self.audit(Outcome::Unknown);
    }
}
