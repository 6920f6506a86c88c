//! Committing a file.

use serde_json::{Value, json};

use super::seed::SHOP;
use super::{SHOWN, WRITTEN, assert_holds, site};

fn write(branch: &str, path: &str, content: &str, sha: &Value) -> Value {
    json!({ "branch": branch, "path": path, "content": content, "sha": sha, "message": "Write it" })
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_file_is_replaced_only_by_who_has_read_it() {
    let site = site().await;
    let owner = site
        .session_in(&site.owner, &site.repository("files").await)
        .await;
    let (branch, path, none) = ("bot/#1-größe", "notes/to do #1.md", Value::Null);
    let first = write(branch, path, &format!("héllo\n{WRITTEN}\n"), &none);
    owner.rehearse("file_write", first.clone()).await;
    owner
        .expect("repo_branches", json!({}), json!({ "total": 1 }))
        .await;
    owner
        .expect(
            "file_write",
            first.clone(),
            json!({ "detail": "Created…", "warnings": null }),
        )
        .await;
    owner
        .expect(
            "file_write",
            first,
            json!({ "ok": true, "commit_sha": null }),
        )
        .await;
    owner
        .fails("repo_contents", json!({ "path": path }), "nothing at")
        .await;

    let place = json!({ "ref": branch, "path": path });
    let read = owner
        .expect(
            "repo_contents",
            place.clone(),
            json!({ "text": format!("héllo\n{SHOWN}\n") }),
        )
        .await;
    let edited = read["text"].as_str().unwrap().replace("héllo", "hello");
    let second = write(branch, path, &edited, &read["sha"]);
    let rehearsed = owner.rehearse("file_write", second.clone()).await;
    assert_holds(&rehearsed, json!({ "diff": "…\n-héllo\n+hello\n …" }));
    let written = owner.call("file_write", second).await;
    let stored = json!({ "sha": written["sha"], "size": format!("hello\n{WRITTEN}\n").len(), "text": edited });
    owner.expect("repo_contents", place, stored).await;

    for (arguments, why) in [
        (write(branch, path, "lost", &none), "pass its `sha`"),
        (
            write(branch, path, "lost", &read["sha"]),
            "has changed since",
        ),
        (
            write(branch, "nope", "lost", &read["sha"]),
            "does not exist",
        ),
        (write("bot", "new", "lost", &none), "beside `bot/#1-größe`"),
        (write("main/fix", "new", "lost", &none), "beside `main`"),
        (write("HEAD", "new", "lost", &none), "would be ambiguous"),
        (write(branch, "notes", "lost", &none), "is a directory"),
        (
            write("other", "README.md", "lost", &none),
            "`README.md` on `main` exists",
        ),
    ] {
        let error = owner.is_refused("file_write", arguments, why).await;
        assert!(!error.contains(written["sha"].as_str().unwrap()), "{error}");
    }
    owner
        .fails(
            "file_write",
            write(branch, ".git/config", "", &none),
            "outside `.git`",
        )
        .await;
    let mut emptied = write("next", path, "", &written["sha"]);
    emptied["base"] = branch.into();
    owner.call("file_write", emptied).await;
    owner
        .expect(
            "repo_contents",
            json!({ "ref": "next", "path": path }),
            json!({ "text": "" }),
        )
        .await;
    owner
        .expect(
            "compare",
            json!({ "base": "main", "head": "next" }),
            json!({ "ahead": 3 }),
        )
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn the_first_file_can_go_into_an_empty_repository() {
    let site = site().await;
    for (name, branch) in [("fresh", "main"), ("fresher", "start/here")] {
        site.api(
            "POST /orgs/works/repos",
            json!({ "name": name, "private": true, "default_branch": "main" }),
        )
        .await;
        let owner = site.session_in(&site.owner, &format!("works/{name}")).await;
        owner
            .call(
                "file_write",
                write(branch, "README.md", "Hi\n", &Value::Null),
            )
            .await;
        owner
            .expect(
                "repo_contents",
                json!({ "ref": branch, "path": "README.md" }),
                json!({ "text": "Hi\n" }),
            )
            .await;
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn protection_and_missing_access_are_foreseen() {
    let site = site().await;
    let repository = site.repository("guarded-files").await;
    site.api(
        &format!("POST /repos/{repository}/branch_protections"),
        json!({ "rule_name": "main" }),
    )
    .await;
    let writer = site.session_in(&site.writer, &repository).await;
    let file = |branch| write(branch, "new.txt", "new\n", &Value::Null);
    writer
        .is_refused("file_write", file("main"), "protected")
        .await;
    writer
        .expect("file_write", file("aside"), json!({ "ok": true }))
        .await;
    let reader = site.session_in(&site.wide_reader, SHOP).await;
    reader
        .is_refused("file_write", file("aside"), "write")
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_write_that_looks_like_a_slip_is_warned_of() {
    let site = site().await;
    let owner = site
        .session_in(&site.owner, &site.repository("slips").await)
        .await;
    let whole = write("main", "long.txt", &"line\r\n".repeat(200), &Value::Null);
    let sha = owner.call("file_write", whole).await["sha"].clone();
    let warnings = json!({ "warnings": ["…from CRLF to LF.", "…from 200 lines to 1.…"] });
    owner
        .expect(
            "file_write",
            write("main", "long.txt", "line\n", &sha),
            warnings,
        )
        .await;
}
