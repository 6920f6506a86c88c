//! `list_environments` and `update_environment`.

mod update;

use forgeline_delivery::{graph::Graph, model};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::update::update;
use crate::{
    context::Context,
    expanded::arguments::ListEnvironments,
    failure::{Failure, Result, unknown_among},
    functions::question::listed,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Environments {
    environments: Vec<Environment>,
}

#[derive(Serialize, JsonSchema)]
struct Environment {
    name: String,
    pipelines: Vec<String>,
    /// Host names. Left out where they could not be read, as `variables` is.
    agents: Option<Vec<String>>,
    variables: Option<Vec<Variable>>,
    /// The config repositories that define a part of it.
    config_repos: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct Variable {
    name: String,
    secure: bool,
    /// A secure variable has none.
    value: Option<String>,
    config_repo: Option<String>,
}

pub(crate) async fn list(cx: &Context<'_>, given: ListEnvironments) -> Result<Environments> {
    let reader = cx.reader();
    let (shown, agents, is_admin) = tokio::join!(
        reader.environments(),
        reader.agents(),
        reader.is_system_admin()
    );
    let mut all = Vec::from_iter(shown?.into_iter().map(Environment::from));
    let is_admin = is_admin.unwrap_or(false);
    if !is_admin {
        add_hidden(&mut all, &*reader.graph().await?);
    }
    if let Some(name) = &given.name {
        let advice = unknown_among(name, all.iter().map(|it| it.name.as_str()));
        all.retain(|it| it.name.eq_ignore_ascii_case(name));
        if all.is_empty() {
            return Err(Failure::not_found(format!(
                "You can see no environment `{name}`.{advice}"
            )));
        }
    }
    if !is_admin {
        let hidden = all.iter().filter(|it| it.variables.is_none());
        cx.warn(match listed(hidden.map(|it| &it.name), 20) {
            none if none.is_empty() => "Could not check for environments that your role may not view.".to_owned(),
            names => format!("Could not read the variables of {names}, which your role may not view. Only the pipelines and agents that you can see are shown, and there may be more environments."),
        });
    }
    if let Some(agents) = reader.gaps.ok("The agents", agents) {
        for environment in &mut all {
            let is_in = |it: &&model::Agent| {
                (it.environments.iter()).any(|own| own.eq_ignore_ascii_case(&environment.name))
            };
            environment.agents = Some(
                agents
                    .iter()
                    .filter(is_in)
                    .map(|it| it.hostname.clone())
                    .collect(),
            );
        }
    }
    cx.total(all.len() as u64);
    Ok(Environments { environments: all })
}

/// Anyone who sees a pipeline is told its environment's name.
fn add_hidden(all: &mut Vec<Environment>, graph: &Graph) {
    for node in graph.nodes() {
        let Some(name) = &node.environment else {
            continue;
        };
        match all.iter_mut().find(|it| it.name.eq_ignore_ascii_case(name)) {
            Some(known) if known.variables.is_some() => {}
            Some(hidden) => hidden.pipelines.push(node.name.clone()),
            None => all.push(Environment {
                name: name.clone(),
                pipelines: vec![node.name.clone()],
                agents: None,
                variables: None,
                config_repos: None,
            }),
        }
    }
}

impl From<model::Environment> for Environment {
    fn from(it: model::Environment) -> Self {
        let variables = it.variables.into_iter().map(|it| Variable {
            name: it.name,
            secure: it.is_secure,
            value: it.value,
            config_repo: it.config_repo,
        });
        Self {
            name: it.name,
            pipelines: it.pipelines.into_iter().map(|it| it.name).collect(),
            agents: None,
            variables: Some(variables.collect()),
            config_repos: Some(it.config_repos).filter(|all| !all.is_empty()),
        }
    }
}
