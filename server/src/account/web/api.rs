//! What a signed-in owner can read and change.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::response::Response;
use chrono::Utc;
use http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::session::logged;
use super::{Problem, Web};
use crate::account::draft::Draft;
use crate::account::secret::is_id;
use crate::account::store::{Issued, SignedIn};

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
    let page = web
        .store
        .other_sessions(&actor, position?.cursor, Utc::now())
        .await?;
    Ok(logged(&actor, None, Json(page)))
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
    web.throttles.count_issue(&actor.session.account_id).await?;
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
