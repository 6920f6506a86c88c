//! What surrounds every call: the gate, argument checks, policy, confirmation, dry run,
//! cancellation, panic capture, redaction, the size bound, and its lines in the log.

mod confirmation;
mod dry_run;
mod record;
#[cfg(test)]
mod tests;

use std::{panic::AssertUnwindSafe, pin::pin, sync::Arc};

use forgeline_sdk::{ErrorKind, Service};
use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

pub(crate) use self::confirmation::{Confirmations, TIME_TO_ANSWER};
pub(crate) use self::dry_run::{diff, text_diff};
pub(crate) use self::record::Lifted;
use self::record::{Outcome, Record};
pub use self::{
    confirmation::Consent,
    record::{AuditCheck, CallObserver},
};
use crate::{
    Caller, Registry, answer,
    context::Context,
    cursor::Cursor,
    directory,
    failure::{Failure, FailureKind, Result},
    input::{Arguments, spelling},
    model::{TargetKind, Tool},
};

/// Takes a message about a call that is still running.
pub type Progress = Arc<dyn Fn(String) -> BoxFuture<'static, ()> + Send + Sync>;

/// What a transport adds to a call.
#[derive(Default)]
pub struct Channel {
    pub cancel: Option<CancellationToken>,
    pub progress: Option<Progress>,
    pub consent: Consent,
    /// Gives the answer whole, under a larger bound, or refuses: for a resource.
    pub whole: bool,
}

impl Registry {
    pub async fn call(
        &self,
        caller: &Caller,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value> {
        self.call_over(&Channel::default(), caller, name, arguments)
            .await
    }

    pub async fn call_over(
        &self,
        channel: &Channel,
        caller: &Caller,
        name: &str,
        mut arguments: Map<String, Value>,
    ) -> Result<Value> {
        let tool = self.find(name)?.tool;
        let settled = spelling::settle(caller, tool, &mut arguments);
        let record = Record::begin(tool, caller, &arguments);
        let arguments = settled.map(|()| arguments);
        let attempt = AssertUnwindSafe(self.attempt(channel, caller, tool, arguments, &record))
            .catch_unwind();
        let (outcome, result) = attempt.await.unwrap_or_else(|_| {
            let unknown = if tool.writes() {
                " Its write may have been sent: read the state before you repeat it."
            } else {
                ""
            };
            let message =
                format!("`{name}` failed on a fault in forgeline; please report it.{unknown}");
            (
                if tool.writes() {
                    Outcome::Unknown
                } else {
                    Outcome::Failed
                },
                Err(Failure::new(FailureKind::Internal, message)),
            )
        });
        record.end(outcome, result.is_ok(), self.options.observer.as_deref());
        result.map_err(|mut failure| {
            failure.message = tool.as_its_own(&failure.message);
            answer::finish_failure(failure)
        })
    }

    async fn attempt(
        &self,
        channel: &Channel,
        caller: &Caller,
        tool: &'static Tool,
        arguments: Result<Map<String, Value>>,
        record: &Record<'_>,
    ) -> (Outcome, Result<Value>) {
        let admitted = self.options.admit(caller, tool);
        let arguments = match (arguments, &admitted) {
            (Err(mistake), Ok(())) => return (Outcome::Invalid, Err(mistake)),
            (arguments, _) => arguments.unwrap_or_default(),
        };
        let admitted = admitted.and_then(|()| self.admit_inputs(tool, &arguments));
        if let Err(refusal) =
            admitted.and_then(|()| self.options.admit_granted(caller, tool, &arguments))
        {
            return (Outcome::Refused, Err(refusal));
        }
        let (given, cursor) = match Cursor::with_arguments(tool, self.options.tier, arguments) {
            Ok(checked) => checked,
            Err(mistake) => return (Outcome::Invalid, Err(mistake)),
        };
        let mut cx = Context::new(tool, caller, &self.options, channel, &given, cursor);
        cx.lifted = record.lifted.clone();
        let mut work = pin!(self.work(&cx, &given, channel.consent, record));
        let finished = match &channel.cancel {
            Some(cancel) => cancel.run_until_cancelled(&mut work).await,
            None => Some((&mut work).await),
        };
        let result = match finished {
            Some(result) => result,
            // Once a write is out, the audit line must still learn what became of it.
            None if cx.scope.write_sent() => work.await,
            None => {
                return (
                    Outcome::Cancelled,
                    Err(Failure::unavailable(
                        "The call was cancelled before any write was sent.",
                    )),
                );
            }
        };
        let outcome = Outcome::of(&result, cx.is_dry_run(), cx.scope.write_sent());
        let result = result.map_err(|failure| match outcome {
            Outcome::Unknown if !failure.is(ErrorKind::OutcomeUnknown) => failure.and("The write was sent and may have been applied: read the state before you repeat it."),
            _ => failure,
        });
        (outcome, result)
    }

    async fn work(
        &self,
        cx: &Context<'_>,
        given: &Arguments,
        consent: Consent,
        record: &Record<'_>,
    ) -> Result<Value> {
        let result = match self.guarded(cx, given, consent, record).await {
            Err(failure) if failure.kind == FailureKind::NotFound => {
                Err(Box::pin(explain_missing(cx, given, failure)).await)
            }
            result => result,
        };
        // A function may have passed the refusal off as a gap in its answer.
        if let Some(operation) = cx.scope.unlisted() {
            let name = cx.tool.name;
            let message = format!(
                "`{name}` failed on a fault in forgeline; please report it. Its `uses` lacks `{operation}`."
            );
            return Err(Failure::new(FailureKind::Internal, message));
        }
        let mut notes = cx.take_notes();
        for note in notes.warnings.iter_mut().chain(&mut notes.refusals) {
            *note = cx.tool.as_its_own(note);
        }
        let mut answer = if cx.is_dry_run() {
            dry_run::answer(cx, result, &mut notes)?
        } else {
            result?
        };
        cx.drop_forbidden_suggestions(&mut answer).await;
        answer::finish(cx, answer, notes)
    }

    async fn guarded(
        &self,
        cx: &Context<'_>,
        given: &Arguments,
        consent: Consent,
        record: &Record<'_>,
    ) -> Result<Value> {
        if let Some(reason) = self
            .options
            .policy_refusal(cx.caller, cx.tool, given)
            .await?
        {
            cx.refuse(reason)?;
        }
        if self.must_confirm(cx.tool, given) {
            consent.require(cx.tool)?;
        }
        if cx.tool.writes() && !cx.is_dry_run() {
            record.announce_write(self.options.audit_check).await?;
        }
        (cx.tool.handler)(cx, given).await
    }
}

async fn explain_missing(cx: &Context<'_>, given: &Arguments, failure: Failure) -> Failure {
    let named = |kind| {
        let mut inputs = cx.tool.inputs.iter();
        let input = inputs.find(|input| input.target == Some(kind))?;
        given.get(input.name)?.as_str()
    };
    // One with a slash is a locator or a URL.
    if let Some(name) = named(TargetKind::Pipeline).filter(|name| !name.contains('/')) {
        return directory::explain_missing(cx.caller, name, failure).await;
    }
    let is_forges_own = cx.tool.needs == [Service::Forgejo] && failure.came_from_read();
    let Some(repository) = named(TargetKind::Repository).filter(|_| is_forges_own) else {
        return failure;
    };
    let number = given.get("number").and_then(Value::as_i64);
    let wants_pull = cx.tool.operations.iter().any(|it| it.contains("pull"));
    match directory::missing_on_forge(cx.caller, repository, number, wants_pull).await {
        Some(sentence) => failure.and(sentence),
        None => failure,
    }
}
