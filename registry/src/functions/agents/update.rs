//! Changing an agent. GoCD replaces its lists whole, and passes over keys that it does not know.

use forgeline_macros::key;
use forgeline_sdk::gocd::types::{Agent, AgentUpdate};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    context::Context,
    directory,
    expanded::arguments::UpdateAgent,
    failure::{Failure, Result, clipped, did_you_mean},
};

const KEYS: [&str; 4] = [
    key!(gocd::AgentUpdate.hostname),
    key!(gocd::AgentUpdate.agent_config_state),
    key!(gocd::AgentUpdate.resources),
    key!(gocd::AgentUpdate.environments),
];

#[derive(Serialize, JsonSchema)]
pub(crate) struct Updated {
    ok: bool,
    /// What changed, with every resource and environment that the agent lost.
    detail: String,
    agent: Settings,
}

/// Without the agent's state: GoCD's reply to a change calls a healthy agent missing.
#[derive(Serialize, JsonSchema)]
struct Settings {
    uuid: String,
    hostname: String,
    config_state: String,
    resources: Vec<String>,
    environments: Vec<String>,
}

pub(crate) async fn update(cx: &Context<'_>, given: UpdateAgent) -> Result<Updated> {
    let UpdateAgent { uuid, patch } = given;
    check_keys(cx, &patch)?;
    let before = Settings::of(directory::agent(cx.caller, &uuid).await?);
    let mut proposed = before.as_patch();
    for key in KEYS.into_iter().filter(|key| !patch[key].is_null()) {
        proposed[key] = patch[key].clone();
    }
    cx.preview(&before.as_patch(), &proposed);
    let request = cx.gocd()?.update_agent_raw().uuid(&before.uuid).body(patch);
    let agent = Settings::of(request.send().await?.decode().await?);
    let detail = match before.changes_to(&agent) {
        changes if changes.is_empty() => format!("Nothing about {} changed.", before.hostname),
        changes => format!("Updated {}: {}.", before.hostname, changes.join("; ")),
    };
    Ok(Updated {
        ok: true,
        detail,
        agent,
    })
}

fn check_keys(cx: &Context<'_>, patch: &Value) -> Result<()> {
    let keys = patch.as_object().into_iter().flat_map(|patch| patch.keys());
    let unknown = keys.filter(|key| !KEYS.contains(&key.as_str())).take(10);
    let notes: Vec<String> = unknown
        .map(|key| {
            format!(
                "GoCD ignores `{}` in `patch`.{}",
                clipped(key, 64),
                did_you_mean(key, KEYS)
            )
        })
        .collect();
    if KEYS.iter().all(|key| patch[key].is_null()) {
        let message = format!(
            "`patch` sets none of `{}`, so nothing was sent.",
            KEYS.join("`, `")
        );
        return Err(Failure::usage([vec![message], notes].concat().join(" ")));
    }
    notes.into_iter().for_each(|note| cx.warn(note));
    Ok(())
}

impl Settings {
    fn of(agent: Agent) -> Self {
        Self {
            uuid: agent.uuid,
            hostname: agent.hostname,
            config_state: agent.agent_config_state.to_string(),
            resources: agent.resources,
            environments: agent
                .environments
                .into_iter()
                .map(|environment| environment.name)
                .collect(),
        }
    }

    fn as_patch(&self) -> Value {
        json!(AgentUpdate {
            hostname: Some(self.hostname.clone()),
            agent_config_state: Some(self.config_state.as_str().into()),
            resources: Some(self.resources.clone()),
            environments: Some(self.environments.clone()),
            ..Default::default()
        })
    }

    fn changes_to(&self, after: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.hostname != after.hostname {
            changes.push(format!("renamed to {}", after.hostname));
        }
        if self.config_state != after.config_state {
            changes.push(format!(
                "{} in place of {}",
                after.config_state, self.config_state
            ));
        }
        for (what, from, without) in [
            ("gained the resources", &after.resources, &self.resources),
            ("lost the resources", &self.resources, &after.resources),
            (
                "joined the environments",
                &after.environments,
                &self.environments,
            ),
            (
                "left the environments",
                &self.environments,
                &after.environments,
            ),
        ] {
            let names: Vec<&str> = from
                .iter()
                .filter(|name| !without.contains(name))
                .map(String::as_str)
                .collect();
            if !names.is_empty() {
                changes.push(format!("{what} {}", names.join(", ")));
            }
        }
        changes
    }
}
