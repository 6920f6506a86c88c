//! The errors made of real servers' refusals.

use forgeline_sdk::ErrorKind::{self, *};
use forgeline_sdk::{Error, FieldError};
use forgeline_test_support::recordings;
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{
    TOKEN, artifact, assert_says, console_log, forgejo_answering, gocd_answering, save, status,
};

fn recorded(name: &str) -> Reply {
    Reply::recorded(&format!("gocd/25.4.0/{name}"))
}

async fn error_of_saving(reply: Reply) -> Error {
    let (_replay, gocd) = gocd_answering(reply);
    save(&gocd, "tag", json!({})).await.unwrap_err()
}

#[tokio::test]
async fn gocds_refusals_get_their_true_kind_and_reason() {
    let cases: &[(&str, ErrorKind, &[&str])] = &[
        (
            "access-tokens/revoke-again",
            Conflict,
            &["already been revoked"],
        ),
        (
            "access-tokens/get-of-other-user",
            NotFound,
            &["/go/api/admin/pipelines/soak", "was not found"],
        ),
        (
            "access-tokens/admin-list-forbidden",
            Forbidden,
            &["group-admin: admin of the pipeline's group"],
        ),
        (
            "access-tokens/create-with-token",
            Forbidden,
            &["login and password"],
        ),
        ("artifact-stores/update-stale", Stale, &["Read it again"]),
        ("artifacts/get-revoked-token", Unauthorized, &["revoked at"]),
        (
            "artifacts/get-no-credentials",
            Redirect,
            &["/go/auth/login", "login page"],
        ),
        (
            "feeds/stages-forbidden",
            Forbidden,
            &["Not authorized to view"],
        ),
        (
            "version/security-off-with-password",
            Unauthorized,
            &["security turned off"],
        ),
        ("backups/read-refused", Unavailable, &["maintenance mode"]),
        (
            "maintenance-mode/write-refused",
            Unavailable,
            &["maintenance mode"],
        ),
        (
            "dashboard/get-while-server-starts",
            Unavailable,
            &["is starting"],
        ),
        (
            "encryption/encrypt-rate-limited",
            RateLimited,
            &["Try again"],
        ),
        (
            "pipeline-config/create-unparsable",
            Invalid,
            &["not valid JSON"],
        ),
        (
            "users/bulk-delete-enabled",
            Invalid,
            &["non_existent_users: nope; enabled_users: jo.doe@example.com"],
        ),
        (
            "notification-filters/create-unknown-pipeline",
            Invalid,
            &["pipeline"],
        ),
        ("config-xml/replace-stale", Conflict, &["no config version"]),
        (
            "version/wrong-version",
            WrongApiVersion,
            &["application/vnd.go.cd.v11+json"],
        ),
        ("version/no-accept", WrongApiVersion, &["base URL"]),
        (
            "version/unknown-route",
            WrongApiVersion,
            &["PUT /go/api/admin/pipelines/{pipeline_name}"],
        ),
        (
            "pipeline-instances/history-plain-accept",
            WrongApiVersion,
            &["v11"],
        ),
    ];
    for (name, kind, words) in cases {
        let error = error_of_saving(recorded(name)).await;
        assert_eq!(error.kind(), *kind, "{name}: {error}");
        assert_says(&error, words);
    }
}

#[tokio::test]
async fn forgejos_refusals_get_their_true_kind_and_reason() {
    let cases: &[(&str, ErrorKind, &[&str])] = &[
        ("contents/missing", NotFound, &["rel_path: nope.txt"]),
        (
            "commits/list-missing-ref",
            NotFound,
            &["/api/v1/repos/acme/shop (404). Check"],
        ),
        (
            "access/unknown-route",
            WrongApiVersion,
            &["GET /api/v1/repos/{owner}/{repo}"],
        ),
        (
            "access/scope-issues",
            Forbidden,
            &["all of these: read:issue."],
        ),
        (
            "issues/edit-without-write-access",
            Forbidden,
            &["(403). Ask"],
        ),
        (
            "identity/whoami-unknown",
            Unauthorized,
            &["did not accept the token"],
        ),
        (
            "repos/renamed-view",
            Redirect,
            &["/api/v1/repos/acme/new-name", "renamed"],
        ),
        ("repos/archived-create-issue", Refused, &["is archived"]),
        ("merges/draft", Refused, &["Work in progress"]),
        ("merges/stale-head", Conflict, &["head out of date"]),
        (
            "merges/merged-but-branch-not-deleted",
            Forbidden,
            &["may have been done"],
        ),
        (
            "issues/edit-close-blocked",
            Conflict,
            &["open dependencies"],
        ),
        ("commits/compare-missing-head", Server, &["gave no reason"]),
    ];
    for (name, kind, words) in cases {
        let (_replay, forge) =
            forgejo_answering(Reply::recorded(&format!("forgejo/11.0.1/{name}")));
        let error = forge
            .repo_get()
            .owner("acme")
            .repo("shop")
            .send()
            .await
            .unwrap_err();
        assert_eq!(error.kind(), *kind, "{name}: {error}");
        assert_says(&error, words);
    }
}

#[tokio::test]
async fn a_failed_validation_gives_each_field_with_its_path() {
    let error = error_of_saving(recorded("pipeline-config/update-invalid")).await;
    let expected = FieldError {
        path: "stages[0].jobs[0].tasks[0].command".to_owned(),
        message: "Command cannot be empty".to_owned(),
    };
    assert_eq!((error.kind(), error.status()), (Invalid, Some(422)));
    assert_eq!(error.field_errors(), [expected]);
    assert_eq!(error.operation().unwrap().id, "update_pipeline_config");
    assert_says(&error, &["tasks[0].command: Command cannot be empty"]);
}

#[tokio::test]
async fn an_invalid_new_pipeline_on_26_1_is_not_a_missing_group() {
    let (_replay, gocd) = gocd_answering(Reply::recorded(
        "gocd/26.1.0/pipeline-config/create-invalid",
    ));
    let error = gocd
        .create_pipeline_config_raw()
        .body(json!({}))
        .send()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), Invalid);
    assert!(!error.to_string().contains("not found"), "{error}");
}

#[tokio::test]
async fn a_missing_file_is_not_a_missing_route() {
    for reply in [recorded("artifacts/console-not-started"), Reply::empty(404)] {
        let (_replay, gocd) = gocd_answering(reply);
        assert_says(
            &console_log(&gocd).send().await.unwrap_err(),
            &["no output yet"],
        );
        assert_eq!(
            artifact(&gocd, "a").send().await.unwrap_err().kind(),
            NotFound
        );
    }
}

#[tokio::test]
async fn no_recorded_refusal_shows_markup_a_secret_or_an_echoed_entity() {
    let (replay, gocd) = gocd_answering(Reply::empty(500));
    let exchanges = recordings::under("gocd").into_iter();
    let refusals: Vec<_> = exchanges
        .filter(|exchange| exchange.response.status >= 400)
        .collect();
    assert!(refusals.len() > 300);
    for exchange in refusals {
        replay.script("* /**", Reply::recorded(&exchange.id).unchecked());
        let error = save(&gocd, "tag", json!({})).await.unwrap_err();
        assert_eq!(error.status(), Some(exchange.response.status));
        let shown = format!(
            "{error} {:?} {:?}",
            error.server_message(),
            error.field_errors()
        );
        for unwanted in [
            "<html",
            "<?xml",
            "_links",
            "fake-password",
            "fake-url-password",
            "\n",
        ] {
            assert!(!shown.contains(unwanted), "{}: {shown}", exchange.id);
        }
    }
}

#[tokio::test]
async fn secrets_that_a_server_quotes_back_are_masked() {
    let sent = json!({"materials": [{"password": "marker-1"}], "variables": [{"secure": true, "value": "marker-2"}]});
    let quote = format!("Bad {TOKEN}, marker-1, marker-2 and https://bob:marker-3@git.test");
    let (_replay, gocd) = gocd_answering(Reply::json(
        422,
        json!({"message": quote, "data": {"errors": {"url": [quote]}}}),
    ));
    let error = save(&gocd, "tag", sent).await.unwrap_err();
    let masked = "Bad ******, ******, ****** and https://bob:******@git.test";
    assert_eq!(error.server_message(), Some(masked));
    assert_eq!(error.field_errors()[0].message, masked);
    assert!(!format!("{error} {error:?}").contains("marker"));
}

#[tokio::test]
async fn an_error_is_bounded_and_says_what_it_left_out() {
    let errors = json!({"name": vec!["é".repeat(100); 1_000]});
    let (_replay, gocd) = gocd_answering(Reply::json(
        422,
        json!({"message": "é".repeat(100_000), "errors": errors}),
    ));
    let error = status(&gocd).await.unwrap_err();
    assert!(error.to_string().chars().count() < 5_000);
    assert_says(&error, &["é…", "and 986 more"]);
}

#[tokio::test]
async fn a_name_that_gocds_firewall_bars_is_explained() {
    let (_replay, gocd) = gocd_answering(Reply::text(400, "<html>Bad Request</html>"));
    for name in ["50%.txt", "a;b", "a\\b"] {
        let error = artifact(&gocd, name).send().await.unwrap_err();
        assert_says(&error, &["serves no path with", "zip"]);
    }
}

#[tokio::test]
async fn a_huge_key_is_cut_from_a_field_s_path() {
    let data = json!({"k".repeat(100_000): [{"errors": {"name": ["bad"]}}]});
    let (_replay, gocd) = gocd_answering(Reply::json(422, json!({"data": data})));
    let error = status(&gocd).await.unwrap_err();
    assert!(error.field_errors()[0].path.ends_with("k[0]."));
}

#[tokio::test]
async fn a_missing_property_is_given_with_its_place() {
    let id = "gocd/25.4.0/pipeline-config/create-approval-without-authorization";
    let sent = &recordings::find(id).request.body.json;
    let (_replay, gocd) = gocd_answering(Reply::recorded(id));
    let request = gocd
        .create_pipeline_config_raw()
        .body(sent.clone().unwrap());
    let error = request.send().await.unwrap_err().to_string();
    assert!(
        error
            .contains("at `pipeline.stages[0].approval` does not contain property 'authorization'"),
        "{error}"
    );
}
