//! `forgeline tools`.

use clap::{Arg, ArgAction, ArgMatches, Command};
use forgeline_registry::{Listed, Options, Registry, Selection};
use serde_json::{Value, json};

use super::Exit;
use crate::shell::identity::Identity;
use crate::shell::{Backend, draw, output, wait};

pub const NAME: &str = "tools";
const SELECTION: &str = "SELECTION";
const AVAILABLE: &str = "available";
const COLUMNS: &[&str] = &["name", "command", "tier", "group", "title"];

pub fn command() -> Command {
    Command::new(NAME)
        .about("List the tools, with their short forms; as JSON, with their schemas")
        .arg(
            Arg::new(SELECTION)
                .value_parser(str::parse::<Selection>)
                .help("Names, groups or globs, separated by commas, as in the TOOLS setting"),
        )
        .arg(
            Arg::new(AVAILABLE)
                .long(AVAILABLE)
                .action(ArgAction::SetTrue)
                .help("Only those that your settings and tokens allow; implied by a credential"),
        )
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    let identity = Identity::chosen(matches)?;
    let registry = Registry::new(Options::default());
    let mut tools: Vec<&Listed> = registry.all().iter().collect();
    if let Some(selection) = matches.get_one::<Selection>(SELECTION) {
        tools.retain(|listed| selection.admits(listed.tool));
    }
    if matches.get_flag(AVAILABLE) || matches!(identity, Identity::Credential(_)) {
        let backend = Backend::open(identity, super::load_settings()?, None).await?;
        let names = wait::spinning(backend.list()).await?;
        tools.retain(|listed| names.iter().any(|name| name == listed.tool.name));
    }
    tools.sort_by_key(|listed| listed.tool.groups.first());
    let rows: Vec<Value> = tools.into_iter().map(row).collect();
    output::answer(matches, &json!({ "tools": rows }), |width| {
        draw::table(&rows, COLUMNS, width)
    })
}

fn row(listed: &Listed) -> Value {
    let mut row = json!(listed.described());
    row["command"] = listed.tool.shell.command.into();
    row["tier"] = listed.tool.tier.as_str().into();
    row["group"] = listed.tool.groups.first().copied().into();
    row
}
