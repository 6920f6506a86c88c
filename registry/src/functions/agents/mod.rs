//! `list_agents` and `update_agent`.

mod update;

use forgeline_sdk::gocd::types;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::update::update;
use crate::{context::Context, expanded::arguments::ListAgents, failure::Result};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Agents {
    agents: Vec<Agent>,
}

#[derive(Serialize, JsonSchema)]
struct Agent {
    uuid: String,
    hostname: String,
    ip_address: Option<String>,
    config_state: Option<String>,
    agent_state: Option<String>,
    build_state: Option<String>,
    operating_system: Option<String>,
    resources: Option<Vec<String>>,
    environments: Option<Vec<String>>,
    building: Option<Building>,
}

#[derive(Serialize, JsonSchema)]
struct Building {
    pipeline: String,
    stage: String,
    job: String,
}

pub(crate) async fn list(cx: &Context<'_>, given: ListAgents) -> Result<Agents> {
    let all = cx
        .gocd()?
        .list_agents()
        .send()
        .await?
        .decode()
        .await?
        .embedded
        .agents;
    let visible = all.len();
    let mut agents = Vec::from_iter(all.into_iter().map(Agent::from));
    agents.retain(|agent| agent.fits(&given));
    if agents.is_empty() && visible > 0 {
        cx.warn(format!(
            "None of the {visible} agents that you can see fits."
        ));
    }
    cx.total(agents.len() as u64);
    Ok(Agents { agents })
}

impl Agent {
    fn fits(&self, given: &ListAgents) -> bool {
        let has = |own: &Option<Vec<String>>, wanted: &Option<String>| {
            wanted.iter().all(|wanted| {
                own.iter()
                    .flatten()
                    .any(|it| it.eq_ignore_ascii_case(wanted))
            })
        };
        let is =
            |own: &Option<String>, word: &str| own.iter().any(|it| it.eq_ignore_ascii_case(word));
        let is_in = |state: &str| match state {
            "lost" => is(&self.agent_state, "LostContact") || is(&self.agent_state, "Missing"),
            // A disabled agent reports that it is idle, but takes no job.
            "idle" => is(&self.agent_state, state) && is(&self.config_state, "Enabled"),
            _ => is(&self.agent_state, state) || is(&self.config_state, state),
        };
        has(&self.resources, &given.resource)
            && has(&self.environments, &given.environment)
            && given.state.as_deref().is_none_or(is_in)
            && (given.hostname.iter())
                .all(|part| self.hostname.to_lowercase().contains(&part.to_lowercase()))
    }
}

impl From<types::Agent> for Agent {
    fn from(agent: types::Agent) -> Self {
        let text = |text: Option<String>| text.filter(|it| !it.is_empty());
        let list = |names: Vec<String>| Some(names).filter(|it| !it.is_empty());
        Self {
            uuid: agent.uuid,
            hostname: agent.hostname,
            ip_address: text(agent.ip_address),
            config_state: Some(agent.agent_config_state.to_string()),
            agent_state: Some(agent.agent_state.to_string()),
            build_state: agent.build_state.map(|it| it.to_string()),
            operating_system: text(agent.operating_system),
            resources: list(agent.resources),
            environments: list(agent.environments.into_iter().map(|it| it.name).collect()),
            building: agent.build_details.map(|it| Building {
                pipeline: it.pipeline_name,
                stage: it.stage_name,
                job: it.job_name,
            }),
        }
    }
}
