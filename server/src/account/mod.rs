//! Accounts: read-only credentials, apps that sign in with OAuth, and the page that manages both.

mod admission;
pub mod backup;
pub mod draft;
mod names;
mod oauth;
pub mod records;
pub mod secret;
pub mod store;
mod web;

use std::sync::{Arc, Weak};
use std::time::Duration;

use chrono::Utc;

use crate::App;
use crate::auth::Upstreams;
use crate::http::Pages;
use crate::settings::Retention;
use oauth::Issuers;
use store::{IfAbsent, Store};
pub(crate) use web::is_on_page;

/// How long the sealed tokens of something that has expired may stay in the store.
const SWEEP_INTERVAL: Duration = Duration::from_secs(15);
const PRUNE_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// Admits credentials and apps, and leaves personal tokens to the upstreams.
pub struct Accounts {
    store: Store,
    upstreams: Arc<Upstreams>,
    issuers: Issuers,
}

impl Accounts {
    /// Refuses settings under which the page could not work. It opens no database.
    pub fn check(app: &App) -> Result<(), String> {
        match app.settings.account_database_url {
            Some(_) => web::Site::new(app).map(drop),
            None => Ok(()),
        }
    }

    /// Opens the store and builds the pages, if `ACCOUNT_DATABASE_URL` is set.
    pub async fn start(app: &App) -> Result<Option<(Arc<Self>, Pages)>, String> {
        let Some(url) = &app.settings.account_database_url else {
            return Ok(None);
        };
        let site = web::Site::new(app)?;
        let store = Store::open(url.expose(), IfAbsent::Create)
            .await
            .map_err(|error| error.to_string())?;
        let accounts = Arc::new(Self {
            store: store.clone(),
            upstreams: Arc::clone(&app.upstreams),
            issuers: Issuers::new(&app.settings),
        });
        if !accounts.issuers.is_on() {
            tracing::info!("OAuth is off; set PUBLIC_URL to let hosts sign in with it");
        }
        tokio::spawn(sweep(Arc::downgrade(&accounts)));
        tokio::spawn(prune(
            Arc::downgrade(&accounts),
            app.settings.account_retention,
        ));
        Ok(Some((accounts, site.pages(store))))
    }
}

async fn sweep(accounts: Weak<Accounts>) {
    while let Some(store) = accounts.upgrade().map(|accounts| accounts.store.clone()) {
        if let Err(error) = store.sweep(Utc::now()).await {
            tracing::warn!(%error, "cannot erase expired tokens");
        }
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}

async fn prune(accounts: Weak<Accounts>, retention: Option<Retention>) {
    while let Some(store) = accounts.upgrade().map(|accounts| accounts.store.clone()) {
        match store.prune(retention, Utc::now()).await {
            Ok(0) => {}
            Ok(rows) => tracing::info!(rows, "pruned old account records"),
            Err(error) => tracing::warn!(%error, "cannot prune old account records"),
        }
        drop(store);
        tokio::time::sleep(PRUNE_INTERVAL).await;
    }
}
