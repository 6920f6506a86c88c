//! `list_deployments`: what went live, and when.

use std::cmp::Reverse;

use forgeline_delivery::{
    Reader,
    change::{Change, distinct},
    in_parallel,
    model::{Locator, Millis, Search, Span, short},
    timeline::{Deployment, Deployments, Timeline},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    change::title_of,
    dates::Dates,
    live::caveats,
    question::{Next, conclude, counted, json_chars, listed, offered},
    run::status_phrase,
};
use crate::{
    context::Context,
    expanded::arguments::ListDeployments,
    failure::{Failure, Result, unknown_among},
};

/// Each costs several requests, for its changes.
const PAGE: usize = 10;
const MAX_PIPELINES: usize = 100;
const MAX_CHANGES: usize = 8;
const MAX_FAILURES: usize = 5;
const MAX_NAMED: usize = 3;
/// Of a page's size, for all but its deployments.
const OTHER_CHARS: usize = 3500;

#[derive(Serialize, JsonSchema)]
pub(crate) struct Listing {
    verdict: String,
    /// The zone of plain days, and of these times.
    zone: String,
    /// The latest to start first.
    deployments: Vec<Entry>,
    /// Attempts to deploy in the same period that did not pass. Part of one may have gone live.
    failed_attempts: Option<Vec<String>>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Entry {
    /// pipeline/counter/stage/attempt, of the stage that deploys.
    locator: String,
    pipeline: String,
    counter: i64,
    label: Option<String>,
    kind: Kind,
    started_at: Option<String>,
    finished_at: Option<String>,
    /// Absent if no person started it, or a stage before it.
    approved_by: Option<String>,
    /// The earlier stage that they approved, if this one followed by itself.
    approved_stage: Option<String>,
    /// The run that was live before.
    replaced: Option<i64>,
    /// Whether it is the pipeline's last deployment.
    live: Option<bool>,
    /// Absent for a first deployment, and where they are not known.
    added: Option<Vec<Shipped>>,
    /// Taken out by a rollback, a revert or a force-push.
    removed: Option<Vec<Shipped>>,
    /// Changes beyond those listed; compare_runs has them all.
    more_changes: Option<usize>,
    url: Option<String>,
}

/// A pull request, or a commit outside any.
#[derive(Serialize, JsonSchema)]
struct Shipped {
    repository: String,
    pull_request: Option<i64>,
    /// The start of its SHA.
    commit: String,
    title: String,
    author: Option<String>,
}

impl From<&Change> for Shipped {
    fn from(change: &Change) -> Self {
        Self {
            repository: change.repository.clone(),
            pull_request: change.pull_request,
            commit: short(&change.commit).to_owned(),
            title: title_of(change),
            author: change.author.clone(),
        }
    }
}

/// `redeploy`: of the run that was live. `first`: of its pipeline. `unknown`: see `unchecked`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Deploy,
    Rollback,
    Redeploy,
    First,
    #[default]
    Unknown,
}

/// The last deployment of a page, in the order of the list.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
struct Position(Millis, String);

impl Position {
    fn of(deployment: &Deployment) -> Self {
        Self(
            deployment.attempt.started_at.unwrap_or_default(),
            deployment.pipeline.clone(),
        )
    }
}

pub(crate) async fn list(cx: &Context<'_>, given: ListDeployments) -> Result<Listing> {
    let reader = cx.reader();
    let dates = Dates::parse(
        given.since.as_deref(),
        given.until.as_deref(),
        given.zone.as_deref(),
    )?;
    let after: Option<Position> = cx.position()?;
    let span = Span {
        until: after
            .as_ref()
            .map(|it| it.0.saturating_add(1))
            .or(dates.span.until),
        ..dates.span
    };
    let (subject, all) = read(cx, &given, span).await?;
    let mut passes: Vec<&Deployment> = all.iter().flat_map(|it| &it.passes).collect();
    passes.retain(|it| after.as_ref().is_none_or(|after| Position::of(it) < *after));
    passes.sort_by_key(|it| Reverse(Position::of(it)));

    let entries = passes
        .iter()
        .take(PAGE)
        .map(|it| Box::pin(entry(cx, it, &all, &dates)));
    let mut entries = in_parallel(entries).await;
    while entries.len() > 1 && json_chars(&entries) + OTHER_CHARS > cx.budget() {
        entries.pop();
    }
    let last = (entries.len() < passes.len()).then(|| Position::of(passes[entries.len() - 1]));
    let period = Span {
        since: last.as_ref().map(|it| it.0),
        until: after.as_ref().map(|it| it.0),
    };
    let failed_attempts = failed_attempts(&all, period, &dates);
    let mut sentences = Vec::new();
    if after.is_none() && dates.span.until.is_none() {
        let doubts = all
            .iter()
            .filter_map(|it| it.live.as_ref())
            .flat_map(caveats);
        sentences.extend(doubts.take(MAX_NAMED));
    }
    let extent = match (&after, &last) {
        (None, None) => "",
        (None, Some(_)) => " are listed, and there are earlier ones",
        (Some(_), _) => " follow those already listed",
    };
    sentences.push(summary(
        &format!("{subject}{}", dates.phrase()),
        extent,
        &entries,
    ));
    if !failed_attempts.is_empty() {
        sentences.push(
            "Some attempts did not pass, and may have deployed a part; see `failed_attempts`."
                .to_owned(),
        );
    }
    if let Some(last) = last {
        cx.more(last);
    }
    let mut verdict = sentences.join(" ");
    Ok(Listing {
        unchecked: conclude(reader, &mut verdict),
        next: offered(cx, entries.iter().filter_map(all_changes).take(MAX_NAMED)),
        verdict,
        zone: dates.zone(),
        deployments: entries,
        failed_attempts: Some(failed_attempts).filter(|it| !it.is_empty()),
    })
}

/// "of shop-prod" or "in production", and each pipeline's deployments.
async fn read(
    cx: &Context<'_>,
    given: &ListDeployments,
    span: Span,
) -> Result<(String, Vec<Deployments>)> {
    let reader = cx.reader();
    let of_pipeline = async |name: &str| {
        let timeline = Timeline::read(reader, name).await?;
        // The last of the page before comes again, and one more shows that there is a next page.
        Result::<_>::Ok(Box::pin(timeline.deployments(span, PAGE + 2)).await)
    };
    match (&given.name, &given.environment) {
        (Some(name), None) => {
            let name = Locator::parse(cx, name)?.pipeline;
            Ok((format!("of {name}"), vec![of_pipeline(&name).await?]))
        }
        (None, Some(environment)) => {
            let names = pipelines_in(reader, environment).await?;
            let all = in_parallel(names.iter().map(|name| of_pipeline(name))).await;
            let all = (names.iter().zip(all)).filter_map(|(name, read)| {
                reader.gaps.ok(format!("The deployments of {name}"), read)
            });
            let subject = format!(
                "in {environment} ({} that you can see)",
                counted(names.len(), "pipeline")
            );
            Ok((subject, all.collect()))
        }
        _ => Err(Failure::usage(
            "Give either `name`, for one pipeline, or `environment`.",
        )),
    }
}

async fn pipelines_in(reader: &Reader, environment: &str) -> Result<Vec<String>> {
    let graph = reader.graph().await?;
    let members = graph.nodes().filter(|node| {
        (node.environment.as_ref()).is_some_and(|own| own.eq_ignore_ascii_case(environment))
    });
    let mut names: Vec<String> = members.map(|node| node.name.clone()).collect();
    if names.is_empty() {
        let known = distinct(graph.nodes().filter_map(|node| node.environment.as_ref()));
        return Err(Failure::not_found(format!(
            "No pipeline that you can see is in an environment `{environment}`.{}",
            unknown_among(environment, known.iter().map(String::as_str))
        )));
    }
    if names.len() > MAX_PIPELINES {
        let subject = format!(
            "The deployments of {}",
            listed(names.split_off(MAX_PIPELINES), MAX_NAMED)
        );
        reader.gaps.note(
            subject,
            format!("one call reads {MAX_PIPELINES} pipelines; ask for each by `name`."),
        );
    }
    Ok(names)
}

async fn entry(
    cx: &Context<'_>,
    deployment: &Deployment,
    all: &[Deployments],
    dates: &Dates,
) -> Entry {
    let (
        reader,
        Deployment {
            pipeline,
            attempt,
            replaced,
        },
    ) = (cx.reader(), deployment);
    let locator = attempt.locator(pipeline);
    let is_live = (all.iter().filter_map(|it| it.live.as_ref()))
        .any(|it| it.attempt.locator(&it.run.name) == locator);
    let known = Entry {
        locator: locator.to_string(),
        pipeline: pipeline.clone(),
        counter: attempt.run,
        started_at: attempt.started_at.and_then(|at| dates.show(at)),
        replaced: replaced.found().copied(),
        live: is_live.then_some(true),
        url: locator.url(cx),
        ..Entry::default()
    };
    let rollout = deployment.rollout(reader).await;
    let Some(rollout) = reader
        .gaps
        .ok(format!("The approver and changes of {locator}"), rollout)
    else {
        return known;
    };
    let whole = reader
        .attempt(&rollout.run, &attempt.stage, attempt.counter)
        .await;
    let whole = reader.gaps.ok(format!("When {locator} ended"), whole);
    let (approved_by, gate) = deployment.approval(&rollout.run).unzip();
    let difference = rollout.difference.as_ref();
    let first = |changes: &[Change]| {
        changes
            .iter()
            .take(MAX_CHANGES)
            .map(Shipped::from)
            .collect::<Vec<_>>()
    };
    // An empty list would say that there were none.
    let if_known =
        |list: &Vec<Shipped>| !list.is_empty() || difference.is_some_and(|it| !it.is_partial);
    let beyond = |changes: &[Change]| changes.len().saturating_sub(MAX_CHANGES);
    Entry {
        label: rollout
            .run
            .label
            .clone()
            .filter(|label| *label != attempt.run.to_string()),
        kind: match replaced {
            Search::Found(_) if rollout.is_rollback => Kind::Rollback,
            Search::Found(run) if *run == attempt.run => Kind::Redeploy,
            Search::Found(_) => Kind::Deploy,
            Search::Absent => Kind::First,
            Search::Unknown => Kind::Unknown,
        },
        finished_at: whole.and_then(|it| dates.show(it.ended_at?)),
        approved_by: approved_by.map(str::to_owned),
        approved_stage: gate
            .filter(|gate| *gate != attempt.stage)
            .map(str::to_owned),
        added: difference.map(|it| first(&it.added)).filter(if_known),
        removed: difference.map(|it| first(&it.removed)).filter(if_known),
        more_changes: difference
            .map(|it| beyond(&it.added) + beyond(&it.removed))
            .filter(|count| *count > 0),
        ..known
    }
}

fn failed_attempts(all: &[Deployments], period: Span, dates: &Dates) -> Vec<String> {
    let failures = all
        .iter()
        .flat_map(|it| it.failures.iter().map(|failure| (&it.pipeline, failure)));
    let mut failures: Vec<_> = failures
        .filter_map(|(name, it)| Some((it.started_at?, name, it)))
        .collect();
    failures.retain(|(at, ..)| period.contains(*at));
    failures.sort_by_key(|(at, ..)| Reverse(*at));
    let described = failures.iter().take(MAX_FAILURES).map(|(at, name, it)| {
        let at = dates.show(*at).unwrap_or_default();
        format!(
            "{} {}; it started at {at}.",
            it.locator(name),
            status_phrase(&it.result)
        )
    });
    let rest = failures
        .len()
        .checked_sub(MAX_FAILURES)
        .filter(|rest| *rest > 0);
    described
        .chain(rest.map(|rest| format!("And {rest} earlier; a shorter span shows them.")))
        .collect()
}

fn summary(subject: &str, extent: &str, entries: &[Entry]) -> String {
    let Some(latest) = entries.first() else {
        return format!("No deployment {subject} was found.");
    };
    let by = |it: &Entry| {
        it.approved_by
            .as_ref()
            .map(|by| format!(", approved by {by}"))
            .unwrap_or_default()
    };
    let at = |it: &Entry| it.started_at.clone().unwrap_or_default();
    let mut summary = format!(
        "{} {subject}{extent}. The latest of them is {} at {}{}.",
        counted(entries.len(), "deployment"),
        latest.locator,
        at(latest),
        by(latest)
    );
    let rollbacks = entries
        .iter()
        .filter(|it| it.kind == Kind::Rollback)
        .map(|it| {
            let replaced = it.replaced.unwrap_or_default();
            format!(
                "{} from run {replaced} to run {} at {}",
                it.pipeline,
                it.counter,
                at(it)
            )
        });
    match listed(rollbacks, MAX_NAMED) {
        none if none.is_empty() => {}
        rollbacks => summary += &format!(" Rolled back: {rollbacks}."),
    }
    summary
}

fn all_changes(entry: &Entry) -> Option<Next> {
    entry.more_changes?;
    let arguments = json!({ "name": entry.pipeline, "from": entry.replaced?, "to": entry.counter });
    Some(Next::new(
        "compare_runs",
        arguments,
        format!("All the changes of {}.", entry.locator),
    ))
}
