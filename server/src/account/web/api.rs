//! What a signed-in owner can read and change.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::response::Response;
use chrono::Utc;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::session::logged;
use super::throttle::Action;
use super::{Problem, Web};
use crate::account::draft::Draft;
use crate::account::records::Session;
use crate::account::secret::is_id;
use crate::account::store::{Dependents, Issued, Page, SignedIn};

type Answer = Result<Response, Problem>;
type Cursor = Result<Query<Position>, QueryRejection>;

#[derive(Deserialize)]
pub(super) struct Position {
    cursor: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct IssueForm {
    label: String,
    lifetime_seconds: Option<i64>,
    request_key: Option<String>,
}

pub(super) async fn credentials(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    position: Cursor,
) -> Answer {
    let page = web
        .store
        .credentials(&actor, position?.cursor, Utc::now())
        .await?;
    Ok(logged(&actor, None, Json(page)))
}

pub(super) async fn other_sessions(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    position: Cursor,
) -> Answer {
    #[derive(Serialize)]
    struct Item {
        #[serde(flatten)]
        session: Session,
        #[serde(flatten)]
        dependents: Dependents,
    }
    let now = Utc::now();
    let Page { items, next_cursor } = web
        .store
        .other_sessions(&actor, position?.cursor, now)
        .await?;
    let mut dependents = web.store.dependents(&actor, now).await?;
    let items = items.into_iter().map(|session| Item {
        dependents: dependents.remove(&session.id).unwrap_or_default(),
        session,
    });
    let items = items.collect();
    Ok(logged(&actor, None, Json(Page { items, next_cursor })))
}

/// What came from one of the owner's sessions, for the question before it is ended.
pub(super) async fn dependents(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    Path(id): Path<String>,
) -> Answer {
    let mut all = web.store.dependents(&actor, Utc::now()).await?;
    Ok(logged(
        &actor,
        None,
        Json(all.remove(&id).unwrap_or_default()),
    ))
}

pub(super) async fn apps(State(web): State<Arc<Web>>, actor: SignedIn, position: Cursor) -> Answer {
    let page = web.store.apps(&actor, position?.cursor, Utc::now()).await?;
    Ok(logged(&actor, None, Json(page)))
}

pub(super) async fn revoke_app(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    Path(id): Path<String>,
) -> Answer {
    web.store
        .revoke_grant(&actor, well_formed(&id)?, Utc::now())
        .await?;
    Ok(logged(&actor, None, StatusCode::NO_CONTENT))
}

pub(super) async fn history(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    position: Cursor,
) -> Answer {
    let page = web.store.history(&actor, position?.cursor).await?;
    Ok(logged(&actor, None, Json(page)))
}

pub(super) async fn issue(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    form: Result<Json<IssueForm>, JsonRejection>,
) -> Answer {
    let Json(form) = form?;
    let draft = Draft::new(&form.label, form.lifetime_seconds)?;
    let account_id = actor.session.account_id.clone();
    web.throttles.count(Action::Issue { account_id }).await?;
    web.site.recheck(&actor.tokens).await?;
    let Issued { credential, secret } = web
        .store
        .issue(&actor, &draft, form.request_key.as_deref(), Utc::now())
        .await?;
    let body = Json(json!({ "credential": credential, "secret": secret.expose() }));
    Ok(logged(
        &actor,
        Some(&credential.id),
        (StatusCode::CREATED, body),
    ))
}

pub(super) async fn revoke(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    Path(id): Path<String>,
) -> Answer {
    let credential = web
        .store
        .revoke(&actor, well_formed(&id)?, Utc::now())
        .await?;
    Ok(logged(&actor, Some(&id), Json(credential)))
}

pub(super) async fn revoke_session(
    State(web): State<Arc<Web>>,
    actor: SignedIn,
    Path(id): Path<String>,
) -> Answer {
    web.store
        .end_session(&actor, well_formed(&id)?, Utc::now())
        .await?;
    Ok(logged(&actor, None, StatusCode::NO_CONTENT))
}

/// PostgreSQL would fail on some text, such as a NUL, rather than find nothing.
fn well_formed(id: &str) -> Result<&str, Problem> {
    Some(id)
        .filter(|id| is_id(id))
        .ok_or_else(Problem::not_found)
}
