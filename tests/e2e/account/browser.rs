//! Runs `tests/browser` in real browsers, against the binary and a real forge.

use forgeline_test_support::forge::Forge;
use tokio::process::Command;

use super::database::Database;
use crate::harness::Launch;

/// Runs one file of `tests/browser`.
pub async fn run_in_browser(script: &str, variables: &[(&str, String)]) {
    let output = Command::new("node")
        .args(["--test", "--test-reporter=spec", script])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/browser"))
        .envs(variables.iter().cloned())
        .kill_on_drop(true)
        .output()
        .await
        .expect("node runs");
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    println!("{stdout}{stderr}");
    assert!(output.status.success());
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_CHROMIUM and FORGELINE_TEST_FORGE"]
async fn the_page_works_in_chromium() {
    use_the_page("account.test.mjs", "release-team").await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_CHROMIUM and FORGELINE_TEST_FORGE"]
async fn the_page_copes_with_slips_and_faults() {
    use_the_page("mishaps.test.mjs", "unlucky").await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FIREFOX and FORGELINE_TEST_FORGE"]
async fn the_main_path_works_in_firefox() {
    use_the_page("firefox.test.mjs", "firefox-user").await;
}

async fn use_the_page(script: &str, owner: &str) {
    let forge = Forge::shared();
    let database = Database::sqlite();
    let server = database.behind(Launch::forgejo(forge.url())).serve().await;
    let table_owner = format!("{owner}-tables");
    forge.create_user(owner);
    forge.create_user(&table_owner);

    let scopes = ["read:user", "read:repository"];
    let variables = [
        ("SERVER_URL", server.url("")),
        ("OWNER_TOKEN", forge.token(owner, &scopes)),
        ("NARROW_TOKEN", forge.token(owner, &["read:repository"])),
        (
            "TABLE_OWNER_TOKEN",
            forge.token(&table_owner, &["read:user"]),
        ),
    ];
    run_in_browser(script, &variables).await;
    assert!(
        database.count("credentials").await > 0,
        "no browser test ran"
    );
}
