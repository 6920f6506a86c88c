//! What a call acts on: what its arguments name, and what lies behind those names.

use serde_json::Value;

use super::{MAX_PATTERN_BYTES, Policy};
use crate::{
    Caller, directory,
    failure::{Failure, Result, clipped},
    input::Arguments,
    model::{TargetKind, Tool},
};

/// A change to a template changes every pipeline that uses it.
const TEMPLATE: TargetKind = TargetKind::Declared("template");

/// One thing that a call acts on, under each name that it goes by.
pub(super) struct Target {
    pub kind: TargetKind,
    pub names: Vec<String>,
    /// For one that the arguments do not name: a clause on how the call reaches it.
    pub why: &'static str,
}

impl Target {
    fn new(kind: TargetKind, name: String, why: &'static str) -> Self {
        let names = vec![name];
        Self { kind, names, why }
    }
}

/// Looks up only what a rule of `policy` could care about.
pub(super) async fn of_call(
    policy: &Policy,
    caller: &Caller,
    tool: &Tool,
    given: &Arguments,
) -> Result<Vec<Target>> {
    let mut targets = named(tool, given)?;
    if policy.has(TargetKind::Agent) {
        for agent in targets.iter_mut().filter(|it| it.kind == TargetKind::Agent) {
            let hostname = directory::agent_hostname(caller, &agent.names[0]).await?;
            agent.names.push(hostname);
        }
    }
    let templates = names_of(&targets, TEMPLATE);
    if (policy.has(TargetKind::Pipeline) || policy.has(TargetKind::Group)) && !templates.is_empty()
    {
        let users = directory::pipelines_using(caller, &templates).await?;
        let why = ", which uses this template";
        targets.extend(
            users
                .into_iter()
                .map(|it| Target::new(TargetKind::Pipeline, it, why)),
        );
    }
    let pipelines = names_of(&targets, TargetKind::Pipeline);
    if policy.has(TargetKind::Group) && !pipelines.is_empty() {
        let known = directory::pipelines(caller).await?;
        let creates = (tool.inputs.iter()).any(|input| input.target == Some(TargetKind::Group));
        let why = match templates.is_empty() {
            true => "",
            false => ", where a pipeline uses this template",
        };
        for pipeline in pipelines {
            match known
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(&pipeline))
            {
                Some((_, group)) => {
                    targets.push(Target::new(TargetKind::Group, group.clone(), why))
                }
                None if creates => {}
                None => {
                    let unknown = format!("The group of `{pipeline}` is not known.");
                    return Err(Failure::not_found(unknown));
                }
            }
        }
    }
    Ok(targets)
}

fn names_of(targets: &[Target], kind: TargetKind) -> Vec<String> {
    let of_kind = targets.iter().filter(|target| target.kind == kind);
    of_kind.map(|target| target.names[0].clone()).collect()
}

fn named(tool: &Tool, given: &Arguments) -> Result<Vec<Target>> {
    let mut targets = Vec::new();
    for input in tool.inputs {
        let Some(value) = given.get(input.name) else {
            continue;
        };
        let own = input.target.map(|kind| ("", kind));
        for (path, kind) in own.iter().chain(input.inner_targets) {
            let names = names_at(value, path)?.into_iter();
            targets.extend(names.map(|name| Target::new(*kind, name, "")));
        }
    }
    // To some operations, an empty list means everything.
    if targets.is_empty() && tool.writes() {
        return Err(Failure::refused("The call names nothing that it acts on."));
    }
    Ok(targets)
}

/// The servers read more as a name than a rule would match: GoCD takes `["prod"]` for `prod`, and
/// both take the Kelvin sign for `k`. Neither has a name beyond ASCII.
fn names_at(value: &Value, path: &str) -> Result<Vec<String>> {
    let path = path.trim_start_matches('.');
    let expected = match (value, path.strip_prefix("[]")) {
        (Value::String(name), _) if path.is_empty() && name.is_ascii() => {
            return Ok(vec![name.trim().to_owned()]);
        }
        (Value::Number(number), _) if path.is_empty() => return Ok(vec![number.to_string()]),
        _ if path.is_empty() => "a name; write it as a string in ASCII",
        (Value::Null, _) => return Ok(Vec::new()),
        (Value::Array(items), Some(rest)) => {
            let names = items.iter().map(|item| names_at(item, rest));
            return Ok(names.collect::<Result<Vec<_>>>()?.concat());
        }
        (_, Some(_)) => "a list",
        (Value::Object(object), None) => {
            let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            return (object.get(key)).map_or(Ok(Vec::new()), |inner| names_at(inner, rest));
        }
        (_, None) => "an object",
    };
    let value = clipped(&value.to_string(), MAX_PATTERN_BYTES);
    Err(Failure::refused(format!("{value} is not {expected}.")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_item_of_a_list_is_a_target() {
        for (value, path, names) in [
            (json!(["a", " b "]), "[]", &["a", "b"][..]),
            (
                json!([{ "name": "a" }, { "name": 7 }]),
                "[].name",
                &["a", "7"],
            ),
            (json!({ "to": { "add": ["a"] } }), "to.add[]", &["a"]),
            (json!({ "to": null }), "to.add[]", &[]),
        ] {
            assert_eq!(names_at(&value, path).unwrap(), names, "{path}");
        }
    }

    #[test]
    fn a_name_cannot_hide_in_another_shape() {
        for (value, path, mistake) in [
            (json!({ "add": "prod" }), "add[]", "not a list"),
            (json!([["prod"]]), "[]", "not a name"),
            (json!(["prod"]), "[].name", "not an object"),
            (json!(["a", "\u{212a}it"]), "[]", "not a name"),
        ] {
            let failure = names_at(&value, path).unwrap_err();
            assert!(failure.message.contains(mistake), "{value}: {failure}");
        }
    }
}
