//! What is the matter with the server and its agents.

use forgeline_delivery::model::{Admission, Agent, ServerMessage};
use schemars::JsonSchema;
use serde::Serialize;

use super::page::Key;
use crate::functions::{health, run::iso};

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
    pub fn keyed(message: &ServerMessage) -> (Key, Self) {
        let error = Self {
            level: message.level.clone(),
            message: health::headline(message),
            detail: health::detail(message),
            reported_at: message.reported_at.and_then(iso),
        };
        // Its time changes with each poll, so errors come before warnings and that is all.
        let rank = i64::from(message.is_error());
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
            state: agent.state.clone(),
            resources: agent.resources.clone(),
            environments: agent.environments.clone(),
        };
        let is_missed = agent.is_lost() && agent.admission == Admission::Enabled;
        is_missed.then(|| (Key::new(0, &agent.uuid), lost))
    }
}
