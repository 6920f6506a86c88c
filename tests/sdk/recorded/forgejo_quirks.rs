//! Where Forgejo 11.0.1 differs from Gitea or from its own spec, which a Gitea in CI would hide.
//!
//! Each call must also send the very request that was recorded, or the replay fails the test.

use forgeline_sdk::forgejo::{Client, types};
use forgeline_sdk::{ErrorKind, Service};
use forgeline_test_support::replay::Replay;
use serde_json::json;

use super::{connection, token};

fn forgejo(names: &[&str]) -> (Replay, Client) {
    let ids: Vec<String> = names
        .iter()
        .map(|name| format!("forgejo/11.0.1/{name}"))
        .collect();
    let replay = Replay::of(&ids.iter().map(String::as_str).collect::<Vec<_>>());
    let client = Client::over(
        &connection(Service::Forgejo, &replay),
        token(&replay, "dev1"),
    );
    (replay, client)
}

fn merge(options: serde_json::Value) -> types::MergePullRequestOption {
    serde_json::from_value(options).unwrap()
}

#[tokio::test]
async fn a_write_to_a_renamed_repository_names_the_new_address_and_is_not_sent_again() {
    let (replay, client) = forgejo(&["repos/renamed-create-issue"]);
    let issue = types::CreateIssueOption {
        title: "x".into(),
        ..Default::default()
    };
    let create = client
        .issue_create_issue()
        .owner("acme")
        .repo("old-name")
        .body(issue);
    let error = create.send().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.status()),
        (ErrorKind::Redirect, Some(307))
    );
    assert!(
        error.to_string().contains("/repos/acme/new-name/issues"),
        "{error}"
    );
    assert_eq!(replay.requests().len(), 1);
}

#[tokio::test]
async fn a_body_of_null_is_an_empty_list_or_a_plain_404() {
    let (_replay, client) = forgejo(&["repos/empty-branches", "commits/list-missing-ref"]);
    let branches = client
        .repo_list_branches()
        .owner("acme")
        .repo("empty")
        .send()
        .await
        .unwrap();
    assert!(branches.decode().await.unwrap().is_empty());
    let commits = client
        .repo_get_all_commits()
        .owner("acme")
        .repo("shop")
        .sha("nope");
    let error = commits.send().await.unwrap_err();
    assert_eq!(
        (error.kind(), error.server_message()),
        (ErrorKind::NotFound, None)
    );
}

#[tokio::test]
async fn contents_are_a_directory_or_a_file() {
    let names = [
        "contents/directory",
        "contents/large",
        "repos/empty-contents-readme-md",
    ];
    let (_replay, client) = forgejo(&names);
    let contents = async |repo: &str, path: &str| {
        let read = client
            .repo_get_contents()
            .owner("acme")
            .repo(repo)
            .filepath(path);
        read.send().await.unwrap().decode().await.unwrap()
    };
    assert!(
        matches!(contents("shop", "docs").await, types::Contents::ContentsList(entries) if entries.len() == 4)
    );
    assert!(
        matches!(contents("empty", "README.md").await, types::Contents::ContentsList(entries) if entries.is_empty())
    );
    let types::Contents::ContentsResponse(large) = contents("shop", "export.csv").await else {
        panic!("a file was read as a directory");
    };
    assert_eq!(
        (large.content.as_deref(), large.size),
        (Some(""), Some(11_534_336))
    );
}

#[tokio::test]
async fn a_combined_status_can_be_blank_or_a_warning() {
    let (_replay, client) =
        forgejo(&["statuses/combined-unknown-ref", "statuses/combined-warning"]);
    for (name, state, count) in [
        ("nope", "", 0),
        ("9ebbb9f81585e045b1464002d886f7871423206d", "warning", 1),
    ] {
        let read = client
            .repo_get_combined_status_by_ref()
            .owner("acme")
            .repo("shop")
            .ref_(name);
        let combined = read.send().await.unwrap().decode().await.unwrap();
        assert_eq!(
            (json!(combined.state), combined.statuses.len()),
            (json!(state), count)
        );
    }
}

#[tokio::test]
async fn refs_and_paths_are_encoded_as_forgejo_needs() {
    let names = [
        "statuses/combined-encoded-slash",
        "commits/compare-encoded",
        "contents/reserved-characters",
    ];
    let (replay, client) = forgejo(&names);
    let status = client
        .repo_get_combined_status_by_ref()
        .owner("acme")
        .repo("shop");
    status.ref_("feature/login").send().await.unwrap();
    let file = client.repo_get_contents().owner("acme").repo("shop");
    file.filepath("docs/a#b?c+d.txt").send().await.unwrap();
    let compare = client
        .repo_compare_diff()
        .owner("acme")
        .repo("shop")
        .basehead("main...fix/#12");
    let comparison = compare.send().await.unwrap().decode().await.unwrap();
    assert_eq!((comparison.total_commits, comparison.files.len()), (1, 1));
    let paths: Vec<String> = replay
        .requests()
        .into_iter()
        .map(|request| request.path)
        .collect();
    let expected = [
        "commits/feature%2Flogin/status",
        "contents/docs/a%23b%3Fc%2Bd.txt",
        "compare/main...fix%2F%2312",
    ];
    assert_eq!(
        paths,
        expected.map(|path| format!("/api/v1/repos/acme/shop/{path}"))
    );
}

#[tokio::test]
async fn a_failure_without_a_message_still_says_what_failed() {
    let (_replay, client) = forgejo(&["commits/compare-missing-head", "merges/already-merged"]);
    let compare = client
        .repo_compare_diff()
        .owner("acme")
        .repo("shop")
        .basehead("main...nope");
    let again = client
        .repo_merge_pull_request()
        .owner("acme")
        .repo("shop")
        .index(19);
    let errors = [
        compare.send().await.unwrap_err(),
        again
            .body(merge(json!({ "Do": "merge" })))
            .send()
            .await
            .unwrap_err(),
    ];
    for (error, status) in errors.iter().zip([500, 405]) {
        assert_eq!(
            (error.status(), error.server_message()),
            (Some(status), None)
        );
        assert!(
            error.to_string().contains(error.operation().unwrap().id),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_failure_keeps_the_half_that_explains_it() {
    let (_replay, client) = forgejo(&["contents/missing", "access/scope-issues"]);
    let file = client
        .repo_get_contents()
        .owner("acme")
        .repo("shop")
        .filepath("nope.txt");
    let error = file.send().await.unwrap_err();
    assert!(
        error.to_string().contains("object does not exist"),
        "{error}"
    );
    let error = client
        .issue_list_issues()
        .owner("acme")
        .repo("shop")
        .send()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Forbidden);
    assert!(error.to_string().contains("read:issue"), "{error}");
}

#[tokio::test]
async fn a_scheduled_merge_is_told_from_a_done_one() {
    let (replay, client) = forgejo(&["merges/scheduled"]);
    let options = json!({ "Do": "merge", "merge_when_checks_succeed": true });
    let schedule = client
        .repo_merge_pull_request()
        .owner("acme")
        .repo("shop")
        .index(18);
    let reply = schedule.body(merge(options.clone())).send().await.unwrap();
    assert_eq!(reply.status(), 201);
    assert_eq!(replay.writes()[0].json(), options);
}

#[tokio::test]
async fn an_empty_list_of_labels_is_sent_as_one() {
    let (replay, client) = forgejo(&["issues/labels-clear"]);
    let none = types::IssueLabelsOption {
        labels: Some(Vec::new()),
        ..Default::default()
    };
    let clear = client
        .issue_replace_labels()
        .owner("acme")
        .repo("shop")
        .index(4);
    clear.body(none).send().await.unwrap();
    assert_eq!(replay.writes()[0].json(), json!({ "labels": [] }));
}

#[tokio::test]
async fn raw_files_keep_their_bytes_and_can_be_read_in_part() {
    let (replay, client) = forgejo(&["contents/raw-not-utf8", "contents/raw-range"]);
    let raw = |path: &str| {
        client
            .repo_get_raw_file()
            .owner("acme")
            .repo("shop")
            .filepath(path)
    };
    let latin1 = raw("latin1.txt")
        .send()
        .await
        .unwrap()
        .bytes()
        .await
        .unwrap();
    assert_eq!(&latin1[..], b"Gr\xF6\xDFe\n");
    let part = raw("export.csv").range("bytes=0-63").send().await.unwrap();
    assert_eq!(part.status(), 206);
    assert_eq!(part.bytes().await.unwrap().len(), 64);
    assert_eq!(replay.requests()[1].header("range"), Some("bytes=0-63"));
}

#[tokio::test]
async fn a_deleted_author_is_a_ghost() {
    let (_replay, client) = forgejo(&["issues/view-deleted-author"]);
    let read = client.issue_get_issue().owner("acme").repo("shop").index(3);
    let author = read
        .send()
        .await
        .unwrap()
        .decode()
        .await
        .unwrap()
        .user
        .unwrap();
    assert_eq!((author.id, author.login.as_str()), (-1, "Ghost"));
}

#[tokio::test]
async fn forgejo_names_its_own_version() {
    let (_replay, client) = forgejo(&["identity/forgejo-version"]);
    let reply = client.get_forgejo_version().send().await.unwrap();
    assert_eq!(reply.decode().await.unwrap().version, "11.0.1+gitea-1.22.0");
}
