//! Changing an environment. Always by a patch: GoCD calls any whole write stale once a config
//! repository defines a part of the environment.

use forgeline_delivery::model::Environment;
use forgeline_sdk::gocd::types::{
    self, EnvironmentPatch, EnvironmentPipeline, EnvironmentVariable, EnvironmentVariableChanges,
    NameChanges,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::{
    answer::mask::{has_secret_reference, says_secret},
    context::Context,
    directory,
    document::refuse_masks,
    expanded::arguments::{EnvironmentValue, UpdateEnvironment},
    failure::{Failure, Result, did_you_mean, unknown_among},
    functions::question::listed,
};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Updated {
    ok: bool,
    detail: String,
}

/// What differs from the environment as it is, with names in GoCD's own spelling.
#[derive(Default)]
struct Changes {
    joining: Vec<String>,
    leaving: Vec<String>,
    added: Vec<EnvironmentVariable>,
    replaced: Vec<EnvironmentVariable>,
    removed: Vec<String>,
}

pub(crate) async fn update(cx: &Context<'_>, given: UpdateEnvironment) -> Result<Updated> {
    let [joining, leaving, removed] = [
        given.add_pipelines,
        given.remove_pipelines,
        given.remove_variables,
    ]
    .map(Option::unwrap_or_default);
    let variables = given.variables.unwrap_or_default();
    if joining.len() + leaving.len() + removed.len() + variables.len() == 0 {
        return Err(Failure::usage(
            "Give at least one of `add_pipelines`, `remove_pipelines`, `variables` and `remove_variables`.",
        ));
    }
    check_once_each(joining.iter().chain(&leaving))?;
    check_once_each(variables.iter().map(|it| &it.name).chain(&removed))?;
    let all = cx.reader().environments().await?;
    let Some(current) = all
        .iter()
        .find(|it| it.name.eq_ignore_ascii_case(&given.name))
    else {
        return Err(Failure::not_found(format!(
            "Your role may view no environment `{}`.{}",
            given.name,
            unknown_among(&given.name, all.iter().map(|it| it.name.as_str()))
        )));
    };

    let mut changes = Changes::default();
    changes.join(cx, current, &all, joining).await?;
    let members = (current.pipelines.iter()).map(|it| (&it.name, it.config_repo.as_ref()));
    changes.leaving = removable(cx, current, "pipeline", &Vec::from_iter(members), leaving)?;
    let declared = (current.variables.iter()).map(|it| (&it.name, it.config_repo.as_ref()));
    changes.removed = removable(cx, current, "variable", &Vec::from_iter(declared), removed)?;
    variables
        .into_iter()
        .try_for_each(|it| changes.set(cx, current, it))?;
    let Some(summary) = changes.summary() else {
        let detail = format!("`{}` already is as asked.", current.name);
        return Ok(Updated { ok: true, detail });
    };
    let before = document(current);
    cx.preview(&json!(before), &json!(changes.applied_to(before.clone())));
    let request = cx
        .gocd()?
        .patch_environment()
        .environment_name(&current.name);
    let saved = request.body(changes.patch()).send().await?.decode().await?;
    let is_kept = |set: &EnvironmentVariable| {
        let mut all = saved.environment_variables.iter().flatten();
        all.any(|it| it.name == set.name && (set.secure == Some(true) || it.value == set.value))
    };
    let lost = listed(
        changes
            .variables()
            .filter(|it| !is_kept(it))
            .map(|it| &it.name),
        20,
    );
    if let Some(EnvironmentVariable { name, .. }) = changes.replaced.first() {
        cx.warn(format!("A pipeline, stage or job that sets `{name}` itself keeps its own value; find_pipelines with `variable` names those."));
    }
    if !lost.is_empty() {
        cx.warn(format!(
            "GoCD did not keep {lost} as given. Check it with list_environments."
        ));
    }
    Ok(Updated {
        ok: lost.is_empty(),
        detail: format!(
            "In `{}`: {summary}. It applies to stages that start from now on.",
            current.name
        ),
    })
}

fn check_once_each<'a>(names: impl Iterator<Item = &'a String>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names
        .into_iter()
        .find(|name| !seen.insert(name.to_lowercase()))
    {
        Some(twice) => Err(Failure::usage(format!(
            "`{twice}` is named twice. Name it once."
        ))),
        None => Ok(()),
    }
}

fn document(environment: &Environment) -> types::Environment {
    let variables = environment.variables.iter().map(|it| EnvironmentVariable {
        name: it.name.clone(),
        secure: Some(it.is_secure),
        value: it.value.clone(),
        ..Default::default()
    });
    types::Environment {
        name: environment.name.clone(),
        pipelines: Some(
            environment
                .pipelines
                .iter()
                .map(|it| member(&it.name))
                .collect(),
        ),
        environment_variables: Some(variables.collect()),
        ..Default::default()
    }
}

fn member(name: &str) -> EnvironmentPipeline {
    EnvironmentPipeline {
        name: name.to_owned(),
        ..Default::default()
    }
}

fn refuse_remote(cx: &Context<'_>, name: &str, config_repo: Option<&String>) -> Result<()> {
    config_repo.map_or(Ok(()), |id| {
        cx.refuse(format!(
            "The config repository `{id}` puts `{name}` in this environment. Change it there."
        ))
    })
}

/// `names` in GoCD's own spelling. `known` has each name with the config repository that defines it.
fn removable(
    cx: &Context<'_>,
    environment: &Environment,
    kind: &str,
    known: &[(&String, Option<&String>)],
    names: Vec<String>,
) -> Result<Vec<String>> {
    let spelt = |name: String| {
        let Some(&(own, config_repo)) = known
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(&name))
        else {
            let near = did_you_mean(&name, known.iter().map(|(own, _)| own.as_str()));
            return Err(Failure::not_found(format!(
                "`{}` has no {kind} `{name}`.{near}",
                environment.name
            )));
        };
        refuse_remote(cx, &name, config_repo)?;
        Ok(own.clone())
    };
    names.into_iter().map(spelt).collect()
}

impl Changes {
    async fn join(
        &mut self,
        cx: &Context<'_>,
        current: &Environment,
        all: &[Environment],
        names: Vec<String>,
    ) -> Result<()> {
        for name in names {
            let has_it = |it: &&Environment| {
                it.pipelines
                    .iter()
                    .any(|own| own.name.eq_ignore_ascii_case(&name))
            };
            match all.iter().find(has_it) {
                Some(own) if own.name == current.name => continue,
                Some(other) => cx.refuse(format!(
                    "`{name}` is in the environment `{}`, and can be in only one. Remove it there first.",
                    other.name
                ))?,
                None => {}
            }
            self.joining.push(name);
        }
        if self.joining.is_empty() {
            return Ok(());
        }
        let (reader, name) = (cx.reader(), &current.name);
        let (known, agents) = tokio::join!(directory::pipelines(cx.caller), reader.agents());
        let known = known?;
        for joining in &mut self.joining {
            match known
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(joining))
            {
                Some(found) => joining.clone_from(&found.name),
                None => cx.refuse(format!(
                    "There is no pipeline `{joining}` that you can see.{}",
                    did_you_mean(joining, known.iter().map(|it| it.name.as_str()))
                ))?,
            }
        }
        if let Some(agents) = reader
            .gaps
            .ok("Whether the environment has an agent", agents)
            && !agents
                .iter()
                .flat_map(|it| &it.environments)
                .any(|it| it.eq_ignore_ascii_case(name))
        {
            cx.warn(format!("No agent that you can see is in `{name}`, and only its agents take its pipelines' jobs, unless those are elastic."));
        }
        Ok(())
    }

    fn set(
        &mut self,
        cx: &Context<'_>,
        current: &Environment,
        given: EnvironmentValue,
    ) -> Result<()> {
        let EnvironmentValue {
            name,
            value,
            secure,
        } = given;
        refuse_masks(cx, &json!({ name.as_str(): value }))?;
        let old = (current.variables.iter()).find(|it| it.name.eq_ignore_ascii_case(&name));
        let was_reference = old
            .and_then(|it| it.value.as_deref())
            .is_some_and(has_secret_reference);
        let is_reference = has_secret_reference(&value);
        let was_secret = old.is_some_and(|it| it.is_secure) || (was_reference && !is_reference);
        let secure = match secure {
            Some(false) if was_secret => {
                return Err(Failure::usage(format!(
                    "`{name}` is a secret, and stays one: leave `secure` out. To make it plain, remove it first."
                )));
            }
            Some(stated) => stated,
            None if !was_secret && says_secret(&name) && !is_reference => {
                cx.warn(format!("`{name}` is stored secure, for its name. For a plain variable, give `secure: false`."));
                true
            }
            None => was_secret,
        };
        if was_reference && !is_reference {
            cx.warn(format!("The link to the secret manager goes from `{name}`, so the value no longer follows a change there."));
        }
        let variable = EnvironmentVariable {
            name: old.map_or(&name, |it| &it.name).clone(),
            secure: Some(secure),
            value: Some(value),
            ..Default::default()
        };
        match old {
            Some(old) if !secure && old.value == variable.value => {}
            Some(old) => {
                refuse_remote(cx, &name, old.config_repo.as_ref())?;
                self.replaced.push(variable);
            }
            None => {
                let near = did_you_mean(&name, current.variables.iter().map(|it| it.name.as_str()));
                cx.warn(format!(
                    "`{name}` is a new variable of `{}`.{near}",
                    current.name
                ));
                self.added.push(variable);
            }
        }
        Ok(())
    }

    fn summary(&self) -> Option<String> {
        let names = |variables: &[EnvironmentVariable]| {
            Vec::from_iter(variables.iter().map(|it| match it.secure {
                Some(true) => format!("{} (secure)", it.name),
                _ => it.name.clone(),
            }))
        };
        let parts = [
            ("added the pipeline", &self.joining),
            ("removed the pipeline", &self.leaving),
            ("added the variable", &names(&self.added)),
            ("changed the variable", &names(&self.replaced)),
            ("removed the variable", &self.removed),
        ];
        let parts = parts
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(what, names)| {
                format!(
                    "{what}{} {}",
                    if names.len() > 1 { "s" } else { "" },
                    listed(*names, 20)
                )
            });
        Some(Vec::from_iter(parts).join("; ")).filter(|text| !text.is_empty())
    }

    fn applied_to(&self, mut environment: types::Environment) -> types::Environment {
        let pipelines = environment.pipelines.get_or_insert_default();
        pipelines.retain(|it| !self.leaving.contains(&it.name));
        pipelines.extend(self.joining.iter().map(|name| member(name)));
        let variables = environment.environment_variables.get_or_insert_default();
        variables.retain(|it| !self.removed.contains(&it.name));
        for variable in variables.iter_mut() {
            if let Some(new) = self.replaced.iter().find(|it| it.name == variable.name) {
                variable.clone_from(new);
            }
        }
        variables.extend(self.added.iter().cloned());
        environment
    }

    fn variables(&self) -> impl Iterator<Item = &EnvironmentVariable> {
        self.added.iter().chain(&self.replaced)
    }

    /// GoCD adds first, and then removes the first variable of each name, so doing both replaces one.
    fn patch(&self) -> EnvironmentPatch {
        let old = self.replaced.iter().map(|it| &it.name).chain(&self.removed);
        EnvironmentPatch {
            pipelines: Some(NameChanges {
                add: Some(self.joining.clone()),
                remove: Some(self.leaving.clone()),
                ..Default::default()
            }),
            environment_variables: Some(EnvironmentVariableChanges {
                add: Some(self.variables().cloned().collect()),
                remove: Some(old.cloned().collect()),
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}
