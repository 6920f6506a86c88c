//! `trigger_pipeline`. GoCD's 202 names no run and promises none, so the run is looked for.

use std::{sync::Arc, time::Duration};

use forgeline_delivery::{
    FIRST_PAGE,
    graph::SetOff,
    model::{Run, Search, ServerMessage, State, Trouble, run_counter_in},
    timeline::{Timeline, busy_with, waiting_at_gates},
};
use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout_at};

use super::{latest, options, purged, set_off};
use crate::{
    context::Context,
    expanded::arguments::TriggerPipeline,
    failure::{Failure, Result},
    functions::{
        health,
        question::{Next, could_not_check, listed, offered},
        run::{StateSchema, summary},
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
    #[schemars(with = "Option<StateSchema>")]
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
    let (name, reader) = (&given.name, cx.reader());
    let (timeline, messages) = tokio::join!(Timeline::read(reader, name), reader.server_messages());
    let timeline = timeline?;
    let (runs, body) = (&timeline.runs, options::request(cx, &given).await?);
    let pins = body
        .as_ref()
        .and_then(|body| body.materials.as_deref())
        .unwrap_or_default();
    warn_of_gates(cx, runs);
    if cx.is_dry_run() {
        let messages = reader
            .gaps
            .ok("Whether GoCD can read the materials", messages.clone());
        warn_of_materials(cx, name, &messages.unwrap_or_default());
        foresee(cx, &timeline).await?;
    }
    set_off::announce(cx, &Box::pin(SetOff::of_trigger(reader, name)).await)?;
    let upstream = pins.iter().map(|pin| pin.revision.clone());
    purged::warn(
        cx,
        upstream.filter(|it| run_counter_in(it).is_some()).collect(),
    )
    .await;
    // No guard rests on these reads.
    (reader.gaps.take().iter()).for_each(|gap| cx.warn(could_not_check(gap)));
    if let Some(run) = runs.first() {
        let allowed = given.allow.as_deref().unwrap_or_default();
        latest::check(cx, run, pins, allowed).await?;
    }

    let mut request = cx.gocd()?.schedule_pipeline().pipeline_name(name);
    if let Some(body) = body {
        request = request.body(body);
    }
    match request.send().await {
        Ok(reply) => drop(reply.decode().await?),
        Err(error) => return Err(with_lock_holder(error.into(), &timeline).await),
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
async fn with_lock_holder(failure: Failure, timeline: &Timeline<'_>) -> Failure {
    if failure.is(ErrorKind::Conflict)
        && failure.message.contains(" is locked ")
        && let Search::Found(lock) = timeline.lock().await
    {
        let (holder, state) = (lock.run.counter, summary(&lock.run));
        return failure.and(format!(
            "Run {holder} holds the lock: {state}. explain_blocked says how to release it."
        ));
    }
    failure
}

fn warn_of_gates(cx: &Context<'_>, runs: &[Arc<Run>]) {
    if let Some((waiting, gate)) = waiting_at_gates(runs).first() {
        cx.warn(format!(
            "{} is waiting for approval of `{}`. A trigger makes another run and does not open that gate; run_stage does.",
            waiting.locator(), gate.name
        ));
    }
}

fn warn_of_materials(cx: &Context<'_>, name: &str, messages: &[ServerMessage]) {
    let is_unread = |message: &&ServerMessage| message.trouble(name) == Some(Trouble::Material);
    if let Some(message) = messages.iter().find(is_unread) {
        cx.warn(format!(
            "GoCD cannot read a material, so a trigger would most likely make no run: {}.",
            health::material_fault(message)
        ));
    }
}

/// What GoCD itself would refuse. A real call leaves that to GoCD.
async fn foresee(cx: &Context<'_>, timeline: &Timeline<'_>) -> Result<()> {
    let name = &timeline.pipeline;
    let status = cx
        .reader()
        .gaps
        .ok("For a pause or a lock", super::status(cx, name).await);
    let Some(holds) = status
        .flatten()
        .filter(|it| !it.is_schedulable)
        .map(|it| it.holds)
    else {
        return Ok(());
    };
    let first = timeline.latest().and_then(|run| run.stages.first());
    let busy = first.and_then(|first| busy_with(&timeline.runs, &first.name));
    cx.refuse(match (&holds.pause, busy) {
        (Some(pause), _) => super::paused(name, pause),
        (_, Some((run, first))) => format!("The first stage is still running, in {}.", run.locator_of(first)),
        _ if holds.locked => match timeline.lock().await {
            Search::Found(lock) => format!("`{name}` is locked by run {}.", lock.run.counter),
            _ => format!("`{name}` is locked by an earlier run."),
        },
        _ => format!(
            "GoCD says that you cannot trigger `{name}` now: you may not operate its first stage, another trigger is pending, or the server's disk is full."
        ),
    })
}

struct Watch<'a> {
    name: &'a str,
    /// The newest run that is known not to be this trigger's.
    newest: i64,
    /// The health messages from before the trigger, if they could be read.
    messages: Option<Arc<[ServerMessage]>>,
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
        let page = cx.reader().bare_page(self.name, FIRST_PAGE, None).await;
        self.unread = page.as_ref().err().map(ToString::to_string);
        let runs = page.ok()?.0;
        let own: Vec<&Run> = runs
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
        let now = cx.new_reader().server_messages().await.ok()?;
        // A standing error is posted anew at each poll, with another time.
        let error = (now.iter())
            .find(|it| self.is_failure(it) && !before.iter().any(|old| old.repeats(it)));
        error.map(health::sentence)
    }

    fn is_failure(&self, message: &ServerMessage) -> bool {
        matches!(
            message.trouble(self.name),
            Some(Trouble::Trigger | Trouble::Stage)
        )
    }

    fn nothing_yet(&self) -> Triggered {
        let seen = match &self.unread {
            Some(reason) => format!("its history could not be read ({reason})"),
            None => format!(
                "no run forced by you appeared within {} s; a slow material can take longer",
                PATIENCE.as_secs()
            ),
        };
        let standing = self
            .messages
            .iter()
            .flat_map(|all| all.iter())
            .find(|it| self.is_failure(it));
        let standing = standing.map(|it| {
            format!(
                " GoCD has reported since before it: {}",
                health::sentence(it)
            )
        });
        let detail = format!(
            "GoCD accepted the trigger of `{}`, but {seen}. Don't trigger it again yet: the run may still come.{}",
            self.name,
            standing.unwrap_or_default()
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
fn is_forced_by(run: &Run, login: &str) -> bool {
    let by = run.trigger.by.as_deref().unwrap_or_default();
    run.trigger.is_forced && by.to_lowercase() == login.to_lowercase()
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

    fn started(cx: &Context<'_>, run: &Run) -> Self {
        let detail = format!(
            "Started {} #{}. That this run is yours is inferred: it is the only new one forced by {}.",
            run.name, run.counter, cx.caller.login
        );
        let next = wait_for(&run.name, run.counter, "Wait for its result.");
        Self {
            ok: true,
            counter: Some(run.counter),
            state: Some(run.state()),
            url: run.locator().url(cx),
            ..Self::without_run(Outcome::Started, detail, vec![next])
        }
    }

    fn ambiguous(runs: &[&Run]) -> Self {
        let counters: Vec<i64> = runs.iter().map(|run| run.counter).collect();
        let detail = format!(
            "GoCD accepted the trigger, but which run it made is ambiguous: {} are all new and forced under your login.",
            listed(&counters, FIRST_PAGE)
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
