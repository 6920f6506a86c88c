//! A trigger's variables. GoCD prints a plain value in the job's log, whatever it takes the place of.

use forgeline_sdk::{
    ErrorKind,
    gocd::types::{EnvironmentVariable, TriggerVariable},
};
use tokio::sync::OnceCell;

use crate::{
    answer::mask::{has_secret_reference, says_secret},
    context::Context,
    expanded::arguments::TriggerVariableValue,
    failure::{Failure, Result, did_you_mean},
    functions::config::{Logged, masked_in_logs, secrets_of_pipeline},
};

const FROM_MANAGER: &str = "since it comes from a secret manager. For this run the link to that goes, and your value is used.";

/// `declared` are the variables of the pipeline and its environment.
pub(super) async fn with_secrecy(
    cx: &Context<'_>,
    pipeline: &str,
    given: &[TriggerVariableValue],
    declared: &[TriggerVariable],
) -> Result<Vec<EnvironmentVariable>> {
    let mut variables: Vec<EnvironmentVariable> = Vec::new();
    let (config, logs) = (OnceCell::new(), OnceCell::new());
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
            cx.warn(format!("`{name}` goes as secure, {FROM_MANAGER}"));
            true
        } else if variable.secure == Some(true)
            || matching.iter().any(|one| one.secure == Some(true))
        {
            true
        } else {
            let secrets = config
                .get_or_init(|| secrets_of_pipeline(cx, pipeline))
                .await;
            let secret = (secrets.iter().flatten()).find(|secret| secret.is_named(name));
            let why = match (secret, secrets) {
                (Some(secret), _) if secret.is_reference => Some(FROM_MANAGER.to_owned()),
                (Some(secret), _) => Some(format!("as it is in {}.", secret.place)),
                (None, Err(failure))
                    if matching.is_empty() || !failure.is(ErrorKind::Forbidden) =>
                {
                    Some(unread(failure))
                }
                _ if variable.secure.is_none() && says_secret(name) => {
                    Some("for its name. To see it in the log, give `secure: false`.".to_owned())
                }
                (None, Err(_)) => {
                    let logged = logs.get_or_init(|| masked_in_logs(cx, pipeline)).await;
                    secure_by_logs(cx, name, logged)
                }
                (None, Ok(_)) => None,
            };
            if let Some(why) = &why {
                cx.warn(format!("`{name}` goes as secure, {why}"));
            }
            why.is_some()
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

fn unread(failure: &Failure) -> String {
    format!("since a stage or a job may declare it so, and that could not be read. {failure}")
}

/// Why a variable that the pipeline declares plain must go as secure, if it must.
fn secure_by_logs(cx: &Context<'_>, name: &str, logged: &Result<Logged>) -> Option<String> {
    let logged = match logged {
        Ok(logged) => logged,
        Err(failure) => return Some(unread(failure)),
    };
    let masked = (logged.masked.iter()).find(|(other, _)| other.eq_ignore_ascii_case(name));
    if masked.is_none() && !logged.is_complete {
        cx.warn(format!(
            "`{name}` goes plain, as the pipeline declares it. Whether a job without a recent log declares it secure could not be checked: that takes an admin of the group."
        ));
    }
    masked.map(|(_, job)| format!("as it was when the job {job} last ran."))
}
