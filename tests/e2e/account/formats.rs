//! The files of earlier formats, which every later version must open.

use forgeline::account::backup::{self, Key};
use forgeline::account::secret::{Holder, Secret};
use forgeline::account::store::{Redemption, Snapshot};
use serde_json::Value;

use super::assert_exit;
use super::database::Database;
use super::store::at;
use crate::harness::Launch;

on_both_engines! {
    a_backup_of_format_1_restores,
}

pub fn fixture(name: &str) -> String {
    format!(
        "{}/../tests/e2e/account/fixtures/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}

pub fn format_1_snapshot() -> Snapshot {
    backup::read(
        &Key::from_identity(fixture("test-only.key").as_ref()).unwrap(),
        fixture("format-1.age").as_ref(),
    )
    .unwrap()
}

async fn a_backup_of_format_1_restores(database: Database) {
    let arguments = [
        "restore",
        &fixture("format-1.age"),
        "--identity",
        &fixture("test-only.key"),
    ];
    assert_exit(
        &database.behind(Launch::default()).run(&arguments).await,
        0,
        "accounts: 2, sessions: 3, credentials: 4, events: 10",
    );
    let reasons = database
        .texts("SELECT end_reason FROM credentials ORDER BY created_at")
        .await;
    assert_eq!(reasons, ["expired", "revoked", "expired", "signed_out"]);
}

#[tokio::test]
async fn a_database_of_format_1_opens_and_its_secrets_still_work() {
    let database = Database::sqlite();
    std::fs::copy(fixture("format-1.db"), database.file.as_ref().unwrap()).unwrap();
    let store = database.store().await;
    assert_eq!(store.snapshot().await.unwrap(), format_1_snapshot());

    let secrets: Value =
        serde_json::from_slice(&std::fs::read(fixture("format-1-secrets.json")).unwrap()).unwrap();
    let secret =
        |holder, name: &str| Secret::parse(holder, secrets[name].as_str().unwrap()).unwrap();
    assert_eq!(
        store
            .find_session(secret(Holder::Session, "session"), at(600))
            .await
            .unwrap()
            .login,
        "admin"
    );
    let redeemed = store
        .redeem(&secret(Holder::Credential, "credential"), at(600))
        .await
        .unwrap();
    assert!(
        matches!(redeemed, Redemption::Usable { tokens, .. } if tokens.gocd.as_ref().unwrap().expose() == "token-of-admin")
    );
}
