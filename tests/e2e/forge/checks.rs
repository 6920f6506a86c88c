//! The checks on a commit.

use serde_json::json;

use super::site;

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_failure_beyond_the_first_page_of_checks_counts() {
    let site = site().await;
    let repository = site.repository("checks").await;
    let owner = site.session_in(&site.owner, &repository).await;
    let report =
        |context: &str, state: &str| json!({ "sha": "main", "context": context, "state": state });
    let mut failure = report("gocd/test", "failure");
    failure["target_url"] = "https://gocd.example.com/go/pipelines/build/1".into();
    owner.rehearse("commit_status_set", failure.clone()).await;
    owner
        .expect(
            "commit_status",
            json!({ "ref": "main" }),
            json!({ "state": "none" }),
        )
        .await;
    owner
        .expect(
            "commit_status_set",
            failure.clone(),
            json!({ "ok": true, "state": "failure" }),
        )
        .await;
    for job in 0..55 {
        owner
            .call(
                "commit_status_set",
                report(&format!("job {job}"), "success"),
            )
            .await;
    }
    let red = json!({ "state": "failure", "total": 56, "statuses": [{ "context": "gocd/test", "target_url": failure["target_url"] }, "…"] });
    owner
        .expect("commit_status", json!({ "ref": "main" }), red)
        .await;
    for state in ["warning", "pending", "success"] {
        owner
            .call("commit_status_set", report("gocd/test", state))
            .await;
        owner
            .expect(
                "commit_status",
                json!({ "ref": "main" }),
                json!({ "state": state, "total": 56 }),
            )
            .await;
    }
    failure["sha"] = "0123456789".repeat(4).into();
    owner
        .fails("commit_status_set", failure, "no branch, tag or commit")
        .await;
}
