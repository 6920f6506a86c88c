//! `forgeline mcp`.

use clap::{ArgMatches, Command};
use forgeline_registry::Link;
use rmcp::{RoleServer, Service};

use super::{Exit, flags};
use crate::auth::Tokens;
use crate::relay::{Proxy, Relay};
use crate::shell::identity::{self, Identity};
use crate::{App, stdio, stop_signal};

pub const NAME: &str = "mcp";

pub fn command() -> Command {
    Command::new(NAME)
        .about("Serve MCP on standard input and output")
        .after_help(
            "Tokens come from GOCD_TOKEN and FORGEJO_TOKEN. With FORGELINE_API_TOKEN in their place, it relays to \
             the server at FORGELINE_URL.",
        )
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    flags::refuse_stdin(
        matches,
        "standard input carries the protocol; put the token in the environment",
    )?;
    let identity = Identity::chosen(matches)?;
    let settings = super::start_log(super::log_file_beside_stdout)?.settings;
    let version = env!("CARGO_PKG_VERSION");
    if let Identity::Credential(source) = identity {
        if !settings.tools.is_default() {
            return Err(Exit::usage(
                "TOOLS would not limit a credential, whose tools are those of its server; unset it, or set it there",
            ));
        }
        let endpoint = Relay::endpoint(&settings)?;
        let relay = Relay::new(endpoint.clone(), identity::credential(source)?)?;
        tracing::info!(%endpoint, version, "relaying on stdio");
        return serve(Proxy(relay)).await;
    }

    let app = App::new(settings)?;
    let tokens = Tokens::from_env()?;
    let caller = app.upstreams.unverified_caller(&tokens);
    if matches!((caller.gocd, caller.forgejo), (Link::Absent, Link::Absent)) {
        return Err(Exit::usage(
            "there is no token for any server that is set; set GOCD_TOKEN with GOCD_BASE_URL, or FORGEJO_TOKEN with FORGEJO_BASE_URL",
        ));
    }
    tracing::info!(toolset = %app.settings.toolset, version, "serving on stdio");
    serve(stdio::session(app, tokens)).await
}

async fn serve(session: impl Service<RoleServer>) -> Result<(), Exit> {
    let stop = stop_signal().map_err(Exit::failure)?;
    tokio::select! {
        outcome = stdio::serve(session) => outcome.map_err(Exit::failure),
        () = stop => Ok(()),
    }
}
