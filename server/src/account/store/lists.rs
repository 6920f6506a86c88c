//! An owner's lists, newest first, a page at a time.

use std::collections::HashMap;

use serde::Serialize;
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use super::rows::columns;
use super::{SignedIn, Store, StoreError};
use crate::account::records::{Credential, End, Event, Grant, Session, Time};

const PAGE_SIZE: usize = 25;

#[derive(Debug, Serialize)]
pub struct Page<Item> {
    pub items: Vec<Item>,
    /// Asks for the next page. Rows added meanwhile do not move it.
    pub next_cursor: Option<i64>,
}

#[derive(Debug, Serialize)]
pub struct HistoryEntry {
    #[serde(flatten)]
    pub event: Event,
    /// The credential's label, or the app's name.
    pub label: Option<String>,
}

/// The names of what came from one session, and is still live.
#[derive(Debug, Default, Serialize)]
pub struct Dependents {
    pub credentials: Vec<String>,
    pub apps: Vec<String>,
}

impl FromRow<'_, AnyRow> for HistoryEntry {
    fn from_row(row: &AnyRow) -> Result<Self, sqlx::Error> {
        Ok(Self {
            event: Event::from_row(row)?,
            label: row.try_get("label")?,
        })
    }
}

impl Store {
    pub async fn credentials(
        &self,
        owner: &SignedIn,
        cursor: Option<i64>,
        now: Time,
    ) -> Result<Page<Credential>, StoreError> {
        let statement = concat!(
            "SELECT ",
            columns!(credentials),
            " FROM credentials WHERE account_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3"
        );
        let mut page: Page<Credential> = self.page(statement, owner, cursor).await?;
        for credential in &mut page.items {
            credential.ended = End::as_of(now, credential.ended, credential.expires_at);
        }
        Ok(page)
    }

    pub async fn other_sessions(
        &self,
        owner: &SignedIn,
        cursor: Option<i64>,
        now: Time,
    ) -> Result<Page<Session>, StoreError> {
        let statement = concat!(
            "SELECT ",
            columns!(sessions),
            " FROM sessions WHERE account_id = $1 AND number < $2 AND ended_at IS NULL ORDER BY number DESC LIMIT $3"
        );
        let mut page: Page<Session> = self.page(statement, owner, cursor).await?;
        page.items
            .retain(|session| session.id != owner.session.id && session.expires_at > now);
        Ok(page)
    }

    /// The grants that are live.
    pub async fn apps(
        &self,
        owner: &SignedIn,
        cursor: Option<i64>,
        now: Time,
    ) -> Result<Page<Grant>, StoreError> {
        let statement = concat!(
            "SELECT ",
            columns!(grants),
            " FROM grants WHERE account_id = $1 AND number < $2 AND ended_at IS NULL ORDER BY number DESC LIMIT $3"
        );
        let mut page: Page<Grant> = self.page(statement, owner, cursor).await?;
        page.items.retain(|grant| grant.expires_at > now);
        Ok(page)
    }

    /// By session id, oldest first.
    pub async fn dependents(
        &self,
        owner: &SignedIn,
        now: Time,
    ) -> Result<HashMap<String, Dependents>, StoreError> {
        let live = async |statement: &'static str| {
            sqlx::query_as::<_, (String, String)>(statement)
                .bind(&owner.session.account_id)
                .bind(now.timestamp_millis())
                .fetch_all(&self.pool)
                .await
        };
        let credentials = "SELECT session_id, label FROM credentials
            WHERE account_id = $1 AND ended_at IS NULL AND expires_at > $2 ORDER BY number";
        let apps = "SELECT session_id, client_name FROM grants
            WHERE account_id = $1 AND ended_at IS NULL AND expires_at > $2 ORDER BY number";
        let mut all = HashMap::<String, Dependents>::new();
        for (session_id, label) in live(credentials).await? {
            all.entry(session_id).or_default().credentials.push(label);
        }
        for (session_id, name) in live(apps).await? {
            all.entry(session_id).or_default().apps.push(name);
        }
        Ok(all)
    }

    pub async fn history(
        &self,
        owner: &SignedIn,
        cursor: Option<i64>,
    ) -> Result<Page<HistoryEntry>, StoreError> {
        let statement = concat!(
            "SELECT ",
            columns!(events),
            ", COALESCE((SELECT label FROM credentials WHERE credentials.id = credential_id),
                        (SELECT client_name FROM grants WHERE grants.id = grant_id)) AS label
             FROM events WHERE account_id = $1 AND number < $2 ORDER BY number DESC LIMIT $3"
        );
        self.page(statement, owner, cursor).await
    }

    async fn page<Item>(
        &self,
        statement: &'static str,
        owner: &SignedIn,
        cursor: Option<i64>,
    ) -> Result<Page<Item>, StoreError>
    where
        Item: for<'row> FromRow<'row, AnyRow>,
    {
        let rows = sqlx::query(statement)
            .bind(&owner.session.account_id)
            .bind(cursor.unwrap_or(i64::MAX))
            .bind(PAGE_SIZE as i64 + 1)
            .fetch_all(&self.pool)
            .await?;
        let last_before_more = rows.get(PAGE_SIZE - 1).filter(|_| rows.len() > PAGE_SIZE);
        Ok(Page {
            next_cursor: last_before_more
                .map(|row| row.try_get("number"))
                .transpose()?,
            items: rows
                .iter()
                .take(PAGE_SIZE)
                .map(Item::from_row)
                .collect::<Result<_, _>>()?,
        })
    }
}
