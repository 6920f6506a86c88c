//! `forgeline doctor`.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command};
use forgeline_registry::TOOLS;
use forgeline_sdk::Service;
use indicatif::ProgressBar;

use super::{Exit, flags};
use crate::auth::{Tokens, Upstreams};
use crate::doctor::{Doctor, Lists, Server};
use crate::shell::output;

pub const NAME: &str = "doctor";

pub fn command() -> Command {
    let all = Arg::new("all")
        .long("all")
        .action(ArgAction::SetTrue)
        .help("Print every name in long lists");
    Command::new(NAME)
        .about("Check, with reads only, that this build fits the servers")
        .after_help("Tokens come from GOCD_TOKEN and FORGEJO_TOKEN. Exit status: 0 no check failed; 1 one did; 2 bad settings.")
        .arg(all)
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    flags::refuse_stdin(matches, "the doctor reads GOCD_TOKEN and FORGEJO_TOKEN")?;
    let settings = super::load_settings()?;
    let upstreams = Upstreams::new(&settings, None)?;
    let tokens = Tokens::from_env()?;
    let server = |service, token| {
        let connection = upstreams.get(service)?.connection().clone();
        Some(Server { connection, token })
    };
    let spinner = std::io::stderr()
        .is_terminal()
        .then(ProgressBar::new_spinner);
    if let Some(spinner) = &spinner {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    let doctor = Doctor {
        tools: tools_by_operation(),
        forge_aliases: &settings.forgejo_host_aliases,
        may_read: forgeline_registry::may_read,
        lists: if matches.get_flag("all") {
            Lists::Whole
        } else {
            Lists::Short
        },
        progress: &|step| match &spinner {
            Some(spinner) => spinner.set_message(step.to_owned()),
            None => drop(writeln!(std::io::stderr(), "{step}")),
        },
    };
    let report = doctor
        .examine(
            server(Service::Gocd, tokens.gocd),
            server(Service::Forgejo, tokens.forgejo),
        )
        .await;
    if let Some(spinner) = &spinner {
        spinner.finish_and_clear();
    }
    output::print(report.to_string().as_bytes())?;
    if report.is_healthy() {
        Ok(())
    } else {
        Err(Exit::quiet(1))
    }
}

fn tools_by_operation() -> BTreeMap<&'static str, Vec<&'static str>> {
    let mut tools: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for tool in TOOLS {
        for operation in tool.operations {
            tools.entry(*operation).or_default().push(tool.name);
        }
    }
    tools
}
