//! `forgeline mcp`.

use std::path::Path;

use clap::Command;
use forgeline_registry::Link;

use super::Exit;
use crate::auth::Tokens;
use crate::{Settings, stdio, stop_signal};

pub const NAME: &str = "mcp";

pub fn command() -> Command {
    Command::new(NAME)
        .about("Serve MCP on standard input and output, with GOCD_TOKEN and FORGEJO_TOKEN")
}

pub async fn run() -> Result<(), Exit> {
    let app = super::start(log_file)?;
    let tokens = Tokens::from_env()?;
    let caller = app.upstreams.unverified_caller(&tokens);
    if matches!((caller.gocd, caller.forgejo), (Link::Absent, Link::Absent)) {
        return Err(Exit::usage(
            "there is no token for any server that is set; set GOCD_TOKEN with GOCD_BASE_URL, or FORGEJO_TOKEN with FORGEJO_BASE_URL",
        ));
    }
    let stop = stop_signal().map_err(Exit::failure)?;
    tracing::info!(toolset = %app.settings.toolset, version = env!("CARGO_PKG_VERSION"), "serving on stdio");
    tokio::select! {
        outcome = stdio::serve(app, tokens) => outcome.map_err(Exit::failure),
        () = stop => Ok(()),
    }
}

/// Settings shared with a container may send the log to standard output, which here is the protocol's alone.
fn log_file(settings: &Settings) -> Option<&Path> {
    let is_stdout = |path: &Path| {
        matches!(
            path.to_str(),
            Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1")
        )
    };
    settings.log_file.as_deref().filter(|path| !is_stdout(path))
}
