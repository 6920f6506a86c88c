//! The limits of one unit of work.

use std::sync::Arc;

use forgeline_sdk::{ErrorKind, PlannedRequest, Scope};
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{STATUS, forgejo_answering, gocd_answering, save, status, unpause};

const ALLOWED: &[&str] = &[
    "gocd.get_pipeline_status",
    "gocd.unpause_pipeline",
    "gocd.update_pipeline_config",
    "gocd.encrypt_value",
    "forgejo.repo_delete",
    "forgejo.get_version",
];

#[tokio::test]
async fn an_unlisted_operation_is_not_sent_even_if_the_other_service_lists_its_name() {
    let (replay, gocd) = gocd_answering(Reply::text(200, STATUS));
    let scope = Arc::new(Scope::new(ALLOWED, false));
    let gocd = gocd.scoped(scope.clone());
    assert_eq!(scope.unlisted(), None);
    assert_eq!(
        gocd.get_version().send().await.unwrap_err().kind(),
        ErrorKind::OutOfScope
    );
    assert!(replay.requests().is_empty());
    assert_eq!(scope.unlisted().unwrap().to_string(), "gocd.get_version");
}

#[tokio::test]
async fn a_scope_admits_one_write_across_both_services() {
    let (gocd_replay, gocd) = gocd_answering(Reply::text(200, STATUS));
    let (forge_replay, forge) = forgejo_answering(Reply::empty(204));
    let scope = Arc::new(Scope::new(ALLOWED, false));
    let (gocd, forge) = (gocd.scoped(scope.clone()), forge.scoped(scope.clone()));

    status(&gocd).await.unwrap();
    assert!(!scope.write_sent());
    let (first, second) = tokio::join!(unpause(&gocd), unpause(&gocd));
    assert!(first.is_ok() != second.is_ok() && scope.write_sent());
    let third = forge.repo_delete().owner("a").repo("b").send().await;
    assert_eq!(third.unwrap_err().kind(), ErrorKind::OutOfScope);
    status(&gocd).await.unwrap();
    assert_eq!(
        (gocd_replay.writes().len(), forge_replay.writes().len()),
        (1, 0)
    );
}

#[tokio::test]
async fn a_dry_run_reads_and_keeps_the_write() {
    let (replay, gocd) = gocd_answering(Reply::text(200, STATUS));
    let scope = Arc::new(Scope::new(ALLOWED, true));
    let gocd = gocd.scoped(scope.clone());
    // A POST that changes nothing is a read.
    gocd.encrypt_value_raw()
        .body(json!({"value": "a"}))
        .send()
        .await
        .unwrap();
    let error = save(&gocd, "tag", json!({"name": "soak"}))
        .await
        .unwrap_err();

    let planned = PlannedRequest {
        operation: "gocd.update_pipeline_config".to_owned(),
        method: "PUT".to_owned(),
        path: "/go/api/admin/pipelines/soak".to_owned(),
        body: Some(json!({"name": "soak"})),
    };
    assert_eq!(
        (error.kind(), scope.withheld()),
        (ErrorKind::DryRun, Some(planned))
    );
    assert_eq!((replay.requests().len(), scope.write_sent()), (1, false));
}
