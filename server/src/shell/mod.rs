//! Every tool as a command. It all goes by the registry's entries, but for the two
//! commands that make several calls: `follow` and `freeze`.

mod arguments;
mod backend;
pub(crate) mod commands;
mod confirm;
pub(crate) mod draw;
mod files;
mod follow;
mod freeze;
pub(crate) mod identity;
pub(crate) mod output;
mod spelling;
pub(crate) mod wait;

use clap::ArgMatches;
use forgeline_registry::model::Tool;
use serde_json::Value;

pub(crate) use self::backend::Backend;
use self::identity::Identity;
use crate::cli::{self, Exit, Status, flags};

/// Calls `tool` with the arguments of its command, and prints the answer.
pub(crate) async fn run(tool: &'static Tool, matches: &ArgMatches) -> Result<(), Exit> {
    let result = call(tool, matches).await;
    result.map_err(|exit| exit.reworded(|message| spelling::in_shell_terms(tool, message)))
}

async fn call(tool: &'static Tool, matches: &ArgMatches) -> Result<(), Exit> {
    let identity = Identity::chosen(matches)?;
    let settings = cli::load_settings()?;
    let arguments = arguments::of(tool, matches)?;
    if tool.writes()
        && let Some(file) = cli::log_file_beside_stdout(&settings)
    {
        crate::logging::start(settings.log_level, Some(file))?;
    }
    let backend = Backend::open(identity, settings, Some(tool)).await?;

    if follow::is_wait(tool) {
        return follow::wait(&backend, matches, arguments).await;
    }
    if let Some(choice) = freeze::Choice::of(tool, matches, &arguments)? {
        return freeze::each(&backend, tool, matches, arguments, choice).await;
    }
    let rehearsal = arguments.get("dry_run") == Some(&Value::Bool(true));
    if tool.destructive && !rehearsal && !matches.get_flag(flags::YES) {
        confirm::ask(&backend, tool, &arguments).await?;
    }
    let answer = match tool.writes() && !rehearsal {
        true => wait::for_write(&backend, tool, arguments.clone()).await?,
        false => wait::for_read(&backend, tool, arguments.clone()).await?,
    };
    if !rehearsal && follow::is_asked(tool, matches) {
        return follow::after_write(&backend, matches, &answer).await;
    }
    output::answer(matches, &answer, |width| {
        draw::answer(tool, &arguments, &answer, width)
    })?;

    if rehearsal && answer.get("refusal").is_some() {
        Err(Exit::quiet(Status::Refused as u8))
    } else if tool.writes() && answer["ok"] == false {
        Err(Exit::quiet(Status::Unconfirmed as u8))
    } else {
        Ok(())
    }
}
