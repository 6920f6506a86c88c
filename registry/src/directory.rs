//! Look-ups that the registry makes for itself, with the caller's token: for the policy, for
//! completion, and for saying which of a call's names was not found.

use std::sync::Arc;

use forgeline_macros::field;
use forgeline_sdk::{ErrorKind, Scope, gocd};
use serde_json::Value;

use crate::{
    Caller,
    failure::{Failure, Result, did_you_mean},
};

const OPERATIONS: &[&str] = &[
    "gocd.list_pipelines_by_group",
    "gocd.get_agent",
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

/// Each pipeline that the caller can see, and its group.
pub(crate) async fn pipelines(caller: &Caller) -> Result<Vec<(String, String)>> {
    let index = client(caller)?
        .list_pipelines_by_group()
        .send()
        .await?
        .decode()
        .await?;
    let of_group = |group: gocd::types::PipelineIndexGroup| {
        group
            .pipelines
            .into_iter()
            .map(move |pipeline| (pipeline.name, group.name.clone()))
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

pub(crate) async fn agent_hostname(caller: &Caller, uuid: &str) -> Result<String> {
    Ok(client(caller)?
        .get_agent()
        .uuid(uuid)
        .send()
        .await?
        .decode()
        .await?
        .hostname)
}

/// Says so when what was not found is the pipeline itself, and what it may be a slip for.
pub(crate) async fn explain_missing(caller: &Caller, pipeline: &str, failure: Failure) -> Failure {
    let Ok(known) = pipelines(caller).await else {
        return failure;
    };
    if known
        .iter()
        .any(|(name, _)| name.eq_ignore_ascii_case(pipeline))
    {
        return failure;
    }
    let near = did_you_mean(pipeline, known.iter().map(|(name, _)| name.as_str()));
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
