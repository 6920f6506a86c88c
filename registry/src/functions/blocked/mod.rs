//! `explain_blocked`: every reason why a pipeline is not running.

mod cause;
mod facts;

mod holds;
mod jobs;

mod server;
mod sources;
mod stages;
mod unseen;
mod untaken;
mod upstream;

use forgeline_delivery::{
    graph::Inputs,
    in_parallel,
    model::{Locator, State},
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use self::{
    cause::{Cause, Kind},
    facts::Facts,
};
use super::{
    named::{Named, after},
    question::{Next, conclude, counted, json_chars, listed, offered},
    run::{RunState, StageBrief, iso},
};
use crate::{context::Context, expanded::arguments::ExplainBlocked, failure::Result};

const MAX_IN_VERDICT: usize = 3;
const MAX_NEXT: usize = 5;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Blocked {
    verdict: String,
    pipeline: String,
    url: Option<String>,
    /// The run asked about, or else the latest; absent if it has never run.
    run: Option<RunSummary>,
    /// The widest first.
    causes: Vec<Cause>,
    /// What is also true, though it is not what stops the pipeline now.
    notes: Vec<String>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

#[derive(Serialize, JsonSchema)]
struct RunSummary {
    counter: i64,
    #[serde(flatten)]
    state: RunState,
    scheduled_at: Option<String>,
    stages: Vec<StageBrief>,
}

pub(crate) async fn explain(cx: &Context<'_>, given: ExplainBlocked) -> Result<Blocked> {
    let reader = cx.reader();
    let named = Named::read(reader, &given.name, given.counter, None).await?;
    let facts = Facts::read(cx, &named.locator).await?;
    // What feeds new runs cannot hold up one that exists and is not the latest.
    let is_latest = facts.subject().map(|run| run.counter) == facts.latest().map(|run| run.counter);
    let of_upstream = async {
        match is_latest {
            true => upstream::causes(&facts).await,
            false => Vec::new(),
        }
    };
    let (of_server, of_runs, of_jobs, of_upstream, sources) = tokio::join!(
        server::causes(&facts),
        Box::pin(stages::causes(&facts)),
        Box::pin(jobs::causes(&facts)),
        Box::pin(of_upstream),
        Box::pin(sources::Sources::read(&facts))
    );
    let mut causes: Vec<Cause> = [of_server, of_runs, of_jobs]
        .into_iter()
        .flatten()
        .collect();
    causes.extend(sources.causes(&facts).await);
    let mut notes = Vec::new();
    if is_latest {
        let graph = facts.graph.clone().unwrap_or_default();
        let inputs = Inputs::read(reader, &graph, &facts.name).await?;
        let waiting = inputs.untaken(&sources.materials);
        if !causes.iter().any(|cause| cause.stops_new_runs) {
            causes.extend(Box::pin(untaken::causes(&facts, &inputs, waiting)).await);
        } else if !waiting.is_empty() {
            notes.push(format!(
                "No run has taken {} yet.",
                untaken::described(&waiting)
            ));
        }
        causes.extend(of_upstream);
    } else {
        notes.push("This is not the latest run. Ask about the pipeline alone to see what holds up later ones.".to_owned());
        causes.retain(|cause| !cause.kind.spares_old_runs());
    }
    let is_active = facts.subject().is_some_and(|run| run.state().is_active());
    if is_active
        || !causes
            .iter()
            .all(|cause| cause.kind.is_minor() || cause.kind == Kind::FailedStage)
    {
        let minor = causes.extract_if(.., |cause| cause.kind.is_minor());
        notes.extend(minor.map(|cause| cause.summary));
    }
    in_parallel(causes.iter_mut().map(|cause| cause.apply_policy(cx))).await;
    causes.sort_by_key(|cause| cause.kind);
    Ok(answer(facts, named.preface.as_deref(), causes, notes))
}

fn answer(
    facts: Facts<'_>,
    preface: Option<&str>,
    mut causes: Vec<Cause>,
    notes: Vec<String>,
) -> Blocked {
    let cx = facts.cx;
    let run = facts.subject().map(|run| RunSummary {
        counter: run.counter,
        state: RunState::of(run),
        scheduled_at: run.scheduled_at.and_then(iso),
        stages: run.stages.iter().map(StageBrief::of).collect(),
    });
    let of_run = run.iter().filter_map(|run| {
        let arguments = json!({ "name": facts.name, "counter": run.counter });
        match run.state.state {
            state if state.is_red() => Some(Next::new(
                "diagnose_pipeline",
                arguments,
                "Find why it failed.",
            )),
            State::Running => Some(Next::new("wait_for_run", arguments, "Wait for its result.")),
            _ => None,
        }
    });
    let of_causes = causes
        .iter_mut()
        .flat_map(|cause| std::mem::take(&mut cause.next));
    let mut next = offered(cx, of_causes.chain(of_run));
    next.truncate(MAX_NEXT);
    let is_active = run.as_ref().is_some_and(|run| run.state.state.is_active());
    let locator = Locator::of_pipeline(&facts.name);
    let mut verdict = after(preface, verdict(&facts, run.as_ref(), &causes));
    let unchecked = conclude(facts.reader, &mut verdict);
    let mut answer = Blocked {
        verdict,
        url: locator.url(cx),
        pipeline: facts.name,
        run,
        causes,
        notes,
        unchecked,
        next,
    };
    if answer.causes.is_empty() && !is_active && !answer.verdict.contains("`unchecked`") {
        answer.verdict += match &answer.unchecked[..] {
            [] => "",
            [only] if only.starts_with("Maintenance") => {
                " Only an admin can rule out maintenance mode."
            }
            _ => " See `unchecked` for what could not be ruled out.",
        };
    }
    answer.fit(cx.budget());
    answer
}

fn verdict(facts: &Facts<'_>, run: Option<&RunSummary>, causes: &[Cause]) -> String {
    let name = &facts.name;
    let mut sentences: Vec<String> = Vec::new();
    let Some(RunSummary { counter, state, .. }) = run else {
        sentences.push(format!("{name} has never run."));
        if causes.is_empty() {
            sentences.push("Nothing was found that blocks it.".to_owned());
        }
        return with_causes(sentences, causes);
    };
    let is_stuck = |cause: &Cause| {
        matches!(
            cause.kind,
            Kind::AgentLost | Kind::JobRestarted | Kind::HungJob | Kind::NoAgent
        )
    };
    if state.state.is_active() && !causes.iter().any(is_stuck) {
        sentences.push(format!("{name}/{counter} is under way. {}.", state.summary));
        if causes.is_empty() {
            sentences.push("Nothing was found that blocks it.".to_owned());
        }
    } else if causes.is_empty() {
        let subject = Locator {
            counter: facts.asked,
            ..Locator::of_pipeline(name)
        };
        sentences.push(format!(
            "Nothing was found that blocks {subject}. Run {counter}: {}.",
            state.summary
        ));
    } else if causes.iter().all(|cause| cause.kind == Kind::FailedStage) {
        sentences.push(format!(
            "Nothing was found that blocks a new run of {name}."
        ));
    }
    with_causes(sentences, causes)
}

fn with_causes(mut sentences: Vec<String>, causes: &[Cause]) -> String {
    let (first, rest) = causes.split_at(causes.len().min(MAX_IN_VERDICT));
    sentences.extend(first.iter().map(|cause| cause.summary.clone()));
    if !rest.is_empty() {
        sentences.push(format!(
            "See `causes` for {}.",
            counted(rest.len(), "more cause")
        ));
    }
    sentences.join(" ")
}

impl Blocked {
    /// Drops whole causes, repeats of a kind first, and names what they were about.
    fn fit(&mut self, budget: usize) {
        const NOTE_CHARS: usize = 600;
        let mut dropped = Vec::new();
        while self.causes.len() > 1 && json_chars(self) + NOTE_CHARS > budget {
            let repeat = self
                .causes
                .windows(2)
                .rposition(|pair| pair[0].kind == pair[1].kind);
            let cause = self
                .causes
                .remove(repeat.map_or(self.causes.len() - 1, |index| index + 1));
            dropped.insert(
                0,
                cause
                    .locator
                    .unwrap_or_else(|| json!(cause.kind).to_string()),
            );
        }
        if !dropped.is_empty() {
            self.notes.push(format!(
                "Left out for size: {}, about {}. Ask about that pipeline or run to see them.",
                counted(dropped.len(), "cause"),
                listed(dropped, 8)
            ));
        }
    }
}
