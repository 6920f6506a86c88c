//! The jobs that wait for an agent, and why no agent has taken them.

use forgeline_sdk::gocd::types::{
    Agent, AgentBuildState, AgentConfigState, AgentState, PipelineOutline,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{locator::Locator, question::listed};
use crate::{
    context::Context,
    failure::{Failure, Result},
};

const MOST_NAMED: usize = 3;

pub(crate) struct QueuedJob {
    pub locator: Locator,
    pub needs: Needs,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Needs {
    pub resources: Vec<String>,
    pub environment: Option<String>,
    /// The feed does not say; see [`is_elastic`].
    pub elastic: bool,
    /// The one agent that may take it, for a job that runs on all agents.
    pub agent_uuid: Option<String>,
}

/// Every queued job that the caller may see. Unlike a config, this feed shows a viewer what a job needs.
pub(crate) async fn jobs(cx: &Context<'_>) -> Result<Vec<QueuedJob>> {
    let reply = cx.gocd()?.get_scheduled_jobs_feed().send().await?;
    let xml = reply.text().await?;
    let unreadable = || Failure::bad_reply("it is not a list of scheduled jobs");
    let feed = roxmltree::Document::parse(&xml).map_err(|_| unreadable())?;
    if !feed.root_element().has_tag_name("scheduledJobs") {
        return Err(unreadable());
    }
    let read = |job: roxmltree::Node<'_, '_>| {
        let texts = |tag: &'static str| {
            let nodes = job.descendants().filter(move |node| node.has_tag_name(tag));
            nodes.filter_map(|node| Some(node.text()?.trim().to_owned()))
        };
        let locator = texts("buildLocator").next().ok_or_else(unreadable)?;
        Ok(QueuedJob {
            locator: Locator::parse(cx, &locator).map_err(|_| unreadable())?,
            needs: Needs {
                resources: texts("resource").collect(),
                environment: texts("environment").next(),
                ..Needs::default()
            },
        })
    };
    let jobs = feed.root_element().children();
    jobs.filter(|node| node.has_tag_name("job"))
        .map(read)
        .collect()
}

/// By host name, as GoCD's own order varies.
pub(crate) async fn agents(cx: &Context<'_>) -> Result<Vec<Agent>> {
    let reply = cx.gocd()?.list_agents().send().await?;
    let mut agents = reply.decode().await?.embedded.agents;
    agents.sort_by(|a, b| (&a.hostname, &a.uuid).cmp(&(&b.hostname, &b.uuid)));
    Ok(agents)
}

/// A job's name in the config: without the number of its instance.
pub(crate) fn configured_name(job: &str) -> &str {
    let marks = ["-runInstance-", "-runOnAll-"];
    let base = marks.iter().find_map(|mark| job.rsplit_once(mark));
    base.map_or(job, |(base, _)| base)
}

pub(crate) fn is_elastic(pipeline: &PipelineOutline, job: &Locator) -> bool {
    let same = |name: &str, other: Option<&str>| {
        other.is_some_and(|other| name.eq_ignore_ascii_case(other))
    };
    let stages = pipeline.stages.iter();
    stages
        .filter(|stage| same(&stage.name, job.stage.as_deref()))
        .flat_map(|stage| &stage.jobs)
        .any(|own| {
            own.is_elastic == Some(true) && same(&own.name, job.job.as_deref().map(configured_name))
        })
}

pub(crate) fn is_lost(agent: &Agent) -> bool {
    matches!(
        agent.agent_state,
        AgentState::LostContact | AgentState::Missing
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shortage {
    /// An idle agent suits the job.
    None,
    Busy,
    /// Those that suit it are lost, disabled or not yet approved.
    Down,
    Environment,
    Resources,
    Elastic,
}

/// An agent that comes close to taking the job.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NearMiss {
    pub hostname: String,
    pub uuid: String,
    /// All that keeps it from the job.
    pub reason: String,
}

pub(crate) struct Assessment {
    pub shortage: Shortage,
    /// A clause, such as "no agent has `macos`".
    pub reason: String,
    /// The nearest first.
    pub near_misses: Vec<NearMiss>,
}

/// How one agent stands to a job, by GoCD's own rules of assignment.
struct Fit<'a> {
    agent: &'a Agent,
    lacks: Vec<&'a String>,
    elsewhere: Option<String>,
    down: Option<&'static str>,
    busy: Option<String>,
}

impl<'a> Fit<'a> {
    fn new(agent: &'a Agent, needs: &'a Needs) -> Self {
        let has = |resource: &&String| {
            agent
                .resources
                .iter()
                .any(|own| own.eq_ignore_ascii_case(resource))
        };
        // An agent can name an environment that does not exist, which counts for nothing.
        let environments: Vec<&String> = (agent.environments.iter())
            .filter(|one| {
                one.origin
                    .as_ref()
                    .is_none_or(|origin| origin.type_.as_str() != "unknown")
            })
            .map(|one| &one.name)
            .collect();
        let elsewhere = match &needs.environment {
            Some(wanted)
                if environments
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(wanted)) =>
            {
                None
            }
            Some(_) if environments.is_empty() => Some("in no environment".to_owned()),
            None if environments.is_empty() => None,
            _ => Some(format!(
                "in another environment ({})",
                listed(environments, MOST_NAMED)
            )),
        };
        let down = match (&agent.agent_config_state, is_lost(agent)) {
            (AgentConfigState::Pending, _) => Some("pending approval"),
            (AgentConfigState::Disabled, true) => Some("disabled and lost"),
            (AgentConfigState::Disabled, false) => Some("disabled"),
            (_, true) => Some("lost"),
            _ if agent.agent_state == AgentState::Unknown => Some("in an unknown state"),
            _ => None,
        };
        let busy = (agent.agent_state == AgentState::Building).then(|| {
            let doing = match agent.build_state {
                Some(AgentBuildState::Cancelled) => "busy cancelling",
                _ => "busy with",
            };
            match &agent.build_details {
                Some(job) => format!(
                    "{doing} {}/{}/{}",
                    job.pipeline_name, job.stage_name, job.job_name
                ),
                None => format!("{doing} a job that you cannot see"),
            }
        });
        let lacks = needs.resources.iter().filter(|resource| !has(resource));
        Self {
            agent,
            lacks: lacks.collect(),
            elsewhere,
            down,
            busy,
        }
    }

    fn shortage(&self) -> Shortage {
        match self {
            _ if !self.lacks.is_empty() => Shortage::Resources,
            Self {
                elsewhere: Some(_), ..
            } => Shortage::Environment,
            Self { down: Some(_), .. } => Shortage::Down,
            Self { busy: Some(_), .. } => Shortage::Busy,
            _ => Shortage::None,
        }
    }

    fn reason(&self) -> String {
        let lacks = (!self.lacks.is_empty()).then(|| format!("without {}", quoted(&self.lacks)));
        let parts = [
            lacks.as_deref(),
            self.elsewhere.as_deref(),
            self.down,
            self.busy.as_deref(),
        ];
        listed(parts.into_iter().flatten(), parts.len())
    }
}

pub(crate) fn assess(needs: &Needs, agents: &[Agent]) -> Assessment {
    if needs.elastic {
        return Assessment {
            shortage: Shortage::Elastic,
            reason: "it needs an elastic agent, and its plugin has not supplied one".to_owned(),
            near_misses: Vec::new(),
        };
    }
    let mut fits: Vec<Fit<'_>> = agents
        .iter()
        .filter(|agent| agent.elastic_plugin_id.is_none())
        .filter(|agent| {
            needs
                .agent_uuid
                .as_ref()
                .is_none_or(|uuid| *uuid == agent.uuid)
        })
        .map(|agent| Fit::new(agent, needs))
        .collect();
    fits.sort_by_key(|fit| {
        (
            fit.shortage() as u8,
            fit.lacks.len(),
            fit.elsewhere.is_some(),
            fit.down.is_some(),
        )
    });
    let shortage = fits.first().map_or(Shortage::Resources, Fit::shortage);
    let best: Vec<&Fit<'_>> = fits
        .iter()
        .take_while(|fit| fit.shortage() == shortage)
        .collect();
    let each = listed(
        best.iter()
            .map(|fit| format!("{} is {}", fit.agent.hostname, fit.reason())),
        MOST_NAMED,
    );
    let reason = match (shortage, &best[..]) {
        (_, []) if needs.agent_uuid.is_some() => {
            "the one agent that it was scheduled for is gone".to_owned()
        }
        (_, []) => "there are no agents, apart from any elastic ones".to_owned(),
        (Shortage::None, [first, ..]) => format!("{} suits it and is idle", first.agent.hostname),
        (Shortage::Resources, _) => {
            let unheard_of: Vec<&String> = (needs.resources.iter())
                .filter(|resource| fits.iter().all(|fit| fit.lacks.contains(resource)))
                .collect();
            match unheard_of[..] {
                [] => format!("no one agent has all of {}", quoted(&needs.resources)),
                _ => format!("no agent has {}", quoted(unheard_of)),
            }
        }
        (Shortage::Environment, _) => match &needs.environment {
            Some(environment) => {
                format!("no agent in the environment `{environment}` suits it ({each})")
            }
            None => format!(
                "its pipeline is in no environment, and every agent that suits it is in one ({each})"
            ),
        },
        (_, [only]) if needs.agent_uuid.is_some() => {
            format!(
                "it must run on {}, which is {}",
                only.agent.hostname,
                only.reason()
            )
        }
        (_, [only])
            if fits
                .get(1)
                .is_none_or(|next| next.shortage() as u8 > Shortage::Down as u8) =>
        {
            format!(
                "the only agent that suits it, {}, is {}",
                only.agent.hostname,
                only.reason()
            )
        }
        _ => format!("no agent that suits it is free ({each})"),
    };
    let is_near = |fit: &&Fit<'_>| match fit.shortage() {
        _ if shortage == Shortage::None => false,
        Shortage::Resources => fit.lacks.len() < needs.resources.len(),
        _ => true,
    };
    let near_misses = fits.iter().filter(is_near).map(|fit| NearMiss {
        hostname: fit.agent.hostname.clone(),
        uuid: fit.agent.uuid.clone(),
        reason: fit.reason(),
    });
    Assessment {
        shortage,
        reason,
        near_misses: near_misses.collect(),
    }
}

fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    listed(names.into_iter().map(|name| format!("`{name}`")), 8)
}
