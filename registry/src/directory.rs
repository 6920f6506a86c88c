//! Look-ups that the registry makes for itself, with the caller's token: for the policy, for
//! completion, and for naming what a misspelt pipeline is near.

use std::sync::Arc;

use forgeline_sdk::{Scope, Service, gocd};

use crate::{
    Caller,
    failure::{Failure, Result, did_you_mean},
};

const OPERATIONS: &[&str] = &["gocd.list_pipelines_by_group", "gocd.get_agent"];

fn client(caller: &Caller) -> Result<gocd::Client> {
    Ok(caller
        .gocd
        .client(Service::Gocd)?
        .scoped(Arc::new(Scope::new(OPERATIONS, false))))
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
