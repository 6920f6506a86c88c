//! Merging.

use serde_json::{Value, json};

use super::{Session, site};

/// The arguments that merge a pull request, from viewing it once the forge has checked it.
pub(super) async fn pinned(session: &Session, pull: &Value) -> Value {
    let number = json!({ "number": pull["number"] });
    let seen = session
        .wait_for("pr_view", number, json!({ "mergeable": true }))
        .await;
    json!({ "number": seen["number"], "head_sha": seen["head_sha"] })
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn only_the_head_that_was_seen_is_merged() {
    let site = site().await;
    let repository = site.repository("merging").await;
    let writer = site.session_in(&site.writer, &repository).await;
    let pull = writer.propose("fix/#1", "price.txt", "9\n").await;
    let rival = writer.propose("rival", "price.txt", "10\n").await;
    let outdated = pinned(&writer, &pull).await;
    writer
        .call(
            "file_write",
            json!({ "branch": "fix/#1", "path": "late", "content": "x", "message": "Late" }),
        )
        .await;
    writer
        .is_refused("pr_merge", outdated, "pass the new `head_sha`")
        .await;
    writer
        .wait_for("pr_diff", json!({ "number": 1 }), json!({ "total": 2 }))
        .await;

    let mut merge = pinned(&writer, &pull).await;
    let reader = site.session_in(&site.wide_reader, &repository).await;
    reader
        .is_refused("pr_merge", merge.clone(), "may not merge into `main`")
        .await;
    (merge["method"], merge["title"]) = ("squash".into(), "Set the price".into());
    merge["delete_branch"] = true.into();
    writer.rehearse("pr_merge", merge.clone()).await;
    let merged = writer
        .expect(
            "pr_merge",
            merge.clone(),
            json!({ "merged": true, "warnings": null }),
        )
        .await;
    let sha = merged["merge_commit_sha"].as_str().unwrap();
    writer
        .expect(
            "commit_diff",
            json!({ "ref": "main" }),
            json!({ "sha": sha, "message": "Set the price…", "total": 2 }),
        )
        .await;
    writer
        .fails("repo_commits", json!({ "ref": "fix/#1" }), "no branch")
        .await;
    let listed = json!({ "pull_requests": [{ "state": "merged", "head": "fix/#1", "merge_commit_sha": sha }] });
    writer
        .expect("pr_list", json!({ "state": "merged" }), listed)
        .await;
    writer
        .is_refused(
            "pr_merge",
            merge,
            &format!("merged already by walt as {sha}"),
        )
        .await;
    writer
        .is_refused(
            "issue_edit",
            json!({ "number": 1, "state": "open" }),
            "merged",
        )
        .await;

    let merge = json!({ "number": 2, "head_sha": rival["head_sha"] });
    writer
        .wait_for(
            "pr_view",
            json!({ "number": 2 }),
            json!({ "mergeable": false }),
        )
        .await;
    writer
        .fails("pr_merge", merge.clone(), "conflicts with `main`")
        .await;
    writer
        .call("issue_edit", json!({ "number": 2, "title": "WIP: Rival" }))
        .await;
    writer
        .is_refused("pr_merge", merge.clone(), "is a draft")
        .await;
    writer
        .call("issue_edit", json!({ "number": 2, "state": "closed" }))
        .await;
    writer.is_refused("pr_merge", merge, "is closed").await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_protected_branch_says_what_it_still_needs() {
    let site = site().await;
    let repository = site.repository("guarded-merges").await;
    let rule = json!({ "rule_name": "main", "required_approvals": 1, "enable_status_check": true, "status_check_contexts": ["gocd/*"] });
    site.api(
        &format!("POST /repos/{repository}/branch_protections"),
        rule,
    )
    .await;
    let writer = site.session_in(&site.writer, &repository).await;
    let owner = site.session_in(&site.owner, &repository).await;
    let merge = pinned(&writer, &writer.propose("change", "a.txt", "a\n").await).await;
    let report =
        |state| json!({ "sha": merge["head_sha"], "context": "gocd/build", "state": state });

    let error = owner
        .is_refused("pr_merge", merge.clone(), "`gocd/*` has not reported")
        .await;
    assert!(
        error.contains("open and not merged") && error.contains("0 of the 1 approvals"),
        "{error}"
    );
    owner
        .call("pr_review", json!({ "number": 1, "event": "approve" }))
        .await;
    owner.call("commit_status_set", report("failure")).await;
    let error = writer
        .is_refused("pr_merge", merge.clone(), "`gocd/build` says failure")
        .await;
    assert!(!error.contains("approvals"), "{error}");
    owner.call("commit_status_set", report("success")).await;
    writer.rehearse("pr_merge", merge.clone()).await;
    writer
        .expect(
            "pr_merge",
            merge,
            json!({ "merged": true, "method": "merge" }),
        )
        .await;
    writer
        .expect(
            "compare",
            json!({ "base": "main", "head": "change" }),
            json!({ "ahead": 0, "behind": 1 }),
        )
        .await;
}
