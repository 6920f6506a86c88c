//! The account page, its assets and the JSON routes that its script calls; and OAuth's routes.

mod api;
mod guard;
mod oauth;
mod problem;
mod session;
mod throttle;

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::extract::Path;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{delete, get};
use axum::{Router, middleware};
use bytes::Bytes;
use forgeline_sdk::Service;
use http::{HeaderName, header};
use url::Url;

use super::oauth::{Issuers, OAuth};
use super::store::Store;
use crate::auth::Upstreams;
use crate::http::{Pages, is_under};
use crate::settings::{OriginPattern, PublicUrl, unless_zero};
use crate::{App, Settings};
use problem::Problem;
use throttle::Throttles;

const PAGE_PATHS: [&str; 1] = ["/account"];
const OAUTH_PATHS: [&str; 5] = [
    "/.well-known",
    "/authorize",
    "/register",
    "/revoke",
    "/token",
];

macro_rules! assets {
    ($($media_type:literal: $($name:literal),+;)+) => {
        &[$($(($name, $media_type, include_str!(concat!("../../../assets/account/", $name))),)+)+]
    };
}

/// Name, media type and content.
const ASSETS: &[(&str, &str, &str)] = assets! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8": "base.css", "page.css";
    "text/javascript; charset=utf-8":
        "api.js", "apps.js", "clock.js", "confirm.js", "consent.js", "dom.js", "editor.js", "history.js", "main.js",
        "paged.js", "secret.js", "sessions.js", "sign-in.js", "table.js";
};

#[derive(Template)]
#[template(path = "account.html")]
struct Document<'a> {
    fields: Vec<TokenField>,
    endpoint_path: &'a str,
    public_url: Option<&'a str>,
    has_oauth: bool,
}

struct TokenField {
    service: Service,
    name: &'static str,
    required: bool,
    hint: &'static str,
}

impl TokenField {
    fn all(primary: Service, secondary: Option<Service>) -> Vec<Self> {
        let mut fields = vec![Self::new(primary, true)];
        fields.extend(secondary.map(|service| Self::new(service, false)));
        fields
    }

    fn new(service: Service, required: bool) -> Self {
        let hint = match (service, required) {
            (Service::Gocd, _) => "From your user menu in GoCD, under Personal Access Tokens.",
            (Service::Forgejo, true) => {
                "From Settings, Applications in Forgejo. It needs the read:user scope, and those for what agents should read."
            }
            (Service::Forgejo, false) => {
                "From Settings, Applications in Forgejo. With it, your agents can use Forgejo too."
            }
        };
        Self {
            service,
            name: session::field_name(service),
            required,
            hint,
        }
    }
}

/// What the page takes from the settings.
pub(super) struct Site {
    upstreams: Arc<Upstreams>,
    /// The service whose user is the account.
    primary: Service,
    /// The service whose token may be added.
    secondary: Option<Service>,
    /// The page's own origins, where a proxy hides them by rewriting `Host`.
    origins: Vec<Url>,
    client_address_header: Option<HeaderName>,
    body_timeout: Duration,
    document: Bytes,
    oauth: OAuth,
}

/// What every handler is given.
struct Web {
    site: Site,
    store: Store,
    throttles: Throttles,
}

/// Whether the account page or OAuth has this path, under these settings.
pub(crate) fn is_on_page(settings: &Settings, path: &str) -> bool {
    settings.account_database_url.is_some()
        && paths(&Issuers::new(settings)).any(|prefix| is_under(prefix, path))
}

fn paths(issuers: &Issuers) -> impl Iterator<Item = &'static str> {
    let is_on = issuers.is_on();
    PAGE_PATHS
        .into_iter()
        .chain(OAUTH_PATHS.into_iter().filter(move |_| is_on))
}

impl Site {
    pub fn new(app: &App) -> Result<Self, String> {
        let settings = &app.settings;
        let endpoint_path = settings.mcp_endpoint_path.as_str();
        if is_on_page(settings, endpoint_path) {
            return Err(format!(
                "MCP_ENDPOINT_PATH {endpoint_path} is where the account page or OAuth is served; choose another path"
            ));
        }
        let mut services = app.upstreams.iter().map(|upstream| upstream.service());
        let primary = services.find(|service| *service != Service::Gocd || !settings.gocd_security_off).ok_or(
            "ACCOUNT_DATABASE_URL needs users to sign in, and a GoCD with security off has none; unset it, or set FORGEJO_BASE_URL",
        )?;
        let secondary = services.next();

        let oauth = OAuth::new(settings)?;
        let public_url = settings.public_url.as_ref();
        let document = Document {
            fields: TokenField::all(primary, secondary),
            endpoint_path,
            public_url: public_url.map(PublicUrl::as_str),
            has_oauth: oauth.issuers.is_on(),
        }
        .render()
        .map_err(|error| error.to_string())?;
        let origins = settings
            .allowed_origins
            .iter()
            .filter_map(|pattern| match pattern {
                OriginPattern::Exact(origin) => Some(origin.clone()),
                OriginPattern::Any => None,
            });
        Ok(Self {
            upstreams: Arc::clone(&app.upstreams),
            primary,
            secondary,
            origins: origins
                .chain(public_url.map(|it| it.url().clone()))
                .collect(),
            client_address_header: settings.client_address_header.clone(),
            body_timeout: unless_zero(settings.client_body_timeout).unwrap_or(Duration::MAX),
            document: document.into(),
            oauth,
        })
    }

    fn token_fields(&self) -> Vec<TokenField> {
        TokenField::all(self.primary, self.secondary)
    }

    pub fn pages(self, store: Store) -> Pages {
        let document = Html(self.document.clone());
        let prefixes = paths(&self.oauth.issuers).collect();
        let web = Arc::new(Web {
            site: self,
            store,
            throttles: Throttles::new(),
        });
        let router = Router::new()
            .route("/account", get(document))
            // Relative, like every address in the page, so that a proxy may add a path in front.
            .route("/account/", get(Redirect::temporary("../account")))
            .route("/account/assets/{name}", get(asset))
            .route(
                "/account/api/session",
                get(session::current)
                    .post(session::sign_in)
                    .delete(session::sign_out),
            )
            .route("/account/api/sessions", get(api::other_sessions))
            .route(
                "/account/api/sessions/{id}",
                get(api::dependents).delete(api::revoke_session),
            )
            .route(
                "/account/api/credentials",
                get(api::credentials).post(api::issue),
            )
            .route("/account/api/credentials/{id}", delete(api::revoke))
            .route("/account/api/history", get(api::history))
            .route("/account/api/apps", get(api::apps).post(oauth::approve))
            .route("/account/api/apps/{id}", delete(api::revoke_app))
            .route("/authorize", get(oauth::show_consent))
            .fallback(async || Problem::not_found())
            .layer(middleware::from_fn_with_state(
                Arc::clone(&web),
                guard::protect,
            ))
            .merge(oauth::routes_for_apps(&web))
            .with_state(web);
        Pages { prefixes, router }
    }
}

async fn asset(Path(name): Path<String>) -> Result<Response, Problem> {
    let (_, media_type, content) = ASSETS
        .iter()
        .find(|asset| asset.0 == name)
        .ok_or_else(Problem::not_found)?;
    Ok(([(header::CONTENT_TYPE, *media_type)], *content).into_response())
}
