//! Reading and replacing a pipeline's config, as raw JSON so that no field is lost.

use forgeline_sdk::clean_etag;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    answer::secrets,
    context::Context,
    expanded::arguments::{GetPipelineConfig, UpdatePipelineConfig},
    failure::{Failure, Result},
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Config {
    /// Pass it to `update_pipeline_config`.
    pub etag: String,
    /// GoCD's own object, with its secrets masked.
    pub config: Value,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Updated {
    ok: bool,
    /// The config's new tag.
    etag: String,
}

pub(crate) async fn get(cx: &Context<'_>, given: GetPipelineConfig) -> Result<Config> {
    read(cx, &given.name).await
}

pub(crate) async fn update(cx: &Context<'_>, given: UpdatePipelineConfig) -> Result<Updated> {
    let UpdatePipelineConfig {
        name,
        etag,
        mut config,
    } = given;
    let current = read(cx, &name).await?;
    if !same_tag(&etag, &current.etag) {
        cx.refuse(format!("The config of `{name}` has changed since `etag` was read. Read it again with get_pipeline_config, and redo the edit."))?;
    }
    for problem in secrets::restore(&mut config, &current.config) {
        cx.refuse(problem)?;
    }
    cx.preview(&current.config, &config);
    let reply = cx
        .gocd()?
        .update_pipeline_config_raw()
        .pipeline_name(name)
        .if_match(etag)
        .body(config)
        .send()
        .await?;
    let saved = checked(reply.etag().map(str::to_owned), reply.json().await?)?;
    Ok(Updated {
        ok: true,
        etag: saved.etag,
    })
}

async fn read(cx: &Context<'_>, name: &str) -> Result<Config> {
    let reply = cx
        .gocd()?
        .get_pipeline_config()
        .pipeline_name(name)
        .send()
        .await?;
    checked(reply.etag().map(str::to_owned), reply.json().await?)
}

fn checked(etag: Option<String>, config: Value) -> Result<Config> {
    if !(config["name"].is_string() && config["materials"].is_array()) {
        return Err(Failure::bad_reply("it is not a pipeline's config"));
    }
    let etag = etag.ok_or_else(|| Failure::bad_reply("it has no ETag"))?;
    Ok(Config {
        etag: clean_etag(&etag).into_owned(),
        config,
    })
}

fn same_tag(a: &str, b: &str) -> bool {
    clean_etag(a).trim_matches('"') == clean_etag(b).trim_matches('"')
}
