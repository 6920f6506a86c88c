//! Variables and parameters, set by their names.

use forgeline_macros::{field, key};
use serde_json::{Map, Value, json};

use super::{
    holder::{Holder, SECURE, VALUE, VARIABLES, items, name_of},
    levels::Levels,
    path::{is_named, set_key},
};
use crate::{
    context::Context,
    expanded::arguments::{ParameterChange, VariableChange},
    failure::{Failure, Result, did_you_mean, unknown_among},
    functions::guard::Objections,
};

/// A template's stages and jobs have variables of their own, which beat the pipeline's.
pub(super) async fn check_against_template(
    cx: &Context<'_>,
    levels: &Levels<'_>,
    config: &Value,
    changes: &[VariableChange],
    allowed: &[String],
) -> Result<()> {
    let Some(name) =
        field!(config, gocd::PipelineConfig.template as str).filter(|_| !changes.is_empty())
    else {
        return Ok(());
    };
    let template = levels.template(name).await;
    let mut objections = Objections::default();
    for VariableChange { name: variable, .. } in changes {
        let is_new = !(items(&config[VARIABLES]).iter()).any(|it| is_named(it, variable));
        let template = match template {
            Ok(template) => template,
            Err(failure) if is_new => {
                objections.unchecked(format!(
                    "whether the template `{name}` sets `{variable}` too, and would win: {failure}"
                ));
                continue;
            }
            Err(failure) => {
                cx.warn(format!(
                    "The template `{name}` may set `{variable}` too, and would win; it could not be read: {failure}"
                ));
                continue;
            }
        };
        let mut holders = Holder::all(template).into_iter();
        let Some(holder) = holders.find(|it| it.variable(template, variable).is_some()) else {
            continue;
        };
        let problem = format!(
            "`{variable}` is set in {} of the template `{name}`, where that value wins.",
            holder.described()
        );
        if is_new {
            return Err(Failure::refused(problem)
                .and("Change it with update_template, or have it take a parameter."));
        }
        cx.warn(problem);
    }
    objections.enforce(cx, allowed, true)
}

/// A new variable is left without `secure` unless the change has it, for `secrecy` to decide.
pub(super) fn set_variable(
    cx: &Context<'_>,
    config: &mut Value,
    change: VariableChange,
) -> Result<()> {
    let name = &change.name;
    let holders = Holder::all(config);
    let holding: Vec<&Holder> = holders
        .iter()
        .filter(|holder| holder.variable(config, name).is_some())
        .collect();
    let holder = choose(&holders, &holding, &change)?;
    let inner: Vec<String> = holding
        .iter()
        .filter(|other| other.is_within(holder))
        .map(|other| other.described())
        .collect();
    if !inner.is_empty() {
        cx.warn(format!(
            "`{name}` is also set in {}, where that value wins.",
            inner.join(" and ")
        ));
    }
    let is_secure = (holder.variable(config, name)).is_some_and(|it| it[SECURE] == true);
    if is_secure && change.secure == Some(false) {
        return Err(Failure::usage(format!(
            "`{name}` is secure, and stays so: leave `secure` out. To make it plain, also name it in `remove`."
        )));
    }
    let stored = (change.value.as_deref()).map(|value| escaped(config, value));
    let (place, variables) = (
        holder.described(),
        list_in(config, &holder.pointer, VARIABLES)?,
    );
    if change.value.is_none() && !variables.iter().any(|variable| is_named(variable, name)) {
        return Err(Failure::usage(format!(
            "`{name}` is new to {place}, so it needs a `value`."
        )));
    }
    let variable = entry(cx, variables, name, &format!("variable of {place}"))?;
    if let Some(secure) = change.secure {
        variable.insert(SECURE.to_owned(), secure.into());
    }
    if let Some(value) = stored {
        set_key(variable, VALUE, value.into());
    }
    Ok(())
}

/// In a plain value GoCD reads `#{name}` as a parameter and `##` as `#`, and refuses any other `#`.
fn escaped(config: &Value, value: &str) -> String {
    let parameters = items(&config[key!(gocd::PipelineConfig.parameters)]);
    let is_parameter = |rest: &str| {
        let name = rest.strip_prefix('{').and_then(|it| it.split_once('}'));
        name.is_some_and(|(name, _)| parameters.iter().any(|it| is_named(it, name)))
    };
    let mut parts = value.split('#');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, rest| {
        text + if is_parameter(rest) { "#" } else { "##" } + rest
    })
}

/// A secure value is encrypted as it is sent, and reaches the job unread.
pub(super) fn unescape_secure(config: &mut Value, given: &[(String, String)]) {
    for (name, value) in given {
        let stored = escaped(config, value);
        for holder in Holder::all(config) {
            let list = config.pointer_mut(&format!("{}/{VARIABLES}", holder.pointer));
            for variable in list.and_then(Value::as_array_mut).into_iter().flatten() {
                if is_named(variable, name)
                    && variable[SECURE] == true
                    && variable[VALUE] == *stored
                {
                    variable[VALUE] = value.as_str().into();
                }
            }
        }
    }
}

/// With no stage or job named, it is the pipeline's own variable, or else the only one of that name.
fn choose<'a>(
    holders: &'a [Holder],
    holding: &[&'a Holder],
    change: &VariableChange,
) -> Result<&'a Holder> {
    let named = match (&change.stage, &change.job, holding) {
        (Some(stage), Some(job), _) => format!("{stage}/{job}"),
        (Some(stage), None, _) => stage.clone(),
        (None, Some(_), _) => return Err(Failure::usage("A variable's `job` needs its `stage`.")),
        (None, None, [first, rest @ ..]) if first.name.is_empty() || rest.is_empty() => {
            return Ok(first);
        }
        (None, None, []) => String::new(),
        (None, None, several) => {
            let places: Vec<String> = several.iter().map(|holder| holder.described()).collect();
            return Err(Failure::usage(format!(
                "`{}` is set in {}. Say which with `stage` and `job`.",
                change.name,
                places.join(" and ")
            )));
        }
    };
    holders
        .iter()
        .find(|holder| holder.name.eq_ignore_ascii_case(&named))
        .ok_or_else(|| {
            let known = holders.iter().skip(1).map(|holder| &*holder.name);
            Failure::usage(format!(
                "This config has no stage or job `{named}`.{}",
                unknown_among(&named, known)
            ))
        })
}

pub(super) fn set_parameter(
    cx: &Context<'_>,
    config: &mut Value,
    change: ParameterChange,
) -> Result<()> {
    let parameter = entry(
        cx,
        list_in(config, "", key!(gocd::PipelineConfig.parameters))?,
        &change.name,
        "parameter",
    )?;
    set_key(parameter, key!(gocd::Parameter.value), change.value.into());
    Ok(())
}

fn list_in<'a>(config: &'a mut Value, pointer: &str, key: &str) -> Result<&'a mut Vec<Value>> {
    let holder = config.pointer_mut(pointer).and_then(Value::as_object_mut);
    let list = holder.and_then(|holder| holder.entry(key).or_insert(json!([])).as_array_mut());
    list.ok_or_else(|| Failure::usage(format!("`{pointer}/{key}` must be a list.")))
}

/// The item of that name. A new one is added with a warning, since the name may be a slip.
fn entry<'a>(
    cx: &Context<'_>,
    list: &'a mut Vec<Value>,
    name: &str,
    what: &str,
) -> Result<&'a mut Map<String, Value>> {
    let index = list
        .iter()
        .position(|item| is_named(item, name))
        .unwrap_or_else(|| {
            let near = did_you_mean(name, list.iter().map(name_of));
            cx.warn(format!("`{name}` is a new {what}.{near}"));
            list.push(json!({ key!(gocd::{EnvironmentVariable, Parameter}.name): name }));
            list.len() - 1
        });
    (list[index].as_object_mut())
        .ok_or_else(|| Failure::usage(format!("The {what} `{name}` must be an object.")))
}
