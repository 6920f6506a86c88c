//! The command line. Each subcommand is a file with a `command` and a `run`, listed in the two functions here.

mod backup;
mod check_config;
mod completions;
mod doctor;
mod end_sessions;
mod exit;
pub(crate) mod flags;
mod mcp;
mod publish;
mod read;
mod restore;
mod serve;
mod tools;

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue};
use clap::{ArgMatches, Command};

pub(crate) use exit::say;
pub use exit::{Exit, Status};

use crate::settings::Loaded;
use crate::{Settings, logging, shell};

/// Time for cancelled calls to write their last log lines. A read of standard input may never end by itself.
const RUNTIME_SHUTDOWN: Duration = Duration::from_millis(500);

/// The whole tree of commands.
pub fn command() -> Command {
    Command::new("forgeline")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(
            "With no command, it serves MCP over HTTP. Settings come from the environment and from the YAML file \
             that CONFIG_FILE names; set GOCD_BASE_URL, FORGEJO_BASE_URL or both. The commands that \
             call a tool also take your GOCD_TOKEN and FORGEJO_TOKEN.",
        )
        .args(flags::all())
        .subcommand(serve::command())
        .subcommand(mcp::command())
        .subcommand(doctor::command())
        .subcommand(publish::command())
        .subcommand(check_config::command())
        .subcommand(end_sessions::command())
        .subcommand(backup::command())
        .subcommand(restore::command())
        .subcommand(completions::command())
        .subcommand(tools::command())
        .subcommand(read::command())
        .subcommand(shell::commands::call())
        .subcommands(shell::commands::short_forms())
}

async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    match matches.subcommand() {
        None | Some((serve::NAME, _)) => serve::run(matches).await,
        Some((mcp::NAME, matches)) => mcp::run(matches).await,
        Some((doctor::NAME, matches)) => doctor::run(matches).await,
        Some((publish::NAME, matches)) => publish::run(matches).await,
        Some((check_config::NAME, _)) => check_config::run(),
        Some((end_sessions::NAME, arguments)) => end_sessions::run(arguments).await,
        Some((backup::NAME, arguments)) => backup::run(arguments).await,
        Some((restore::NAME, arguments)) => restore::run(arguments).await,
        Some((completions::NAME, matches)) => completions::run(matches),
        Some((tools::NAME, matches)) => tools::run(matches).await,
        Some((read::NAME, matches)) => read::run(matches).await,
        Some((name, _)) => match shell::commands::chosen(matches) {
            Some((tool, matches)) => shell::run(tool, matches).await,
            None => Err(Exit::usage(format!("there is no command {name}"))),
        },
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let matches = (command().try_get_matches()).unwrap_or_else(|error| briefly(error).exit());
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

/// Most tools begin alike, so clap suggests dozens for a misspelt one, with the likeliest last.
fn briefly(mut error: clap::Error) -> clap::Error {
    if let Some(ContextValue::Strings(names)) = error.get(ContextKind::SuggestedSubcommand) {
        let likeliest = names.iter().rev().take(3).cloned().collect();
        error.insert(
            ContextKind::SuggestedSubcommand,
            ContextValue::Strings(likeliest),
        );
    }
    error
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

/// The settings for a command that serves, whose log is told what was passed over.
fn start_log(log_file: fn(&Settings) -> Option<&Path>) -> Result<Loaded, Exit> {
    let loaded = Settings::load()?;
    logging::start(loaded.settings.log_level, log_file(&loaded.settings))?;
    for problem in &loaded.warnings {
        tracing::warn!(problem, "setting ignored");
    }
    Ok(loaded)
}

/// Settings shared with a container may send the log to standard output, which a protocol or an answer needs for itself.
pub(crate) fn log_file_beside_stdout(settings: &Settings) -> Option<&Path> {
    let is_stdout = |path: &Path| {
        matches!(
            path.to_str(),
            Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1")
        )
    };
    settings.log_file.as_deref().filter(|path| !is_stdout(path))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_commands_are_consistent() {
        super::command().debug_assert();
    }
}
