use forgeline_registry::FailureKind;
use serde_json::json;

use super::pausable;

#[tokio::test]
async fn what_hosts_really_send_is_understood() {
    let world = pausable();
    let rehearsal = json!({ "name": " shop-build\n", "cause": 42, "dry_run": "true" });
    let request = &world.call("pause_pipeline", rehearsal).await["request"];
    assert_eq!(request["path"], "/go/api/pipelines/shop-build/pause");
    assert_eq!(request["body"], json!({ "pause_cause": "42" }));
    assert!(world.gocd.writes().is_empty());

    let arguments = json!({ "name": "shop-build", "cause": "freeze", "dry_run": null });
    assert_eq!(world.call("pause_pipeline", arguments).await["ok"], true);
    assert_eq!(world.gocd.writes().len(), 1);
}

#[tokio::test]
async fn a_bad_argument_is_named_and_sends_nothing() {
    let world = pausable();
    let deep = (0..70).fold(json!(1), |inner, _| json!({ "a": inner }));
    let pause = |name| ("pause_pipeline", json!({ "name": name, "cause": "c" }));
    let update = |config| {
        (
            "update_pipeline_config",
            json!({ "name": "a", "etag": "e", "config": config }),
        )
    };
    for ((tool, arguments), mistake) in [
        (pause(json!("..")), "`name` must be a name"),
        (pause(json!("a/../b")), "`name` must be a name"),
        (pause(json!("a\\b")), "`name` must be a name"),
        (pause(json!("a\u{0}b")), "`name` must be one line"),
        (pause(json!("  ")), "`name` must not be blank"),
        (pause(json!(["a"])), "`name` must be a string"),
        (
            pause(json!("x".repeat(256))),
            "`name` may be at most 255 characters",
        ),
        (
            (
                "pause_pipeline",
                json!({ "name": "a", "cause": "c", "dryrun": true }),
            ),
            "Did you mean `dry_run`?",
        ),
        (
            (
                "pause_pipeline",
                json!({ "name": "a", "cause": "c", "dry_run": "yes" }),
            ),
            "`dry_run` must be true or false",
        ),
        (
            ("list_agents", json!({ "cursor": 2 })),
            "`cursor` is not one that this tool gave",
        ),
        (update(json!({})), "`config` must not be empty"),
        (update(json!("[1]")), "`config` must be a JSON object"),
        (update(deep), "`config` may nest at most 64 levels"),
        (
            update(json!({ "a": "x".repeat(1 << 20) })),
            "`config` may be at most 1048576 bytes",
        ),
    ] {
        let failure = world.fail(tool, arguments).await;
        assert_eq!(failure.kind, FailureKind::Usage, "{failure}");
        assert!(
            failure.message.contains(mistake),
            "no {mistake:?} in: {failure}"
        );
    }
    assert!(world.gocd.requests().is_empty());
}

#[tokio::test]
async fn a_misspelt_tool_or_pipeline_is_met_with_the_near_ones() {
    let world = pausable();
    let failure = world.fail("pause_pipline", json!({})).await;
    assert!(
        failure.message.contains("Did you mean `pause_pipeline`"),
        "{failure}"
    );

    let failure = world
        .fail("get_pipeline_status", json!({ "name": "shop-biuld" }))
        .await;
    assert_eq!(failure.kind, FailureKind::NotFound);
    assert!(
        failure.message.contains("Did you mean `shop-build`"),
        "{failure}"
    );
}

#[tokio::test]
async fn completion_gives_the_pipelines_that_the_caller_can_see() {
    for (user, typed, expected) in [
        ("admin", "PAY", vec!["payroll"]),
        ("viewer", "pay", vec![]),
        ("viewer", "build", vec!["ios-build", "shop-build"]),
    ] {
        let world = crate::harness::World::incidents(user);
        let uri = "gocd://pipeline/{name}/config";
        let names = world
            .registry
            .complete(&world.caller, uri, "name", typed)
            .await;
        assert_eq!(names.unwrap(), expected);
    }
}
