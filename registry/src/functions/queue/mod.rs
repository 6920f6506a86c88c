//! The jobs that wait for an agent, and the agents.

mod fit;

use forgeline_sdk::gocd::types::{Agent, AgentState, PipelineOutline};

pub(crate) use self::fit::{NearMiss, Shortage, assess};
use super::locator::Locator;
use crate::{
    context::Context,
    failure::{Failure, Result},
};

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
