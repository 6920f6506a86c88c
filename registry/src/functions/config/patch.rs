//! Changing the named parts of a config, and no others.

use forgeline_macros::key;
use serde_json::Value;

use super::{
    Updated, levels::Levels, path::Path, read_to_change, restore_secrets, secrecy, variables, write,
};
use crate::{
    context::Context,
    expanded::arguments::PatchPipelineConfig,
    failure::{Failure, Result},
};

const MAX_PATHS: usize = 500;

pub(crate) async fn patch(cx: &Context<'_>, given: PatchPipelineConfig) -> Result<Updated> {
    let (variables, parameters) = (
        given.variables.unwrap_or_default(),
        given.parameters.unwrap_or_default(),
    );
    let removals = given.remove.unwrap_or_default();
    let settings: Vec<(String, Value)> = match given.set {
        Some(Value::Object(settings)) => settings.into_iter().collect(),
        _ => Vec::new(),
    };
    if variables.len() + parameters.len() + removals.len() + settings.len() == 0 {
        return Err(Failure::usage(
            "Give at least one of `variables`, `parameters`, `set` and `remove`.",
        ));
    }
    if settings.len() > MAX_PATHS {
        return Err(Failure::usage(format!(
            "`set` may hold at most {MAX_PATHS} paths."
        )));
    }
    let current = read_to_change(cx, &given.name, given.etag.as_deref()).await?;
    let mut edited = edit_paths(&current.config, settings, removals.clone())?;
    let levels = Levels::new(cx);
    let allowed = given.allow.unwrap_or_default();
    variables::check_against_template(cx, &levels, &edited, &variables, &allowed).await?;
    for parameter in parameters {
        variables::set_parameter(cx, &mut edited, parameter)?;
    }
    let values = variables
        .iter()
        .filter_map(|it| Some((it.name.clone(), it.value.clone()?)));
    let values: Vec<_> = values.collect();
    for variable in variables {
        variables::set_variable(cx, &mut edited, variable)?;
    }
    if edited == current.config {
        cx.warn("The config already is as asked, so nothing was written.");
        return Ok(Updated {
            ok: true,
            etag: current.etag,
            changes: None,
        });
    }
    restore_secrets(cx, &mut edited, &current.config)?;
    let kept = edit_paths(&current.config, Vec::new(), removals)?;
    secrecy::settle(cx, &levels, Some(&kept), &mut edited).await?;
    variables::unescape_secure(&mut edited, &values);
    write(cx, &given.name, current, edited).await
}

/// Every path names a place in `config` as it was, whatever the other edits do to a list.
fn edit_paths(
    config: &Value,
    settings: Vec<(String, Value)>,
    removals: Vec<String>,
) -> Result<Value> {
    let settings = (settings.into_iter())
        .map(|(text, value)| Ok((Path::settable(config, &text)?, text, Some(value))));
    let removals =
        (removals.into_iter()).map(|text| Ok((Path::existing(config, &text)?, text, None)));
    let edits: Vec<(Path, String, Option<Value>)> =
        settings.chain(removals).collect::<Result<_>>()?;
    for (index, (path, text, _)) in edits.iter().enumerate() {
        check_changeable(path)?;
        if let Some((_, other, _)) = edits[..index]
            .iter()
            .find(|(other, ..)| other.overlaps(path))
        {
            return Err(Failure::usage(format!(
                "`{other}` and `{text}` overlap. Name each part once."
            )));
        }
    }
    let (mut edited, mut removed) = (config.clone(), Vec::new());
    for (path, _, value) in edits {
        match value {
            Some(value) => path.set(&mut edited, value),
            None => removed.push(path),
        }
    }
    removed.sort();
    removed
        .iter()
        .rev()
        .for_each(|path| path.remove(&mut edited));
    Ok(edited)
}

fn check_changeable(path: &Path) -> Result<()> {
    Err(Failure::usage(match path.top_key() {
        // The policy could not see the new group in a path.
        key!(gocd::PipelineConfig.group) => {
            "To move a pipeline to another group, use update_pipeline_config."
        }
        key!(gocd::PipelineConfig.name) => "GoCD cannot rename a pipeline.",
        key!(gocd::PipelineConfig.origin) | key!(gocd::PipelineConfig._links) => {
            "`origin` and `_links` are GoCD's own, and cannot be changed."
        }
        _ => return Ok(()),
    }))
}
