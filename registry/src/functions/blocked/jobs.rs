//! Causes that lie with agents: a job that none takes, or whose agent is lost.

use forgeline_delivery::{
    in_parallel,
    model::{Agent, Job, Locator, Needs, QueuedJob, Trouble},
};
use indexmap::IndexMap;
use serde_json::json;

use super::{
    cause::{ADMIN, Cause, Kind},
    facts::Facts,
};
use crate::functions::{
    agent_fit::{Shortage, assess},
    health,
    question::{counted, listed},
    run::iso,
};

const MAX_STAGES: usize = 10;
const MAX_NEAR_MISSES: usize = 8;
/// The jobs of one attempt are scheduled within this of its start.
const SCHEDULING_MILLIS: i64 = 2000;
/// A plugin takes about this long to bring an agent up.
const ELASTIC_START_MILLIS: i64 = 120_000;
const AGENT_ADMIN: &str =
    "A GoCD administrator with rights over agents, or whoever runs the agent's machine.";

struct Unfinished {
    locator: Locator,
    job: Job,
    /// It was scheduled anew, well after its attempt began.
    is_rescheduled: bool,
}

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    // A run that was asked about may be waiting behind another, so every run counts.
    let stages = facts
        .runs
        .iter()
        .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)));
    let active: Vec<_> = stages
        .filter(|(_, stage)| stage.is_active())
        .take(MAX_STAGES)
        .collect();
    if active.is_empty() {
        return Vec::new();
    }
    let reader = facts.reader;
    let any_queued = active
        .iter()
        .flat_map(|(_, stage)| &stage.jobs)
        .any(Job::is_queued);
    let attempts = (active.iter())
        .map(|(run, stage)| reader.attempt(run, &stage.name, stage.attempt.unwrap_or(1)));
    let queue = async {
        match any_queued {
            true => reader.queue().await,
            false => Ok(Default::default()),
        }
    };
    let (attempts, agents, queue) = tokio::join!(in_parallel(attempts), reader.agents(), queue);
    let agents = reader.gaps.ok("The agents", agents);
    let queue = reader.gaps.ok("What the queued jobs need", queue);

    let mut unfinished = Vec::new();
    for ((run, stage), attempt) in active.into_iter().zip(attempts) {
        let locator = run.locator_of(stage);
        let attempt = reader
            .gaps
            .ok(format!("Which agents have the jobs of {locator}"), attempt);
        let began = attempt.as_ref().and_then(|it| it.started_at);
        let jobs = attempt
            .as_ref()
            .map_or(&stage.jobs, |attempt| &attempt.jobs);
        unfinished.extend(jobs.iter().filter(|job| !job.has_ended()).map(|job| {
            Unfinished {
                locator: locator.clone().job(&job.name),
                is_rescheduled: (job.scheduled_at.zip(began))
                    .is_some_and(|(own, began)| own - began > SCHEDULING_MILLIS),
                job: job.clone(),
            }
        }));
    }
    let mut queued: IndexMap<Option<Needs>, Vec<&Unfinished>> = IndexMap::new();
    let mut causes = Vec::new();
    for one in &unfinished {
        match (one.job.is_queued(), &queue) {
            (true, None) => queued.entry(None).or_default().push(one),
            // One that is not in the queue has just been taken.
            (true, Some(queue)) => {
                if let Some(needs) = needs_of(queue, one) {
                    queued.entry(needs).or_default().push(one);
                }
            }
            (false, _) => {
                let lost = agents
                    .as_ref()
                    .and_then(|agents| agent_lost(facts, one, agents));
                causes.extend(lost.or_else(|| hung(facts, one)));
            }
        }
    }
    let no_agent = |(needs, jobs): (&Option<Needs>, &Vec<&Unfinished>)| {
        no_agent(facts, jobs, needs.as_ref().zip(agents.as_deref()))
    };
    causes.extend(queued.iter().filter_map(no_agent));
    let rescheduled = unfinished
        .iter()
        .filter(|one| one.is_rescheduled)
        .take(MAX_STAGES);
    causes.extend(
        in_parallel(rescheduled.map(|one| restarted(facts, one)))
            .await
            .into_iter()
            .flatten(),
    );
    causes
}

/// The outer `None` is for a job that is not in the queue.
fn needs_of(queue: &[QueuedJob], one: &Unfinished) -> Option<Option<Needs>> {
    let locator = one.locator.to_string();
    let queued = queue
        .iter()
        .find(|it| it.locator.to_string().eq_ignore_ascii_case(&locator))?;
    let agent_uuid = one.job.agent_uuid.clone();
    Some(queued.needs.clone().map(|needs| Needs {
        agent_uuid,
        ..needs
    }))
}

async fn restarted(facts: &Facts<'_>, one: &Unfinished) -> Option<Cause> {
    let (locator, hosts) = (&one.locator, facts.reader.starts_of(&one.locator).await);
    let hosts = facts
        .reader
        .gaps
        .ok(format!("How often {locator} has started"), hosts)?;
    let lost = hosts
        .len()
        .saturating_sub(usize::from(!one.job.is_queued()));
    let summary = format!(
        "{locator} has started {}, on {}: GoCD starts a job anew when its agent dies.",
        counted(hosts.len(), "time"),
        listed(&hosts, 6)
    );
    let remedy = "Find why the agents die, as when the job uses up their memory. cancel_stage ends the loop.";
    (lost > 0).then(|| {
        let cause = Cause::new(Kind::JobRestarted, summary).at(facts.cx, locator);
        cause.remedy(remedy, AGENT_ADMIN)
    })
}

/// One cause for all the jobs that need the same.
fn no_agent(
    facts: &Facts<'_>,
    jobs: &[&Unfinished],
    known: Option<(&Needs, &[Agent])>,
) -> Option<Cause> {
    let (first, others) = jobs.split_first()?;
    let subject = match others.len() {
        0 => format!("{} is queued", first.locator),
        more => format!(
            "{} is queued, with {} like it",
            first.locator,
            counted(more, "more job")
        ),
    };
    let cause = |summary| {
        Cause::new(Kind::NoAgent, summary)
            .at(facts.cx, &first.locator)
            .since(first.job.scheduled_at.and_then(iso))
    };
    let Some((needs, agents)) = known else {
        return Some(
            cause(format!("{subject}, and why could not be checked.")).remedy(
                "Compare the job's resources and environment with the agents'.",
                AGENT_ADMIN,
            ),
        );
    };
    let waited = first
        .job
        .scheduled_at
        .map(|since| chrono::Utc::now().timestamp_millis() - since);
    if needs.elastic == Some(true)
        && waited.is_some_and(|it| (0..ELASTIC_START_MILLIS).contains(&it))
        && no_elastic_agent(facts, &first.locator).is_none()
    {
        return None;
    }
    let mut found = assess(needs, agents);
    let group_admin = format!(
        "{AGENT_ADMIN} An admin of {} can change the job.",
        facts.group_of(&facts.name)
    );
    let (remedy, who) = match found.shortage {
        Shortage::None => (
            "Wait a few seconds. If it stays queued, the server is most likely in maintenance mode, in which it hands out no jobs.",
            ADMIN,
        ),
        Shortage::Busy if needs.agent_uuid.is_some() => (
            "Wait for that agent to finish: no other may take this job.",
            AGENT_ADMIN,
        ),
        Shortage::Busy => (
            "Wait for an agent to finish, or bring in another.",
            AGENT_ADMIN,
        ),
        Shortage::Down => (
            "Restart an agent that is lost, or enable one that is disabled or pending (update_agent).",
            AGENT_ADMIN,
        ),
        Shortage::Unknown => (
            "Ask an admin whether its template gives it an elastic profile, before adding any agent.",
            group_admin.as_str(),
        ),
        Shortage::Environment if needs.environment.is_none() => (
            "Add the pipeline to the environment that those agents serve. An agent in an environment serves only that environment.",
            "A GoCD administrator with rights over that environment.",
        ),
        Shortage::Environment => (
            "Put a suitable agent where the pipeline is (update_agent). An agent in an environment serves only that environment.",
            AGENT_ADMIN,
        ),
        Shortage::Resources => (
            "Add an agent with these resources, give them to one that really has them (update_agent), or correct the job's resources.",
            group_admin.as_str(),
        ),
        Shortage::Elastic => (
            "Read the job's console log and the plugin's status report; check its elastic profile and the cluster's capacity.",
            ADMIN,
        ),
    };
    let mut detail = format!(
        "It needs {}, {}.",
        match needs.resources.is_empty() {
            _ if needs.elastic == Some(true) => "an elastic agent".to_owned(),
            true => "no resources".to_owned(),
            false => format!("the resources [{}]", needs.resources.join(", ")),
        },
        needs.environment.as_ref().map_or_else(
            || "outside any environment".to_owned(),
            |name| format!("in the environment {name}")
        )
    );
    if let Some(message) = no_elastic_agent(facts, &first.locator) {
        detail += &format!(" GoCD reports: {message}");
    }
    if !others.is_empty() {
        detail += &format!(
            " So do {}.",
            listed(
                others.iter().filter_map(|other| other.locator.job.as_ref()),
                5
            )
        );
    }
    if found.near_misses.len() > MAX_NEAR_MISSES {
        detail += &format!(
            " The nearest {MAX_NEAR_MISSES} of {} near misses are shown.",
            found.near_misses.len()
        );
        found.near_misses.truncate(MAX_NEAR_MISSES);
    }
    let mut cause = cause(format!("{subject}: {}.", found.reason))
        .detail(Some(detail))
        .remedy(remedy, who);
    cause.near_misses = Some(found.near_misses);
    let run = json!({ "name": first.locator.pipeline, "counter": first.locator.counter });
    Some(match found.shortage {
        Shortage::None | Shortage::Busy => {
            cause.ask("wait_for_run", run, "Wait for an agent to take it.")
        }
        _ => cause.ask(
            "list_agents",
            json!({}),
            "See every agent's state, resources and environments.",
        ),
    })
}

fn no_elastic_agent(facts: &Facts<'_>, job: &Locator) -> Option<String> {
    let stage = format!("[{}:{}:", job.pipeline, job.stage.as_ref()?);
    let mut messages = facts.health.iter();
    let message = messages.find(|it| {
        it.message.starts_with("Unable to find agent for ") && it.message.contains(&stage)
    });
    health::detail(message?)
}

fn agent_lost(facts: &Facts<'_>, one: &Unfinished, agents: &[Agent]) -> Option<Cause> {
    let uuid = one.job.agent_uuid.as_ref()?;
    let agent = agents.iter().find(|agent| agent.uuid == *uuid);
    let what = match agent {
        Some(agent) if agent.is_lost() => format!("its agent, {}, is lost", agent.hostname),
        Some(_) => return None,
        // A role's policy can hide an agent, so its absence proves nothing.
        None => {
            let subject = format!("The agent of {}", one.locator);
            facts
                .reader
                .gaps
                .note(subject, "it is gone, or you cannot see it.");
            return None;
        }
    };
    let remedy = "Bring the agent back, or use cancel_stage and then rerun_jobs. GoCD reschedules the job by itself after a while, if another agent is alive.";
    Some(
        Cause::new(
            Kind::AgentLost,
            format!("{} looks as if it is running, but {what}.", one.locator),
        )
        .at(facts.cx, &one.locator)
        .remedy(
            remedy,
            format!(
                "Whoever runs the agent's machine. {}",
                facts.operators(&facts.name)
            ),
        ),
    )
}

fn hung(facts: &Facts<'_>, one: &Unfinished) -> Option<Cause> {
    let link = format!("/{}'", one.locator);
    let message = facts.health.iter().find(|message| {
        let detail = &message.detail;
        message.trouble(&facts.name) == Some(Trouble::HungJob)
            && detail.contains(&link)
            && detail.contains("console activity")
    })?;
    let Locator {
        pipeline,
        counter,
        stage,
        attempt,
        job,
        ..
    } = &one.locator;
    let log = json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": stage, "stage_counter": attempt, "job": job });
    Some(
        Cause::new(
            Kind::HungJob,
            format!(
                "{} is running, but has printed nothing for so long that it may be hung.",
                one.locator
            ),
        )
        .at(facts.cx, &one.locator)
        .detail(health::detail(message))
        .remedy(
            "Read its log. If it is stuck, use cancel_stage, then rerun_jobs.",
            facts.operators(pipeline),
        )
        .you_may(facts.shown().and_then(|shown| shown.can_pause))
        .ask("get_job_console_log", log, "See where it stopped."),
    )
}
