//! Keeps a write from storing a secret as plain text, which the next job would print.

use forgeline_sdk::ErrorKind;
use serde_json::Value;

use super::{
    holder::{Holder, SECURE, VALUE, VARIABLES, name_of},
    levels::{Levels, Secret},
};
use crate::{
    answer::{
        mask::{has_secret_reference, says_secret},
        secrets::is_set,
    },
    context::Context,
    failure::Result,
};

/// A variable whose new value is not marked secure.
struct Plain {
    name: String,
    pointer: String,
    holder: String,
    /// It has `secure: false`, and not just no `secure`.
    is_stated: bool,
    /// What stood in its place before.
    was: Option<Value>,
}

/// Marks as secure each new value in `edited` that must be, and refuses where the call says
/// otherwise. `before` is the config as it is saved, without what the call removes by name.
pub(super) async fn settle(
    cx: &Context<'_>,
    levels: &Levels<'_>,
    before: Option<&Value>,
    edited: &mut Value,
) -> Result<()> {
    let old = before.map(Secret::all_in).unwrap_or_default();
    warn_of_lost_links(cx, &old, edited);
    let plain = new_plain_values(before.unwrap_or(&Value::Null), edited);
    if plain.is_empty() {
        return Ok(());
    }
    let of_environment = async {
        match before {
            Some(before) => levels.inherited_secrets(before).await,
            None => Ok(Vec::new()),
        }
    };
    let (environment, template) = tokio::join!(of_environment, levels.secrets_of_template(edited));
    let unchecked = "so it is not known whether a plain variable takes a secret's place";
    let environment = environment.map_err(|failure| {
        failure.and(format!(
            "The variables that it inherits could not be read, {unchecked}. Nothing was written."
        ))
    })?;
    let (template, is_template_hidden) = match template {
        Ok(secrets) => (secrets, false),
        Err(failure) if failure.is(ErrorKind::Forbidden) => (Vec::new(), true),
        Err(failure) => {
            return Err(failure.and(format!(
                "The template could not be read, {unchecked}. Nothing was written."
            )));
        }
    };
    let holders = Holder::all(edited);
    let new = Secret::all_in(edited);
    for variable in plain {
        let Plain {
            name, is_stated, ..
        } = &variable;
        // GoCD itself refuses a name that is given twice in one place.
        let elsewhere = new.iter().filter(|it| it.holder != variable.holder);
        let secrets = old.iter().chain(elsewhere).chain(&template);
        let named = || secrets.clone().filter(|it| it.is_named(name));
        // A stage or a job that is gone may only have been renamed.
        let is_gone = |holder: &str| {
            !holders
                .iter()
                .any(|it| it.name.eq_ignore_ascii_case(holder))
        };
        let inherited = environment.iter().find(|it| it.is_named(name));
        let applying =
            named().find(|it| share_a_job(&it.holder, &variable.holder) || is_gone(&it.holder));
        let is_new = variable.was.is_none();
        let was_secure = (variable.was.as_ref()).is_some_and(|it| is_set(it.get(SECURE)));
        let secure = match (applying, inherited) {
            (None, Some(Secret { place, .. })) if is_new => {
                cx.refuse(format!(
                    "`{name}` is a secret of {place}. Change it there: a variable here would only override it, and leave the old value in use elsewhere. If that is meant, give `secure: true`."
                ))?;
                true
            }
            (Some(Secret { place, .. }), _) if *is_stated && (is_new || was_secure) => {
                cx.refuse(format!(
                    "`{name}` is a secret of {place}, so it is not stored plain. Give `secure: true`, or remove that variable first."
                ))?;
                true
            }
            (Some(secret), _) | (None, Some(secret)) => {
                let place = &secret.place;
                let kind = match secret.is_reference {
                    true => "comes from a secret manager",
                    false => "is secure",
                };
                cx.warn(format!(
                    "`{name}` is stored secure, since in {place} it {kind}."
                ));
                true
            }
            (None, None) if *is_stated => false,
            (None, None) if says_secret(name) || named().next().is_some() => {
                cx.warn(format!(
                    "`{name}` is stored secure, for its name. For a plain variable, give `secure: false`."
                ));
                true
            }
            (None, None) if is_template_hidden && is_new => {
                cx.refuse(format!(
                    "You may not read the template, where `{name}` may be secure. To go on, say with `secure` whether it is a secret."
                ))?;
                true
            }
            (None, None) => false,
        };
        if let Some(variable) = edited.pointer_mut(&variable.pointer) {
            variable[SECURE] = secure.into();
        }
    }
    Ok(())
}

fn warn_of_lost_links(cx: &Context<'_>, old: &[Secret], edited: &Value) {
    let holders = Holder::all(edited);
    for Secret {
        name,
        place,
        holder,
        ..
    } in old.iter().filter(|it| it.is_reference)
    {
        let same = holders
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(holder));
        let value = same.and_then(|same| same.variable(edited, name)?[VALUE].as_str());
        if value.is_some_and(|value| !has_secret_reference(value)) {
            cx.warn(format!(
                "The link to the secret manager goes from `{name}` in {place}, so the value no longer follows a change there."
            ));
        }
    }
}

fn new_plain_values(before: &Value, edited: &Value) -> Vec<Plain> {
    let is_plain = |variable: &Value| match &variable[VALUE] {
        _ if is_set(variable.get(SECURE)) => false,
        Value::String(text) => !has_secret_reference(text),
        other => !other.is_null(),
    };
    let (earlier, holders) = (Holder::all(before), Holder::all(edited));
    let mut plain = Vec::new();
    for holder in &holders {
        let same = earlier
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(&holder.name));
        for (index, variable) in holder.variables(edited).iter().enumerate() {
            let name = name_of(variable);
            let holds_it = |old: &Holder| {
                (old.variable(before, name))
                    .is_some_and(|old| is_plain(old) && old[VALUE] == variable[VALUE])
            };
            // In a stage or job with a new name, a value that was plain anywhere is no news.
            let is_unchanged = same.map_or_else(|| earlier.iter().any(holds_it), holds_it);
            if is_plain(variable) && !is_unchanged {
                plain.push(Plain {
                    name: name.to_owned(),
                    pointer: format!("{}/{VARIABLES}/{index}", holder.pointer),
                    holder: holder.name.clone(),
                    is_stated: !variable[SECURE].is_null(),
                    was: same.and_then(|same| same.variable(before, name)).cloned(),
                });
            }
        }
    }
    plain
}

/// Whether some job gets the variables of both holders.
fn share_a_job(a: &str, b: &str) -> bool {
    let mut parts = a.split_terminator('/').zip(b.split_terminator('/'));
    parts.all(|(a, b)| a.eq_ignore_ascii_case(b))
}
