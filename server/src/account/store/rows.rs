//! Records to and from rows.

use serde::de::value::StringDeserializer;
use serde::de::{self, DeserializeOwned};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Error, FromRow, Row};

use crate::account::records::{
    Account, Client, Credential, End, EndReason, Event, Grant, Session, Time,
};

/// The columns of each record, to build statements with at compile time. None gives access.
macro_rules! columns {
    (sessions) => {
        "id, account_id, number, user_agent, created_at, expires_at, ended_at, end_reason"
    };
    (credentials) => {
        "id, account_id, session_id, number, label, created_at, expires_at, last_used_at, ended_at, end_reason"
    };
    (events) => {
        "account_id, number, happened_at, kind, reason, session_id, credential_id, grant_id"
    };
    (clients) => {
        "id, name, redirect_uris, secret_digest, created_at, approved_at"
    };
    (grants) => {
        "id, account_id, session_id, number, client_id, client_name, redirect_uri, resource, tier,
         created_at, expires_at, last_used_at, ended_at, end_reason"
    };
}
pub(super) use columns;

/// What stands in for a live record's secret.
pub(super) struct Sealed {
    pub digest: String,
    pub tokens: String,
}

pub(super) fn time(milliseconds: i64) -> Result<Time, Error> {
    Time::from_timestamp_millis(milliseconds)
        .ok_or_else(|| Error::Decode("a time is out of range".into()))
}

pub(super) fn optional_time(row: &AnyRow, column: &str) -> Result<Option<Time>, Error> {
    row.try_get::<Option<i64>, _>(column)?.map(time).transpose()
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
            last_used_at: optional_time(row, "last_used_at")?,
            ended: end(row)?,
        })
    }
}

impl FromRow<'_, AnyRow> for Client {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            redirect_uris: serde_json::from_str(&row.try_get::<String, _>("redirect_uris")?)
                .map_err(|error| Error::Decode(error.into()))?,
            secret_digest: row.try_get("secret_digest")?,
            created_at: time(row.try_get("created_at")?)?,
            approved_at: optional_time(row, "approved_at")?,
        })
    }
}

impl FromRow<'_, AnyRow> for Grant {
    fn from_row(row: &AnyRow) -> Result<Self, Error> {
        Ok(Self {
            id: row.try_get("id")?,
            account_id: row.try_get("account_id")?,
            session_id: row.try_get("session_id")?,
            number: row.try_get("number")?,
            client_id: row.try_get("client_id")?,
            client_name: row.try_get("client_name")?,
            redirect_uri: row.try_get("redirect_uri")?,
            resource: row.try_get("resource")?,
            tier: variant(row.try_get("tier")?)?,
            created_at: time(row.try_get("created_at")?)?,
            expires_at: time(row.try_get("expires_at")?)?,
            last_used_at: optional_time(row, "last_used_at")?,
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
            grant_id: row.try_get("grant_id")?,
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

pub(super) async fn insert_client(
    database: &mut AnyConnection,
    client: &Client,
) -> Result<(), Error> {
    sqlx::query(concat!(
        "INSERT INTO clients (",
        columns!(clients),
        ") VALUES ($1, $2, $3, $4, $5, $6)"
    ))
    .bind(&client.id)
    .bind(&client.name)
    .bind(serde_json::json!(client.redirect_uris).to_string())
    .bind(client.secret_digest.as_deref())
    .bind(client.created_at.timestamp_millis())
    .bind(client.approved_at.map(|at| at.timestamp_millis()))
    .execute(database)
    .await
    .map(drop)
}

pub(super) async fn insert_grant(database: &mut AnyConnection, grant: &Grant) -> Result<(), Error> {
    sqlx::query(concat!(
        "INSERT INTO grants (",
        columns!(grants),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)"
    ))
    .bind(&grant.id)
    .bind(&grant.account_id)
    .bind(&grant.session_id)
    .bind(grant.number)
    .bind(&grant.client_id)
    .bind(&grant.client_name)
    .bind(&grant.redirect_uri)
    .bind(&grant.resource)
    .bind(grant.tier.as_str())
    .bind(grant.created_at.timestamp_millis())
    .bind(grant.expires_at.timestamp_millis())
    .bind(grant.last_used_at.map(|at| at.timestamp_millis()))
    .bind(grant.ended.map(|end| end.at.timestamp_millis()))
    .bind(grant.ended.map(|end| end.reason.name()))
    .execute(database)
    .await
    .map(drop)
}

pub(super) async fn insert_event(database: &mut AnyConnection, event: &Event) -> Result<(), Error> {
    sqlx::query(concat!(
        "INSERT INTO events (",
        columns!(events),
        ") VALUES ($1, $2, $3, $4, $5, $6, $7, $8)"
    ))
    .bind(&event.account_id)
    .bind(event.number)
    .bind(event.happened_at.timestamp_millis())
    .bind(event.kind.name())
    .bind(event.reason.map(EndReason::name))
    .bind(&event.session_id)
    .bind(event.credential_id.as_deref())
    .bind(event.grant_id.as_deref())
    .execute(database)
    .await
    .map(drop)
}
