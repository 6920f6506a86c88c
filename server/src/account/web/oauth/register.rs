//! Dynamic client registration (RFC 7591).

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use bytes::Bytes;
use chrono::{SubsecRound, Utc};
use http::StatusCode;
use serde_json::{Value, json};

use crate::account::oauth::{AuthMethod, ErrorCode, Issuer, Metadata, OAuthError};
use crate::account::records::Client;
use crate::account::secret::{Holder, Secret, new_id};
use crate::account::web::Web;
use crate::account::web::throttle::{Action, Network};

pub(super) async fn register(
    State(web): State<Arc<Web>>,
    _: Issuer,
    network: Network,
    body: Bytes,
) -> Result<(StatusCode, Json<Value>), OAuthError> {
    let oauth = &web.site.oauth;
    if !oauth.allows_registration {
        return Err(ErrorCode::AccessDenied
            .because("This server's operator has turned registration off (OAUTH_REGISTRATION)."));
    }
    web.throttles.count(Action::Register(network)).await?;
    let invalid = |message: String| ErrorCode::InvalidClientMetadata.because(message);
    let metadata = Metadata::parse(&body).map_err(|error| {
        invalid(format!(
            "The body must be JSON with a list of redirect_uris: {error}."
        ))
    })?;
    let method = metadata
        .token_endpoint_auth_method
        .unwrap_or(AuthMethod::None);
    let secret = match method {
        AuthMethod::None => None,
        AuthMethod::ClientSecretBasic | AuthMethod::ClientSecretPost => {
            Some(Secret::generate(Holder::Client)?)
        }
        AuthMethod::Unsupported => {
            return Err(invalid(
                "The token_endpoint_auth_method must be none, client_secret_basic or client_secret_post.".to_owned(),
            ));
        }
    };
    let client = Client {
        id: new_id()?,
        name: metadata.name(),
        redirect_uris: oauth.redirects.usable(metadata.redirect_uris)?,
        secret_digest: secret.as_ref().map(Secret::digest).transpose()?,
        created_at: Utc::now().trunc_subsecs(3),
        approved_at: None,
    };
    web.store.register(&client).await?;
    tracing::info!(
        client_id = client.id,
        client = client.name,
        "client registered"
    );

    let mut reply = json!({
        "client_id": client.id,
        "client_id_issued_at": client.created_at.timestamp(),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    if let Some(secret) = secret {
        reply["client_secret"] = json!(secret.expose());
        reply["client_secret_expires_at"] = json!(0);
    }
    Ok((StatusCode::CREATED, Json(reply)))
}
