//! Signing in and out, and the cookie in between.

use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{FromRequestParts, State};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use chrono::Utc;
use cookie::{Cookie, SameSite};
use forgeline_macros::Narrow;
use forgeline_sdk::{Service, Token, forgejo};
use http::request::Parts;
use http::{HeaderMap, HeaderName, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::throttle::{Action, Network};
use super::{Problem, Site, Web};
use crate::account::secret::{Holder, Secret};
use crate::account::store::{Owner, SignedIn};
use crate::auth::{Tokens, Upstream, Verdict};
use crate::http::Identity;

/// The prefix keeps a sibling host, such as the forge, from setting this cookie.
const COOKIE: &str = "__Host-forgeline-session";
const CSRF_HEADER: &str = "x-csrf-token";
const MAX_USER_AGENT_CHARS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignInForm {
    gocd_token: Option<String>,
    forgejo_token: Option<String>,
}

pub(super) fn field_name(service: Service) -> &'static str {
    match service {
        Service::Gocd => "gocd_token",
        Service::Forgejo => "forgejo_token",
    }
}

/// Only the cookie makes a session: `Authorization` counts for nothing here, whatever it holds.
impl FromRequestParts<Arc<Web>> for SignedIn {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, web: &Arc<Web>) -> Result<Self, Problem> {
        let secret = secret_in(&request.headers)
            .ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "Sign in first."))?;
        let csrf_token = request
            .headers
            .get(CSRF_HEADER)
            .and_then(|token| token.to_str().ok());
        if !request.method.is_safe()
            && !csrf_token.is_some_and(|token| secret.accepts_csrf_token(token))
        {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "This request lacks the session's CSRF token. Reload the page.",
            ));
        }
        Ok(web.store.find_session(secret, Utc::now()).await?)
    }
}

fn secret_in(headers: &HeaderMap) -> Option<Secret> {
    // Another program's cookie on this host may hold any bytes.
    let lines = headers
        .get_all(header::COOKIE)
        .iter()
        .map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookie = lines
        .flat_map(Cookie::split_parse)
        .flatten()
        .find(|cookie| cookie.name() == COOKIE)?;
    Secret::parse(Holder::Session, cookie.value())
}

pub(super) fn set_cookie(value: String, seconds: i64) -> [(HeaderName, String); 1] {
    let cookie = Cookie::build((COOKIE, value))
        .path("/")
        .secure(true)
        .http_only(true)
        .same_site(SameSite::Strict);
    [(
        header::SET_COOKIE,
        cookie
            .max_age(cookie::time::Duration::seconds(seconds))
            .to_string(),
    )]
}

/// An answer whose `request` log line names the user, and the credential that it concerns.
pub(super) fn logged(
    actor: &SignedIn,
    credential_id: Option<&str>,
    answer: impl IntoResponse,
) -> Response {
    let identity = Identity {
        login: actor.login.clone(),
        credential_id: credential_id.map(str::to_owned),
        grant_id: None,
    };
    (Extension(identity), answer).into_response()
}

fn describe(actor: &SignedIn) -> Result<Json<Value>, Problem> {
    let held = [
        (Service::Gocd, &actor.tokens.gocd),
        (Service::Forgejo, &actor.tokens.forgejo),
    ];
    let services: Vec<String> = held
        .iter()
        .filter(|held| held.1.is_some())
        .map(|held| held.0.to_string())
        .collect();
    Ok(Json(json!({
        "id": actor.session.id,
        "login": actor.login,
        "services": services,
        "expires_at": actor.session.expires_at,
        "now": Utc::now(),
        "csrf_token": actor.secret.csrf_token()?,
    })))
}

pub(super) async fn current(actor: SignedIn) -> Result<Response, Problem> {
    Ok(logged(&actor, None, describe(&actor)?))
}

pub(super) async fn sign_out(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
) -> Result<Response, Problem> {
    web.store
        .end_session(&actor, &actor.session.id, Utc::now())
        .await?;
    Ok(logged(
        &actor,
        None,
        (StatusCode::NO_CONTENT, set_cookie(String::new(), 0)),
    ))
}

pub(super) async fn sign_in(
    State(web): State<Arc<Web>>,
    network: Network,
    headers: HeaderMap,
    form: Result<Json<SignInForm>, JsonRejection>,
) -> Result<Response, Problem> {
    web.throttles.count(Action::SignIn(network)).await?;
    let Json(form) = form?;
    let tokens = Tokens {
        gocd: web.site.read_token(Service::Gocd, form.gocd_token)?,
        forgejo: web.site.read_token(Service::Forgejo, form.forgejo_token)?,
    };
    let owner = web.site.identify(&tokens).await?;

    let user_agent = headers
        .get(header::USER_AGENT)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let user_agent: String = user_agent.chars().take(MAX_USER_AGENT_CHARS).collect();
    let actor = web
        .store
        .start_session(owner, tokens, &user_agent, Utc::now())
        .await?;
    let cookie = set_cookie(
        actor.secret.expose(),
        (actor.session.expires_at - actor.session.created_at).num_seconds(),
    );
    Ok(logged(
        &actor,
        None,
        (StatusCode::CREATED, cookie, describe(&actor)?),
    ))
}

fn invalid(service: Service, message: String) -> Problem {
    Problem::new(StatusCode::UNPROCESSABLE_ENTITY, message).about(field_name(service))
}

impl Site {
    fn read_token(&self, service: Service, text: Option<String>) -> Result<Option<Token>, Problem> {
        let refusal = match text.as_deref().unwrap_or_default().trim() {
            "" => return Ok(None),
            _ if service != self.primary && Some(service) != self.secondary => {
                format!("This server takes no {service} token.")
            }
            text if Holder::any_in(text) => {
                format!(
                    "An API credential cannot sign in, nor can an app's token. Use your own {service} token."
                )
            }
            text => match Token::new(text) {
                Ok(token) => return Ok(Some(token)),
                Err(_) => {
                    format!("That is not a {service} token. Copy it again, with nothing around it.")
                }
            },
        };
        Err(invalid(service, refusal))
    }

    /// Asks the servers afresh before a session's tokens are handed on. An outage of the second service does not
    /// stop that, since an incident is when agents are needed.
    pub(super) async fn recheck(&self, tokens: &Tokens) -> Result<(), Problem> {
        for upstream in self.upstreams.iter() {
            let service = upstream.service();
            let Some(token) = tokens.get(service) else {
                continue;
            };
            match upstream.verify_now(token).await {
                Verdict::Refused => {
                    return Err(Problem::sign_in_again(format!(
                        "{service} no longer accepts the token that you signed in with. Sign in again, with a new one."
                    )));
                }
                Verdict::Unknown(outage) if service == self.primary => {
                    let message = format!(
                        "Your token could not be checked, so nothing was issued. {}",
                        outage.summary
                    );
                    return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, message)
                        .about(field_name(service)));
                }
                Verdict::Accepted { .. } | Verdict::Unknown(_) => {}
            }
        }
        Ok(())
    }

    /// Asks the servers afresh: a token that was just revoked must not start a session.
    async fn identify(&self, tokens: &Tokens) -> Result<Owner, Problem> {
        let given = |service: Service| self.upstreams.get(service).zip(tokens.get(service));
        let primary = self.primary;
        let (upstream, token) = given(primary)
            .ok_or_else(|| invalid(primary, format!("Enter your {primary} token.")))?;
        let login = verify(upstream, token).await?.ok_or_else(|| {
            let message = "This Forgejo token lacks the read:user scope, which is needed to learn whose account this is.";
            invalid(primary, format!("{message} Make one that has it."))
        })?;
        if let Some((upstream, token)) = self.secondary.and_then(given) {
            verify(upstream, token).await?;
        }
        let account_id = match primary {
            Service::Gocd => format!("gocd:{}", login.to_lowercase()),
            Service::Forgejo => format!("forgejo:{}", forgejo_user_id(upstream, token).await?),
        };
        Ok(Owner {
            account_id,
            login: login.as_ref().to_owned(),
        })
    }
}

/// The token's login, if it may learn it.
async fn verify(upstream: &Upstream, token: &Token) -> Result<Option<Arc<str>>, Problem> {
    let service = upstream.service();
    let (status, message) = match upstream.verify_now(token).await {
        Verdict::Accepted { login } => return Ok(login),
        Verdict::Refused => (
            StatusCode::UNAUTHORIZED,
            format!(
                "{service} refused this token: it is mistyped or revoked, or its user is disabled."
            ),
        ),
        Verdict::Unknown(outage) => (
            StatusCode::SERVICE_UNAVAILABLE,
            format!("The token could not be checked. {}", outage.summary),
        ),
    };
    Err(Problem::new(status, message).about(field_name(service)))
}

/// A Forgejo login can be given up and taken by someone else; the number cannot.
async fn forgejo_user_id(upstream: &Upstream, token: &Token) -> Result<i64, Problem> {
    #[derive(Deserialize, Narrow)]
    #[narrow(forgejo::User)]
    struct User {
        id: i64,
    }
    let client = forgejo::Client::over(upstream.connection(), Some(token.clone()));
    let user = async { client.user_get_current().send().await?.read::<User>().await };
    user.await.map(|user| user.id).map_err(|error| {
        tracing::warn!(%error, "token could not be checked");
        Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "Forgejo did not say whose token this is. Try again.",
        )
    })
}
