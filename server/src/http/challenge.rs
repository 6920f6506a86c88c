//! `WWW-Authenticate`, which tells a host how to sign in, or to ask its user for more.

use std::sync::Arc;

use forgeline_registry::{Caller, Tier};
use http::{HeaderMap, HeaderValue};

use crate::auth::{Authenticator, bearer};

/// For a 401, where OAuth is on.
pub(super) fn sign_in(
    authenticator: &dyn Authenticator,
    request: &HeaderMap,
) -> Option<HeaderValue> {
    let error = bearer(request).map(|_| "invalid_token");
    challenge(
        &authenticator.resource_metadata(request)?,
        Tier::Readonly,
        error,
    )
}

/// A caller that signed in with OAuth.
pub(super) struct ConnectedApp {
    pub caller: Arc<Caller>,
    pub resource_metadata: String,
}

impl ConnectedApp {
    /// For a 403, once its call has been refused for the grant's tier alone.
    pub async fn step_up(&self, authenticator: &dyn Authenticator) -> Option<HeaderValue> {
        let grant = self.caller.grant.as_ref()?;
        let needed = *grant.tier_needed.get()?;
        authenticator.note_challenge(grant).await;
        challenge(&self.resource_metadata, needed, Some("insufficient_scope"))
    }
}

fn challenge(resource_metadata: &str, scope: Tier, error: Option<&str>) -> Option<HeaderValue> {
    let error = error
        .map(|code| format!(r#"error="{code}", "#))
        .unwrap_or_default();
    let value =
        format!(r#"Bearer {error}resource_metadata="{resource_metadata}", scope="{scope}""#);
    value.try_into().ok()
}
