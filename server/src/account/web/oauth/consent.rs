//! The page on which a user approves an app, and the approval.

use std::sync::Arc;

use askama::Template;
use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{RawQuery, State};
use axum::response::{Html, IntoResponse, Redirect, Response};
use chrono::{TimeDelta, Utc};
use forgeline_registry::Tier;
use http::StatusCode;
use serde::Deserialize;
use serde_json::json;
use url::{Position, Url, form_urlencoded};

use crate::account::oauth::{AuthorizationRequest, ErrorCode, Issuer, OAuthError, Rejection};
use crate::account::store::{Approval, SignedIn};
use crate::account::web::session::logged;
use crate::account::web::throttle::{Action, Network};
use crate::account::web::{Problem, TokenField, Web};
use crate::http::is_loopback;

#[derive(Template)]
#[template(path = "consent.html")]
struct ConsentPage<'a> {
    fields: Vec<TokenField>,
    request: &'a AuthorizationRequest,
    /// What the page sends back on approval.
    query: String,
    denial_url: String,
    /// The host that vouches for the app's name, where it has a metadata document.
    publisher: Option<String>,
    destination: Destination,
    tiers: Vec<Tier>,
    max_tier: Tier,
    lifetime: String,
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct RefusalPage {
    message: String,
    /// Where the user may choose to take the error, and the address that does so.
    way_back: Option<(Destination, String)>,
}

/// Where a redirect leads, in the words that a person should judge.
struct Destination {
    name: String,
    is_local: bool,
}

impl Destination {
    fn of(url: &Url) -> Self {
        let is_web = matches!(url.scheme(), "http" | "https");
        let start = if is_web {
            Position::BeforeHost
        } else {
            Position::BeforeScheme
        };
        Self {
            name: url[start..Position::AfterPort].to_owned(),
            is_local: !is_web || is_loopback(url),
        }
    }
}

pub(in crate::account::web) async fn show_consent(
    State(web): State<Arc<Web>>,
    issuer: Issuer,
    network: Network,
    RawQuery(query): RawQuery,
) -> Response {
    let query = query.unwrap_or_default();
    let request = match check(&web, &issuer, network, &query).await {
        Ok(request) => request,
        Err(rejection) => return refuse(rejection),
    };
    let oauth = &web.site.oauth;
    let denial = ErrorCode::AccessDenied.because("The user did not approve.");
    let page = ConsentPage {
        fields: web.site.token_fields(),
        request: &request,
        // The address that was shown, even if the app named none and its document changes meanwhile.
        query: form_urlencoded::Serializer::for_suffix(query, 0)
            .append_pair("redirect_uri", &request.redirect_uri)
            .finish(),
        denial_url: request.callback.with_error(&denial),
        publisher: Url::parse(&request.client_id)
            .ok()
            .map(|url| Destination::of(&url).name),
        destination: Destination::of(&request.callback.url),
        tiers: oauth.max_tier.and_below().collect(),
        max_tier: oauth.max_tier,
        lifetime: in_words(oauth.grant_lifetime),
    };
    render(StatusCode::OK, &page)
}

async fn check(
    web: &Web,
    issuer: &Issuer,
    network: Network,
    query: &str,
) -> Result<AuthorizationRequest, Rejection> {
    (web.throttles.count(Action::Authorize(network)).await)
        .map_err(|wait| Rejection::from(OAuthError::from(wait)))?;
    web.site
        .oauth
        .check_request(&web.store, issuer, query)
        .await
}

/// Anyone can register an address, so an error goes there unasked only on loopback. Otherwise this server would
/// redirect to any site.
fn refuse(Rejection { error, callback }: Rejection) -> Response {
    tracing::info!(reason = error.description, "authorization refused");
    match callback {
        Some(callback) if is_loopback(&callback.url) => {
            Redirect::to(&callback.with_error(&error)).into_response()
        }
        _ => {
            let way_back = callback
                .map(|callback| (Destination::of(&callback.url), callback.with_error(&error)));
            let (status, message) = (error.status(), error.description);
            render(status, &RefusalPage { message, way_back })
        }
    }
}

fn render(status: StatusCode, page: &impl Template) -> Response {
    match page.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(error) => {
            Problem::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response()
        }
    }
}

/// Rounded up, in the largest unit of which there are several.
fn in_words(time: TimeDelta) -> String {
    let seconds = time.num_seconds().unsigned_abs();
    let mut units = [(86_400, "days"), (3600, "hours")].into_iter();
    let (size, unit) = units
        .find(|(size, _)| seconds >= 2 * size)
        .unwrap_or((60, "minutes"));
    format!("{} {unit}", seconds.div_ceil(size))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::account::web) struct ApprovalForm {
    /// The query of the authorization request.
    request: String,
    tier: Tier,
}

pub(in crate::account::web) async fn approve(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    issuer: Issuer,
    network: Network,
    form: Result<Json<ApprovalForm>, JsonRejection>,
) -> Result<Response, Problem> {
    let Json(ApprovalForm { request, tier }) = form?;
    let max_tier = web.site.oauth.max_tier;
    if tier > max_tier {
        let message = format!("This server allows no tier above {max_tier}.");
        return Err(Problem::new(StatusCode::UNPROCESSABLE_ENTITY, message).about("tier"));
    }
    let request = (check(&web, &issuer, network, &request).await)
        .map_err(|Rejection { error, .. }| Problem::new(error.status(), error.description))?;
    web.site.recheck(&actor.tokens).await?;
    let approval = Approval {
        client_id: request.client_id,
        client_name: request.client_name,
        redirect_uri: request.redirect_uri,
        resource: issuer.resource,
        code_challenge: request.code_challenge,
        tier,
    };
    let code = web.store.approve(&actor, approval, Utc::now()).await?;
    let body = json!({ "redirect": request.callback.with(&[("code", &code.expose())]) });
    Ok(logged(&actor, None, (StatusCode::CREATED, Json(body))))
}
