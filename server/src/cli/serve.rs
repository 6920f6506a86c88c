//! `forgeline serve`, which is also what no command means.

use std::path::Path;

use clap::{ArgMatches, Command};

use super::{Exit, flags};
use crate::{App, Server, Settings, logging, stop_signal};

pub const NAME: &str = "serve";

pub fn command() -> Command {
    Command::new(NAME).about("Serve MCP over HTTP (the default)")
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    flags::refuse_stdin(
        matches,
        "the server holds no token; name the command to run",
    )?;
    let loaded = super::start_log(|settings| settings.log_file.as_deref())?;
    let app = App::new(loaded.settings)?;
    let stop = stop_signal().map_err(Exit::failure)?;
    announce(&app.settings, loaded.is_local_by_default);
    // Each call in flight needs two sockets, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }

    let server = bind(&app).await.map_err(|error| {
        tracing::error!(error, "server exited");
        if app.settings.log_file.is_some() {
            Exit::failure(error)
        } else {
            Exit::quiet(1)
        }
    })?;
    let (addr, url) = (server.address(), server.endpoint_url());
    match app.settings.listen_addr.port {
        // Nothing else tells which port was free.
        0 => tracing::info!(target: logging::ALWAYS, %addr, url, "listening"),
        _ => tracing::info!(%addr, url, "listening"),
    }
    server.run(stop).await.map_err(|_| Exit::quiet(1))
}

async fn bind(app: &App) -> Result<Server, String> {
    Server::bind(app).await.map_err(|error| error.to_string())
}

fn announce(settings: &Settings, is_local_by_default: bool) {
    let tls = settings.tls_cert_file.is_some();
    tracing::info!(
        addr = %settings.listen_addr,
        endpoint = settings.mcp_endpoint_path.as_str(),
        gocd = settings.gocd_base_url.as_ref().map(tracing::field::display),
        forgejo = settings.forgejo_base_url.as_ref().map(tracing::field::display),
        toolset = %settings.toolset,
        tls,
        version = env!("CARGO_PKG_VERSION"),
        "starting {}",
        program_name()
    );
    if is_local_by_default {
        tracing::warn!(
            "TLS is off, so only this machine can connect; to open the port, set TLS_CERT_FILE and TLS_KEY_FILE, or LISTEN_ADDR=:8443 behind a proxy that has TLS"
        );
    } else if !tls {
        tracing::warn!(
            "TLS is off, so tokens travel in the clear; set TLS_CERT_FILE and TLS_KEY_FILE, or use a proxy that has TLS"
        );
    }
    if settings.gocd_security_off {
        tracing::warn!(
            "GOCD_SECURITY_OFF is set, so everyone who reaches this server can use GoCD with no token"
        );
    }
}

/// Installed in gocd-mcp's place, it keeps the start line that log queries look for.
fn program_name() -> &'static str {
    let program = std::env::args_os().next().unwrap_or_default();
    match Path::new(&program).file_stem() {
        Some(name) if name == "gocd-mcp" => "gocd-mcp",
        _ => "forgeline",
    }
}
