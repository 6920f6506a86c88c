//! Look-ups that the registry makes for itself, with the caller's token: for the policy, for
//! completion, and for saying which of a call's names was not found.

use std::sync::Arc;

use forgeline_macros::field;
use forgeline_sdk::{ErrorKind, Scope, gocd};
use serde_json::Value;

use crate::{
    Caller,
    failure::{Failure, Result, did_you_mean},
    functions::question::listed,
};

const OPERATIONS: &[&str] = &[
    "gocd.list_pipelines_by_group",
    "gocd.get_agent",
    "gocd.list_agents",
    "gocd.list_merged_environments",
    "gocd.list_templates",
    "forgejo.repo_get",
    "forgejo.issue_get_issue",
];

fn scope() -> Arc<Scope> {
    Arc::new(Scope::new(OPERATIONS, false))
}

fn client(caller: &Caller) -> Result<gocd::Client> {
    Ok(caller.gocd()?.scoped(scope()))
}

pub(crate) struct Placed {
    pub name: String,
    pub group: String,
    pub environment: Option<String>,
}

/// Each pipeline that the caller can see.
pub(crate) async fn pipelines(caller: &Caller) -> Result<Vec<Placed>> {
    let index = client(caller)?
        .list_pipelines_by_group()
        .send()
        .await?
        .decode()
        .await?;
    let of_group = |group: gocd::types::PipelineIndexGroup| {
        group.pipelines.into_iter().map(move |pipeline| Placed {
            name: pipeline.name,
            group: group.name.clone(),
            environment: pipeline.environment,
        })
    };
    Ok(index.groups.into_iter().flat_map(of_group).collect())
}

/// GoCD lists all of a template's pipelines, also those that the caller cannot see.
pub(crate) async fn pipelines_using(caller: &Caller, templates: &[String]) -> Result<Vec<String>> {
    let reply = client(caller)?.list_templates().send().await?;
    let mut all = reply.decode().await?.embedded.templates;
    all.retain(|one| (templates.iter()).any(|name| name.eq_ignore_ascii_case(&one.name)));
    let users = all.into_iter().flat_map(|one| one.embedded);
    Ok((users.flat_map(|it| it.pipelines))
        .map(|pipeline| pipeline.name)
        .collect())
}

/// All of them, also those that the caller cannot see.
pub(crate) async fn pipelines_in(caller: &Caller, environments: &[String]) -> Result<Vec<String>> {
    let mut all = caller.reader(&scope(), &[]).environments().await?;
    all.retain(|one| (environments.iter()).any(|name| name.eq_ignore_ascii_case(&one.name)));
    Ok((all.into_iter().flat_map(|it| it.pipelines))
        .map(|it| it.name)
        .collect())
}

/// By its UUID, or else by a host name that only it has.
pub(crate) async fn agent(caller: &Caller, name: &str) -> Result<gocd::types::Agent> {
    let gocd = client(caller)?;
    match gocd.get_agent().uuid(name).send().await {
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        reply => return Ok(reply?.decode().await?),
    }
    let mut all = gocd
        .list_agents()
        .send()
        .await?
        .decode()
        .await?
        .embedded
        .agents;
    let mut named = Vec::from_iter(all.extract_if(.., |it| it.hostname.eq_ignore_ascii_case(name)));
    match named.len() {
        0 => Err(Failure::not_found(format!(
            "No agent that you can see has the host name or UUID `{name}`.{}",
            did_you_mean(name, all.iter().map(|it| it.hostname.as_str()))
        ))),
        1 => Ok(named.remove(0)),
        several => Err(Failure::usage(format!(
            "{several} agents are named `{name}`. Give the UUID of one: {}.",
            listed(named.iter().map(|it| &it.uuid), 10)
        ))),
    }
}

/// Says so when what was not found is the pipeline itself, and what it may be a slip for.
pub(crate) async fn explain_missing(caller: &Caller, pipeline: &str, failure: Failure) -> Failure {
    let Ok(known) = pipelines(caller).await else {
        return failure;
    };
    if known
        .iter()
        .any(|it| it.name.eq_ignore_ascii_case(pipeline))
    {
        return failure;
    }
    let near = did_you_mean(pipeline, known.iter().map(|it| it.name.as_str()));
    failure.and(format!(
        "There is no pipeline `{pipeline}` that you can see.{near}"
    ))
}

/// Forgejo's 404 is the same for a repository, a number, and an issue taken for a pull request.
pub(crate) async fn missing_on_forge(
    caller: &Caller,
    repository: &str,
    number: Option<i64>,
    wants_pull: bool,
) -> Option<String> {
    let forge = caller.forgejo().ok()?.scoped(scope());
    let (owner, name) = repository.split_once('/')?;
    if let Err(error) = forge.repo_get().owner(owner).repo(name).send().await {
        return (error.kind() == ErrorKind::NotFound)
            .then(|| format!("There is no repository `{repository}` that this token can see."));
    }
    let number = number?;
    let request = forge.issue_get_issue().owner(owner).repo(name);
    match request.index(number).send().await {
        Err(error) => (error.kind() == ErrorKind::NotFound).then(|| {
            format!("`{repository}` has no issue or pull request {number} that this token can see.")
        }),
        Ok(reply) => {
            let issue: Value = reply.json().await.ok()?;
            (wants_pull && field!(issue, forgejo::Issue.pull_request).is_null())
                .then(|| format!("{repository}#{number} is an issue, not a pull request."))
        }
    }
}
