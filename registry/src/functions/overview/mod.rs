//! `get_overview`: all that needs an eye, in a fixed number of requests however large the server.

mod entry;
mod page;
mod past;
mod retries;
mod scope;
mod sections;
mod server;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use self::{
    entry::Entry,
    page::{Page, Section},
    past::Past,
    scope::Scope,
    sections::Sections,
    server::{LostAgent, ServerError},
};
use super::{
    health,
    question::{Next, Unchecked, counted, json_chars, listed, offered},
    queue::{self, QueuedJob},
    run::{Dashboard, State},
};
use crate::{context::Context, expanded::arguments::GetOverview, failure::Result};

const MOST_IN_VERDICT: usize = 5;
/// Room for `next`, and for what reading the past adds to `unchecked`.
const RESERVED_CHARS: usize = 900;

#[derive(Default, Serialize, JsonSchema)]
pub(crate) struct Overview {
    verdict: String,
    /// Of all pages together. A pipeline can be in several sections.
    counts: Counts,
    /// Each section has the newest first, and is left out when this page has nothing of it.
    red: Option<Vec<Entry>>,
    queued: Option<Vec<Entry>>,
    running: Option<Vec<Entry>>,
    waiting: Option<Vec<Entry>>,
    locked: Option<Vec<Entry>>,
    paused: Option<Vec<Entry>>,
    cancelled: Option<Vec<Entry>>,
    never_ran: Option<Vec<Entry>>,
    server_errors: Option<Vec<ServerError>>,
    lost_agents: Option<Vec<LostAgent>>,
    unchecked: Vec<String>,
    next: Vec<Next>,
}

/// A count that could not be checked is left out.
#[derive(Default, Serialize, JsonSchema)]
struct Counts {
    pipelines: usize,
    passed: usize,
    red: usize,
    queued: Option<usize>,
    running: usize,
    waiting: usize,
    locked: usize,
    paused: usize,
    cancelled: usize,
    never_ran: usize,
    server_errors: Option<usize>,
    lost_agents: Option<usize>,
}

pub(crate) async fn overview(cx: &Context<'_>, given: GetOverview) -> Result<Overview> {
    let named = scope::named(cx, given.name.as_deref()).await?;
    let (read, jobs, agents, messages, failures) = tokio::join!(
        Dashboard::with_hidden(cx, |_| true),
        queue::jobs(cx),
        queue::agents(cx),
        health::read(cx),
        retries::last_failures(cx)
    );
    let (dashboard, hidden) = read?;
    let unchecked = Unchecked::default();
    let scope = Scope::new(&given, &named, &dashboard, &hidden, &unchecked)?;
    let mut jobs = unchecked.ok("Which jobs are queued, so `running` includes them", jobs);
    let agents = unchecked.ok("The agents", agents);
    let messages = unchecked.ok("Server errors", messages);
    let failures = unchecked.ok("Whether a rerun of an older run failed", failures);
    let failures = failures.unwrap_or_default();
    jobs.iter_mut()
        .for_each(|jobs| jobs.retain(|job| scope.has(&job.locator.pipeline)));
    let may_be_admin = dashboard
        .pipelines
        .iter()
        .all(|pipeline| pipeline.can_administer != Some(false));
    let mut past = Past::new(cx, &unchecked);
    let (maintenance, (), (), retried) = tokio::join!(
        health::maintenance(cx, may_be_admin, &unchecked),
        mark_elastic(cx, jobs.as_deref_mut().unwrap_or_default(), &unchecked),
        past.read_behind_gates(&scope.shown),
        retries::read(cx, &scope.shown, &failures, &unchecked)
    );
    let mut sections = Sections::sort(
        cx,
        &scope,
        jobs.as_deref(),
        agents.as_deref(),
        &past,
        &retried,
    );
    let mut errors = Section::new(
        "server_errors",
        messages.iter().flatten().map(ServerError::keyed),
    );
    let mut lost = Section::new(
        "lost_agents",
        agents.iter().flatten().filter_map(LostAgent::keyed),
    );
    let counts = Counts {
        pipelines: scope.shown.len(),
        passed: sections.passed,
        red: sections.red.len(),
        queued: jobs.is_some().then(|| sections.queued.len()),
        running: sections.running.len(),
        waiting: sections.waiting.len(),
        locked: sections.locked.len(),
        paused: sections.paused.len(),
        cancelled: sections.cancelled.len(),
        never_ran: sections.never_ran.len(),
        server_errors: messages.is_some().then(|| errors.len()),
        lost_agents: agents.is_some().then(|| lost.len()),
    };
    let alarm = maintenance
        .map(|on| format!("{} ", on.summary))
        .unwrap_or_default();
    let mut answer = Overview {
        verdict: alarm + &verdict(&scope, &sections, &counts, &errors, &lost),
        counts,
        ..Overview::default()
    };
    let mut lists = sections.lists();
    lists.extend([&mut errors as &mut dyn Page, &mut lost]);
    let room = cx
        .budget()
        .saturating_sub(json_chars(&answer) + RESERVED_CHARS);
    page::fit(cx, lists, given.only.as_deref(), room)?;
    past.date(&mut sections).await;
    answer.next = next(cx, &sections);
    Ok(Overview {
        red: sections.red.into_list(),
        queued: sections.queued.into_list(),
        running: sections.running.into_list(),
        waiting: sections.waiting.into_list(),
        locked: sections.locked.into_list(),
        paused: sections.paused.into_list(),
        cancelled: sections.cancelled.into_list(),
        never_ran: sections.never_ran.into_list(),
        server_errors: errors.into_list(),
        lost_agents: lost.into_list(),
        unchecked: unchecked.into_list(),
        ..answer
    })
}

/// Only a job without resources can be elastic, so the structure is often not needed.
async fn mark_elastic(cx: &Context<'_>, jobs: &mut [QueuedJob], unchecked: &Unchecked) {
    if jobs.iter().all(|job| !job.needs.resources.is_empty()) {
        return;
    }
    let read = async {
        Result::Ok(
            cx.gocd()?
                .get_pipeline_structure()
                .send()
                .await?
                .decode()
                .await?,
        )
    };
    let Some(structure) = unchecked.ok("Which queued jobs need an elastic agent", read.await)
    else {
        return;
    };
    for job in jobs {
        let mut outlines = structure.groups.iter().flat_map(|group| &group.pipelines);
        let outline =
            outlines.find(|outline| outline.name.eq_ignore_ascii_case(&job.locator.pipeline));
        job.needs.elastic = outline.is_some_and(|outline| queue::is_elastic(outline, &job.locator));
    }
}

fn verdict(
    scope: &Scope<'_>,
    sections: &Sections,
    counts: &Counts,
    errors: &Section<ServerError>,
    lost: &Section<LostAgent>,
) -> String {
    let part = |section: &Section<Entry>| {
        let names = listed(section.items().map(|entry| &entry.name), MOST_IN_VERDICT);
        (section.len() > 0).then(|| {
            format!(
                "{} {} ({names})",
                section.len(),
                section.name.replace('_', " ")
            )
        })
    };
    let mut parts: Vec<String> = sections.all().into_iter().filter_map(part).collect();
    parts.push(format!("{} passed", counts.passed));
    let mut sentences = vec![format!(
        "Of {}: {}.",
        counted(counts.pipelines, "pipeline"),
        parts.join(", ")
    )];
    if scope.hidden > 0 {
        sentences.push(format!("Your dashboard view hides {} more.", scope.hidden));
    }
    if errors.len() > 0 {
        let count = errors
            .items()
            .filter(|error| error.level == "ERROR")
            .count();
        let warnings = counted(errors.len() - count, "warning");
        sentences.push(format!(
            "The server reports {} and {warnings}.",
            counted(count, "error")
        ));
    }
    if lost.len() > 0 {
        let names = listed(lost.items().map(|agent| &agent.hostname), MOST_IN_VERDICT);
        sentences.push(format!("{}: {names}.", counted(lost.len(), "lost agent")));
    }
    if [counts.queued, counts.server_errors, counts.lost_agents].contains(&None) {
        sentences.push("Some of it could not be checked; see `unchecked`.".to_owned());
    }
    sentences.join(" ")
}

fn next(cx: &Context<'_>, sections: &Sections) -> Vec<Next> {
    let first = |section: &Section<Entry>, tool: &str, why: &str| {
        let entry = section.items().next()?;
        let mut arguments = json!({ "name": entry.name });
        if entry.is_retry {
            arguments["counter"] = entry.counter.into();
        }
        Some(Next::new(tool, arguments, why))
    };
    let stuck = sections
        .locked
        .items()
        .find(|entry| !entry.state.is_some_and(State::is_active));
    let calls = [
        first(
            &sections.red,
            "diagnose_pipeline",
            "Find why it is red; likewise for the others.",
        ),
        first(
            &sections.queued,
            "explain_blocked",
            "See the agents that come close, and the remedy.",
        ),
        first(
            &sections.waiting,
            "compare_runs",
            "See what the approval would ship.",
        ),
        stuck.map(|entry| {
            Next::new(
                "explain_blocked",
                json!({ "name": entry.name }),
                "See how to release the lock.",
            )
        }),
    ];
    offered(cx, calls.into_iter().flatten())
}
