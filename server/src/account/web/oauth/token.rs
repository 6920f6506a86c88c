//! The token endpoint, and revocation (RFC 7009).

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use chrono::Utc;
use http::{HeaderMap, header};
use serde_json::{Value, json};

use crate::account::oauth::{
    ErrorCode, Issuer, OAuthError, Parameters, code_challenge_of, scope_of,
};
use crate::account::records::EndReason;
use crate::account::secret::{Holder, Secret};
use crate::account::store::{Claim, InvalidGrant, StoreError};
use crate::account::web::Web;
use crate::account::web::throttle::{Action, Network};
use crate::auth::Denial;

pub(super) async fn exchange(
    State(web): State<Arc<Web>>,
    issuer: Issuer,
    network: Network,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Json<Value>, OAuthError> {
    let (client_id, form) = admit(&web, network, &headers, &body).await?;
    issuer.check_resource(form.get("resource"))?;
    let (secret, code_challenge) = match form.require("grant_type")? {
        "authorization_code" => (
            Secret::parse(Holder::Code, form.require("code")?),
            Some(code_challenge_of(form.require("code_verifier")?)?),
        ),
        "refresh_token" => (
            Secret::parse(Holder::Refresh, form.require("refresh_token")?),
            None,
        ),
        _ => {
            return Err(ErrorCode::UnsupportedGrantType
                .because("The grant_type must be authorization_code or refresh_token."));
        }
    };
    let secret = secret.ok_or(StoreError::from(InvalidGrant::Unknown))?;
    let claim = Claim {
        client_id: &client_id,
        resource: &issuer.resource,
        code_challenge: code_challenge.as_deref(),
        redirect_uri: form
            .get("redirect_uri")
            .filter(|_| code_challenge.is_some()),
    };
    let (lifetime, now) = (web.site.oauth.grant_lifetime, Utc::now());
    let issued = web.store.exchange(&secret, &claim, lifetime, now).await?;

    // Only `invalid_grant` makes a host sign in again. An outage is left for the calls to report.
    if let Err(Denial::Unauthorized(_)) = web.site.upstreams.admit(&issued.owner_tokens).await {
        let reason = EndReason::TokenRefused;
        web.store.end_grant(&issued.grant, reason, now).await?;
        return Err(StoreError::from(InvalidGrant::Ended(reason)).into());
    }
    Ok(Json(json!({
        "access_token": issued.access.expose(),
        "token_type": "Bearer",
        "expires_in": issued.access_expires_at.timestamp() - now.timestamp(),
        "refresh_token": issued.refresh.expose(),
        "scope": scope_of(issued.grant.tier),
    })))
}

/// Either kind of token ends its whole grant. One that is not known is no error.
pub(super) async fn revoke(
    State(web): State<Arc<Web>>,
    _: Issuer,
    network: Network,
    headers: HeaderMap,
    body: Bytes,
) -> Result<(), OAuthError> {
    let (client_id, form) = admit(&web, network, &headers, &body).await?;
    let token = form.require("token")?;
    let Some(secret) =
        Secret::parse(Holder::Access, token).or_else(|| Secret::parse(Holder::Refresh, token))
    else {
        return Ok(());
    };
    match web.store.grant_of(&secret).await? {
        Some(grant) if grant.client_id != client_id => {
            Err(ErrorCode::InvalidGrant.because("The token was issued to another client."))
        }
        Some(grant) => Ok(web
            .store
            .end_grant(&grant, EndReason::Disconnected, Utc::now())
            .await?),
        None => Ok(()),
    }
}

/// Gives the id of the client that sent the form, and the form.
async fn admit(
    web: &Web,
    network: Network,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<(String, Parameters), OAuthError> {
    web.throttles.count(Action::Token(network)).await?;
    if body.trim_ascii_start().starts_with(b"{") {
        return Err(ErrorCode::InvalidRequest
            .because("Send the parameters as application/x-www-form-urlencoded, not as JSON."));
    }
    let form = Parameters::parse(body)?;
    let basic = basic_credentials(headers);
    let (client_id, secret) = match &basic {
        Some((id, secret)) => (id.as_str(), Some(secret.as_str())),
        None => (form.require("client_id")?, form.get("client_secret")),
    };
    web.site
        .oauth
        .authenticate(&web.store, client_id, secret)
        .await?;
    Ok((client_id.to_owned(), form))
}

/// OAuth form-encodes both halves. A client id that is a URL has colons where a client does not.
fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers
        .get(header::AUTHORIZATION)?
        .to_str()
        .ok()?
        .split_once(' ')?;
    let decoded = BASE64
        .decode(encoded.trim())
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    let (id, secret) = str::from_utf8(&decoded).ok()?.rsplit_once(':')?;
    let decode = |text: &str| {
        Some(
            percent_encoding::percent_decode_str(text)
                .decode_utf8()
                .ok()?
                .into_owned(),
        )
    };
    decode(id).zip(decode(secret))
}
