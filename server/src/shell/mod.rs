//! Every tool as a command. Nothing here knows any one tool: it all goes by the registry's entries.

mod arguments;
mod backend;
pub(crate) mod commands;
mod confirm;
pub(crate) mod draw;
mod files;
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
    let identity = Identity::chosen(matches)?;
    let settings = cli::load_settings()?;
    let arguments = arguments::of(tool, matches)?;
    if tool.writes()
        && let Some(file) = cli::log_file_beside_stdout(&settings)
    {
        crate::logging::start(settings.log_level, Some(file))?;
    }
    let backend = Backend::open(identity, settings, Some(tool)).await?;

    let rehearsal = arguments.get("dry_run") == Some(&Value::Bool(true));
    if tool.destructive && !rehearsal && !matches.get_flag(flags::YES) {
        confirm::ask(&backend, tool, &arguments).await?;
    }
    let answer = match tool.writes() && !rehearsal {
        true => wait::for_write(&backend, tool, arguments.clone()).await?,
        false => wait::for_read(&backend, tool, arguments.clone()).await?,
    };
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
