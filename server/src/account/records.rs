//! What is kept about accounts and apps, without anything that gives access. A backup holds exactly these.

use chrono::{DateTime, Utc};
use forgeline_registry::Tier;
use serde::{Deserialize, Serialize};

pub type Time = DateTime<Utc>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// The service, and what it knows the user by for good: `gocd:alice`, `forgejo:17`.
    pub id: String,
    pub login: String,
    pub last_event: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub account_id: String,
    pub number: i64,
    pub user_agent: String,
    pub created_at: Time,
    pub expires_at: Time,
    pub ended: Option<End>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credential {
    pub id: String,
    pub account_id: String,
    pub session_id: String,
    pub number: i64,
    pub label: String,
    pub created_at: Time,
    pub expires_at: Time,
    pub last_used_at: Option<Time>,
    pub ended: Option<End>,
}

/// An app that registered itself for OAuth.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub name: String,
    pub redirect_uris: Vec<String>,
    /// Set for a confidential client. Its secret gives no access without a grant.
    pub secret_digest: Option<String>,
    pub created_at: Time,
    pub approved_at: Option<Time>,
}

/// A user's approval of an app. It outlasts the session in which it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    pub id: String,
    pub account_id: String,
    pub session_id: String,
    pub number: i64,
    pub client_id: String,
    pub client_name: String,
    pub redirect_uri: String,
    /// The endpoint at which its tokens are good.
    pub resource: String,
    pub tier: Tier,
    pub created_at: Time,
    pub expires_at: Time,
    pub last_used_at: Option<Time>,
    pub ended: Option<End>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct End {
    pub at: Time,
    pub reason: EndReason,
}

impl End {
    /// An expiry counts from its own moment, whether or not the store has noted it yet.
    pub fn as_of(now: Time, noted: Option<Self>, expires_at: Time) -> Option<Self> {
        noted.or((expires_at <= now).then_some(Self {
            at: expires_at,
            reason: EndReason::Expired,
        }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EndReason {
    Expired,
    Revoked,
    SignedOut,
    SessionRevoked,
    Operator,
    Restored,
    /// The app gave up its grant.
    Disconnected,
    /// A spent code or refresh token came again, so two parties hold it.
    Reused,
    /// GoCD or Forgejo no longer takes the token that the owner signed in with.
    TokenRefused,
}

impl EndReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Expired => "expired",
            Self::Revoked => "revoked",
            Self::SignedOut => "signed_out",
            Self::SessionRevoked => "session_revoked",
            Self::Operator => "operator",
            Self::Restored => "restored",
            Self::Disconnected => "disconnected",
            Self::Reused => "reused",
            Self::TokenRefused => "token_refused",
        }
    }

    /// Completes "this credential …" and "this app's access …".
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Expired => "expired",
            Self::Revoked => "was revoked",
            Self::SignedOut => "ended when its owner signed out",
            Self::SessionRevoked => "ended when its session was revoked",
            Self::Operator => "was ended by an operator",
            Self::Restored => "ended when a backup was restored",
            Self::Disconnected => "ended when the app disconnected",
            Self::Reused => "ended when its code or a refresh token was used twice",
            Self::TokenRefused => "ended when its owner's own token was refused",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub account_id: String,
    pub number: i64,
    pub happened_at: Time,
    pub kind: EventKind,
    pub reason: Option<EndReason>,
    pub session_id: String,
    pub credential_id: Option<String>,
    pub grant_id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    SessionStarted,
    SessionEnded,
    CredentialIssued,
    CredentialEnded,
    AppApproved,
    AppEnded,
}

impl EventKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::SessionStarted => "session_started",
            Self::SessionEnded => "session_ended",
            Self::CredentialIssued => "credential_issued",
            Self::CredentialEnded => "credential_ended",
            Self::AppApproved => "app_approved",
            Self::AppEnded => "app_ended",
        }
    }
}
