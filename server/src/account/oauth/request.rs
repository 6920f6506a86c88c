//! An authorization request, checked. It is checked to show the consent page, and again when the user approves.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use forgeline_registry::Tier;
use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use url::Url;

use super::{ErrorCode, Issuer, OAuth, OAuthError, Parameters};
use crate::account::store::Store;

pub struct AuthorizationRequest {
    pub client_id: String,
    pub client_name: String,
    /// As the app wrote it.
    pub redirect_uri: String,
    pub code_challenge: String,
    /// The highest tier in `scope`, which may be above the server's.
    pub asked_tier: Tier,
    pub callback: Callback,
}

/// The way back to an app, at an address that it registered.
pub struct Callback {
    pub url: Url,
    state: Option<String>,
    issuer: String,
}

pub struct Rejection {
    pub error: OAuthError,
    /// Absent when the client or its address is at fault.
    pub callback: Option<Box<Callback>>,
}

impl From<OAuthError> for Rejection {
    fn from(error: OAuthError) -> Self {
        Self {
            error,
            callback: None,
        }
    }
}

impl Callback {
    pub fn with(&self, parameters: &[(&str, &str)]) -> String {
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .extend_pairs(parameters)
            .extend_pairs(self.state.iter().map(|state| ("state", state)))
            .append_pair("iss", &self.issuer);
        url.into()
    }

    pub fn with_error(&self, error: &OAuthError) -> String {
        self.with(&[
            ("error", error.code.name()),
            ("error_description", &error.description),
        ])
    }
}

impl OAuth {
    pub async fn check_request(
        &self,
        store: &Store,
        issuer: &Issuer,
        query: &str,
    ) -> Result<AuthorizationRequest, Rejection> {
        let parameters = Parameters::parse(query.as_bytes())?;
        let client_id = parameters.require("client_id")?;
        let client = self.metadata(store, client_id).await?;
        let redirect_uri = match (
            parameters.get("redirect_uri"),
            client.redirect_uris.as_slice(),
        ) {
            (None, [only]) => only,
            _ => parameters.require("redirect_uri")?,
        };
        let callback = Callback {
            url: self.redirects.choose(&client.redirect_uris, redirect_uri)?,
            state: parameters.get("state").map(str::to_owned),
            issuer: issuer.url.clone(),
        };
        match check_flow(&parameters, issuer) {
            Ok(code_challenge) => Ok(AuthorizationRequest {
                client_id: client_id.to_owned(),
                client_name: client.name(),
                redirect_uri: redirect_uri.to_owned(),
                code_challenge: code_challenge.to_owned(),
                asked_tier: highest_tier(parameters.get("scope").unwrap_or_default()),
                callback,
            }),
            Err(error) => Err(Rejection {
                error,
                callback: Some(Box::new(callback)),
            }),
        }
    }
}

/// Gives the code challenge.
fn check_flow<'a>(parameters: &'a Parameters, issuer: &Issuer) -> Result<&'a str, OAuthError> {
    if parameters.require("response_type")? != "code" {
        return Err(ErrorCode::UnsupportedResponseType.because("The only response_type is code."));
    }
    issuer.check_resource(parameters.get("resource"))?;
    let is_s256 = |challenge: &&str| {
        parameters.get("code_challenge_method") == Some("S256")
            && (BASE64.decode(challenge)).is_ok_and(|hash| hash.len() == SHA256_OUTPUT_LEN)
    };
    parameters
        .get("code_challenge")
        .filter(is_s256)
        .ok_or_else(|| {
            ErrorCode::InvalidRequest.because(
                "PKCE is required: send a code_challenge, with code_challenge_method=S256.",
            )
        })
}

/// Hosts add scopes of their own, such as `offline_access`. Those are passed over, and the token's reply says so.
fn highest_tier(scope: &str) -> Tier {
    let is_asked = |tier: &Tier| scope.split(' ').any(|name| name == tier.as_str());
    Tier::Full
        .and_below()
        .filter(is_asked)
        .max()
        .unwrap_or(Tier::Readonly)
}

/// PKCE's S256.
pub fn code_challenge_of(verifier: &str) -> Result<String, OAuthError> {
    let is_unreserved = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte);
    match (43..=128).contains(&verifier.len()) && verifier.bytes().all(is_unreserved) {
        true => Ok(BASE64.encode(digest(&SHA256, verifier.as_bytes()))),
        false => Err(ErrorCode::InvalidGrant
            .because("A code_verifier has 43 to 128 letters, digits and characters of -._~")),
    }
}
