//! Reading and writing a pipeline's config, as raw JSON so that no field is lost.

mod create;
mod holder;
mod levels;
mod logged;
mod patch;
mod path;
mod queued;
mod secrecy;
mod variables;

use forgeline_macros::field;
use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

pub(crate) use self::{
    create::create,
    levels::secrets_of_pipeline,
    logged::{Logged, masked_in_logs},
    patch::patch,
};
use self::{levels::Levels, path::Path};

use crate::{
    answer::{secrets, size_of},
    call::diff,
    context::Context,
    directory,
    document::{restore_secrets, same_tag, without_links},
    expanded::arguments::{DeletePipeline, GetPipelineConfig, UpdatePipelineConfig},
    failure::{Failure, FailureKind, Result, clipped},
    functions::config_repo,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Config {
    /// Pass it to `update_pipeline_config`.
    etag: String,
    /// GoCD's own object, with its secrets masked. With `path`, that one part, under its path.
    config: Value,
    /// For a pipeline whose stages are a template's: where to read what it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Updated {
    ok: bool,
    /// The config's new tag.
    etag: String,
    /// What differs in the config as GoCD saved it, as a diff.
    changes: Option<String>,
}

pub(crate) async fn get(cx: &Context<'_>, given: GetPipelineConfig) -> Result<Config> {
    let mut read = read(cx, &given.name).await?;
    if let Some(text) = given.path.as_deref() {
        // Masked first: a part no longer has the keys that show what is secret.
        secrets::mask_all(&mut read.config);
        let part = Path::existing(&read.config, text)?.value_in(&read.config);
        read.config = json!({ text: part });
    }
    let size = size_of(&read);
    if size > cx.bound && !cx.wants_whole() {
        return Err(Failure::refused(format!(
            "This config has {size} characters, over this server's bound of {}, and is never cut. Read one part with `path` ({}), and change it with patch_pipeline_config; or have MAX_ANSWER_CHARS raised.",
            cx.bound,
            clipped(&path::suggestions(&read.config).join(", "), 1500)
        )));
    }
    Ok(read)
}

pub(crate) async fn update(cx: &Context<'_>, given: UpdatePipelineConfig) -> Result<Updated> {
    let current = read_to_change(cx, &given.name, Some(&given.etag)).await?;
    let mut edited = given.config;
    restore_secrets(cx, &mut edited, &current.config)?;
    secrecy::settle(cx, &Levels::new(cx), Some(&current.config), &mut edited).await?;
    write(cx, &given.name, current, edited).await
}

/// For a template, whose variables override those of every pipeline that uses it.
pub(crate) async fn settle_own_variables(
    cx: &Context<'_>,
    before: Option<&Value>,
    edited: &mut Value,
) -> Result<()> {
    secrecy::settle(cx, &Levels::of_template(cx), before, edited).await
}

pub(crate) async fn foresee_delete(cx: &Context<'_>, given: DeletePipeline) -> Result<()> {
    match read_to_change(cx, &given.name, None).await {
        Ok(_) => cx.warn("GoCD also refuses to delete a pipeline that is in an environment or that another depends on; that was not checked."),
        Err(failure) if failure.kind == FailureKind::NotFound => return Err(failure),
        Err(failure) if failure.is(ErrorKind::Forbidden) => cx.refuse(failure.message)?,
        Err(failure) => cx.warn(format!("Could not check the pipeline. {failure}")),
    }
    Ok(())
}

async fn read(cx: &Context<'_>, name: &str) -> Result<Config> {
    match cx
        .gocd()?
        .get_pipeline_config()
        .pipeline_name(name)
        .send()
        .await
    {
        Ok(reply) => checked(reply.etag().map(str::to_owned), reply.json().await?),
        // Up to 25.4.0, that is also what a group's admin gets for a name that does not exist.
        Err(error) if error.kind() == ErrorKind::Forbidden => {
            Err(directory::explain_missing(cx.caller, name, error.into()).await)
        }
        Err(error) => Err(error.into()),
    }
}

/// Refuses a config that GoCD does not own, or that has changed since `etag`.
async fn read_to_change(cx: &Context<'_>, name: &str, etag: Option<&str>) -> Result<Config> {
    let current = read(cx, name).await?;
    if let Some(id) = field!(current.config, gocd::PipelineConfig.origin.id as str) {
        let place = match config_repository(cx, id).await {
            None => config_repository_on_dashboard(cx, name).await,
            place => place,
        };
        let file = Box::pin(config_repo::defining(cx, id, name)).await;
        let file = file.map_or_else(String::new, |path| format!("the file `{path}` of "));
        cx.refuse(format!(
            "`{name}` is defined in {file}the config repository `{id}`, so GoCD takes no change to it. {}",
            place.map_or_else(
                || "Change it there; its address could not be read.".to_owned(),
                |place| format!("Change it in {place}.")
            )
        ))?;
    }
    if etag.is_some_and(|etag| !same_tag(etag, &current.etag)) {
        cx.refuse(format!("The config of `{name}` has changed since `etag` was read. Read it again with get_pipeline_config, and redo the edit."))?;
    }
    Ok(current)
}

/// Its address and branch, for a caller who may see them.
async fn config_repository(cx: &Context<'_>, id: &str) -> Option<String> {
    let reply = cx.gocd().ok()?.get_config_repo().id(id).send().await.ok()?;
    let repository = reply.json().await.ok()?;
    let material = field!(repository, gocd::ConfigRepo.material.attributes);
    let url = field!(material, gocd::ConfigRepoGitAttributes.url as str)?;
    Some(
        match field!(material, gocd::ConfigRepoGitAttributes.branch as str) {
            Some(branch) => format!("{url} on the branch {branch}"),
            None => url.to_owned(),
        },
    )
}

/// The address alone, which any viewer may see.
async fn config_repository_on_dashboard(cx: &Context<'_>, name: &str) -> Option<String> {
    cx.reader()
        .dashboard()
        .await
        .ok()?
        .find(name)?
        .config_repo_url
        .clone()
}

async fn write(cx: &Context<'_>, name: &str, current: Config, edited: Value) -> Result<Updated> {
    queued::warn_of_cancels(cx, name, &current.config, &edited).await;
    cx.preview(
        &without_links(current.config.clone()),
        &without_links(edited.clone()),
    );
    let request = cx.gocd()?.update_pipeline_config_raw().pipeline_name(name);
    let reply = request.if_match(current.etag).body(edited).send().await?;
    let saved = checked(reply.etag().map(str::to_owned), reply.json().await?)?;
    let changes = diff(without_links(current.config), without_links(saved.config));
    if changes.is_empty() {
        cx.warn("The config as saved is what it was before. GoCD passes over keys that it does not know.");
    }
    Ok(Updated {
        ok: true,
        etag: saved.etag,
        changes: Some(changes).filter(|changes| !changes.is_empty()),
    })
}

fn checked(etag: Option<String>, config: Value) -> Result<Config> {
    if !(field!(config, gocd::PipelineConfig.name).is_string()
        && field!(config, gocd::PipelineConfig.materials).is_array())
    {
        return Err(Failure::bad_reply("it is not a pipeline's config"));
    }
    let etag = etag.ok_or_else(|| Failure::bad_reply("it has no ETag"))?;
    let note = field!(config, gocd::PipelineConfig.template as str).map(|name| {
        format!("Its stages, jobs and tasks are those of the template `{name}`, with this config's `parameters` for each #{{name}}. Read them with get_template.")
    });
    Ok(Config { etag, config, note })
}
