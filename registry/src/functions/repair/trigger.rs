//! `trigger_pipeline`. GoCD's 202 names no run and promises none, so the run is looked for.

use std::time::Duration;

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{HealthMessage, PipelineInstance},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};

use super::{latest, options};
use crate::{
    context::Context,
    expanded::arguments::TriggerPipeline,
    failure::{Failure, Result},
    functions::{
        health::{self, Trouble},
        locator::Locator,
        question::{Next, listed, offered},
        run::{self, Gates, LEAST_PAGE, Standing, State},
    },
};

/// GoCD polls the materials first, and then empties its queue every few seconds.
const PATIENCE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

#[derive(Serialize, JsonSchema)]
pub(crate) struct Triggered {
    /// Whether a run that you forced has appeared. Don't trigger again only because it is false.
    ok: bool,
    detail: Option<String>,
    outcome: Outcome,
    /// The new run. It is inferred: GoCD does not say which run a trigger made.
    counter: Option<i64>,
    /// The runs that fit equally, when the outcome is `ambiguous`.
    candidates: Option<Vec<i64>>,
    state: Option<State>,
    url: Option<String>,
    next: Vec<Next>,
}

/// `accepted`: no run yet, but one may come. `failed`: GoCD accepted the request, then gave up.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Started,
    Ambiguous,
    Accepted,
    Failed,
}

pub(crate) async fn trigger(cx: &Context<'_>, given: TriggerPipeline) -> Result<Triggered> {
    let name = &given.name;
    let (history, messages) = tokio::join!(
        run::history_page(cx, name, LEAST_PAGE, None),
        health::read(cx)
    );
    let runs = history?.runs;
    let body = options::request(cx, &given, &runs).await?;
    warn_of_gates(cx, &runs).await;
    if cx.is_dry_run() {
        match &messages {
            Ok(messages) => warn_of_materials(cx, name, messages),
            Err(failure) => cx.warn(format!(
                "Could not check whether GoCD can read the materials. {failure}"
            )),
        }
        foresee(cx, name, &runs).await?;
    }
    if let Some(run) = runs.first() {
        let pins = body.as_ref().and_then(|body| body.materials.as_deref());
        let allowed = given.allow.as_deref().unwrap_or_default();
        latest::check(cx, run, pins.unwrap_or_default(), allowed).await?;
    }
    let mut request = cx.gocd()?.schedule_pipeline().pipeline_name(name);
    if let Some(body) = body {
        request = request.body(body);
    }
    match request.send().await {
        Ok(reply) => drop(reply.decode().await?),
        Err(error) => return Err(with_lock_holder(error.into(), &runs)),
    }
    let mut watch = Watch {
        name,
        newest: runs.first().map_or(0, |run| run.counter),
        messages: messages.ok(),
        unread: None,
    };
    let deadline = Instant::now() + PATIENCE;
    let mut answer = match timeout_at(deadline, watch.until_it_shows(cx)).await {
        Ok(answer) => answer,
        Err(_) => watch.nothing_yet(),
    };
    answer.next = offered(cx, answer.next);
    Ok(answer)
}

/// GoCD says that a locked pipeline "is running", even when the run failed long ago.
fn with_lock_holder(failure: Failure, runs: &[PipelineInstance]) -> Failure {
    let is_locked = failure.is(ErrorKind::Conflict) && failure.message.contains(" is locked ");
    match run::lock_holder(runs).filter(|_| is_locked) {
        Some(holder) => failure.and(format!(
            "Run {} holds the lock: {}. explain_blocked says how to release it.",
            holder.counter,
            Standing::of(holder, &Gates::seen_in(runs)).summary
        )),
        None => failure,
    }
}

async fn warn_of_gates(cx: &Context<'_>, runs: &[PipelineInstance]) {
    let gates = Gates::learn(cx, runs).await;
    if let Some((waiting, gate)) = run::waiting_at_gates(runs, &gates).first() {
        cx.warn(format!(
            "{}/{} is waiting for approval of `{}`. A trigger makes another run and does not open that gate; run_stage does.",
            waiting.name, waiting.counter, gate.name
        ));
    }
}

fn warn_of_materials(cx: &Context<'_>, name: &str, messages: &[HealthMessage]) {
    let is_unread = |message: &&_| health::trouble(message, name) == Some(Trouble::Material);
    if let Some(message) = messages.iter().find(is_unread) {
        cx.warn(format!(
            "GoCD cannot read a material, so a trigger would most likely make no run: {}.",
            health::material_fault(message)
        ));
    }
}

/// What GoCD itself would refuse. A real call leaves that to GoCD.
async fn foresee(cx: &Context<'_>, name: &str, runs: &[PipelineInstance]) -> Result<()> {
    let status = super::status(cx, name).await.unwrap_or_else(|failure| {
        cx.warn(format!("Could not check for a pause or a lock. {failure}"));
        None
    });
    let Some(status) = status.filter(|status| !status.schedulable) else {
        return Ok(());
    };
    let busy = runs.iter().find_map(|run| {
        let first = run.stages.first().filter(|first| run::is_active(first))?;
        Some(run::stage_locator(run, first))
    });
    cx.refuse(match busy {
        _ if status.paused => super::paused(name, &status),
        Some(first) => format!("The first stage is still running, in {first}."),
        None if status.locked => match run::lock_holder(runs) {
            Some(holder) => format!("`{name}` is locked by run {}.", holder.counter),
            None => format!("`{name}` is locked by an earlier run."),
        },
        None => format!(
            "GoCD says that you cannot trigger `{name}` now: you may not operate its first stage, another trigger is pending, or the server's disk is full."
        ),
    })
}

struct Watch<'a> {
    name: &'a str,
    /// The newest run that is known not to be this trigger's.
    newest: i64,
    /// The health messages from before the trigger, if they could be read.
    messages: Option<Vec<HealthMessage>>,
    /// Why the last look at the history failed.
    unread: Option<String>,
}

impl Watch<'_> {
    async fn until_it_shows(&mut self, cx: &Context<'_>) -> Triggered {
        let mut pause = FIRST_PAUSE;
        loop {
            sleep(pause).await;
            if let Some(answer) = self.new_run(cx).await {
                return answer;
            }
            if let Some(reason) = self.new_error(cx).await {
                let detail =
                    format!("GoCD accepted the trigger, but made no run. It reports: {reason}");
                let next = Next::new(
                    "explain_blocked",
                    json!({ "name": self.name }),
                    "Find what is in the way.",
                );
                return Triggered::without_run(Outcome::Failed, detail, vec![next]);
            }
            cx.progress("Accepted; waiting for the run to appear").await;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE);
        }
    }

    async fn new_run(&mut self, cx: &Context<'_>) -> Option<Triggered> {
        let page = run::history_page(cx, self.name, LEAST_PAGE, None).await;
        self.unread = page.as_ref().err().map(ToString::to_string);
        let runs = page.ok()?.runs;
        let own: Vec<&PipelineInstance> = runs
            .iter()
            .rev()
            .filter(|run| run.counter > self.newest && is_forced_by(run, &cx.caller.login))
            .collect();
        match own[..] {
            [] => {
                self.newest = self.newest.max(runs.first()?.counter);
                None
            }
            [run] => Some(Triggered::started(cx, run)),
            _ => Some(Triggered::ambiguous(&own)),
        }
    }

    async fn new_error(&self, cx: &Context<'_>) -> Option<String> {
        let before = self.messages.as_ref()?;
        let now = health::read(cx).await.ok()?;
        let error = now.iter().find(|message| {
            let trouble = health::trouble(message, self.name);
            matches!(trouble, Some(Trouble::Trigger | Trouble::Stage)) && !before.contains(message)
        });
        error.map(health::sentence)
    }

    fn nothing_yet(&self) -> Triggered {
        let seen = match &self.unread {
            Some(reason) => format!("its history could not be read ({reason})"),
            None => format!(
                "no run forced by you appeared within {} s; a slow material can take longer",
                PATIENCE.as_secs()
            ),
        };
        let detail = format!(
            "GoCD accepted the trigger of `{}`, but {seen}. Don't trigger it again yet: the run may still come.",
            self.name
        );
        let wait = wait_for(
            self.name,
            self.newest + 1,
            "Wait for the next run, and see whether `triggered_by` is you.",
        );
        let explain = Next::new(
            "explain_blocked",
            json!({ "name": self.name }),
            "If no run comes, find out why.",
        );
        Triggered::without_run(Outcome::Accepted, detail, vec![wait, explain])
    }
}

/// A timer's run is forced too, but `timer` approves it.
fn is_forced_by(run: &PipelineInstance, login: &str) -> bool {
    run.build_cause.as_ref().is_some_and(|cause| {
        let approver = cause.approver.as_deref().unwrap_or_default();
        cause.trigger_forced == Some(true) && approver.to_lowercase() == login.to_lowercase()
    })
}

fn wait_for(name: &str, counter: i64, why: &str) -> Next {
    Next::new(
        "wait_for_run",
        json!({ "name": name, "counter": counter }),
        why,
    )
}

impl Triggered {
    fn without_run(outcome: Outcome, detail: String, next: Vec<Next>) -> Self {
        Self {
            ok: false,
            detail: Some(detail),
            outcome,
            counter: None,
            candidates: None,
            state: None,
            url: None,
            next,
        }
    }

    fn started(cx: &Context<'_>, run: &PipelineInstance) -> Self {
        let detail = format!(
            "Started {} #{}. That this run is yours is inferred: it is the only new one forced by {}.",
            run.name, run.counter, cx.caller.login
        );
        let next = wait_for(&run.name, run.counter, "Wait for its result.");
        Self {
            ok: true,
            counter: Some(run.counter),
            state: Some(Standing::of(run, &Gates::default()).state),
            url: Locator::of_run(&run.name, run.counter).url(cx),
            ..Self::without_run(Outcome::Started, detail, vec![next])
        }
    }

    fn ambiguous(runs: &[&PipelineInstance]) -> Self {
        let counters: Vec<i64> = runs.iter().map(|run| run.counter).collect();
        let detail = format!(
            "GoCD accepted the trigger, but which run it made is ambiguous: {} are all new and forced under your login.",
            listed(&counters, LEAST_PAGE)
        );
        let next = runs
            .iter()
            .map(|run| wait_for(&run.name, run.counter, "It may be yours."));
        Self {
            ok: true,
            candidates: Some(counters),
            ..Self::without_run(Outcome::Ambiguous, detail, next.collect())
        }
    }
}
