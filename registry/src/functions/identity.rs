//! Who GoCD takes the caller for, and what this server lets them do.

use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Tier, context::Context, expanded::arguments::Whoami, failure::Result};

/// GoCD's name for every caller while its security is off.
const ANONYMOUS: &str = "anonymous";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Identity {
    login: String,
    /// The most that this server lets you do: readonly, actions or full. GoCD's own permissions apply too.
    tier: &'static str,
    /// Rules as KIND:PATTERN=TIER, each the most that may be done to what it matches.
    policy: Vec<String>,
    forgejo_login: Option<String>,
}

/// Asks GoCD each time: the login that let the caller in may be cached, and the token since revoked.
pub(crate) async fn whoami(cx: &Context<'_>, _: Whoami) -> Result<Identity> {
    let login = match cx.gocd()?.get_current_user().send().await {
        Err(error) if error.kind() == ErrorKind::Forbidden && cx.caller.login == ANONYMOUS => {
            cx.warn("GoCD's security is off, so every caller is an administrator.");
            ANONYMOUS.to_owned()
        }
        reply => reply?.decode().await?.login_name,
    };
    let tier = match (&cx.caller.credential_id, &cx.caller.grant) {
        (Some(_), _) => Tier::Readonly,
        (_, Some(grant)) => grant.tier.min(cx.options.tier),
        _ => cx.options.tier,
    };
    Ok(Identity {
        login,
        tier: tier.as_str(),
        policy: cx.options.policy.rules().map(str::to_owned).collect(),
        forgejo_login: cx.caller.forgejo_login.clone(),
    })
}
