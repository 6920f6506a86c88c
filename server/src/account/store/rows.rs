//! Records to and from rows.

use serde::de::value::StringDeserializer;
use serde::de::{self, DeserializeOwned};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Error, FromRow, Row};

use crate::account::records::{Account, Credential, End, EndReason, Event, Session, Time};

/// The columns of each record, to build statements with at compile time. None is a digest or a sealed token.
macro_rules! columns {
    (sessions) => {
        "id, account_id, number, user_agent, created_at, expires_at, ended_at, end_reason"
    };
    (credentials) => {
        "id, account_id, session_id, number, label, created_at, expires_at, last_used_at, ended_at, end_reason"
    };
    (events) => {
        "account_id, number, happened_at, kind, reason, session_id, credential_id"
    };
}
pub(super) use columns;

/// What stands in for a live record's secret.
pub(super) struct Sealed {
    pub digest: String,
    pub tokens: String,
}

fn time(milliseconds: i64) -> Result<Time, Error> {
    Time::from_timestamp_millis(milliseconds)
        .ok_or_else(|| Error::Decode("a time is out of range".into()))
}

fn variant<Enum: DeserializeOwned>(name: String) -> Result<Enum, Error> {
    Enum::deserialize(StringDeserializer::<de::value::Error>::new(name))
        .map_err(|error| Error::Decode(error.into()))
}

fn end(row: &AnyRow) -> Result<Option<End>, Error> {
    let Some(at) = row.try_get::<Option<i64>, _>("ended_at")? else {
        return Ok(None);
    };
    Ok(Some(End {
        at: time(at)?,
        reason: variant(row.try_get("end_reason")?)?,
    }))
}

impl FromRow<'_, AnyRow> for Account {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            id: row.try_get("id")?,
            login: row.try_get("login")?,
            last_event: row.try_get("last_event")?,
        })
    }
}

impl FromRow<'_, AnyRow> for Session {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            id: row.try_get("id")?,
            account_id: row.try_get("account_id")?,
            number: row.try_get("number")?,
            user_agent: row.try_get("user_agent")?,
            created_at: time(row.try_get("created_at")?)?,
            expires_at: time(row.try_get("expires_at")?)?,
            ended: end(row)?,
        })
    }
}

impl FromRow<'_, AnyRow> for Credential {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            id: row.try_get("id")?,
            account_id: row.try_get("account_id")?,
            session_id: row.try_get("session_id")?,
            number: row.try_get("number")?,
            label: row.try_get("label")?,
            created_at: time(row.try_get("created_at")?)?,
            expires_at: time(row.try_get("expires_at")?)?,
            last_used_at: row
                .try_get::<Option<i64>, _>("last_used_at")?
                .map(time)
                .transpose()?,
            ended: end(row)?,
        })
    }
}

impl FromRow<'_, AnyRow> for Event {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            account_id: row.try_get("account_id")?,
            number: row.try_get("number")?,
            happened_at: time(row.try_get("happened_at")?)?,
            kind: variant(row.try_get("kind")?)?,
            reason: row
                .try_get::<Option<String>, _>("reason")?
                .map(variant)
                .transpose()?,
            session_id: row.try_get("session_id")?,
            credential_id: row.try_get("credential_id")?,
        })
    }
}

pub(super) async fn insert_session(
    database: &mut AnyConnection,
    session: &Session,
    sealed: Option<Sealed>,
) -> Result<(), Error> {
    let (digest, tokens) = sealed.map(|sealed| (sealed.digest, sealed.tokens)).unzip();
    sqlx::query(concat!(
        "INSERT INTO sessions (",
        columns!(sessions),
        ", digest, sealed_tokens) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
    ))
    .bind(&session.id)
    .bind(&session.account_id)
    .bind(session.number)
    .bind(&session.user_agent)
    .bind(session.created_at.timestamp_millis())
    .bind(session.expires_at.timestamp_millis())
    .bind(session.ended.map(|end| end.at.timestamp_millis()))
    .bind(session.ended.map(|end| end.reason.name()))
    .bind(digest)
    .bind(tokens)
    .execute(database)
    .await
    .map(drop)
}

pub(super) async fn insert_credential(
    database: &mut AnyConnection,
    credential: &Credential,
    sealed: Option<Sealed>,
) -> Result<(), Error> {
    let (digest, tokens) = sealed.map(|sealed| (sealed.digest, sealed.tokens)).unzip();
    sqlx::query(concat!(
        "INSERT INTO credentials (",
        columns!(credentials),
        ", digest, sealed_tokens) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)"
    ))
    .bind(&credential.id)
    .bind(&credential.account_id)
    .bind(&credential.session_id)
    .bind(credential.number)
    .bind(&credential.label)
    .bind(credential.created_at.timestamp_millis())
    .bind(credential.expires_at.timestamp_millis())
    .bind(credential.last_used_at.map(|at| at.timestamp_millis()))
    .bind(credential.ended.map(|end| end.at.timestamp_millis()))
    .bind(credential.ended.map(|end| end.reason.name()))
    .bind(digest)
    .bind(tokens)
    .execute(database)
    .await
    .map(drop)
}

pub(super) async fn insert_event(database: &mut AnyConnection, event: &Event) -> Result<(), Error> {
    sqlx::query(concat!(
        "INSERT INTO events (",
        columns!(events),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7)"
    ))
    .bind(&event.account_id)
    .bind(event.number)
    .bind(event.happened_at.timestamp_millis())
    .bind(event.kind.name())
    .bind(event.reason.map(EndReason::name))
    .bind(&event.session_id)
    .bind(event.credential_id.as_deref())
    .execute(database)
    .await
    .map(drop)
}
