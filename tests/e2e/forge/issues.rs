//! Issues.

use serde_json::{Value, json};

use super::{SHOWN, Site, WRITTEN, assert_holds, joined, site};

/// A repository with labels and a milestone.
async fn tracker(site: &Site, name: &str) -> String {
    let repository = site.repository(name).await;
    for label in ["bug", "a, b", "ci/red", "ci/green"] {
        let label = json!({ "name": label, "color": "#aa0000", "exclusive": label.contains('/') });
        site.api(&format!("POST /repos/{repository}/labels"), label)
            .await;
    }
    site.api(
        &format!("POST /repos/{repository}/milestones"),
        json!({ "title": "Next" }),
    )
    .await;
    repository
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn text_survives_being_written_read_and_written_again() {
    let site = site().await;
    let repository = tracker(site, "texts").await;
    let owner = site.session_in(&site.owner, &repository).await;
    let clone = " https://bob:pw@git.example.com/r";
    let issue = json!({ "title": "Vec<String> & <b>", "body": format!("{WRITTEN}{clone}"), "labels": ["BUG", "security"], "assignees": ["@walt"], "milestone": "next" });
    owner.rehearse("issue_create", issue.clone()).await;
    let saved = json!({ "number": 1, "title": issue["title"], "labels": ["bug", "security"], "assignees": ["walt"], "milestone": "Next", "warnings": null });
    owner.expect("issue_create", issue, saved.clone()).await;
    let read = owner
        .expect("issue_view", json!({ "number": 1 }), saved.clone())
        .await;
    assert_eq!(read["body"], format!("{SHOWN}{clone}"));

    let edit = json!({ "number": 1, "body": format!("{SHOWN}{clone} More."), "title": "" });
    let rehearsed = owner.rehearse("issue_edit", edit.clone()).await;
    assert_holds(&rehearsed, json!({ "diff": "… More.…" }));
    owner.expect("issue_edit", edit, saved).await;
    let stored = site
        .api(&format!("GET /repos/{repository}/issues/1"), json!({}))
        .await;
    assert_eq!(stored["body"], format!("{WRITTEN}{clone} More."));

    let long = "A line of a pasted log.\n".repeat(3000);
    owner
        .call("issue_edit", json!({ "number": 1, "body": long }))
        .await;
    let pages = owner.pages("issue_view", json!({ "number": 1 })).await;
    assert_eq!(joined(&pages, "body"), long);

    let cleared =
        json!({ "number": 1, "state": "closed", "clear": ["body", "milestone"], "assignees": [] });
    owner
        .expect(
            "issue_edit",
            cleared,
            json!({ "ok": true, "warnings": null }),
        )
        .await;
    let bare = json!({ "state": "closed", "body": "", "milestone": null, "assignees": null, "labels": ["bug", "security"] });
    owner
        .expect("issue_view", json!({ "number": 1 }), bare)
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_filter_gives_the_matching_issues_or_an_error() {
    let site = site().await;
    let repository = tracker(site, "filters").await;
    let owner = site.session_in(&site.owner, &repository).await;
    for issue in [
        json!({ "title": "Rounding is off", "labels": ["bug"], "milestone": "Next" }),
        json!({ "title": "Two", "labels": ["bug", "security"], "assignees": ["walt"] }),
        json!({ "title": "Three", "labels": ["a, b"] }),
        json!({ "title": "Four" }),
    ] {
        owner.call("issue_create", issue).await;
    }
    owner
        .call("issue_edit", json!({ "number": 4, "state": "closed" }))
        .await;
    let reader = site.session_in(&site.reader, &repository).await;
    for (filter, numbers) in [
        (json!({ "limit": 2 }), json!([3, 2, 1])),
        (json!({ "state": "closed" }), json!([4])),
        (json!({ "labels": ["Bug"], "limit": 1 }), json!([2, 1])),
        (json!({ "labels": ["security"] }), json!([2])),
        (json!({ "labels": ["bug", "security"] }), json!([2])),
        (json!({ "labels": ["a, b"] }), json!([3])),
        (json!({ "labels": ["bug", "ci/red"] }), json!([])),
        (json!({ "milestone": "Next" }), json!([1])),
        (json!({ "assignee": "walt" }), json!([2])),
        (json!({ "author": "walt" }), json!([])),
        (json!({ "query": "rounding" }), json!([1])),
    ] {
        for session in [&owner, &reader] {
            let found = session
                .all("issue_list", filter.clone(), "issues", "number")
                .await;
            assert_eq!(Value::from(found), numbers, "{filter}");
        }
    }
    owner
        .fails(
            "issue_list",
            json!({ "labels": ["bugg"] }),
            "no label `bugg`. Did you mean `bug`?",
        )
        .await;
    owner
        .fails(
            "issue_list",
            json!({ "milestone": "1" }),
            "no milestone `1`",
        )
        .await;
    owner
        .fails("issue_list", json!({ "author": "nobody" }), "nobody")
        .await;
    let doubt = json!({ "issues": [], "warnings": ["…no label `nope`…"] });
    reader
        .expect("issue_list", json!({ "labels": ["nope"] }), doubt)
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn what_the_forge_would_drop_is_refused_or_reported() {
    let site = site().await;
    let repository = tracker(site, "drops").await;
    let owner = site.session_in(&site.owner, &repository).await;
    owner
        .call("issue_create", json!({ "title": "First" }))
        .await;
    for (tool, arguments, why) in [
        (
            "issue_create",
            json!({ "title": "New", "labels": ["nope"] }),
            "no label `nope`",
        ),
        (
            "issue_create",
            json!({ "title": "New", "milestone": "nope" }),
            "no milestone `nope`",
        ),
        (
            "issue_create",
            json!({ "title": "New", "assignees": ["otto"] }),
            "no assignable user `otto`",
        ),
        (
            "issue_edit",
            json!({ "number": 1, "title": "New", "assignees": ["nobody"] }),
            "`nobody`",
        ),
        (
            "issue_edit",
            json!({ "number": 1, "add_labels": ["nope"] }),
            "no label `nope`",
        ),
    ] {
        owner.is_refused(tool, arguments, why).await;
    }
    owner
        .fails(
            "issue_edit",
            json!({ "number": 1, "title": "New", "add_labels": ["bug"] }),
            "two calls",
        )
        .await;
    owner
        .fails(
            "issue_edit",
            json!({ "number": 1, "body": "" }),
            "at least one",
        )
        .await;
    owner
        .expect(
            "issue_list",
            json!({}),
            json!({ "issues": [{ "title": "First", "labels": [] }] }),
        )
        .await;

    let reader = site.session_in(&site.wide_reader, &repository).await;
    let triaged =
        json!({ "title": "Second", "labels": ["bug"], "assignees": ["walt"], "milestone": "Next" });
    let dropped =
        json!({ "ok": true, "warnings": ["…labels `bug`…", "…assign `walt`…", "…milestone…"] });
    reader.expect("issue_create", triaged, dropped).await;
    let ignored = json!({ "ok": false, "warnings": ["…assign `walt`…"] });
    reader
        .expect(
            "issue_edit",
            json!({ "number": 2, "assignees": ["walt"] }),
            ignored,
        )
        .await;
    reader
        .is_refused(
            "issue_edit",
            json!({ "number": 1, "state": "closed" }),
            "write access",
        )
        .await;
    reader
        .is_refused(
            "issue_edit",
            json!({ "number": 2, "add_labels": ["bug"] }),
            "write access",
        )
        .await;

    site.api(
        &format!("PATCH /repos/{repository}"),
        json!({ "has_issues": false }),
    )
    .await;
    owner
        .is_refused(
            "issue_create",
            json!({ "title": "New" }),
            "issues turned off",
        )
        .await;
    owner
        .fails("issue_list", json!({}), "issues turned off")
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn labels_are_added_and_removed_without_touching_the_others() {
    let site = site().await;
    let owner = site
        .session_in(&site.owner, &tracker(site, "labels").await)
        .await;
    owner
        .call("issue_create", json!({ "title": "Red", "labels": ["bug"] }))
        .await;
    for (add, remove, labels, warnings) in [
        (
            json!(["ci/red"]),
            json!([]),
            json!(["bug", "ci/red"]),
            Value::Null,
        ),
        (
            json!(["ci/green"]),
            json!([]),
            json!(["bug", "ci/green"]),
            json!(["…takes off `ci/red`…"]),
        ),
        (
            json!(["ci/red", "security"]),
            json!(["Bug"]),
            json!(["ci/red", "security"]),
            json!(["…takes off `ci/green`…"]),
        ),
        (
            json!([]),
            json!(["bug"]),
            json!(["ci/red", "security"]),
            json!(["…did not have…"]),
        ),
        (
            json!([]),
            json!(["ci/red", "security"]),
            json!([]),
            Value::Null,
        ),
    ] {
        let edit = json!({ "number": 1, "add_labels": add, "remove_labels": remove });
        owner
            .expect(
                "issue_edit",
                edit,
                json!({ "ok": true, "labels": labels, "warnings": warnings }),
            )
            .await;
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn closing_each_pages_issues_while_paging_misses_none() {
    let site = site().await;
    let repository = site.repository("closing").await;
    let owner = site.session_in(&site.owner, &repository).await;
    let open = async || {
        site.api(
            &format!("POST /repos/{repository}/issues"),
            json!({ "title": "One" }),
        )
        .await
    };
    for _ in 0..14 {
        open().await;
    }
    let (mut seen, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = owner
            .call("issue_list", json!({ "limit": 4, "cursor": cursor }))
            .await;
        for issue in page["issues"].as_array().unwrap() {
            seen.push(issue["number"].clone());
            owner
                .call(
                    "issue_edit",
                    json!({ "number": issue["number"], "state": "closed" }),
                )
                .await;
        }
        open().await;
        cursor = page["next_cursor"].clone();
        if page["more"] == false {
            break;
        }
    }
    assert_eq!(seen, Vec::from_iter((1..=14).rev()));
}
