//! A trigger's variables. GoCD prints a plain value in the job's log, whatever it takes the place of.

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{EnvironmentVariable, TriggerVariable},
};

use crate::{
    answer::mask::{has_secret_reference, says_secret},
    context::Context,
    expanded::arguments::TriggerVariableValue,
    failure::{Failure, Result, did_you_mean},
    functions::config::{Secret, secrets_of_pipeline},
};

/// `declared` are the variables of the pipeline and its environment.
pub(super) async fn with_secrecy(
    cx: &Context<'_>,
    pipeline: &str,
    given: &[TriggerVariableValue],
    declared: &[TriggerVariable],
) -> Result<Vec<EnvironmentVariable>> {
    let mut variables: Vec<EnvironmentVariable> = Vec::new();
    let mut other_levels = None;
    for variable in given {
        let same = |name: &str| name.eq_ignore_ascii_case(&variable.name);
        if variables.iter().any(|earlier| same(&earlier.name)) {
            return Err(Failure::usage(format!(
                "`variables` names `{}` twice.",
                variable.name
            )));
        }
        let matching: Vec<_> = declared.iter().filter(|one| same(&one.name)).collect();
        if matching.is_empty() && cx.is_dry_run() {
            cx.warn(format!(
                "Neither the pipeline nor its environment declares `{}`. GoCD will refuse it, unless a stage or a job does.{}",
                variable.name,
                did_you_mean(&variable.name, declared.iter().map(|one| one.name.as_str()))
            ));
        }
        let exact = matching.iter().find(|one| one.name == variable.name);
        let name = (exact.or(matching.first())).map_or(&variable.name, |one| &one.name);
        let is_reference =
            |one: &&TriggerVariable| one.value.as_deref().is_some_and(has_secret_reference);
        let secure = if matching.iter().any(is_reference) {
            warn_of_lost_link(cx, name);
            true
        } else if variable.secure == Some(true)
            || matching.iter().any(|one| one.secure == Some(true))
        {
            true
        } else {
            let secrets = match other_levels.take() {
                Some(read) => read,
                None => secrets_of_pipeline(cx, pipeline).await,
            };
            must_be_secure(
                cx,
                variable,
                !matching.is_empty(),
                other_levels.insert(secrets),
            )
        };
        variables.push(EnvironmentVariable {
            name: name.clone(),
            value: Some(variable.value.clone()),
            secure: Some(secure),
            ..EnvironmentVariable::default()
        });
    }
    Ok(variables)
}

/// For a variable that the pipeline and its environment declare plain, or not at all.
fn must_be_secure(
    cx: &Context<'_>,
    variable: &TriggerVariableValue,
    is_declared: bool,
    secrets: &Result<Vec<Secret>>,
) -> bool {
    let name = &variable.name;
    let secret = (secrets.iter().flatten()).find(|secret| secret.is_named(name));
    let why = match (secret, secrets) {
        (Some(secret), _) if secret.is_reference => {
            warn_of_lost_link(cx, name);
            return true;
        }
        (Some(secret), _) => format!("as it is in {}.", secret.place),
        (None, Err(failure)) if !is_declared || !failure.is(ErrorKind::Forbidden) => format!(
            "since a stage or a job may declare it so, and the config could not be read. {failure}"
        ),
        _ if variable.secure.is_none() && says_secret(name) => {
            "for its name. To see it in the log, give `secure: false`.".to_owned()
        }
        (None, Err(_)) => {
            cx.warn(format!(
                "`{name}` goes plain, as the pipeline declares it. Whether a stage or a job declares it secure was not checked: that takes an admin of the group."
            ));
            return false;
        }
        (None, Ok(_)) => return false,
    };
    cx.warn(format!("`{name}` goes as secure, {why}"));
    true
}

fn warn_of_lost_link(cx: &Context<'_>, name: &str) {
    cx.warn(format!(
        "`{name}` goes as secure. It comes from a secret manager; for this run the link to that goes, and your value is used."
    ));
}
