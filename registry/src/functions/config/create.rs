//! Creating a pipeline. GoCD drops the keys that it does not know, and still answers 200.

use forgeline_macros::{field, key};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{checked, holder::name_of, levels::Levels, secrecy};
use crate::{
    context::Context,
    directory,
    document::refuse_masks,
    expanded::arguments::CreatePipeline,
    failure::{FailureKind, Result, clipped, did_you_mean},
    functions::question::listed,
};

const MAX_IGNORED_NAMED: usize = 10;

macro_rules! keys {
    ($type:ident: $($field:ident)*) => { &[$(key!(gocd::$type.$field)),*] };
}

const PIPELINE: &[&str] = keys!(PipelineConfig: name group label_template lock_behavior template parameters environment_variables materials stages tracking_tool timer origin _links);
const STAGE: &[&str] = keys!(StageConfig: name fetch_materials clean_working_directory never_cleanup_artifacts approval environment_variables jobs);
const APPROVAL: &[&str] = keys!(Approval: type allow_only_on_success authorization);
const JOB: &[&str] = keys!(JobConfig: name run_instance_count timeout elastic_profile_id environment_variables resources tasks tabs artifacts);
const MATERIAL: &[&str] = keys!(GitMaterial: type attributes);
const GIT: &[&str] = keys!(GitMaterialAttributes: url branch shallow_clone submodule_folder name destination filter invert_filter auto_update username password encrypted_password);

#[derive(Serialize, JsonSchema)]
pub(crate) struct Created {
    ok: bool,
    detail: String,
    etag: String,
}

pub(crate) async fn create(cx: &Context<'_>, given: CreatePipeline) -> Result<Created> {
    let CreatePipeline {
        group,
        mut pipeline,
    } = given;
    refuse_ignored(cx, &group, &pipeline)?;
    refuse_masks(cx, &pipeline)?;
    secrecy::settle(cx, &Levels::new(cx), None, &mut pipeline).await?;
    if cx.is_dry_run() {
        foresee_create(cx, &group, &pipeline).await?;
        foresee_parameters(cx, &pipeline).await?;
    }
    let body =
        json!({ key!(gocd::NewPipeline.group): group, key!(gocd::NewPipeline.pipeline): pipeline });
    let reply = cx
        .gocd()?
        .create_pipeline_config_raw()
        .body(body)
        .send()
        .await?;
    let saved = checked(reply.etag().map(str::to_owned), reply.json().await?)?;
    let name = field!(saved.config, gocd::PipelineConfig.name as str).unwrap_or_default();
    Ok(Created {
        ok: true,
        detail: format!("Created the pipeline {name} in the group {group}."),
        etag: saved.etag,
    })
}

fn refuse_ignored(cx: &Context<'_>, group: &str, pipeline: &Value) -> Result<()> {
    let mut parts = vec![(String::new(), pipeline, PIPELINE)];
    for stage in field!(pipeline, gocd::PipelineConfig.stages as list) {
        let place = format!("stages/{}/", name_of(stage));
        parts.push((
            format!("{place}approval/"),
            field!(stage, gocd::StageConfig.approval),
            APPROVAL,
        ));
        for job in field!(stage, gocd::StageConfig.jobs as list) {
            parts.push((format!("{place}jobs/{}/", name_of(job)), job, JOB));
        }
        parts.push((place, stage, STAGE));
    }
    for (index, material) in field!(pipeline, gocd::PipelineConfig.materials as list)
        .iter()
        .enumerate()
    {
        parts.push((format!("materials/{index}/"), material, MATERIAL));
        if field!(material, gocd::GitMaterial.type as str) == Some("git") {
            parts.push((
                format!("materials/{index}/attributes/"),
                field!(material, gocd::GitMaterial.attributes),
                GIT,
            ));
        }
    }
    let mut reasons = Vec::new();
    for (place, part, known) in parts {
        let set = part
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null());
        for (key, _) in set.filter(|(key, _)| !known.contains(&key.as_str())) {
            let advice = match (place.as_str(), key.as_str()) {
                ("", "environment" | "environments") => {
                    " Create the pipeline without it, then add it with update_environment."
                        .to_owned()
                }
                _ => did_you_mean(key, known.iter().copied()),
            };
            reasons.push(format!(
                "GoCD would ignore `{}`.{advice}",
                clipped(&format!("{place}{key}"), 200)
            ));
        }
    }
    if let Some(own) = field!(pipeline, gocd::PipelineConfig.group as str)
        .filter(|own| !own.eq_ignore_ascii_case(group))
    {
        reasons.push(format!(
            "GoCD would ignore the config's own group, `{}`, and use `{group}`. Make them agree.",
            clipped(own, 255)
        ));
    }
    reasons.truncate(MAX_IGNORED_NAMED);
    match reasons.is_empty() {
        true => Ok(()),
        false => cx.refuse(reasons.join(" ")),
    }
}

async fn foresee_create(cx: &Context<'_>, group: &str, pipeline: &Value) -> Result<()> {
    let name = field!(pipeline, gocd::PipelineConfig.name as str).unwrap_or_default();
    match directory::pipelines(cx.caller).await {
        Ok(known) if known.iter().any(|it| it.name.eq_ignore_ascii_case(name)) => {
            cx.refuse(format!("A pipeline `{name}` exists already."))?
        }
        Ok(known) if known.iter().any(|it| it.group.eq_ignore_ascii_case(group)) => {}
        Ok(_) => cx.warn(format!(
            "No pipeline that you can see is in `{group}`. GoCD makes a group that is missing."
        )),
        Err(failure) => cx.warn(format!(
            "Could not check whether the name is free. {failure}"
        )),
    }
    Ok(())
}

async fn foresee_parameters(cx: &Context<'_>, pipeline: &Value) -> Result<()> {
    let Some(template) = field!(pipeline, gocd::PipelineConfig.template as str) else {
        return Ok(());
    };
    let read = async {
        let request = cx.gocd()?.get_template_parameters().template_name(template);
        Result::<_>::Ok(request.send().await?.decode().await?.parameters)
    };
    let mut missing = match read.await {
        Err(failure) if failure.kind == FailureKind::NotFound => {
            return cx.refuse(format!("The template `{template}` could not be found; list_templates names those that exist."));
        }
        read => cx
            .reader()
            .gaps
            .ok("The template's parameters", read)
            .unwrap_or_default(),
    };
    let given = field!(pipeline, gocd::PipelineConfig.parameters as list);
    missing.retain(|name| {
        !given
            .iter()
            .any(|it| name_of(it).eq_ignore_ascii_case(name))
    });
    match missing.is_empty() {
        true => Ok(()),
        false => cx.refuse(format!(
            "The template `{template}` needs a value for {}. Add each to the config's `parameters`, with `name` and `value`.",
            listed(missing.iter().map(|name| format!("`{name}`")), 20)
        )),
    }
}
