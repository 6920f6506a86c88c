//! Files and commits.

use serde_json::{Value, json};

use super::seed::{EMPTY, HUGE_LINES, LONG_COMMITS, ODD_BRANCHES, ODD_PATH, SHOP, numbered_lines};
use super::{SHOWN, assert_holds, joined, site};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn odd_branch_names_work_in_every_tool() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    let listed = reader
        .all("repo_branches", json!({ "limit": 3 }), "branches", "name")
        .await;
    assert_eq!(listed.len(), ODD_BRANCHES.len() + 5);
    for branch in ODD_BRANCHES {
        assert!(listed.contains(&json!(branch)), "{listed:?}");
        let message = format!("Work on {branch}\n");
        let commit = reader
            .expect(
                "commit_diff",
                json!({ "ref": branch }),
                json!({ "message": message, "login": "olga" }),
            )
            .await;
        let sha = commit["sha"].as_str().unwrap();
        for (tool, arguments, expected) in [
            (
                "repo_contents",
                json!({ "ref": branch, "path": "branch.txt" }),
                json!({ "text": branch }),
            ),
            (
                "repo_contents",
                json!({ "ref": &sha[..8], "path": "branch.txt" }),
                json!({ "text": branch }),
            ),
            (
                "repo_commits",
                json!({ "ref": format!("refs/heads/{branch}") }),
                json!({ "commits": [{ "sha": sha }, "…"], "total": 3 }),
            ),
            (
                "commit_status",
                json!({ "ref": branch }),
                json!({ "sha": sha, "state": "none", "statuses": [] }),
            ),
            (
                "compare",
                json!({ "base": "v1.0", "head": branch }),
                json!({ "ahead": 2, "behind": 0, "commits": [{ "files": ["branch.txt"] }, { "files": ["README.md"] }] }),
            ),
        ] {
            reader.expect(tool, arguments, expected).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn an_unknown_ref_or_path_is_named_and_never_taken_for_the_default() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    for tool in [
        "repo_contents",
        "repo_commits",
        "commit_diff",
        "commit_status",
    ] {
        for name in ["nope", "MAIN", "main.diff", &"0123456789".repeat(4)] {
            reader
                .fails(
                    tool,
                    json!({ "ref": name }),
                    &format!("no branch, tag or commit `{name}`"),
                )
                .await;
        }
    }
    for (tool, arguments, error) in [
        (
            "compare",
            json!({ "base": "main", "head": "nope" }),
            "commit `nope`",
        ),
        (
            "compare",
            json!({ "base": "nope", "head": "main" }),
            "commit `nope`",
        ),
        (
            "repo_contents",
            json!({ "path": "readme.md" }),
            "nothing at `readme.md` on `main`",
        ),
        (
            "repo_commits",
            json!({ "path": "nope" }),
            "No commit on `main` touches `nope`",
        ),
        (
            "commit_diff",
            json!({ "ref": "main", "path": "READ" }),
            "The changes are in `README.md`",
        ),
    ] {
        reader.fails(tool, arguments, error).await;
    }
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn each_kind_of_file_is_shown_for_what_it_is() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    for (path, expected) in [
        ("/", json!({ "type": "dir", "total": 8 })),
        (
            "docs/",
            json!({ "entries": [{ "path": ODD_PATH, "type": "file" }] }),
        ),
        (
            ODD_PATH,
            json!({ "text": SHOWN, "total_lines": 2, "partial": null }),
        ),
        (
            "empty.txt",
            json!({ "text": "", "total_lines": 0, "start_line": null }),
        ),
        (
            "logo.png",
            json!({ "binary": true, "size": 10, "text": null }),
        ),
        (
            "link",
            json!({ "type": "symlink", "target": "README.md", "text": null }),
        ),
    ] {
        reader
            .expect("repo_contents", json!({ "path": path }), expected)
            .await;
    }
    let last_two = json!({ "ref": "huge", "path": "export.csv", "start_line": HUGE_LINES - 1, "end_line": HUGE_LINES + 5 });
    let expected = json!({ "text": "001099999\n001100000\n", "end_line": HUGE_LINES, "total_lines": HUGE_LINES });
    reader.expect("repo_contents", last_two, expected).await;
    reader
        .fails(
            "repo_contents",
            json!({ "path": "README.md", "start_line": 4 }),
            "last line is 3",
        )
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn the_pages_of_a_long_file_add_up_to_it() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    let pages = reader
        .pages("repo_contents", json!({ "path": "long.txt" }))
        .await;
    assert_eq!(joined(&pages, "text"), numbered_lines(8000));
    assert!(pages.len() > 2);
    for page in &pages {
        let [first, last] = ["start_line", "end_line"].map(|key| page[key].as_u64().unwrap());
        assert_holds(
            page,
            json!({ "partial": true, "text": format!("{first:09}\n…") }),
        );
        assert_holds(page, json!({ "text": format!("…{last:09}\n") }));
    }
    let pages = reader
        .pages("repo_contents", json!({ "path": "wide.txt" }))
        .await;
    assert_eq!(joined(&pages, "text"), "ä⟦U+200B⟧".repeat(8000));
    assert!(
        pages
            .iter()
            .all(|page| page["start_line"] == 1 && page["end_line"] == 1)
    );
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn a_long_history_gives_each_commit_once() {
    let site = site().await;
    let reader = site.session_in(&site.reader, SHOP).await;
    let counts = (1..=LONG_COMMITS).rev();
    let expected: Vec<Value> = counts
        .map(|count| json!(format!("Count {count}\n")))
        .collect();
    // The forge caps a page at 50, and begins a path's pages 50 apart whatever their size.
    for limit in [7, 100] {
        for (tool, arguments) in [
            (
                "repo_commits",
                json!({ "ref": "long", "path": "counter.txt", "limit": limit }),
            ),
            (
                "compare",
                json!({ "base": "main", "head": "long", "limit": limit }),
            ),
        ] {
            assert_eq!(
                reader.all(tool, arguments, "commits", "message").await,
                expected,
                "{tool} {limit}"
            );
        }
    }
    let contained = json!({ "ahead": 0, "behind": LONG_COMMITS, "commits": [] });
    reader
        .expect(
            "compare",
            json!({ "base": "long", "head": "main" }),
            contained,
        )
        .await;
    let unrelated = json!({ "ahead": 1, "behind": 2 });
    reader
        .expect(
            "compare",
            json!({ "base": "main", "head": "pages" }),
            unrelated,
        )
        .await;
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn an_empty_repository_has_empty_lists() {
    let site = site().await;
    let reader = site.session_in(&site.reader, EMPTY).await;
    reader
        .expect("repo_view", json!({}), json!({ "empty": true }))
        .await;
    for (tool, list) in [
        ("repo_branches", "branches"),
        ("repo_tags", "tags"),
        ("repo_releases", "releases"),
        ("repo_commits", "commits"),
        ("repo_contents", "entries"),
        ("issue_list", "issues"),
        ("pr_list", "pull_requests"),
    ] {
        reader
            .expect(
                tool,
                json!({}),
                json!({ list: [], "more": false, "total": 0 }),
            )
            .await;
    }
    for (tool, arguments) in [
        ("repo_contents", json!({ "path": "README.md" })),
        ("commit_diff", json!({ "ref": "main" })),
        ("commit_status", json!({ "ref": "main" })),
        ("compare", json!({ "base": "main", "head": "main" })),
    ] {
        reader.fails(tool, arguments, "is empty").await;
    }
}
