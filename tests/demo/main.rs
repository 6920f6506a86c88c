//! Serves the recorded incidents, for someone with no GoCD at hand: `cargo run --example demo`.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;

use forgeline::{App, Server, Settings, logging, stop_signal};
use forgeline_registry::{Options, Registry};
use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::{Value, json};
use tracing::Level;

/// Fixed, so that a host's settings outlast a restart, and beside a real server's 8443.
const ADDRESS: &str = "127.0.0.1:8444";
const FORGE_HOST: &str = "forge.example.com";
const NOTICE: &str = "This is a demo: its GoCD and Forgejo are a recording of one moment at a made-up company. \
    Nothing runs, and nothing can be changed.";

/// A server in front of both recordings.
pub struct Demo {
    pub server: Server,
    /// What to tell the person who started it.
    pub guide: String,
    _recordings: [Replay; 2],
}

impl Demo {
    pub async fn start(address: &str) -> Result<Self, Box<dyn Error>> {
        let [gocd, forgejo] = Replay::joined(&["incidents", "trends"]);
        list_both_recordings(&gocd);
        for recording in [&gocd, &forgejo] {
            recording.allow_unrecorded();
            for method in ["POST", "PUT", "PATCH", "DELETE"] {
                let refusal = Reply::json(400, json!({ "message": NOTICE }));
                recording.always(&format!("{method} /**"), refusal);
            }
        }
        let loaded = Settings::load_from([
            ("GOCD_BASE_URL", gocd.url()),
            ("FORGEJO_BASE_URL", forgejo.url()),
            ("FORGEJO_HOST_ALIASES", FORGE_HOST),
            ("UPSTREAM_RETRIES", "0"),
            ("LISTEN_ADDR", address),
        ])?;
        let mut app = App::new(loaded.settings)?;
        app.registry = Arc::new(Registry::new(Options {
            notice: Some(NOTICE),
            ..App::options(&app.settings)
        }));
        let server = Server::bind(&app).await?;
        Ok(Self {
            guide: guide(server.endpoint_url(), &gocd, &forgejo),
            server,
            _recordings: [gocd, forgejo],
        })
    }

    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), Box<dyn Error>> {
        Ok(self.server.run(stop).await?)
    }
}

/// Adds the pipelines with a long history to the lists of the incidents' server.
fn list_both_recordings(gocd: &Replay) {
    let on_dashboard = [
        "/_embedded/pipeline_groups",
        "/_embedded/environments",
        "/_embedded/pipelines",
    ];
    for (path, lists) in [
        ("dashboard", &on_dashboard[..]),
        ("internal/pipeline_structure", &["/groups"]),
        ("internal/materials", &["/materials"]),
    ] {
        let read = format!("GET /go/api/{path}");
        let more = recordings::find(&format!("trends/gocd {read}")).json();
        let joined = Reply::edited(&format!("incidents/gocd {read}"), |reply| {
            for list in lists {
                if let (Some(Value::Array(all)), Some(Value::Array(more))) =
                    (reply.pointer_mut(list), more.pointer(list))
                {
                    all.extend_from_slice(more);
                }
            }
        });
        gocd.always(&read, joined);
    }
}

fn guide(endpoint: &str, gocd: &Replay, forgejo: &Replay) -> String {
    let (gocd_url, gocd_token) = (gocd.url(), gocd.token("admin"));
    let (forgejo_url, forgejo_token) = (forgejo.url(), forgejo.token("dev1"));
    let snippet = json!({ "mcpServers": { "forgeline-demo": {
        "type": "http",
        "url": endpoint,
        "headers": { "Authorization": format!("Bearer {gocd_token}"), "X-Forgejo-Token": forgejo_token },
    } } });
    format!(
        r#"{NOTICE}
It serves MCP at {endpoint} until Ctrl-C. The tokens below are good for the recording alone.

Paste this into your MCP host's settings (.mcp.json, .cursor/mcp.json; in VS Code the first key is "servers"):

{snippet:#}

Or, for Claude Code:

claude mcp add --transport http forgeline-demo {endpoint} \
  --header "Authorization: Bearer {gocd_token}" \
  --header "X-Forgejo-Token: {forgejo_token}"

Then ask:
  What needs attention right now?
  Why is shop-build red, and whose change was it?
  Why is ios-build not running?
  Has pull request 1 of acme/shop reached production?
  Is cart-build flaky, and what got slower?
  What went live in the environment cart-live, and was any of it rolled back?

Or ask from another shell:

export GOCD_BASE_URL={gocd_url} GOCD_TOKEN={gocd_token}
export FORGEJO_BASE_URL={forgejo_url} FORGEJO_TOKEN={forgejo_token}
export FORGEJO_HOST_ALIASES={FORGE_HOST}
cargo run -q -- trends cart-build
cargo run -q -- deployments cart-prod
cargo run -q -- diagnose shop-build"#
    )
}

async fn serve() -> Result<(), Box<dyn Error>> {
    logging::start(Level::WARN, None)?;
    let stop = stop_signal()?;
    let address = std::env::var("LISTEN_ADDR").unwrap_or_else(|_| ADDRESS.to_owned());
    let demo = Demo::start(&address).await?;
    println!("{}", demo.guide);
    demo.run(stop).await
}

#[tokio::main]
async fn main() -> ExitCode {
    let outcome = serve().await;
    logging::flush();
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("demo: {error}");
            ExitCode::FAILURE
        }
    }
}
