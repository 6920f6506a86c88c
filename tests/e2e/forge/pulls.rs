//! Opening, listing and reviewing pull requests.

use serde_json::{Value, json};

use super::{SHOWN, WRITTEN, site};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_pull_request_is_opened_once_and_found_by_its_branch() {
    let site = site().await;
    let repository = site.repository("opening").await;
    let writer = site.session_in(&site.writer, &repository).await;
    writer.propose("first", "first.txt", "1\n").await;
    let head = "fix/#2-größe";
    let file = json!({ "branch": head, "path": "a b.txt", "content": "2\n", "message": "Add it" });
    let commit = writer.call("file_write", file).await["commit_sha"].clone();
    let pull = json!({ "head": head, "title": "Second", "body": WRITTEN, "labels": ["security"], "assignees": ["olga"] });
    writer.rehearse("pr_create", pull.clone()).await;
    let opened = json!({ "number": 2, "head": head, "head_sha": commit, "base": "main", "labels": ["security"], "assignees": ["olga"], "warnings": null });
    writer
        .expect("pr_create", pull.clone(), opened.clone())
        .await;
    writer
        .expect("pr_view", json!({ "number": 2 }), opened)
        .await;
    writer
        .expect(
            "pr_view",
            json!({ "number": 2 }),
            json!({ "body": SHOWN, "author": "walt" }),
        )
        .await;
    for (arguments, why) in [
        (pull, "Pull request 2 is open"),
        (
            json!({ "head": "nope", "title": "New" }),
            "no branch `nope`",
        ),
        (
            json!({ "head": head, "base": "nope", "title": "New" }),
            "no branch `nope`",
        ),
        (json!({ "head": "main", "title": "New" }), "both `main`"),
    ] {
        writer.is_refused("pr_create", arguments, why).await;
    }

    site.api_as(
        &site.wide_reader,
        &format!("POST /repos/{repository}/forks"),
        json!({}),
    )
    .await;
    let forker = site.session_in(&site.wide_reader, &repository).await;
    let file = json!({ "repository": "rhea/opening", "branch": "first", "path": "c.txt", "content": "3\n", "message": "Add it" });
    forker.call("file_write", file).await;
    let from_fork = json!({ "head": "rhea:first", "title": "WIP: Third" });
    forker.rehearse("pr_create", from_fork.clone()).await;
    forker
        .expect(
            "pr_create",
            from_fork,
            json!({ "head": "rhea:first", "draft": true }),
        )
        .await;
    writer
        .call("issue_edit", json!({ "number": 1, "state": "closed" }))
        .await;
    for (filter, numbers) in [
        (json!({ "state": "all", "limit": 2 }), json!([3, 2, 1])),
        (json!({ "state": "closed" }), json!([1])),
        (json!({ "state": "merged" }), json!([])),
        (json!({ "head": head }), json!([2])),
        (
            json!({ "head": "first", "state": "all", "limit": 1 }),
            json!([3, 1]),
        ),
        (json!({ "head": "rhea:first", "state": "all" }), json!([3])),
        (json!({ "base": "first" }), json!([])),
        (json!({ "author": "Rhea" }), json!([3])),
    ] {
        let found = writer
            .all("pr_list", filter.clone(), "pull_requests", "number")
            .await;
        assert_eq!(Value::from(found), numbers, "{filter}");
    }
    writer
        .expect(
            "issue_comment",
            json!({ "number": 2, "body": "Built" }),
            json!({ "url": "…/pulls/2#…" }),
        )
        .await;
    writer
        .expect(
            "issue_comments",
            json!({ "number": 2 }),
            json!({ "comments": [{ "body": "Built" }] }),
        )
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_review_lands_on_the_lines_and_the_commit_that_were_read() {
    let site = site().await;
    let repository = site.repository("reviewing").await;
    let writer = site.session_in(&site.writer, &repository).await;
    let owner = site.session_in(&site.owner, &repository).await;
    let readme = writer
        .call("repo_contents", json!({ "path": "README.md" }))
        .await;
    let rewritten = json!({ "branch": "docs", "path": "README.md", "content": "one\ntwo\n", "sha": readme["sha"], "message": "Rewrite" });
    writer.call("file_write", rewritten).await;
    let head = writer
        .call("pr_create", json!({ "head": "docs", "title": "Docs" }))
        .await["head_sha"]
        .clone();
    let on = |path: &str, line: i64| json!({ "number": 1, "event": "comment", "comments": [{ "path": path, "line": line, "body": "Why?" }] });
    owner
        .is_refused("pr_review", on("nope", 1), "The changes are in `README.md`")
        .await;
    owner
        .is_refused("pr_review", on("README.md", 3), "the diff shows 1-2")
        .await;
    owner
        .fails(
            "pr_review",
            json!({ "number": 1, "event": "request_changes" }),
            "`body` is required",
        )
        .await;
    let approval = json!({ "number": 1, "event": "approve", "head_sha": head });
    writer
        .is_refused("pr_review", approval.clone(), "own pull")
        .await;
    owner
        .expect(
            "pr_reviews",
            json!({ "number": 1 }),
            json!({ "reviews": [] }),
        )
        .await;

    let comments = json!([
        { "path": "README.md", "line": 1, "side": "old", "body": "Keep this" },
        { "path": "README.md", "line": 2, "side": "new", "body": SHOWN },
    ]);
    let objection = json!({ "number": 1, "event": "request_changes", "body": "Two things", "comments": comments });
    owner.rehearse("pr_review", objection.clone()).await;
    owner
        .expect(
            "pr_review",
            objection,
            json!({ "ok": true, "comments": 2, "warnings": null }),
        )
        .await;
    let objected = json!({ "changes_requested_by": ["olga"], "reviews": [{ "commit_sha": head, "comments": comments }] });
    writer
        .expect("pr_reviews", json!({ "number": 1 }), objected)
        .await;
    owner
        .expect(
            "pr_review",
            approval.clone(),
            json!({ "state": "approved" }),
        )
        .await;

    let guest = site
        .session_in(&site.guest("reviewer-gone", &repository).await, &repository)
        .await;
    guest.call("pr_review", on("README.md", 1)).await;
    site.delete_user("reviewer-gone").await;
    let first_page =
        json!({ "approved_by": ["olga"], "changes_requested_by": [], "more": true, "total": 3 });
    writer
        .expect("pr_reviews", json!({ "number": 1, "limit": 1 }), first_page)
        .await;
    let reviewers = writer
        .all(
            "pr_reviews",
            json!({ "number": 1, "limit": 2 }),
            "reviews",
            "reviewer",
        )
        .await;
    assert_eq!(reviewers, ["olga", "olga", "Ghost"]);

    writer
        .call(
            "file_write",
            json!({ "branch": "docs", "path": "more", "content": "x", "message": "More" }),
        )
        .await;
    owner
        .is_refused("pr_review", approval, "pass the new `head_sha`")
        .await;
    let stale = json!({ "approved_by": [], "approved_earlier_by": ["olga"] });
    writer
        .wait_for("pr_reviews", json!({ "number": 1 }), stale)
        .await;
}
