//! Grants: approving an app, admitting its access tokens, and ending it.

use chrono::{SubsecRound, TimeDelta};
use forgeline_registry::Tier;

use super::change::Change;
use super::credentials::USE_PRECISION;
use super::grant_tokens::{self, GrantToken};
use super::rows::insert_grant;
use super::{MAX_LIVE_GRANTS, SignedIn, Store, StoreError};
use crate::account::records::{End, EndReason, EventKind, Grant, Time};
use crate::account::secret::{Holder, Secret, new_id};
use crate::auth::Tokens;

/// Long enough to copy a code by hand to a machine with no browser.
const CODE_LIFETIME: TimeDelta = TimeDelta::minutes(5);

/// What a user agreed to.
pub struct Approval {
    pub client_id: String,
    pub client_name: String,
    pub redirect_uri: String,
    pub resource: String,
    pub code_challenge: String,
    pub tier: Tier,
}

/// What a presented access token is good for.
#[derive(Debug)]
pub enum Access {
    Usable {
        grant: Box<Grant>,
        tokens: Tokens,
    },
    Ended {
        grant_id: String,
        end: End,
    },
    /// It expired, or was never issued here.
    Unknown,
}

impl Store {
    /// Gives the authorization code. Until that is exchanged, the grant lasts only as long as the code.
    pub async fn approve(
        &self,
        actor: &SignedIn,
        approval: Approval,
        now: Time,
    ) -> Result<Secret, StoreError> {
        let now = now.trunc_subsecs(3);
        let mut change = Change::by(self, actor, now).await?;
        let live: i64 = sqlx::query_scalar(
            "SELECT COUNT(*) FROM grants WHERE account_id = $1 AND ended_at IS NULL",
        )
        .bind(&actor.session.account_id)
        .fetch_one(change.database())
        .await?;
        if live >= MAX_LIVE_GRANTS {
            return Err(StoreError::TooManyGrants);
        }

        let mut grant = Grant {
            id: new_id()?,
            account_id: actor.session.account_id.clone(),
            session_id: actor.session.id.clone(),
            number: 0,
            client_id: approval.client_id,
            client_name: approval.client_name,
            redirect_uri: approval.redirect_uri,
            resource: approval.resource,
            tier: approval.tier,
            created_at: now,
            expires_at: now + CODE_LIFETIME,
            last_used_at: None,
            ended: None,
        };
        grant.number = change.record_for_grant(EventKind::AppApproved, None, &grant);
        insert_grant(change.database(), &grant).await?;
        let code = grant_tokens::New {
            holder: Holder::Code,
            generation: 0,
            expires_at: grant.expires_at,
            code_challenge: Some(&approval.code_challenge),
        };
        let code = code.issue(change.database(), &grant, &actor.tokens).await?;
        sqlx::query("UPDATE clients SET approved_at = $1 WHERE id = $2")
            .bind(now.timestamp_millis())
            .bind(&grant.client_id)
            .execute(change.database())
            .await?;
        change.commit().await?;
        Ok(code)
    }

    pub async fn access(&self, secret: &Secret, now: Time) -> Result<Access, StoreError> {
        let found = GrantToken::find(&self.pool, secret).await?;
        let Some(token) = found.filter(|token| token.expires_at > now) else {
            return Ok(Access::Unknown);
        };
        if let Some(end) = End::as_of(now, token.grant.ended, token.grant.expires_at) {
            let grant_id = token.grant.id;
            return Ok(Access::Ended { grant_id, end });
        }
        let tokens = token.unseal(secret)?;

        let grant = token.grant;
        if token.generation > token.used_generation
            || (grant.last_used_at).is_none_or(|last| now - last >= USE_PRECISION)
        {
            let note = sqlx::query(
                "UPDATE grants SET last_used_at = $1,
                     used_generation = CASE WHEN used_generation < $2 THEN $2 ELSE used_generation END
                 WHERE id = $3",
            );
            let note = (note.bind(now.timestamp_millis()).bind(token.generation)).bind(&grant.id);
            // A full disk is no reason to refuse a read.
            if let Err(error) = note.execute(&self.pool).await {
                tracing::warn!(grant_id = grant.id, %error, "cannot note an app's use");
            }
        }
        let grant = Box::new(grant);
        Ok(Access::Usable { grant, tokens })
    }

    /// Notes that the app was just told `insufficient_scope`.
    pub async fn note_challenge(&self, grant_id: &str, now: Time) -> Result<(), StoreError> {
        let note = sqlx::query("UPDATE grants SET challenged_at = $1 WHERE id = $2");
        note.bind(now.timestamp_millis())
            .bind(grant_id)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Revokes one of the actor's grants. Revoking it again changes nothing.
    pub async fn revoke_grant(
        &self,
        actor: &SignedIn,
        id: &str,
        now: Time,
    ) -> Result<(), StoreError> {
        let mut change = Change::by(self, actor, now).await?;
        change
            .require(
                "SELECT id FROM grants WHERE id = $1 AND account_id = $2",
                id,
            )
            .await?;
        change.end_grants(id, EndReason::Revoked).await?;
        change.commit().await
    }

    /// The grant to which a code or token belongs, spent or not.
    pub async fn grant_of(&self, secret: &Secret) -> Result<Option<Grant>, StoreError> {
        let token = GrantToken::find(&self.pool, secret).await?;
        Ok(token.map(|token| token.grant))
    }

    /// Ends a grant with no session's say.
    pub async fn end_grant(
        &self,
        grant: &Grant,
        reason: EndReason,
        now: Time,
    ) -> Result<(), StoreError> {
        let mut change = Change::begin(self.begin_writing().await?, &grant.account_id, now).await?;
        change.end_grants(&grant.id, reason).await?;
        change.commit().await
    }
}
