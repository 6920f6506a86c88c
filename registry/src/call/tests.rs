use forgeline_sdk::{Connection, Service, gocd};
use forgeline_test_support::replay::Replay;
use serde_json::json;

use super::{Channel, Record};
use crate::{
    Caller, FailureKind, Link, Options, Registry,
    model::{Output, Shell, Tool},
};

#[tokio::test]
async fn an_operation_missing_from_uses_is_a_fault_even_where_its_failure_is_only_a_warning() {
    let (registry, server) = (Registry::new(Options::default()), Replay::gocd());
    // Its dry run reads the pipeline's status, and goes on if it cannot.
    let tool = Box::leak(Box::new(Tool {
        operations: &["gocd.pause_pipeline"],
        output: Output::Selected(&[]),
        shell: Shell::NONE,
        ..*registry.find("pause_pipeline").unwrap().tool
    }));
    let connection = Connection::builder(Service::Gocd, server.url()).build();
    let caller = Caller {
        gocd: Link::Ready(gocd::Client::over(&connection.unwrap(), None)),
        ..Caller::default()
    };
    let arguments = json!({ "name": "soak", "cause": "c", "dry_run": true });
    let arguments = serde_json::from_value(arguments).unwrap();
    let (record, channel) = (Record::begin(tool, &caller, &arguments), Channel::default());
    let attempt = registry.attempt(&channel, &caller, tool, Ok(arguments), &record);
    let failure = attempt.await.1.unwrap_err();
    assert_eq!(failure.kind, FailureKind::Internal);
    assert!(
        (failure.message).contains("`uses` lacks `gocd.get_pipeline_status`"),
        "{failure}"
    );
    assert!(server.requests().is_empty());
}
