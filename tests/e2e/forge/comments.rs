//! Comments.

use serde_json::json;

use super::{SHOWN, WRITTEN, site};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_comment_is_posted_once_by_each_user_and_outlives_its_author() {
    let site = site().await;
    let repository = site.repository("comments").await;
    let owner = site.session_in(&site.owner, &repository).await;
    let leaver = site
        .session_in(&site.guest("leaver", &repository).await, &repository)
        .await;
    leaver
        .call("issue_create", json!({ "title": "Mine" }))
        .await;
    let comment = json!({ "number": 1, "body": WRITTEN });
    leaver
        .expect("issue_comment", comment.clone(), json!({ "posted": true }))
        .await;
    owner.rehearse("issue_comment", comment.clone()).await;
    let first = owner
        .expect("issue_comment", comment.clone(), json!({ "posted": true }))
        .await;
    let narrow = site
        .session_in(&site.token("olga", &["write:issue"]), &repository)
        .await;
    for session in [&owner, &narrow] {
        let again = json!({ "number": 1, "body": SHOWN.replace("\r\n", "\n") + "\n" });
        session
            .expect(
                "issue_comment",
                again,
                json!({ "posted": false, "id": first["id"] }),
            )
            .await;
    }
    let repeated = json!({ "number": 1, "body": WRITTEN, "repeat": true });
    narrow
        .expect("issue_comment", repeated, json!({ "posted": true }))
        .await;

    site.delete_user("leaver").await;
    let authors = owner
        .all(
            "issue_comments",
            json!({ "number": 1, "limit": 2 }),
            "comments",
            "author",
        )
        .await;
    assert_eq!(authors, ["Ghost", "olga", "olga"]);
    owner
        .expect(
            "issue_comments",
            json!({ "number": 1 }),
            json!({ "comments": [{ "body": SHOWN }, "…"], "total": 3 }),
        )
        .await;
    owner
        .expect(
            "issue_view",
            json!({ "number": 1 }),
            json!({ "author": "Ghost" }),
        )
        .await;
    owner
        .expect(
            "issue_list",
            json!({}),
            json!({ "issues": [{ "author": "Ghost" }] }),
        )
        .await;
    owner
        .fails("issue_comments", json!({ "number": 99 }), "(404)")
        .await;

    site.api(
        &format!("PATCH /repos/{repository}"),
        json!({ "archived": true }),
    )
    .await;
    owner
        .is_refused(
            "issue_comment",
            json!({ "number": 1, "body": "Late" }),
            "archived",
        )
        .await;
}
