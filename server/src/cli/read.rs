//! `forgeline read`.

use clap::{Arg, ArgMatches, Command};
use forgeline_registry::{Failure, RESOURCES};

use super::Exit;
use crate::shell::identity::Identity;
use crate::shell::{Backend, commands, draw, output, wait};

pub const NAME: &str = "read";
const URI: &str = "URI";

pub fn command() -> Command {
    Command::new(NAME)
        .about("Print an MCP resource as JSON")
        .arg(Arg::new(URI).required(true).help(known_uris()))
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    let identity = Identity::chosen(matches)?;
    let uri = matches.get_one::<String>(URI).map_or("", String::as_str);
    let resource = RESOURCES.iter().find(|resource| resource.has(uri));
    let tool = resource.and_then(|resource| commands::tool_named(resource.tool));
    let tool = tool.ok_or_else(|| {
        Failure::not_found(format!("There is no such resource. {}", known_uris()))
    })?;
    let backend = Backend::open(identity, super::load_settings()?, Some(tool)).await?;
    let content = wait::spinning(backend.read(uri)).await?;
    output::print(format!("{}\n", draw::json(&content)).as_bytes())
}

fn known_uris() -> String {
    let uris: Vec<&str> = RESOURCES.iter().map(|resource| resource.uri).collect();
    format!("Give one of {}", uris.join(", "))
}
