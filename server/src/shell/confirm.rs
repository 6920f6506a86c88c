//! The question before a destructive command.

use std::fs::File;
use std::io::{BufRead, BufReader};

use console::Term;
use forgeline_registry::Failure;
use forgeline_registry::model::Tool;
use serde_json::{Map, Value};

use super::{Backend, draw, output, wait};
use crate::cli::Exit;

/// Standard input may be carrying a token or a file.
const KEYBOARD: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Rehearses the call, so that nobody is asked about one that cannot work, and shows what it would send.
pub(super) async fn ask(
    backend: &Backend,
    tool: &'static Tool,
    arguments: &Map<String, Value>,
) -> Result<(), Exit> {
    let mut rehearsal = arguments.clone();
    rehearsal.insert("dry_run".to_owned(), true.into());
    let preview = wait::for_read(backend, tool, rehearsal).await?;
    if let Some(refusal) = preview["refusal"].as_str() {
        return Err(Failure::refused(refusal).into());
    }

    let screen = Term::stderr();
    let Some(keyboard) = File::open(KEYBOARD).ok().filter(|_| screen.is_term()) else {
        return Err(Exit::usage(format!(
            "`{}` is destructive, and there is no terminal to ask at. Nothing was changed. Add --yes, or --dry-run to see what it would do.",
            tool.name
        )));
    };
    let mut lines = draw::preview(&preview, output::width(&screen));
    lines.push(format!("{}? [y/N] ", tool.title));
    screen.write_str(&lines.join("\n")).map_err(Exit::failure)?;
    let mut reply = String::new();
    BufReader::new(keyboard)
        .read_line(&mut reply)
        .map_err(Exit::failure)?;
    match reply.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Failure::refused("Not confirmed, so nothing was changed.").into()),
    }
}
