//! Causes that lie with agents: a job that none takes, or whose agent is lost.

use forgeline_sdk::gocd::types::{Agent, JobInstance, JobState};
use indexmap::IndexMap;
use serde_json::json;

use super::{
    cause::{ADMIN, Cause, Kind},
    facts::Facts,
};
use crate::functions::{
    health::{self, Trouble},
    locator::Locator,
    question::{counted, in_parallel, listed},
    queue::{self, Needs, QueuedJob, Shortage},
    run,
};

const MOST_STAGES: usize = 10;
const MOST_NEAR_MISSES: usize = 8;
const AGENT_ADMIN: &str =
    "A GoCD administrator with rights over agents, or whoever runs the agent's machine.";

struct Unfinished {
    locator: Locator,
    job: JobInstance,
}

pub(super) async fn causes(facts: &Facts<'_>) -> Vec<Cause> {
    // A run that was asked about may be waiting behind another, so every run counts.
    let stages = facts
        .runs
        .iter()
        .flat_map(|run| run.stages.iter().map(move |stage| (run, stage)));
    let active: Vec<_> = stages
        .filter(|(_, stage)| run::is_active(stage))
        .take(MOST_STAGES)
        .collect();
    if active.is_empty() {
        return Vec::new();
    }
    let cx = facts.cx;
    let any_queued = (active.iter().flat_map(|(_, stage)| &stage.jobs))
        .any(|job| job.state == Some(JobState::Scheduled));
    let attempts = active.iter().map(|(run, stage)| {
        run::stage_instance(cx, run, &stage.name, run::attempt(stage).unwrap_or(1))
    });
    let feed = async {
        if any_queued {
            queue::jobs(cx).await
        } else {
            Ok(Vec::new())
        }
    };
    let (attempts, agents, feed) = tokio::join!(in_parallel(attempts), queue::agents(cx), feed);
    let agents = facts.unchecked.ok("The agents", agents);
    let feed = facts.unchecked.ok("What the queued jobs need", feed);
    let mut unfinished = Vec::new();
    for ((run, stage), attempt) in active.into_iter().zip(attempts) {
        let place = run::stage_locator(run, stage);
        let jobs = match facts.unchecked.ok(
            format_args!("Which agents have the jobs of {place}"),
            attempt,
        ) {
            Some(attempt) => attempt.jobs,
            None => (stage.jobs.iter())
                .map(|job| JobInstance {
                    name: job.name.clone(),
                    state: job.state.clone(),
                    scheduled_date: job.scheduled_date,
                    ..JobInstance::default()
                })
                .collect(),
        };
        let jobs = jobs
            .into_iter()
            .filter(|job| job.state != Some(JobState::Completed));
        unfinished.extend(jobs.map(|job| Unfinished {
            locator: place.clone().job(&job.name),
            job,
        }));
    }
    let mut queued: IndexMap<Option<Needs>, Vec<&Unfinished>> = IndexMap::new();
    let mut causes = Vec::new();
    for one in &unfinished {
        match (&one.job.state, &feed) {
            (Some(JobState::Scheduled), None) => queued.entry(None).or_default().push(one),
            // One that is not in the feed has just been taken.
            (Some(JobState::Scheduled), Some(feed)) => {
                if let Some(needs) = needs_of(facts, feed, one) {
                    queued.entry(Some(needs)).or_default().push(one);
                }
            }
            _ => {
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
    causes
}

fn needs_of(facts: &Facts<'_>, feed: &[QueuedJob], one: &Unfinished) -> Option<Needs> {
    let place = one.locator.to_string();
    let queued = feed
        .iter()
        .find(|queued| queued.locator.to_string().eq_ignore_ascii_case(&place))?;
    Some(Needs {
        elastic: facts
            .outline(&facts.name)
            .is_some_and(|outline| queue::is_elastic(outline, &one.locator)),
        agent_uuid: one.job.agent_uuid.clone(),
        ..queued.needs.clone()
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
            .since(first.job.scheduled_date.and_then(run::iso))
    };
    let Some((needs, agents)) = known else {
        return Some(
            cause(format!("{subject}, and why could not be checked.")).remedy(
                "Compare the job's resources and environment with the agents'.",
                AGENT_ADMIN,
            ),
        );
    };
    let mut found = queue::assess(needs, agents);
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
            _ if needs.elastic => "an elastic agent".to_owned(),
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
    if found.near_misses.len() > MOST_NEAR_MISSES {
        detail += &format!(
            " The nearest {MOST_NEAR_MISSES} of {} near misses are shown.",
            found.near_misses.len()
        );
        found.near_misses.truncate(MOST_NEAR_MISSES);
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
        Some(agent) if queue::is_lost(agent) => format!("its agent, {}, is lost", agent.hostname),
        Some(_) => return None,
        // A role's policy can hide an agent, so its absence proves nothing.
        None => {
            facts.unchecked.note(format!(
                "The agent of {}: it is gone, or you cannot see it.",
                one.locator
            ));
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
        let detail = message.detail.as_deref().unwrap_or_default();
        health::trouble(message, &facts.name) == Some(Trouble::HungJob)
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
