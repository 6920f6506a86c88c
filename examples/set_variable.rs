//! Sets a plain environment variable on every pipeline of a group. Without `--apply` it only says what it would do.
//!
//! ```sh
//! GOCD_BASE_URL=https://gocd.example.com GOCD_TOKEN=… cargo run -p forgeline-sdk --example set_variable -- shop REGION eu --apply
//! ```

use std::error::Error;
use std::io::Write;

use forgeline_sdk::gocd::Client;
use forgeline_sdk::gocd::types::{EnvironmentVariable, OriginType, PipelineConfig};

pub struct Edit<'a> {
    pub group: &'a str,
    pub name: &'a str,
    pub value: &'a str,
    pub apply: bool,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (group, name, value, apply) = match arguments.as_slice() {
        [group, name, value] => (group, name, value, false),
        [group, name, value, flag] if flag == "--apply" => (group, name, value, true),
        _ => return Err("usage: set_variable GROUP NAME VALUE [--apply]".into()),
    };
    let edit = Edit {
        group,
        name,
        value,
        apply,
    };
    edit_group(&Client::from_env()?, &edit, &mut std::io::stdout()).await
}

pub async fn edit_group(
    gocd: &Client,
    edit: &Edit<'_>,
    out: &mut impl Write,
) -> Result<(), Box<dyn Error>> {
    let index = gocd
        .list_pipelines_by_group()
        .send()
        .await?
        .decode()
        .await?;
    let group = (index.groups.iter())
        .find(|group| group.name.eq_ignore_ascii_case(edit.group))
        .ok_or_else(|| format!("this user sees no group named {}", edit.group))?;
    let mut failures = 0;
    for pipeline in &group.pipelines {
        let origin = pipeline.origin.as_ref().map(|origin| &origin.type_);
        if origin == Some(&OriginType::ConfigRepo) {
            let name = &pipeline.name;
            writeln!(out, "{name}: left alone, since a config repo defines it")?;
            continue;
        }
        let outcome = edit_pipeline(gocd, &pipeline.name, edit)
            .await
            .unwrap_or_else(|error| {
                failures += 1;
                format!("failed: {error}")
            });
        writeln!(out, "{}: {outcome}", pipeline.name)?;
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} of {} pipelines failed", group.pipelines.len()).into()),
    }
}

async fn edit_pipeline(
    gocd: &Client,
    pipeline: &str,
    edit: &Edit<'_>,
) -> Result<String, forgeline_sdk::Error> {
    let read = gocd
        .get_pipeline_config()
        .pipeline_name(pipeline)
        .send()
        .await?;
    let mut is_secure = false;
    let change = |config: &mut PipelineConfig| {
        let variables = config.environment_variables.get_or_insert_default();
        match variables
            .iter_mut()
            .find(|variable| variable.name.eq_ignore_ascii_case(edit.name))
        {
            Some(variable) if variable.secure == Some(true) => is_secure = true,
            Some(variable) => variable.value = Some(edit.value.to_owned()),
            None => variables.push(EnvironmentVariable {
                name: edit.name.to_owned(),
                value: Some(edit.value.to_owned()),
                ..EnvironmentVariable::default()
            }),
        }
    };
    let write = async |config, etag| {
        if !edit.apply {
            return Ok("would be set");
        }
        let request = gocd.update_pipeline_config().pipeline_name(pipeline);
        request
            .if_match(etag)
            .body(config)
            .send()
            .await?
            .decode()
            .await?;
        Ok("set")
    };
    let outcome = forgeline_sdk::update(read, change, write).await?;
    let untouched = if is_secure {
        "left alone, since the variable is secure"
    } else {
        "already set"
    };
    Ok(outcome.unwrap_or(untouched).to_owned())
}
