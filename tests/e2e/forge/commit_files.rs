//! Committing several files, asking for a review of them, and releasing them.

use serde_json::{Value, json};

use super::{Session, site};

fn commit(files: Value) -> Value {
    json!({ "branch": "main", "message": "Change them", "files": files })
}

async fn read(session: &Session, path: &str) -> Value {
    session.call("repo_contents", json!({ "path": path })).await
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn one_commit_edits_moves_and_deletes_only_what_was_read() {
    let site = site().await;
    let owner = site
        .session_in(&site.owner, &site.repository("several").await)
        .await;
    let first = json!([
        { "path": "a #1.ini", "content": "x = 1\r\ny = 2\r\n" },
        { "path": "docs/b.md", "content": "größe\n" },
        { "path": "c.txt", "content": "" },
        { "path": "run.sh", "content": "true\n" },
    ]);
    let made = owner
        .expect(
            "commit_files",
            commit(first.clone()),
            json!({ "warnings": ["…not executable…"] }),
        )
        .await;
    owner
        .expect(
            "commit_files",
            commit(first),
            json!({ "ok": true, "commit_sha": null }),
        )
        .await;
    let sha = |index: usize| &made["files"][index]["sha"];
    let edit = json!({ "path": "a #1.ini", "sha": sha(0), "replace": [{ "old": "x = 1\ny", "new": "x = 9\nz" }] });
    let deletion = json!({ "path": "c.txt", "sha": sha(2), "delete": true });
    for (second, refusal) in [
        (
            json!({ "path": "c.txt", "sha": sha(1), "delete": true }),
            "has changed since",
        ),
        (json!({ "path": "c.txt", "content": "new" }), "exists"),
        (
            json!({ "path": "c.txt", "from": "docs/b.md", "sha": sha(1) }),
            "cannot move there",
        ),
        (
            json!({ "path": "run.sh", "sha": sha(3), "replace": [{ "old": "false", "new": "" }] }),
            "lacks this `old` text",
        ),
    ] {
        owner
            .is_refused("commit_files", commit(json!([edit, second])), refusal)
            .await;
    }

    let all =
        commit(json!([edit, deletion, { "path": "b.md", "from": "docs/b.md", "sha": sha(1) }]));
    owner.rehearse("commit_files", all.clone()).await;
    let done = owner.call("commit_files", all).await;
    assert_eq!(read(&owner, "a #1.ini").await["text"], "x = 9\r\nz = 2\r\n");
    assert_eq!(read(&owner, "b.md").await["sha"], *sha(1));
    for gone in ["c.txt", "docs/b.md"] {
        owner
            .fails("repo_contents", json!({ "path": gone }), "nothing at")
            .await;
    }
    let commits =
        json!({ "commits": [{ "sha": done["commit_sha"] }, { "sha": made["commit_sha"] }, "…"] });
    owner.expect("repo_commits", json!({}), commits).await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_review_is_asked_for_and_a_release_is_of_the_commit_that_was_meant() {
    let site = site().await;
    let owner = site
        .session_in(&site.owner, &site.repository("released").await)
        .await;
    let change = json!({ "branch": "next", "message": "Add it", "files": [{ "path": "a", "content": "a" }] });
    let head = owner.call("commit_files", change).await["commit_sha"].clone();
    owner
        .call("pr_create", json!({ "head": "next", "title": "Add it" }))
        .await;
    let ask = json!({ "number": 1, "reviewers": ["@walt"] });
    owner.rehearse("pr_request_review", ask.clone()).await;
    owner
        .expect(
            "pr_request_review",
            ask.clone(),
            json!({ "detail": "Requested…" }),
        )
        .await;
    owner
        .expect("pr_request_review", ask, json!({ "detail": "…already." }))
        .await;
    owner
        .wait_for(
            "pr_view",
            json!({ "number": 1 }),
            json!({ "reviewers": ["walt"], "can_merge": true }),
        )
        .await;

    let release = json!({ "tag": "v1/größe", "target": "next" });
    owner.rehearse("release_create", release.clone()).await;
    owner
        .expect("release_create", release.clone(), json!({ "sha": head }))
        .await;
    owner
        .is_refused("release_create", release, "has a release already")
        .await;
    owner
        .expect(
            "repo_tags",
            json!({}),
            json!({ "tags": [{ "name": "v1/größe" }] }),
        )
        .await;
}
