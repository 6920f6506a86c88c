//! The protocol's own tools, in `tests/node`, against the binary and the recorded incidents.

use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Replay, Reply};
use tokio::process::Command;

use crate::harness::{Launch, required};

/// What the incidents' forge has none of comes from the tour of Forgejo's API.
const FROM_THE_TOUR: &str = "
    commits/diff commits/view-branch-slash commits/view-tag contents/file issues/comments
    issues/list-by-label issues/view orgs/list-mine orgs/team orgs/team-members orgs/team-repos orgs/teams
    orgs/view other/shop-labels refs/releases refs/tags repos/search statuses/combined";

async fn run_in_node(script: &str) {
    let meaning = "a binary of Node 22 or later, and run `npm ci` in tests/node";
    let node = required("FORGELINE_TEST_NODE", meaning);
    let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
    for name in FROM_THE_TOUR.split_whitespace() {
        let exchange = recordings::find(&format!("forgejo/11.0.1/{name}"));
        let path = exchange.request.path.split('?').next().unwrap();
        forgejo.always(&format!("GET {path}"), exchange.into());
    }
    forgejo.always(
        "GET /api/v1/repos/acme/shop/git/commits/refs%2Fpull%2F3%2Fhead",
        Reply::recorded("forgejo/11.0.1/commits/view"),
    );
    let launch = Launch::both(gocd.url(), forgejo.url())
        .env("FORGEJO_HOST_ALIASES", "forge.example.com")
        .env("TOOLS", "*");
    let checks = Reply::recorded("forgejo/11.0.1/statuses/combined");
    forgejo.otherwise("GET /api/v1/repos/acme/shop/commits/*/status", checks);
    // The incidents have a config repository, but not its files.
    let lent = |step| Reply::recorded(&format!("estate/writes/branch-{step}"));
    (forgejo.always("GET /api/v1/repos/acme/docs/git/trees/*", lent(3)))
        .always("GET /api/v1/repos/acme/docs/git/blobs/*", lent(4));
    gocd.always("POST /go/api/admin/config_repo_ops/preflight", lent(6));
    let server = launch.serve().await;
    let output = Command::new(node)
        .args(["--test", "--test-reporter=spec", script])
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/node"))
        .env("MCP_URL", &server.endpoint)
        .env("GOCD_TOKEN", gocd.token("admin"))
        .env("FORGEJO_TOKEN", forgejo.token("dev1"))
        .kill_on_drop(true)
        .output()
        .await
        .expect("Node runs");
    println!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(output.status.success());
    assert!(!server.log.lines("request").is_empty(), "nothing was sent");
    let writes = gocd.writes().into_iter().chain(forgejo.writes());
    assert_eq!(
        writes.filter(|it| !it.path.contains("/preflight")).count(),
        0
    );
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_NODE"]
async fn the_official_conformance_scenarios_pass() {
    run_in_node("mcp/conformance.test.mjs").await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_NODE"]
async fn the_official_typescript_clients_accept_every_read() {
    run_in_node("mcp/clients.test.mjs").await;
}
