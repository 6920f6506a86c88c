//! `get_overview`: all that needs an eye, in a fixed number of requests however large the server.

mod entry;
mod page;
mod past;
mod related;
mod scope;
mod sections;
mod server;

use forgeline_delivery::model::{QueuedJob, State};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use self::{
    entry::Entry,
    page::{Page, Section},
    past::Past,
    related::Related,
    scope::Scope,
    sections::Sections,
    server::{LostAgent, ServerError},
};
use super::{
    health,
    question::{Next, conclude, counted, json_chars, listed, offered},
};
use crate::{context::Context, expanded::arguments::GetOverview, failure::Result};

const MAX_IN_VERDICT: usize = 5;
/// Room for `next`, and for what reading the past adds to `unchecked`.
const RESERVED_CHARS: usize = 1100;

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
    let (reader, gaps) = (cx.reader(), &cx.reader().gaps);
    let (read, jobs, agents, messages, attempts) = tokio::join!(
        reader.with_hidden(reader.dashboard()),
        Box::pin(reader.queue()),
        reader.agents(),
        reader.server_messages(),
        reader.last_attempts()
    );
    let (dashboard, hidden) = read?;
    let scope = Scope::new(&given, &named, &dashboard, &hidden, gaps)?;
    let jobs = gaps.ok("Which jobs are queued, so `running` includes them", jobs);
    let in_scope = |jobs: &[QueuedJob]| -> Vec<QueuedJob> {
        jobs.iter()
            .filter(|job| scope.has(&job.locator.pipeline))
            .cloned()
            .collect()
    };
    let jobs = jobs.as_deref().map(in_scope);
    let agents = gaps.ok("The agents, so `running` includes queued runs", agents);
    let messages = gaps.ok("Server errors", messages);
    let attempts = gaps.ok("Whether a rerun of an older run failed", attempts);
    let may_be_admin = (dashboard.pipelines.iter()).all(|it| it.can_administer != Some(false));
    let (maintenance, past) = tokio::join!(
        reader.maintenance(may_be_admin),
        Box::pin(Past::read(cx, &scope, attempts.unwrap_or_default()))
    );
    let mut sections = Sections::sort(cx, &scope, jobs.as_deref(), agents.as_deref(), &past);
    let related = Related::to(&given, &scope, jobs.as_deref());
    let (own_messages, other_messages): (Vec<_>, Vec<_>) =
        (messages.iter().flat_map(|all| all.iter())).partition(|it| related.has_message(it));
    let all_lost = agents.iter().flat_map(|all| all.iter());
    let (own_lost, other_lost): (Vec<_>, Vec<_>) = all_lost
        .filter_map(|agent| Some((agent, LostAgent::keyed(agent)?)))
        .partition(|(agent, _)| related.has_agent(agent));
    let mut errors = Section::new(
        "server_errors",
        own_messages.into_iter().map(ServerError::keyed),
    );
    let mut lost = Section::new("lost_agents", own_lost.into_iter().map(|(_, keyed)| keyed));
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
        .found()
        .map(|on| format!("{} ", health::in_maintenance(on)))
        .unwrap_or_default();
    let mut answer = Overview {
        verdict: alarm
            + &verdict(&scope, &sections, &counts, &errors, &lost)
            + &related::left_out(other_messages.len(), other_lost.len()),
        counts,
        ..Overview::default()
    };
    let mut lists = sections.lists();
    lists.extend([&mut errors as &mut dyn Page, &mut lost]);
    let room = cx
        .budget()
        .saturating_sub(json_chars(&answer) + RESERVED_CHARS);
    page::fit(cx, lists, given.only.as_deref(), room)?;
    Box::pin(past.date(&mut sections)).await;
    answer.unchecked = conclude(reader, &mut answer.verdict);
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

        ..answer
    })
}

fn verdict(
    scope: &Scope<'_>,
    sections: &Sections,
    counts: &Counts,
    errors: &Section<ServerError>,
    lost: &Section<LostAgent>,
) -> String {
    let part = |section: &Section<Entry>| {
        let names = listed(section.items().map(|entry| &entry.name), MAX_IN_VERDICT);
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
    if !scope.hidden.is_empty() {
        sentences.push(format!(
            "Your dashboard view hides {} more.",
            scope.hidden.len()
        ));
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
        let names = listed(lost.items().map(|agent| &agent.hostname), MAX_IN_VERDICT);
        sentences.push(format!("{}: {names}.", counted(lost.len(), "lost agent")));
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
