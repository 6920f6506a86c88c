//! Errors that an agent can act on.

use forgeline_registry::FailureKind::{NotFound, Refused, Unavailable, Usage};
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{assert_says, recorded};
use crate::harness::{World, assert_holds};

#[tokio::test]
async fn a_refusal_names_the_role_that_is_needed() {
    let world = World::incidents("viewer");
    for (tool, name, role) in [
        (
            "get_pipeline_status",
            "shop-build",
            "operate permission on the pipeline's group",
        ),
        (
            "get_pipeline_config",
            "shop-build",
            "admin of the pipeline's group",
        ),
        (
            "get_pipeline_history",
            "payroll",
            "view permission on the pipeline's group",
        ),
    ] {
        assert_says(
            &world.fail(tool, json!({ "name": name })).await,
            Refused,
            &[role],
        );
    }
}

#[tokio::test]
async fn a_misspelt_pipeline_gets_its_near_names_from_every_read() {
    let world = World::incidents("admin");
    let near = ["Did you mean `shop-build`"];
    for tool in [
        "get_pipeline_status",
        "get_pipeline_history",
        "get_pipeline_instance",
        "get_pipeline_config",
    ] {
        assert_says(
            &world.fail(tool, json!({ "name": "shop-biuld" })).await,
            NotFound,
            &near,
        );
    }
    for tool in ["get_job_console_log", "get_artifact"] {
        let arguments = json!({ "pipeline": "shop-biuld", "pipeline_counter": 1, "stage": "s", "stage_counter": 1, "job": "j" });
        assert_says(&world.fail(tool, arguments).await, NotFound, &near);
    }
    let as_group_admin = World::incidents("operator");
    assert_says(
        &as_group_admin
            .fail("get_pipeline_config", json!({ "name": "shop-biuld" }))
            .await,
        Refused,
        &near,
    );
}

#[tokio::test]
async fn a_missing_run_or_api_version_is_not_a_missing_pipeline() {
    let world = World::incidents("admin");
    let run = world
        .fail(
            "get_pipeline_instance",
            json!({ "name": "shop-build", "counter": 99 }),
        )
        .await;
    assert_says(&run, NotFound, &["shop-build/99"]);
    world.gocd.always(
        "GET /go/api/admin/pipelines/*",
        recorded("pipeline-config/get-wrong-version"),
    );
    let version = world
        .fail("get_pipeline_config", json!({ "name": "shop-build" }))
        .await;
    assert_says(
        &version,
        Unavailable,
        &["application/vnd.go.cd.v11+json", "another version"],
    );
    for failure in [run, version] {
        assert!(
            !failure.message.contains("no pipeline") && !failure.message.contains('<'),
            "{failure}"
        );
    }
}

#[tokio::test]
async fn an_outage_a_backup_or_maintenance_is_never_a_bad_token() {
    let world = World::incidents("admin");
    for (reply, part) in [
        (
            recorded("maintenance-mode/write-refused"),
            "maintenance mode",
        ),
        (recorded("backups/read-refused"), "try later"),
        (recorded("dashboard/get-while-server-starts"), "unavailable"),
    ] {
        world.gocd.script("POST /go/api/pipelines/*/unpause", reply);
        let failure = world
            .fail("unpause_pipeline", json!({ "name": "nightly-report" }))
            .await;
        assert_says(&failure, Unavailable, &[part]);
        assert!(!failure.message.contains("token"), "{failure}");
    }
}

#[tokio::test]
async fn a_write_without_an_answer_has_an_unknown_outcome_and_is_not_repeated() {
    let world = World::incidents("admin");
    world
        .gocd
        .always("DELETE /go/api/admin/pipelines/*", Reply::hang_up());
    let failure = world
        .fail("delete_pipeline", json!({ "name": "never-run" }))
        .await;
    assert_says(&failure, Unavailable, &["outcome is unknown"]);
    assert_eq!(world.gocd.writes().len(), 1);
}

#[tokio::test]
async fn a_log_s_redirect_to_a_login_page_is_not_followed() {
    let world = World::incidents("viewer");
    world
        .gocd
        .always("GET /go/files/**", recorded("artifacts/get-no-credentials"));
    let failure = world
        .fail(
            "get_job_console_log",
            json!({ "pipeline": "shop-build/4/test/1/unit" }),
        )
        .await;
    assert_says(&failure, Refused, &["login page"]);
    assert_eq!(world.gocd.requests().len(), 1);
}

#[tokio::test]
async fn whoami_asks_gocd_and_believes_no_other_reply() {
    let mut world = World::incidents("viewer");
    world.gocd.script(
        "GET /go/api/current_user",
        recorded("current-user/revoked-token"),
    );
    assert_says(
        &world.fail("whoami", json!({})).await,
        Refused,
        &["revoked"],
    );

    world.tools.caller.login = "anonymous".to_owned();
    world.gocd.script(
        "GET /go/api/current_user",
        recorded("current-user/security-off"),
    );
    assert_holds(
        &world.call("whoami", json!({})).await,
        json!({ "login": "anonymous", "warnings": ["…security is off…"] }),
    );
}

#[tokio::test]
async fn what_would_reach_another_route_is_refused_unsent() {
    let world = World::incidents("admin");
    for bad in ["..", ".", "a/b", "../agents", "a\\b", "a b", " "] {
        for (tool, arguments) in [
            ("get_pipeline_status", json!({ "name": bad })),
            ("get_pipeline_history", json!({ "name": bad })),
            ("get_pipeline_config", json!({ "name": bad })),
            ("delete_pipeline", json!({ "name": bad })),
            (
                "update_agent",
                json!({ "uuid": bad, "patch": { "hostname": "x" } }),
            ),
            ("get_job_console_log", json!({ "pipeline": bad })),
            (
                "get_job_console_log",
                json!({ "pipeline": "soak", "stage": bad }),
            ),
            (
                "get_job_console_log",
                json!({ "pipeline": "soak", "job": bad }),
            ),
        ] {
            assert_says(&world.fail(tool, arguments).await, Usage, &[]);
        }
    }
    assert_says(
        &world
            .fail(
                "get_artifact",
                json!({ "pipeline": "soak", "path": "a/../../b" }),
            )
            .await,
        Usage,
        &["`path`"],
    );
    assert!(world.gocd.requests().is_empty());
}
