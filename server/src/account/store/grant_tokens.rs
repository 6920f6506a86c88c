//! The rows that stand in for a grant's code and tokens. Each seals the owner's tokens under its own secret.

use sqlx::{Any, AnyConnection, Executor, FromRow, Row};

use super::StoreError;
use super::rows::{columns, optional_time, time};
use crate::account::records::{Grant, Time};
use crate::account::secret::{CryptoError, Holder, Secret};
use crate::auth::Tokens;

pub(super) struct GrantToken {
    pub grant: Grant,
    /// The newest generation whose access token the app has used.
    pub used_generation: i64,
    pub challenged_at: Option<Time>,
    pub generation: i64,
    pub expires_at: Time,
    pub code_challenge: Option<String>,
    pub spent_at: Option<Time>,
    pub sealed_successor: Option<String>,
    sealed_tokens: Option<String>,
}

impl GrantToken {
    pub async fn find(
        database: impl Executor<'_, Database = Any>,
        secret: &Secret,
    ) -> Result<Option<Self>, StoreError> {
        let statement = concat!(
            "SELECT ",
            columns!(grants),
            ", used_generation, challenged_at, generation, token_expires_at, code_challenge, spent_at,
               sealed_tokens, sealed_successor
             FROM grants JOIN (
                 SELECT grant_id, generation, expires_at AS token_expires_at, code_challenge, spent_at,
                        sealed_tokens, sealed_successor
                 FROM grant_tokens WHERE digest = $1
             ) AS token ON grant_id = id"
        );
        let query = sqlx::query(statement).bind(secret.digest()?);
        let Some(row) = query.fetch_optional(database).await? else {
            return Ok(None);
        };
        Ok(Some(Self {
            grant: Grant::from_row(&row)?,
            used_generation: row.try_get("used_generation")?,
            challenged_at: optional_time(&row, "challenged_at")?,
            generation: row.try_get("generation")?,
            expires_at: time(row.try_get("token_expires_at")?)?,
            code_challenge: row.try_get("code_challenge")?,
            spent_at: optional_time(&row, "spent_at")?,
            sealed_successor: row.try_get("sealed_successor")?,
            sealed_tokens: row.try_get("sealed_tokens")?,
        }))
    }

    pub fn unseal(&self, secret: &Secret) -> Result<Tokens, CryptoError> {
        let sealed = self.sealed_tokens.as_deref().ok_or(CryptoError)?;
        secret.unseal(&terms(&self.grant), sealed)
    }
}

/// Sealing under the terms means that a row which was edited to allow more no longer opens.
fn terms(grant: &Grant) -> String {
    format!("{} {} {}", grant.id, grant.tier, grant.resource)
}

pub(super) struct New<'a> {
    pub holder: Holder,
    pub generation: i64,
    pub expires_at: Time,
    pub code_challenge: Option<&'a str>,
}

impl New<'_> {
    pub async fn issue(
        self,
        database: &mut AnyConnection,
        grant: &Grant,
        tokens: &Tokens,
    ) -> Result<Secret, StoreError> {
        let secret = Secret::generate(self.holder)?;
        sqlx::query(
            "INSERT INTO grant_tokens (digest, grant_id, generation, expires_at, code_challenge, sealed_tokens)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(secret.digest()?)
        .bind(&grant.id)
        .bind(self.generation)
        .bind(self.expires_at.timestamp_millis())
        .bind(self.code_challenge)
        .bind(secret.seal(&terms(grant), tokens)?)
        .execute(database)
        .await?;
        Ok(secret)
    }
}
