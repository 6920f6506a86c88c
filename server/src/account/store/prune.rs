//! Forgets what ended long ago, with its history.

use chrono::TimeDelta;

use super::change::Change;
use super::{Store, StoreError};
use crate::account::records::Time;
use crate::settings::Retention;

const DEFAULT_RETENTION: TimeDelta = TimeDelta::days(90);

/// A session stays while anything that came from it does.
macro_rules! prunable {
    (sessions) => {
        "sessions WHERE ended_at <= $1
         AND NOT EXISTS (SELECT 1 FROM credentials WHERE session_id = sessions.id)
         AND NOT EXISTS (SELECT 1 FROM grants WHERE session_id = sessions.id)"
    };
    ($table:ident) => {
        concat!(stringify!($table), " WHERE ended_at <= $1")
    };
}

/// Deletes one account's prunable rows of a table, after the rows that refer to them.
macro_rules! deletions {
    ($table:ident, $($referrer:literal),+) => {
        &[
            $(concat!("DELETE FROM ", $referrer, " IN (SELECT id FROM ", prunable!($table), " AND account_id = $2)"),)+
            concat!("DELETE FROM ", prunable!($table), " AND account_id = $2"),
        ]
    };
}

const DELETIONS: [&[&str]; 3] = [
    deletions!(credentials, "events WHERE credential_id"),
    deletions!(
        grants,
        "events WHERE grant_id",
        "grant_tokens WHERE grant_id"
    ),
    deletions!(sessions, "events WHERE session_id"),
];

impl Store {
    /// Gives the number of rows deleted. With no `retention` chosen, a store that began in format 1 loses none.
    pub async fn prune(&self, retention: Option<Retention>, now: Time) -> Result<u64, StoreError> {
        let kept_for = match retention {
            Some(Retention::For(time)) => time,
            None if !keeps_history(&self.pool).await? => DEFAULT_RETENTION,
            Some(Retention::Forever) | None => return Ok(0),
        };
        let cutoff = (now - kept_for).timestamp_millis();
        let accounts: Vec<String> = sqlx::query_scalar(concat!(
            "SELECT account_id FROM ",
            prunable!(credentials),
            " UNION SELECT account_id FROM ",
            prunable!(grants),
            " UNION SELECT account_id FROM ",
            prunable!(sessions),
        ))
        .bind(cutoff)
        .fetch_all(&self.pool)
        .await?;

        let mut deleted = 0;
        for account_id in accounts {
            let mut change = Change::begin(self.begin_writing().await?, &account_id, now).await?;
            for statement in DELETIONS.concat() {
                let query = sqlx::query(statement).bind(cutoff).bind(&account_id);
                deleted += query.execute(change.database()).await?.rows_affected();
            }
            change.commit().await?;
        }
        Ok(deleted)
    }
}

pub(super) async fn keeps_history(
    database: impl sqlx::Executor<'_, Database = sqlx::Any>,
) -> Result<bool, sqlx::Error> {
    let query = sqlx::query("SELECT name FROM flags WHERE name = 'keeps_history'");
    Ok(query.fetch_optional(database).await?.is_some())
}
