//! The command line. Each subcommand is a file with a `command` and a `run`, listed in the two functions here.

mod backup;
mod check_config;
mod doctor;
mod end_sessions;
mod exit;
mod mcp;
mod restore;
mod serve;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgMatches, Command};

pub use exit::Exit;

use crate::{App, Settings, logging};

/// Time for cancelled calls to write their last log lines. A read of standard input may never end by itself.
const RUNTIME_SHUTDOWN: Duration = Duration::from_millis(500);

/// The whole tree of commands.
pub fn command() -> Command {
    Command::new("forgeline")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(
            "With no command, it serves MCP over HTTP. Settings come from the environment and from the YAML file \
             that CONFIG_FILE names; set GOCD_BASE_URL, FORGEJO_BASE_URL or both.",
        )
        .subcommand(serve::command())
        .subcommand(mcp::command())
        .subcommand(doctor::command())
        .subcommand(check_config::command())
        .subcommand(end_sessions::command())
        .subcommand(backup::command())
        .subcommand(restore::command())
}

async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    match matches.subcommand() {
        None | Some((serve::NAME, _)) => serve::run().await,
        Some((mcp::NAME, _)) => mcp::run().await,
        Some((doctor::NAME, matches)) => doctor::run(matches).await,
        Some((check_config::NAME, _)) => check_config::run(),
        Some((end_sessions::NAME, arguments)) => end_sessions::run(arguments).await,
        Some((backup::NAME, arguments)) => backup::run(arguments).await,
        Some((restore::NAME, arguments)) => restore::run(arguments).await,
        Some((name, _)) => Err(Exit::usage(format!("there is no command {name}"))),
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = command().get_matches();
    let outcome = tokio::runtime::Runtime::new()
        .map_err(Exit::failure)
        .and_then(|runtime| {
            let outcome = runtime.block_on(run(&matches));
            runtime.shutdown_timeout(RUNTIME_SHUTDOWN);
            outcome
        });
    logging::flush();
    outcome.map_or_else(Exit::report, |()| ExitCode::SUCCESS)
}

/// The settings for a command that a person runs, who is told on standard error what was passed over.
pub fn load_settings() -> Result<Settings, Exit> {
    let loaded = Settings::load()?;
    loaded
        .warnings
        .iter()
        .for_each(|warning| exit::warn(warning));
    Ok(loaded.settings)
}

/// Starts the log of a command that serves, and builds what it serves.
fn start(log_file: fn(&Settings) -> Option<&Path>) -> Result<App, Exit> {
    let loaded = Settings::load()?;
    logging::start(loaded.settings.log_level, log_file(&loaded.settings))?;
    for problem in &loaded.warnings {
        tracing::warn!(problem, "setting ignored");
    }
    Ok(App::new(loaded.settings)?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_commands_are_consistent() {
        super::command().debug_assert();
    }
}
