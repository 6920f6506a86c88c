//! What a call acts on: what its arguments name, and what lies behind those names.

use serde_json::Value;

use super::{ENVIRONMENT, MAX_PATTERN_BYTES, Policy};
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
    pub why: String,
}

impl Target {
    fn new(kind: TargetKind, name: String, why: &str) -> Self {
        let (names, why) = (vec![name], why.to_owned());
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
    let has_environments = policy.has(ENVIRONMENT);
    let needs_places = has_environments || policy.has(TargetKind::Group);
    let mut behind = Vec::new();
    if needs_places || policy.has(TargetKind::Pipeline) {
        let pipelines = |names: Vec<String>, why| {
            (names.into_iter()).map(move |it| Target::new(TargetKind::Pipeline, it, why))
        };
        let templates = names_of(&targets, TEMPLATE);
        if !templates.is_empty() {
            let users = directory::pipelines_using(caller, &templates).await?;
            behind.extend(pipelines(users, ", which uses this template"));
        }
        // Its variables reach every pipeline in it.
        if takes(tool, ENVIRONMENT) {
            let members = directory::pipelines_in(caller, &names_of(&targets, ENVIRONMENT)).await?;
            behind.extend(pipelines(members, ", which is in this environment"));
        }
    }
    if has_environments || policy.has(TargetKind::Agent) {
        for target in targets.iter_mut().filter(|it| it.kind == TargetKind::Agent) {
            let agent = directory::agent(caller, &target.names[0]).await?;
            target.names = vec![agent.uuid, agent.hostname];
            let environments = agent.environments.into_iter();
            behind.extend(
                environments.map(|it| Target::new(ENVIRONMENT, it.name, ", which has this agent")),
            );
        }
    }
    targets.append(&mut behind);
    if needs_places && targets.iter().any(|it| it.kind == TargetKind::Pipeline) {
        let known = directory::pipelines(caller).await?;
        for pipeline in targets.iter().filter(|it| it.kind == TargetKind::Pipeline) {
            let name = &pipeline.names[0];
            match known.iter().find(|it| it.name.eq_ignore_ascii_case(name)) {
                Some(found) => {
                    let why = format!(", where `{name}` is{}", pipeline.why);
                    behind.push(Target::new(TargetKind::Group, found.group.clone(), &why));
                    behind.extend(
                        (found.environment.clone()).map(|it| Target::new(ENVIRONMENT, it, &why)),
                    );
                }
                // It is being created.
                None if takes(tool, TargetKind::Group) => {}
                None => {
                    let unknown = format!("The group of `{name}` is not known.");
                    return Err(Failure::not_found(unknown));
                }
            }
        }
    }
    targets.append(&mut behind);
    Ok(targets)
}

fn takes(tool: &Tool, kind: TargetKind) -> bool {
    tool.inputs.iter().any(|input| input.target == Some(kind))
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
