use forgeline_test_support::forge::Forge;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::assert_report;
use crate::harness::{Launch, Output};

async fn examine_recorded(swagger: Reply) -> Output {
    let forgejo = Replay::forgejo();
    forgejo
        .allow_unrecorded()
        .always("GET /swagger.v1.json", swagger);
    forgejo.always(
        "GET /api/forgejo/v1/version",
        Reply::recorded("forgejo/11.0.1/identity/forgejo-version"),
    );
    let launch = Launch::forgejo(forgejo.url()).env("FORGEJO_TOKEN", forgejo.token("dev1"));
    let output = launch.run(&["doctor", "--all"]).await;
    assert!(forgejo.writes().is_empty());
    output
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_real_forge_passes_with_a_narrow_token_too() {
    let forge = Forge::shared();
    forge.create_user("doctor");
    for (scope, token_check) in [
        ("all", "| Token | ok | Valid, for `doctor` |"),
        ("read:repository", "| Token | warning | Known to the server"),
    ] {
        let launch =
            Launch::forgejo(forge.url()).env("FORGEJO_TOKEN", forge.token("doctor", &[scope]));
        let parts = [
            token_check,
            "match the server's own list",
            "samples fit the spec",
        ];
        assert_report(&launch.run(&["doctor"]).await, 0, &parts);
    }
    let launch = Launch::forgejo(forge.url()).env("FORGEJO_TOKEN", "0".repeat(40));
    assert_report(
        &launch.run(&["doctor"]).await,
        1,
        &["| Token | **failed** |"],
    );
}

#[tokio::test]
async fn without_swagger_the_replies_are_still_checked() {
    let output = examine_recorded(Reply::text(404, "Not found.")).await;
    let parts = [
        "| Version | ok | Forgejo `11.0.1",
        "| Operations | warning | Not compared: the server has no Swagger document",
        "samples fit the spec",
    ];
    assert_report(&output, 0, &parts);
}

#[tokio::test]
async fn routes_are_compared_under_a_sub_path() {
    let page = json!({"name": "page", "in": "query"});
    let swagger = json!({"basePath": "/forge/api/v1", "produces": ["application/json"], "paths": {
        "/repos/{org}/{name}/branches": {"get": {"parameters": [page]}},
        "/version": {"get": {"produces": ["text/plain"]}},
        "/novel": {"put": {}},
    }});
    let output = examine_recorded(Reply::json(200, swagger)).await;
    let parts = [
        "| 1 of 512 operations match",
        "- Listed with another media type (1): `get_version`",
        "does not list `limit` for `repo_list_branches` (used by `forgejo_repo_branches`",
        "- On this server, and not in the spec (1): `PUT /api/v1/novel`",
        "- The server has no `GET /api/v1/repos/{owner}/{repo}/pulls/{index}`",
    ];
    assert_report(&output, 1, &parts);
}
