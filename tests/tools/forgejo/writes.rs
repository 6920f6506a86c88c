use forgeline_registry::FailureKind;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{SHOP, Shop, id, recorded};
use crate::harness::assert_holds;

const HEAD: &str = "f3d6feb60a918bffd7a137bf379169469b24fe00";

fn pull(edit: impl FnOnce(&mut Value)) -> Reply {
    Reply::edited(&id("pulls/view-fork"), edit)
}

/// Pull request 12, ready to merge when it is first read.
fn merging(reply: Reply, afterwards: Reply) -> (Shop, Value) {
    let shop = Shop::new();
    let rules = Reply::edited(&id("refs/branch-main"), |main| {
        main["user_can_merge"] = true.into()
    });
    shop.once("GET pulls/12", pull(|_| ()))
        .once("POST pulls/12/merge", reply)
        .always("GET pulls/12", afterwards)
        .always("GET branches/main", rules);
    (
        shop,
        json!({ "repository": SHOP, "number": 12, "head_sha": HEAD }),
    )
}

#[tokio::test]
async fn a_merge_that_did_not_happen_is_an_error_with_the_true_reason() {
    let merge = |name: &str| recorded(&format!("merges/{name}"));
    for (reply, afterwards, reason) in [
        (
            merge("stale-head"),
            pull(|pull| pull["head"]["sha"] = "b91d".into()),
            "is b91d, not f3d6",
        ),
        (
            merge("conflicting"),
            pull(|pull| pull["mergeable"] = false.into()),
            "conflicts with `main`",
        ),
        (
            merge("closed"),
            pull(|pull| pull["state"] = "closed".into()),
            "it is closed and not merged",
        ),
        (merge("approvals-missing"), pull(|_| ()), "enough approvals"),
        (
            merge("scheduled"),
            pull(|_| ()),
            "it is open and not merged",
        ),
        (Reply::hang_up(), pull(|_| ()), "may still be merging"),
        (
            Reply::hang_up(),
            Reply::empty(503),
            "could not be read again",
        ),
        (
            merge("by-merge"),
            Reply::empty(503),
            "may have been applied",
        ),
    ] {
        let (shop, arguments) = merging(reply, afterwards);
        let failure = shop.fail("forgejo_pr_merge", arguments).await;
        assert!(failure.message.contains(reason), "{reason}: {failure}");
        assert_eq!(shop.forge.writes().len(), 1);
    }
}

#[tokio::test]
async fn a_500_without_a_reason_is_explained_as_no_fast_forward() {
    let behind = pull(|pull| pull["base"]["sha"] = "b91d".into());
    let (shop, mut arguments) = merging(recorded("merges/cannot-fast-forward"), behind);
    arguments["method"] = "fast-forward-only".into();
    let failure = shop.fail("forgejo_pr_merge", arguments).await;
    assert!(failure.message.contains("`main` has moved on"), "{failure}");
}

#[tokio::test]
async fn a_merge_whose_answer_was_lost_is_found_to_be_done() {
    let (shop, arguments) = merging(Reply::hang_up(), recorded("pulls/view-fork-deleted"));
    let answer = shop.call("forgejo_pr_merge", arguments).await;
    assert_holds(
        &answer,
        json!({ "merged": true, "warnings": ["It is merged by olivia…"] }),
    );
}

#[tokio::test]
async fn a_merge_waits_for_the_check_for_conflicts() {
    let shop = Shop::new();
    shop.once(
        "GET pulls/12",
        pull(|pull| pull["mergeable"] = false.into()),
    )
    .once("GET pulls/12", pull(|_| ()))
    .always("GET branches/main", recorded("refs/branch-main"))
    .once("POST pulls/12/merge", recorded("merges/by-merge"))
    .once("GET pulls/12", recorded("pulls/view-fork-deleted"));
    let answer = shop
        .call(
            "forgejo_pr_merge",
            json!({ "repository": SHOP, "number": 12, "head_sha": HEAD }),
        )
        .await;
    assert_holds(&answer, json!({ "merged": true, "warnings": null }));
}

#[tokio::test]
async fn an_edit_that_fails_halfway_says_what_was_saved() {
    let shop = Shop::new();
    let before = Reply::edited(&id("issues/view-after-failed-edit"), |issue| {
        issue["title"] = "Edited".into()
    });
    shop.once("GET issues/4", before)
        .once("GET assignees", recorded("access/scope-pulls"))
        .once("PATCH issues/4", recorded("issues/edit-unknown-assignee"))
        .once("GET issues/4", recorded("issues/view-after-failed-edit"));
    let edit = json!({ "repository": SHOP, "number": 4, "title": "Half applied", "assignees": ["nobody"] });
    let failure = shop.fail("forgejo_issue_edit", edit).await;
    assert!(
        failure.message.ends_with("it has changed in `title` only."),
        "{failure}"
    );
}

#[tokio::test]
async fn a_redirect_on_the_write_itself_names_the_new_place() {
    let shop = Shop::new();
    shop.once("GET issues/1", recorded("issues/view-bare"))
        .once("PATCH issues/1", recorded("repos/renamed-edit-issue"));
    let failure = shop
        .fail(
            "forgejo_issue_edit",
            json!({ "repository": SHOP, "number": 1, "title": "x" }),
        )
        .await;
    assert_eq!(failure.kind, FailureKind::Refused);
    assert!(
        failure.message.contains("acme/new-name/issues/1"),
        "{failure}"
    );
}

#[tokio::test]
async fn a_title_that_was_cut_and_a_review_that_stayed_pending_are_reported() {
    let shop = Shop::new();
    shop.once("POST issues", recorded("issues/create-long-title"))
        .once("GET pulls/7", recorded("pulls/view"))
        .once(
            "POST pulls/7/reviews",
            recorded("pulls/review-unknown-event"),
        );
    let issue = shop
        .call(
            "forgejo_issue_create",
            json!({ "repository": SHOP, "title": "löng ".repeat(50) }),
        )
        .await;
    assert_holds(
        &issue,
        json!({ "ok": true, "warnings": ["The title is not as given…"] }),
    );
    let review = shop
        .call(
            "forgejo_pr_review",
            json!({ "repository": SHOP, "number": 7, "event": "approve" }),
        )
        .await;
    assert_holds(&review, json!({ "ok": false, "state": "pending" }));
}

#[tokio::test]
async fn letters_that_could_not_be_read_are_not_written_back() {
    let shop = Shop::new();
    shop.always("GET branches/main", recorded("refs/branch-main"))
        .always("GET contents/latin1.txt", recorded("contents/not-utf8"));
    let read = shop
        .call(
            "forgejo_repo_contents",
            json!({ "repository": SHOP, "path": "latin1.txt" }),
        )
        .await;
    let write = json!({ "repository": SHOP, "path": "latin1.txt", "branch": "main", "message": "Keep", "content": read["text"], "sha": read["sha"] });
    let failure = shop.fail("forgejo_file_write", write).await;
    assert!(failure.message.contains("would lose them"), "{failure}");
    assert!(shop.forge.writes().is_empty());
}

#[tokio::test]
async fn two_identical_comments_at_once_are_posted_once() {
    let shop = Shop::new();
    shop.always("GET issues/7/comments", recorded("issues/comments-none"))
        .always("POST issues/7/comments", recorded("issues/comment-on-pull"));
    let post = || {
        let arguments = json!({ "repository": SHOP, "number": 7, "body": "Build passed" });
        shop.try_call("forgejo_issue_comment", arguments)
    };
    let (first, second) = tokio::join!(post(), post());
    assert_eq!(first.unwrap()["posted"], true);
    assert_eq!(second.unwrap_err().kind, FailureKind::Refused);
    let requests = shop.forge.requests();
    let posts = requests.iter().filter(|it| it.line().starts_with("POST"));
    assert_eq!(posts.count(), 1);
}

#[tokio::test]
async fn only_a_missing_scope_lets_an_issue_be_opened_unchecked() {
    let (shop, read) = (Shop::new(), "GET /api/v1/repos/acme/shop");
    let forbidden = Reply::json(403, json!({ "message": "Forbidden." }));
    (shop.forge.script(read, forbidden)).script(read, recorded("access/scope-pulls"));
    let issue = json!({ "repository": SHOP, "title": "A", "dry_run": true });
    let failure = shop.fail("forgejo_issue_create", issue.clone()).await;
    assert!(failure.message.contains("(403)"), "{failure}");
    assert_holds(
        &shop.call("forgejo_issue_create", issue).await,
        json!({ "request": { "method": "POST" }, "warnings": ["Not checked: whether the repository takes issues…"] }),
    );
}

#[tokio::test]
async fn a_merge_past_a_skipped_required_check_says_so() {
    let (shop, arguments) = merging(
        recorded("merges/by-merge"),
        recorded("pulls/view-fork-deleted"),
    );
    let rules = Reply::edited(&id("refs/branch-main"), |main| {
        main["enable_status_check"] = true.into()
    });
    let checks = Reply::edited(&id("statuses/combined-warning"), |all| {
        all["statuses"][0]["status"] = "skipped".into();
        all["statuses"][0]["context"] = "lint".into();
    });
    shop.once("GET branches/main", rules)
        .always("GET commits/*/status", checks);
    let answer = shop.call("forgejo_pr_merge", arguments).await;
    let warning = "The required check `lint` was skipped, so it did not run.";
    assert_holds(&answer, json!({ "merged": true, "warnings": [warning] }));
}
