//! What is the matter with the server and its agents.

use forgeline_sdk::gocd::types::{Agent, AgentConfigState, HealthLevel, HealthMessage};
use schemars::JsonSchema;
use serde::Serialize;

use super::page::Key;
use crate::functions::{health, queue};

#[derive(Serialize, JsonSchema)]
pub(super) struct ServerError {
    pub level: String,
    message: String,
    detail: Option<String>,
    /// When GoCD last reported it.
    reported_at: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct LostAgent {
    pub hostname: String,
    uuid: String,
    state: String,
    resources: Vec<String>,
    environments: Vec<String>,
}

impl ServerError {
    pub fn keyed(message: &HealthMessage) -> (Key, Self) {
        let error = Self {
            level: message.level.to_string(),
            message: health::headline(message),
            detail: health::detail(message),
            reported_at: health::reported_at(message),
        };
        // Its time changes with each poll, so errors come before warnings and that is all.
        let rank = i64::from(message.level == HealthLevel::Error);
        (
            Key::new(rank, &format!("{}{:?}", error.message, error.detail)),
            error,
        )
    }
}

impl LostAgent {
    /// One that was disabled is not missed.
    pub fn keyed(agent: &Agent) -> Option<(Key, Self)> {
        let lost = Self {
            hostname: agent.hostname.clone(),
            uuid: agent.uuid.clone(),
            state: agent.agent_state.to_string(),
            resources: agent.resources.clone(),
            environments: agent
                .environments
                .iter()
                .map(|one| one.name.clone())
                .collect(),
        };
        let is_missed =
            queue::is_lost(agent) && agent.agent_config_state == AgentConfigState::Enabled;
        is_missed.then(|| (Key::new(0, &agent.uuid), lost))
    }
}
