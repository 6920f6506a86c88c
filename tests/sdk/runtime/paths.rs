//! An argument in a path stays that argument.

use std::sync::Arc;

use forgeline_sdk::{ErrorKind, Scope, forgejo};
use forgeline_test_support::replay::Reply;
use futures_util::FutureExt;
use percent_encoding::percent_decode_str;
use proptest::prelude::*;

use super::{TOKEN, artifact, assert_says, console_log, forgejo_answering, gocd_answering, seeded};

#[tokio::test]
async fn an_argument_that_could_lead_elsewhere_is_refused_unsent() {
    let (replay, gocd) = gocd_answering(Reply::empty(200));
    for name in ["", ".", "..", "a/b", "../admin", "..\\admin", "/"] {
        let error = gocd
            .get_pipeline_status()
            .pipeline_name(name)
            .send()
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidRequest, "{name}");
        assert_says(&error, &["`pipeline_name`"]);
    }
    for path in ["", "a/../b", "a/./b", "a//b", "/a", "a/", "a\\..\\b"] {
        assert_says(
            &artifact(&gocd, path).send().await.unwrap_err(),
            &["not sent", "`path`"],
        );
    }
    let error = artifact(&gocd, &"a".repeat(100_000))
        .send()
        .await
        .unwrap_err();
    assert_says(&error, &["not sent", "longer"]);
    assert!(replay.requests().is_empty());
}

#[tokio::test]
async fn an_artifact_that_gocd_would_take_for_another_is_refused_unsent() {
    let (replay, gocd) = gocd_answering(Reply::empty(200));
    for path in ["a?b", "logs/12:30.txt", "a}b"] {
        let error = artifact(&gocd, path).send().await.unwrap_err();
        assert_says(&error, &["`path`", "another path", "zip"]);
    }
    let error = artifact(&gocd, "a").job_name("j&x").send().await;
    assert_says(&error.unwrap_err(), &["`job_name`"]);
    assert!(replay.requests().is_empty());
    artifact(&gocd, "a{b}").send().await.unwrap();
}

#[tokio::test]
async fn a_counter_may_be_a_number_or_its_text() {
    let (replay, gocd) = gocd_answering(Reply::empty(200));
    let stage = gocd.get_stage_instance().pipeline_name("p").stage_name("s");
    let stage = stage.pipeline_counter(7);
    let text = String::from("2");
    stage.clone().stage_counter(&text).send().await.unwrap();
    let log = console_log(&gocd)
        .pipeline_counter(7)
        .stage_counter("latest");
    log.send().await.unwrap();
    let error = stage.stage_counter("latest").send().await.unwrap_err();
    assert_says(
        &error,
        &["not sent", "`stage_counter` must be a whole number"],
    );

    let [stage, log] = &replay.requests()[..] else {
        panic!("two were sent")
    };
    assert!(stage.path.ends_with("/p/7/s/2"), "{}", stage.path);
    assert!(
        log.path.contains("/7/") && log.path.contains("/latest/"),
        "{}",
        log.path
    );
}

#[tokio::test]
async fn a_file_path_keeps_its_slashes_and_nothing_else() {
    let (replay, gocd) = gocd_answering(Reply::empty(200));
    artifact(&gocd, "out/c++ é#1&\\%2e.txt")
        .send()
        .await
        .unwrap();
    assert_eq!(
        replay.requests()[0].path,
        "/go/files/p/1/s/1/j/out/c%2B%2B%20%C3%A9%231%26%5C%252e.txt"
    );
}

#[tokio::test]
async fn a_branch_is_one_segment_and_a_query_value_stays_one_value() {
    let (replay, forge) = forgejo_answering(Reply::text(200, "{}"));
    forge
        .repo_get_branch()
        .owner("acme")
        .repo("shop")
        .branch("fix/#1")
        .send()
        .await
        .unwrap();
    forge.repo_search().q("a&limit=1 +#").send().await.unwrap();
    let requests = replay.requests();
    assert_eq!(
        requests[0].path,
        "/api/v1/repos/acme/shop/branches/fix%2F%231"
    );
    assert_eq!(
        requests[1].path,
        "/api/v1/repos/search?q=a%26limit%3D1+%2B%23"
    );
}

proptest! {
    #![proptest_config(seeded())]

    /// A dry run gives the path without a server.
    #[test]
    fn any_name_is_refused_or_arrives_as_itself(name in r"([./\\?#%+ ;:@\t\n]|%2[eEfF]|[a-cé]){0,6}") {
        let scope = Arc::new(Scope::new(&["forgejo.repo_delete"], true));
        let forge = forgejo::Client::connect("http://forge.test", TOKEN).unwrap().scoped(scope.clone());
        let error = forge.repo_delete().owner(&name).repo("shop").send().now_or_never().unwrap().unwrap_err();
        if let Some(planned) = scope.withheld() {
            let url = url::Url::parse(&format!("http://forge.test{}", planned.path)).unwrap();
            let segments: Vec<_> = url.path_segments().unwrap().map(|each| percent_decode_str(each).decode_utf8_lossy()).collect();
            prop_assert_eq!(segments, ["api", "v1", "repos", &name, "shop"]);
        } else {
            prop_assert_eq!(error.kind(), ErrorKind::InvalidRequest);
            prop_assert!(name.is_empty() || name.contains(['.', '/']));
        }
    }
}
