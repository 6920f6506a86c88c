use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{as_user, assert_report, recorded_gocd, rename_in};
use crate::harness::{ClosedPort, Launch};

const APIS: &str = "gocd/25.4.0/server/apis";

#[tokio::test]
async fn a_fitting_server_passes_on_reads_alone() {
    let gocd = recorded_gocd();
    let output = as_user(&gocd, "admin").run(&["doctor", "--all"]).await;
    let parts = [
        "No check failed",
        "| Version | ok | GoCD `25.4.0`",
        "| Token | ok | Valid, for `admin` |",
        "| Operations | ok |",
        "- Writes, which are never sent",
        "`pause_pipeline`",
    ];
    assert_report(&output, 0, &parts);
    assert!(
        output.stderr.contains("GoCD: sample 1 of "),
        "{}",
        output.stderr
    );
    assert!(!output.stdout.contains(&gocd.token("admin")));
    assert!(
        gocd.requests()
            .iter()
            .any(|request| request.path.starts_with("/go/api/jobs/"))
    );
    assert!(gocd.writes().is_empty());
}

#[tokio::test]
async fn what_a_viewer_may_not_read_is_unchecked() {
    let gocd = recorded_gocd();
    let output = as_user(&gocd, "viewer").run(&["doctor", "--all"]).await;
    assert_report(&output, 0, &["Valid, for `viewer`"]);
    let refused = output
        .stdout
        .lines()
        .find(|line| line.starts_with("- The token may not read them"));
    assert!(
        refused.unwrap().contains("`get_pipeline_config`"),
        "{}",
        output.stdout
    );
}

#[tokio::test]
async fn a_reply_of_another_shape_is_named_without_its_values() {
    let gocd = recorded_gocd();
    let agents = Reply::edited("incidents/gocd GET /go/api/agents as admin", |reply| {
        let agent = &mut reply["_embedded"]["agents"][0];
        agent["hostname"] = json!({"name": "hunter2"});
        agent["key\u{1b}[2J"] = "hunter2".into();
    });
    gocd.always("GET /go/api/agents", agents);
    let output = as_user(&gocd, "admin").run(&["doctor", "--all"]).await;
    let parts = [
        "**1 check failed**",
        "does not fit `specs/gocd/agents.yaml:",
        "`Agent.hostname` is object, not string",
        "`Agent.key [2J` is new",
    ];
    assert_report(&output, 1, &parts);
    assert!(!output.stdout.contains("hunter2"));
}

#[tokio::test]
async fn an_optional_field_that_is_gone_fails_only_when_a_tool_may_read_it() {
    for (old, new, status, finding) in [
        (
            "can_operate",
            "operable",
            1,
            "`DashboardPipeline.can_operate` is gone",
        ),
        (
            "paused_by",
            "pausedBy",
            1,
            "`PauseInfo.paused_by` is gone, and may now be `pausedBy`",
        ),
        (
            "last_updated_timestamp",
            "tick",
            0,
            "`DashboardPipeline.tick` is new",
        ),
        // Only some pipelines have it, so its absence alone proves nothing.
        (
            "config_repo_id",
            "config_repos_id",
            0,
            "`DashboardPipeline.config_repo_id` is absent, and may now be `config_repos_id`",
        ),
    ] {
        let gocd = recorded_gocd();
        rename_in(&gocd, "/go/api/dashboard", old, new);
        let output = as_user(&gocd, "admin").run(&["doctor"]).await;
        assert_report(&output, status, &[finding]);
    }
}

#[tokio::test]
async fn a_lost_route_fails_only_when_a_tool_needs_it() {
    for (path, status, finding) in [
        (
            "/api/encrypt",
            0,
            "- Not on this server, and used by no tool (1)",
        ),
        (
            "/api/pipelines/:pipeline_name/pause",
            1,
            "for `pause_pipeline` (used by `pause_pipeline`",
        ),
    ] {
        let gocd = recorded_gocd();
        let is_lost = |listed: &str| listed.replace("/admin", "") == path;
        let routes = Reply::edited(APIS, |routes| {
            let routes = routes.as_array_mut().unwrap();
            routes.retain(|route| !is_lost(route["path"].as_str().unwrap()));
        });
        gocd.always("GET /go/api/internal/apis", routes);
        assert_report(
            &as_user(&gocd, "admin").run(&["doctor"]).await,
            status,
            &[finding],
        );
    }
}

#[tokio::test]
async fn a_deprecated_version_warns_and_its_successor_is_named() {
    let gocd = recorded_gocd();
    let routes = Reply::edited(APIS, |routes| {
        let routes = routes.as_array_mut().unwrap();
        for route in routes
            .iter_mut()
            .filter(|route| route["path"] == "/api/dashboard")
        {
            route["deprecation_info"]["is_deprecated"] = true.into();
        }
        let version = "application/vnd.go.cd.v10+json";
        routes.push(json!({"method": "get", "path": "/api/dashboard", "version": version}));
    });
    gocd.always("GET /go/api/internal/apis", routes);
    let parts = [
        "- Deprecated by this server (1): `get_dashboard`",
        "- Also served as the newer `application/vnd.go.cd.v10+json` (1): `get_dashboard`",
    ];
    assert_report(&as_user(&gocd, "admin").run(&["doctor"]).await, 0, &parts);
}

#[tokio::test]
async fn a_list_that_cannot_be_read_is_not_a_pass() {
    let gocd = recorded_gocd();
    gocd.always(
        "GET /go/api/internal/apis",
        Reply::json(500, json!({"message": "broken"})),
    );
    let output = as_user(&gocd, "admin").run(&["doctor"]).await;
    assert_report(&output, 1, &["| Operations | **failed** | Not compared"]);
}

#[tokio::test]
async fn without_a_connection_or_a_token_the_rest_is_unchecked() {
    let (gocd, closed) = (recorded_gocd(), ClosedPort::default());
    for (launch, failed) in [
        (Launch::gocd(&closed.url), "| Connection | **failed** |"),
        (
            Launch::gocd(gocd.url()),
            "| Token | **failed** | The server needs one; set `GOCD_TOKEN`",
        ),
        (
            Launch::gocd(gocd.url()).env("GOCD_TOKEN", "mistyped"),
            "| Token | **failed** |",
        ),
    ] {
        let parts = [
            failed,
            "| Operations | unchecked |",
            "| Replies | unchecked |",
        ];
        assert_report(&launch.run(&["doctor"]).await, 1, &parts);
    }
    assert_report(&Launch::default().run(&["doctor"]).await, 2, &[]);
}

#[tokio::test]
async fn another_program_at_the_address_is_not_sampled() {
    let gocd = recorded_gocd();
    gocd.always(
        "GET /**",
        Reply::text(200, "<html>Sign in</html>").unchecked(),
    );
    let output = as_user(&gocd, "admin").run(&["doctor"]).await;
    assert_report(
        &output,
        1,
        &[
            "**1 check failed**",
            "| Connection | **failed** | Something answers, but not as GoCD does. Check that `GOCD_BASE_URL`",
            "| Replies | unchecked |",
        ],
    );
    assert_eq!(gocd.requests().len(), 3);
}

#[tokio::test]
async fn a_lost_feed_is_found_although_the_servers_list_has_no_feeds() {
    let gocd = recorded_gocd();
    gocd.always("GET /go/api/feed/**", Reply::empty(404).unchecked());
    let parts = [
        "| Replies | **failed** |",
        "does not serve GET /go/api/feed/jobs/scheduled.xml",
        "`forgeline doctor --all` prints",
    ];
    assert_report(&as_user(&gocd, "admin").run(&["doctor"]).await, 1, &parts);
}
