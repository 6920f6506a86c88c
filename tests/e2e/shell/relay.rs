//! The shell and `forgeline mcp` with a read-only credential, against a real server.

use forgeline_test_support::replay::{Replay, Reply};
use rmcp::model::{ProtocolVersion, ReadResourceRequestParams};
use rmcp::service::ClientLifecycleMode;
use serde_json::json;

use super::{Incidents, answer, assert_fails, words};
use crate::account::database::Database;
use crate::account::visitor::{Credential, Visitor};
use crate::harness::{ClosedPort, Launch, Server, Stub};

const CONFIG: &str = "gocd://pipeline/shop-build/config";

/// A server, and one credential that it issued.
struct Issued {
    server: Server,
    visitor: Visitor,
    credential: Credential,
    _database: Database,
}

impl Issued {
    async fn by(launch: &Launch, form: serde_json::Value) -> Self {
        let database = Database::sqlite();
        let server = database.behind(launch.clone()).serve().await;
        let visitor = Visitor::sign_in(&server, form).await;
        Self {
            credential: visitor.issue(&server, "script").await,
            server,
            visitor,
            _database: database,
        }
    }

    async fn in_world(world: &Incidents, gocd_user: &str) -> Self {
        let (gocd, forgejo) = (world.gocd.token(gocd_user), world.forgejo.token("dev1"));
        let form = json!({ "gocd_token": gocd, "forgejo_token": forgejo });
        Self::by(&world.launch, form).await
    }

    /// Settings that name neither upstream.
    fn client(&self) -> Launch {
        Launch::default()
            .env("FORGELINE_URL", self.server.url(""))
            .env("FORGELINE_API_TOKEN", &self.credential.secret)
    }

    async fn revoke(&self) {
        let revoked = self
            .visitor
            .delete(&self.server, &self.credential.route())
            .await;
        assert!(revoked.status < 300, "{revoked:?}");
    }
}

#[tokio::test]
async fn a_relayed_command_prints_what_a_direct_one_does() {
    let world = Incidents::start();
    let issued = Issued::in_world(&world, "admin").await;
    let by_endpoint = Launch::default().env("FORGELINE_URL", &issued.server.endpoint);
    for line in [
        "repo list",
        "pipeline history nightly-report",
        "read gocd://agents",
    ] {
        let direct = answer(world.launch.run(&words(line)).await);
        assert_eq!(answer(issued.client().run(&words(line)).await), direct);
        let line = [vec!["--api-token-stdin"], words(line)].concat();
        let output = by_endpoint.run_with_input(&line, &issued.credential.secret);
        assert_eq!(answer(output.await), direct);
    }
    let tools = answer(issued.client().run(&["tools"]).await);
    let tools = tools["tools"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == "whoami"));
    assert!(tools.iter().all(|tool| tool["tier"] == "readonly"));
    let call = issued.server.log.wait_for("tool_call").await;
    assert_eq!(call["credential_id"], issued.credential.id);
}

#[tokio::test]
async fn a_failure_keeps_its_status_through_the_relay() {
    let world = Incidents::start();
    let issued = Issued::in_world(&world, "viewer").await;
    world
        .gocd
        .always("GET /go/api/agents", Reply::text(500, "broken"));
    for (line, status, reason) in [
        ("pr view shop 3", 2, "owner/name"),
        ("pipeline status shop-build", 3, "403"),
        (&format!("read {CONFIG}"), 3, ""),
        ("pipeline history shop-biuld", 4, "`shop-build`"),
        ("agent list", 5, "500"),
    ] {
        assert_fails(issued.client().run(&words(line)).await, status, reason);
    }
    issued.revoke().await;
    assert_fails(
        issued.client().run(&["whoami"]).await,
        3,
        "refused the credential",
    );
}

#[tokio::test]
async fn a_server_that_is_down_or_another_program_is_an_outage_and_no_redirect_is_followed() {
    let (closed, other, elsewhere) = (ClosedPort::default(), Replay::forgejo(), Replay::forgejo());
    let secret = "fl_ro_marker";
    let moved = Reply::empty(307).header("location", format!("{}/mcp", elsewhere.url()));
    let page = Reply::text(200, "<html>").header("content-type", "text/html");
    let busy = Reply::text(503, "busy").header("retry-after", 7);
    for (url, reply, reason) in [
        (&*closed.url, None, "cannot be reached"),
        (other.url(), Some(moved), "307"),
        (other.url(), Some(page), "not one of a forgeline server's"),
        (other.url(), Some(Reply::text(404, secret)), "404"),
        (other.url(), Some(busy), "in 7 s"),
    ] {
        reply.map(|reply| other.script("POST /mcp", reply.unchecked()));
        let launch = Launch::default().env("FORGELINE_URL", url);
        let output = launch
            .env("FORGELINE_API_TOKEN", secret)
            .run(&["whoami"])
            .await;
        assert!(!output.stderr.contains(secret), "{output:?}");
        assert_fails(output, 5, reason);
    }
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn mcp_relays_tools_resources_and_prompts_until_the_credential_ends() {
    let world = Incidents::start();
    let modern = ClientLifecycleMode::Discover {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
    };
    for lifecycle in [ClientLifecycleMode::Initialize, modern] {
        let issued = Issued::in_world(&world, "admin").await;
        let direct = issued.server.client(&issued.credential.secret).await;
        let narrowed = issued.client().env("TOOLS", "whoami");
        assert_fails(narrowed.run(&["mcp"]).await, 2, "TOOLS would not limit");
        let (relayed, log) = issued.client().stdio_with(lifecycle).await;

        let instructions = relayed.peer_info().unwrap().instructions.clone();
        assert!(instructions.unwrap().contains("These tools only read."));
        assert_eq!(relayed.tool_names().await, direct.tool_names().await);
        let prompts = relayed.list_all_prompts().await.unwrap();
        assert_eq!(prompts, direct.list_all_prompts().await.unwrap());
        let agents = || ReadResourceRequestParams::new("gocd://agents");
        assert_eq!(
            relayed.read_resource(agents()).await.unwrap().contents,
            direct.read_resource(agents()).await.unwrap().contents
        );
        assert_eq!(
            relayed.call("whoami", json!({})).await.unwrap()["login"],
            "admin"
        );
        let write = relayed
            .call("unpause_pipeline", json!({ "name": "soak" }))
            .await;
        assert!(
            write
                .unwrap_err()
                .contains("closed to read-only credentials")
        );

        issued.revoke().await;
        let ended = relayed.call("whoami", json!({})).await.unwrap_err();
        assert!(ended.contains("refused the credential"), "{ended}");
        assert!(relayed.read_resource(agents()).await.is_err());
        assert!(!log.text().contains(&issued.credential.secret));
    }
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn a_call_that_the_host_gives_up_ends_upstream_and_the_relay_goes_on() {
    let gocd = Stub::start();
    let issued = Issued::by(
        &Launch::gocd(&gocd.url),
        json!({ "gocd_token": "token-dev1" }),
    )
    .await;
    let (relayed, _log) = issued.client().stdio().await;
    tokio::select! {
        _ = relayed.call("get_pipeline_status", json!({ "name": "held" })) => panic!("it was not held"),
        () = gocd.holds(1) => {}
    }
    gocd.holds(0).await;
    assert_eq!(
        relayed.call("whoami", json!({})).await.unwrap()["login"],
        "dev1"
    );
}
