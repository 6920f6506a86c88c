//! Who GoCD takes the caller for.

use forgeline_sdk::ErrorKind;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{context::Context, expanded::arguments::Whoami, failure::Result};

/// GoCD's name for every caller while its security is off.
const ANONYMOUS: &str = "anonymous";

#[derive(Serialize, JsonSchema)]
pub(crate) struct Identity {
    login: String,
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
    Ok(Identity { login })
}
