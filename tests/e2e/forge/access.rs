//! Every tool as an owner, as a reader with narrow scopes, and as an outsider.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::seed::{ORG, SHOP};
use super::{SHOWN, Site, site};

/// A tool, its arguments, and a part of the owner's answer.
type Read = (&'static str, Value, Value);

fn repository_reads() -> [Read; 16] {
    [
        (
            "repo_view",
            json!({}),
            json!({ "private": true, "default_branch": "main" }),
        ),
        ("repo_branches", json!({}), json!({ "total": 10 })),
        (
            "repo_tags",
            json!({}),
            json!({ "tags": [{ "name": "v1.0", "message": "First release" }] }),
        ),
        (
            "repo_releases",
            json!({}),
            json!({ "releases": [{ "tag": "v1.0", "body": SHOWN }] }),
        ),
        (
            "repo_commits",
            json!({}),
            json!({ "commits": [{ "message": "Say more\n" }, { "parents": [] }] }),
        ),
        (
            "repo_contents",
            json!({ "path": "README.md", "ref": "v1.0" }),
            json!({ "text": "# Shop\n" }),
        ),
        (
            "commit_diff",
            json!({ "ref": "main" }),
            json!({ "diff": "…+Sells things.\n" }),
        ),
        (
            "commit_status",
            json!({ "ref": "main" }),
            json!({ "state": "success" }),
        ),
        (
            "compare",
            json!({ "base": "main", "head": "tidy" }),
            json!({ "ahead": 1 }),
        ),
        (
            "issue_list",
            json!({}),
            json!({ "issues": [{ "number": 1 }] }),
        ),
        (
            "issue_view",
            json!({ "number": 1 }),
            json!({ "title": "Checkout fails", "pull_request": null }),
        ),
        (
            "issue_comments",
            json!({ "number": 1 }),
            json!({ "comments": [{ "body": "Seen" }] }),
        ),
        (
            "pr_list",
            json!({}),
            json!({ "pull_requests": [{ "number": 2, "head": "tidy" }] }),
        ),
        (
            "pr_view",
            json!({ "number": 2 }),
            json!({ "title": "Tidy", "base": "main" }),
        ),
        (
            "pr_reviews",
            json!({ "number": 2 }),
            json!({ "approved_by": [], "reviews": [] }),
        ),
        ("pr_diff", json!({ "number": 2 }), json!({ "total": 5 })),
    ]
}

fn team_reads(site: &Site) -> [Read; 5] {
    let team = || json!({ "team_id": site.readers_team });
    [
        (
            "org_view",
            json!({ "org": "works-lab" }),
            json!({ "visibility": "private" }),
        ),
        ("org_teams", json!({ "org": ORG }), json!({ "total": 3 })),
        (
            "team_view",
            team(),
            json!({ "org": ORG, "access": [{ "unit": "code", "level": "read" }, "…"] }),
        ),
        (
            "team_members",
            team(),
            json!({ "members": [{ "login": "rhea" }] }),
        ),
        (
            "team_repos",
            team(),
            json!({ "repositories": [{ "repository": "works/…" }, "…"] }),
        ),
    ]
}

/// A tool, arguments that would work in the shop, and the scope that it takes.
fn writes(head: &Value) -> [(&'static str, Value, &'static str); 11] {
    [
        ("issue_create", json!({ "title": "New" }), "write:issue"),
        (
            "issue_comment",
            json!({ "number": 1, "body": "New" }),
            "write:issue",
        ),
        (
            "issue_edit",
            json!({ "number": 1, "state": "closed" }),
            "write:issue",
        ),
        (
            "pr_create",
            json!({ "head": "c++", "title": "New" }),
            "write:repository",
        ),
        (
            "pr_review",
            json!({ "number": 2, "event": "approve" }),
            "write:repository",
        ),
        (
            "pr_merge",
            json!({ "number": 2, "head_sha": head }),
            "write:repository",
        ),
        (
            "commit_status_set",
            json!({ "sha": "main", "context": "new", "state": "failure" }),
            "write:repository",
        ),
        (
            "pr_request_review",
            json!({ "number": 2, "reviewers": ["walt"] }),
            "write:repository",
        ),
        (
            "release_create",
            json!({ "tag": "new" }),
            "write:repository",
        ),
        (
            "commit_files",
            json!({ "branch": "main", "message": "New", "files": [{ "path": "new", "content": "" }] }),
            "write:repository",
        ),
        (
            "file_write",
            json!({ "branch": "main", "path": "new", "content": "", "message": "New" }),
            "write:repository",
        ),
    ]
}

async fn shop_head(site: &Site) -> Value {
    let owner = site.session_in(&site.owner, SHOP).await;
    let pull = owner.wait_for(
        "pr_view",
        json!({ "number": 2 }),
        json!({ "mergeable": true }),
    );
    pull.await["head_sha"].clone()
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn an_owner_reads_everything_and_these_tests_know_every_tool() {
    let site = site().await;
    let in_shop = site.session_in(&site.owner, SHOP).await;
    let owner = site.session(&site.owner).await;
    let own = [
        (
            "whoami",
            json!({}),
            json!({ "login": "olga", "is_admin": false }),
        ),
        (
            "org_list",
            json!({}),
            json!({ "orgs": [{ "name": ORG }, { "name": "works-lab" }] }),
        ),
        (
            "repo_search",
            json!({ "query": "shop of the works" }),
            json!({ "repositories": [{ "repository": SHOP }] }),
        ),
        (
            "repo_list",
            json!({ "owner": "olga" }),
            json!({ "repositories": [], "total": 0 }),
        ),
    ];
    let mut tried =
        BTreeSet::from(writes(&Value::Null).map(|(tool, ..)| format!("forgejo_{tool}")));
    let reads = (repository_reads().into_iter().map(|read| (&in_shop, read))).chain(
        team_reads(site)
            .into_iter()
            .chain(own)
            .map(|read| (&owner, read)),
    );
    for (session, (tool, arguments, expected)) in reads {
        session.expect(tool, arguments, expected).await;
        tried.insert(format!("forgejo_{tool}"));
    }
    assert_eq!(Vec::from_iter(tried), owner.client.tool_names().await);
    for arguments in [json!({}), json!({ "owner": ORG })] {
        let listed = owner
            .all("repo_list", arguments, "repositories", "repository")
            .await;
        assert!(listed.contains(&json!(SHOP)), "{listed:?}");
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_reader_without_read_user_reads_and_is_told_each_missing_scope() {
    let site = site().await;
    let in_shop = site.session_in(&site.reader, SHOP).await;
    for (tool, arguments, expected) in repository_reads() {
        in_shop.expect(tool, arguments, expected).await;
    }
    for (tool, arguments, scope) in writes(&shop_head(site).await) {
        in_shop.fails(tool, arguments, scope).await;
    }
    let reader = site.session(&site.reader).await;
    for (tool, arguments, _) in team_reads(site) {
        reader.fails(tool, arguments, "read:organization").await;
    }
    reader.fails("whoami", json!({}), "read:user").await;
    reader.fails("org_list", json!({}), "read:user").await;
    for (tool, arguments) in [
        ("repo_list", json!({})),
        ("repo_list", json!({ "owner": ORG })),
        ("repo_search", json!({ "query": "shop" })),
    ] {
        let listed = reader
            .all(tool, arguments, "repositories", "repository")
            .await;
        assert!(listed.contains(&json!(SHOP)), "{tool}: {listed:?}");
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn an_outsider_learns_nothing_private() {
    let site = site().await;
    let in_shop = site.session_in(&site.outsider, SHOP).await;
    let in_nothing = site.session_in(&site.outsider, "works/nope").await;
    let reads = repository_reads().map(|(tool, arguments, _)| (tool, arguments));
    let writes = writes(&shop_head(site).await).map(|(tool, arguments, _)| (tool, arguments));
    let rehearsals = writes.clone().map(|(tool, mut arguments)| {
        arguments["dry_run"] = true.into();
        (tool, arguments)
    });
    for (tool, arguments) in reads.into_iter().chain(writes).chain(rehearsals) {
        let hidden = in_shop.fails(tool, arguments.clone(), "(404)").await;
        let missing = in_nothing.fails(tool, arguments, "(404)").await;
        assert_eq!(hidden.replace(SHOP, "works/nope"), missing, "{tool}");
    }
    let outsider = site.session(&site.outsider).await;
    for (tool, arguments, _) in team_reads(site) {
        outsider.fails(tool, arguments, "(40").await;
    }
    let only_public =
        json!({ "repositories": [{ "repository": "works/site" }], "more": false, "total": 1 });
    for (tool, arguments, expected) in [
        ("whoami", json!({}), json!({ "login": "otto" })),
        ("org_list", json!({}), json!({ "orgs": [] })),
        (
            "repo_list",
            json!({}),
            json!({ "repositories": [], "total": 0 }),
        ),
        (
            "repo_list",
            json!({ "owner": ORG, "limit": 1 }),
            only_public.clone(),
        ),
        (
            "repo_search",
            json!({ "query": "of the works" }),
            only_public,
        ),
    ] {
        outsider.expect(tool, arguments, expected).await;
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn after_a_rename_every_call_names_the_new_place_and_writes_nothing() {
    let site = site().await;
    let old = site.repository("old-name").await;
    site.api(
        &format!("POST /repos/{old}/issues"),
        json!({ "title": "Before" }),
    )
    .await;
    site.api(
        &format!("PATCH /repos/{old}"),
        json!({ "name": "new-name" }),
    )
    .await;
    let owner = site.session_in(&site.owner, &old).await;
    let reads = repository_reads().map(|(tool, arguments, _)| (tool, arguments));
    let writes = writes(&json!("a".repeat(40))).map(|(tool, arguments, _)| (tool, arguments));
    for (tool, arguments) in reads.into_iter().chain(writes) {
        owner.fails(tool, arguments, "works/new-name").await;
    }
    let unchanged = json!({ "issues": [{ "title": "Before", "comments": 0 }] });
    owner
        .expect(
            "issue_list",
            json!({ "repository": "works/new-name" }),
            unchanged,
        )
        .await;
}
