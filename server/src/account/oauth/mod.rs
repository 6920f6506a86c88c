//! The rules of the OAuth authorization server. Its routes are in `web::oauth`, and its records in the store.

mod client;
mod documents;
mod error;
mod issuer;
mod parameters;
mod public_address;
mod request;

use chrono::TimeDelta;
use forgeline_registry::Tier;

pub(super) use client::{AuthMethod, Metadata, RedirectRules};
use documents::Documents;
pub(super) use error::{ErrorCode, OAuthError};
pub(super) use issuer::{Issuer, Issuers};
pub(super) use parameters::Parameters;
pub(super) use request::{AuthorizationRequest, Rejection, code_challenge_of};

use super::records::Client;
use super::secret::{Holder, Secret, is_id};
use super::store::Store;
use crate::Settings;

/// What the operator allows of apps.
pub(super) struct OAuth {
    pub issuers: Issuers,
    pub redirects: RedirectRules,
    pub documents: Option<Documents>,
    pub allows_registration: bool,
    pub max_tier: Tier,
    pub grant_lifetime: TimeDelta,
}

impl OAuth {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let documents = settings.oauth_client_documents;
        Ok(Self {
            issuers: Issuers::new(settings),
            redirects: RedirectRules(settings.oauth_redirect_schemes.clone()),
            documents: (documents.then(|| Documents::new(&settings.oauth_client_hosts)))
                .transpose()?,
            allows_registration: settings.oauth_registration,
            max_tier: settings.toolset,
            grant_lifetime: settings.oauth_grant_lifetime.0,
        })
    }

    /// What an app says of itself, in its document or its registration.
    async fn metadata(&self, store: &Store, client_id: &str) -> Result<Metadata, OAuthError> {
        match self.documents_for(client_id) {
            Some(documents) => documents.get(client_id).await,
            None => self.registered(store, client_id).await.map(Metadata::from),
        }
    }

    /// Checks a client at the token and revocation endpoints. One with a document is public, so nothing is fetched.
    pub async fn authenticate(
        &self,
        store: &Store,
        client_id: &str,
        secret: Option<&str>,
    ) -> Result<(), OAuthError> {
        if let Some(documents) = self.documents_for(client_id) {
            return documents.locate(client_id).map(drop);
        }
        let Some(expected) = self.registered(store, client_id).await?.secret_digest else {
            return Ok(());
        };
        let secret = secret.and_then(|text| Secret::parse(Holder::Client, text));
        match secret.map(|secret| secret.digest()).transpose()? == Some(expected) {
            true => Ok(()),
            false => {
                Err(ErrorCode::InvalidClient.because("The client_secret is missing or wrong."))
            }
        }
    }

    fn documents_for(&self, client_id: &str) -> Option<&Documents> {
        self.documents
            .as_ref()
            .filter(|_| client_id.contains("://"))
    }

    async fn registered(&self, store: &Store, client_id: &str) -> Result<Client, OAuthError> {
        let found = match self.allows_registration && is_id(client_id) {
            true => store.client(client_id).await?,
            false => None,
        };
        found.ok_or_else(|| {
            ErrorCode::InvalidClient.because(
                "This app is not registered here. Clear this server's sign-in in the app, or remove the server and add it again.",
            )
        })
    }
}

/// A tier as a `scope`. It names the tiers below too, for clients that compare scopes as sets.
pub(super) fn scope_of(tier: Tier) -> String {
    let names: Vec<&str> = tier.and_below().map(Tier::as_str).collect();
    names.join(" ")
}
