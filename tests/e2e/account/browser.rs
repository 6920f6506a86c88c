//! Runs `tests/browser` in Chromium, against the binary and a real forge.

use forgeline_test_support::forge::Forge;
use tokio::process::Command;

use super::database::Database;
use crate::harness::{Launch, required};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_CHROMIUM and FORGELINE_TEST_FORGE"]
async fn the_page_works_in_chromium() {
    let meaning = "a Chromium binary, and run `npm ci` in tests/node";
    let chromium = required("FORGELINE_TEST_CHROMIUM", meaning);
    let forge = Forge::shared();
    let database = Database::sqlite();
    let server = database.behind(Launch::forgejo(forge.url())).serve().await;
    forge.create_user("release-team");
    forge.create_user("table-owner");

    let output = Command::new("node")
        .args(["--test", "--test-reporter=spec", "account.test.mjs"])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/browser"))
        .env("CHROMIUM", chromium)
        .env("SERVER_URL", server.url(""))
        .env(
            "OWNER_TOKEN",
            forge.token("release-team", &["read:user", "read:repository"]),
        )
        .env(
            "NARROW_TOKEN",
            forge.token("release-team", &["read:repository"]),
        )
        .env(
            "TABLE_OWNER_TOKEN",
            forge.token("table-owner", &["read:user"]),
        )
        .kill_on_drop(true)
        .output()
        .await
        .expect("node runs");
    println!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(output.status.success());
    assert!(
        database.count("credentials").await > 0,
        "no browser test ran"
    );
}
