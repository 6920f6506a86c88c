//! The account page: a fixed document, its assets, and the JSON routes that its script calls.

mod api;
mod guard;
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

use super::store::Store;
use crate::App;
use crate::auth::Upstreams;
use crate::http::Pages;
use crate::settings::{OriginPattern, unless_zero};
use problem::Problem;
use throttle::Throttles;

const PREFIX: &str = "/account";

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
        "activity.js", "api.js", "clock.js", "dom.js", "editor.js", "main.js", "paged.js", "secret.js", "table.js";
};

#[derive(Template)]
#[template(path = "account.html")]
struct Document<'a> {
    fields: Vec<TokenField>,
    endpoint_path: &'a str,
}

struct TokenField {
    service: Service,
    name: &'static str,
    required: bool,
    hint: &'static str,
}

impl TokenField {
    fn new(service: Service, required: bool) -> Self {
        let hint = match (service, required) {
            (Service::Gocd, _) => "From your user menu in GoCD, under Personal Access Tokens.",
            (Service::Forgejo, true) => {
                "From Settings, Applications in Forgejo. It needs the read:user scope, and those for what agents should read."
            }
            (Service::Forgejo, false) => {
                "From Settings, Applications in Forgejo. With it, your credentials can read Forgejo too."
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
}

/// What every handler is given.
struct Web {
    site: Site,
    store: Store,
    throttles: Throttles,
}

pub(crate) fn is_on_page(path: &str) -> bool {
    crate::http::is_under(PREFIX, path)
}

impl Site {
    pub fn new(app: &App) -> Result<Self, String> {
        let settings = &app.settings;
        let endpoint_path = settings.mcp_endpoint_path.as_str();
        if is_on_page(endpoint_path) {
            return Err(format!(
                "MCP_ENDPOINT_PATH lies under {PREFIX}, where the account page is; choose another path"
            ));
        }
        let mut services = app.upstreams.iter().map(|upstream| upstream.service());
        let primary = services.find(|service| *service != Service::Gocd || !settings.gocd_security_off).ok_or(
            "ACCOUNT_DATABASE_URL needs users to sign in, and a GoCD with security off has none; unset it, or set FORGEJO_BASE_URL",
        )?;
        let secondary = services.next();

        let mut fields = vec![TokenField::new(primary, true)];
        fields.extend(secondary.map(|service| TokenField::new(service, false)));
        let document = Document {
            fields,
            endpoint_path,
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
            origins: origins.collect(),
            client_address_header: settings.client_address_header.clone(),
            body_timeout: unless_zero(settings.client_body_timeout).unwrap_or(Duration::MAX),
            document: document.into(),
        })
    }

    pub fn pages(self, store: Store) -> Pages {
        let document = Html(self.document.clone());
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
            .route("/account/api/sessions/{id}", delete(api::revoke_session))
            .route(
                "/account/api/credentials",
                get(api::credentials).post(api::issue),
            )
            .route("/account/api/credentials/{id}", delete(api::revoke))
            .route("/account/api/history", get(api::history))
            .fallback(async || Problem::not_found())
            .layer(middleware::from_fn_with_state(
                Arc::clone(&web),
                guard::protect,
            ))
            .with_state(web);
        Pages {
            prefix: PREFIX,
            router,
        }
    }
}

async fn asset(Path(name): Path<String>) -> Result<Response, Problem> {
    let (_, media_type, content) = ASSETS
        .iter()
        .find(|asset| asset.0 == name)
        .ok_or_else(Problem::not_found)?;
    Ok(([(header::CONTENT_TYPE, *media_type)], *content).into_response())
}
