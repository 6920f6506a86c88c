//! The metadata documents, at each address where a client may look for them.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use forgeline_registry::Tier;
use http::Uri;
use serde_json::{Value, json};

use crate::account::oauth::{Issuer, OAuth};
use crate::account::web::{Problem, Web};

pub(super) async fn document(
    State(web): State<Arc<Web>>,
    issuer: Issuer,
    uri: Uri,
) -> Result<Json<Value>, Problem> {
    let oauth = &web.site.oauth;
    let rest = uri
        .path()
        .trim_start_matches("/.well-known/")
        .trim_end_matches('/');
    let (name, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (prefix, endpoint) = (
        issuer.path_prefix(),
        issuer.endpoint_path().trim_end_matches('/'),
    );
    let is_for_issuer = path.is_empty() || path == prefix;
    let is_for_endpoint = path == endpoint || path.strip_prefix(prefix) == Some(endpoint);
    Ok(Json(match name {
        "oauth-protected-resource" if is_for_issuer || is_for_endpoint => json!({
            "resource": issuer.resource,
            "resource_name": "forgeline",
            "authorization_servers": [issuer.url],
            "scopes_supported": [Tier::Readonly],
            "bearer_methods_supported": ["header"],
        }),
        "oauth-authorization-server" if is_for_issuer => server_metadata(oauth, &issuer),
        // OpenID's is the only address that clients try below a path prefix, and they demand its own fields there.
        "openid-configuration" if is_for_issuer && !prefix.is_empty() => {
            let mut metadata = server_metadata(oauth, &issuer);
            metadata["jwks_uri"] = json!(format!("{}/.well-known/jwks.json", issuer.url));
            metadata["subject_types_supported"] = json!(["public"]);
            metadata["id_token_signing_alg_values_supported"] = json!([]);
            metadata
        }
        "jwks.json" if path.is_empty() && !prefix.is_empty() => json!({ "keys": [] }),
        _ => return Err(Problem::not_found()),
    }))
}

fn server_metadata(oauth: &OAuth, issuer: &Issuer) -> Value {
    let url = &issuer.url;
    let auth_methods = ["none", "client_secret_basic", "client_secret_post"];
    let mut metadata = json!({
        "issuer": url,
        "authorization_endpoint": format!("{url}/authorize"),
        "token_endpoint": format!("{url}/token"),
        "revocation_endpoint": format!("{url}/revoke"),
        "scopes_supported": oauth.max_tier.and_below().collect::<Vec<_>>(),
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": auth_methods,
        "revocation_endpoint_auth_methods_supported": auth_methods,
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": oauth.documents.is_some(),
    });
    if oauth.allows_registration {
        metadata["registration_endpoint"] = json!(format!("{url}/register"));
    }
    metadata
}
