//! Successes that are none, and the forms in which a body can be taken.

use forgeline_sdk::ErrorKind;
use forgeline_test_support::replay::Reply;
use futures_util::TryStreamExt;
use serde::Deserialize;
use serde_json::json;

use super::{
    artifact, assert_says, console_log, forgejo_answering, gocd_answering, status, unpause,
};

fn login_page(label: &str) -> Reply {
    Reply::text(200, "\n<!DOCTYPE html><title>Sign in</title>").header("content-type", label)
}

#[tokio::test]
async fn a_login_page_is_no_answer_to_a_read_or_a_write() {
    for label in ["text/html", "application/json"] {
        let (_replay, gocd) = gocd_answering(login_page(label));
        let bodiless = gocd.kill_agent_tasks().uuid("a").send().await.unwrap_err();
        for error in [
            status(&gocd).await.unwrap_err(),
            unpause(&gocd).await.unwrap_err(),
            bodiless,
        ] {
            assert_eq!(error.kind(), ErrorKind::BadReply);
            assert!(
                error.to_string().contains("web page") && !error.to_string().contains("Sign in")
            );
        }
    }
}

#[tokio::test]
async fn html_is_no_log_but_may_be_an_artifact() {
    let (_replay, gocd) = gocd_answering(login_page("Text/HTML; charset=utf-8"));
    assert_eq!(
        console_log(&gocd).send().await.unwrap_err().kind(),
        ErrorKind::BadReply
    );
    assert_eq!(
        artifact(&gocd, "report.xml")
            .send()
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::BadReply
    );
    let page = artifact(&gocd, "site/index.html").send().await.unwrap();
    assert!(page.text().await.unwrap().contains("Sign in"));
}

#[tokio::test]
async fn json_that_gocd_labels_as_html_is_read() {
    let (_replay, gocd) = gocd_answering(Reply::recorded("gocd/25.4.0/webhooks/github"));
    let reply = gocd
        .unpause_pipeline()
        .pipeline_name("p")
        .send()
        .await
        .unwrap();
    assert_eq!(reply.json().await.unwrap(), json!({"message": "OK!"}));
}

#[tokio::test]
async fn a_reply_of_another_shape_is_an_error_that_quotes_no_value() {
    let cases = [
        (Reply::text(200, "{}"), "missing field `"),
        (Reply::text(200, "[]"), "expected an object"),
        (Reply::text(200, "null"), "it is null"),
        (Reply::empty(200), "it is empty"),
        (Reply::text(200, r#"{"paused": tr"#), "not whole JSON"),
        (
            Reply::text(200, r#"{"paused": "marker"}"#),
            "at paused, invalid type: string, expected a boolean",
        ),
        (
            Reply::text(200, "[".repeat(100_000)),
            "not what that operation returns",
        ),
        (
            Reply::recorded("gocd/25.4.0/pipeline-config/get-fractional-timeout"),
            "failed while writing",
        ),
    ];
    for (reply, words) in cases {
        let (_replay, gocd) = gocd_answering(reply);
        let error = status(&gocd).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.status()),
            (ErrorKind::BadReply, Some(200))
        );
        assert_says(&error, &[words]);
    }
}

#[tokio::test]
async fn the_stage_run_that_gocd_makes_up_is_not_found() {
    let cases = [
        ("25.4.0/stage-instances/get", None),
        (
            "25.4.0/stage-instances/get-stage-not-run",
            Some(ErrorKind::NotFound),
        ),
        (
            "25.4.0/stage-instances/get-unknown-stage-run",
            Some(ErrorKind::NotFound),
        ),
        (
            "26.1.0/stage-instances/get-stage-not-run",
            Some(ErrorKind::NotFound),
        ),
    ];
    for (name, kind) in cases {
        let (_replay, gocd) = gocd_answering(Reply::recorded(&format!("gocd/{name}")));
        let run = gocd
            .get_stage_instance()
            .pipeline_name("p")
            .pipeline_counter(1);
        let reply = run.stage_name("s").stage_counter(1).send().await;
        assert_eq!(reply.err().map(|error| error.kind()), kind, "{name}");
    }
}

#[derive(Debug, Deserialize, PartialEq)]
struct Named {
    #[serde(default)]
    name: String,
}

#[tokio::test]
async fn null_is_an_empty_list_and_is_dropped_from_one() {
    for (body, names) in [
        ("null\n", &[][..]),
        (r#"[null, {"name": "main"}]"#, &["main"]),
    ] {
        let (_replay, forge) = forgejo_answering(Reply::text(200, body));
        let reply = forge
            .repo_list_branches()
            .owner("a")
            .repo("b")
            .send()
            .await
            .unwrap();
        let branches: Vec<Named> = reply.narrow().await.unwrap();
        assert_eq!(
            branches
                .iter()
                .map(|branch| &branch.name)
                .collect::<Vec<_>>(),
            names
        );
    }
}

#[tokio::test]
async fn neither_null_nor_a_list_passes_for_an_object_of_defaults() {
    for body in ["null", "[]", "[null]"] {
        let (_replay, forge) = forgejo_answering(Reply::text(200, body));
        let reply = forge.repo_get().owner("a").repo("b").send().await.unwrap();
        assert_eq!(
            reply.narrow::<Named>().await.unwrap_err().kind(),
            ErrorKind::BadReply,
            "{body}"
        );
    }
}

#[tokio::test]
async fn what_gocd_is_still_preparing_is_not_empty() {
    let (_replay, gocd) = gocd_answering(Reply::json(
        202,
        json!({"message": "Dashboard is being processed"}),
    ));
    let error = gocd
        .get_dashboard()
        .send()
        .await
        .unwrap()
        .decode()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);

    let (_replay, gocd) = gocd_answering(Reply::recorded("gocd/25.4.0/artifacts/zip-being-made"));
    let zip = async || artifact(&gocd, "out.zip").send().await.unwrap();
    assert_eq!(
        zip().await.bytes().await.unwrap_err().kind(),
        ErrorKind::Unavailable
    );
    assert_eq!(
        zip()
            .await
            .into_stream()
            .try_next()
            .await
            .unwrap_err()
            .kind(),
        ErrorKind::Unavailable
    );
}

async fn lines_of(log: Vec<u8>) -> Vec<String> {
    let (_replay, gocd) = gocd_answering(Reply::bytes(200, log));
    let lines = console_log(&gocd)
        .send()
        .await
        .unwrap()
        .into_stream()
        .lines();
    lines.try_collect().await.unwrap()
}

#[tokio::test]
async fn a_log_comes_line_by_line() {
    assert_eq!(
        lines_of(b"one\r\n\ntw\xffo\nlast".to_vec()).await,
        ["one", "", "tw\u{fffd}o", "last"]
    );
    assert_eq!(lines_of(b"one\n".to_vec()).await, ["one"]);
    assert_eq!(
        lines_of("é line\n".repeat(50_000).into()).await,
        vec!["é line"; 50_000]
    );
}

#[tokio::test]
async fn an_endless_line_comes_in_pieces_with_its_characters_whole() {
    let line = "€".repeat(1_500_000);
    let pieces = lines_of(line.clone().into()).await;
    assert!(pieces.len() > 1 && pieces.iter().all(|piece| piece.len() < 2 << 20));
    assert!(pieces.concat() == line);
}
