use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::estate;
use crate::harness::assert_holds;

const PREFLIGHT: &str = "POST /go/api/admin/config_repo_ops/preflight";

fn merge() -> Value {
    let head = "658338ac3896e1f022929c7055674e5aa33b47d0";
    json!({ "repository": "store/pipelines", "number": 1, "head_sha": head, "dry_run": true })
}

fn commit() -> Value {
    let files = json!([{ "path": "new.gocd.yaml", "content": "pipelines: [" }]);
    json!({ "repository": "store/pipelines", "branch": "main", "message": "x", "files": files, "dry_run": true })
}

#[tokio::test]
async fn a_dry_run_has_gocd_check_the_files_as_they_would_be() {
    let file = json!({ "repository": "store/pipelines", "branch": "main", "message": "x", "path": "new.gocd.yaml", "content": "pipelines: [", "dry_run": true });
    for (tool, arguments, broken) in [
        ("forgejo_pr_merge", merge(), "resources: [docker\n"),
        ("forgejo_commit_files", commit(), "pipelines: ["),
        ("forgejo_file_write", file, "pipelines: ["),
    ] {
        let admin = estate("admin");
        admin
            .gocd
            .always(PREFLIGHT, Reply::recorded("estate/writes/pull-7"));
        let answer = admin.call(tool, arguments).await;
        let warnings = [
            "GoCD would reject this config, for 1 error…",
            "In search.gocd.yaml: Error parsing YAML…",
        ];
        assert_holds(&answer, json!({ "warnings": warnings }));
        let sent = String::from_utf8(admin.gocd.writes()[0].body.to_vec()).unwrap();
        assert!(
            sent.contains(broken) && sent.contains("search-staging"),
            "{tool}: {sent}"
        );
        assert!(admin.forgejo.writes().is_empty());
    }
}

#[tokio::test]
async fn a_dry_run_that_may_not_check_says_so() {
    for (tool, arguments) in [
        ("forgejo_pr_merge", merge()),
        ("forgejo_commit_files", commit()),
    ] {
        let answer = estate("viewer").call(tool, arguments).await;
        assert_holds(
            &answer,
            json!({ "warnings": ["Could not check whether GoCD accepts this as config…"] }),
        );
    }
}

#[tokio::test]
async fn a_refusal_to_patch_names_the_defining_file() {
    let arguments = json!({ "name": "search-staging", "remove": ["parameters/pool"] });
    let refusal = estate("admin")
        .fail("patch_pipeline_config", arguments)
        .await;
    assert!(
        refusal
            .message
            .contains("defined in the file `deploy/all.gocd.yaml`"),
        "{refusal}"
    );
}
