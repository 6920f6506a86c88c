//! `forgeline completions`.

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;

use super::Exit;
use crate::shell::output;

pub const NAME: &str = "completions";
const SHELL: &str = "SHELL";

pub fn command() -> Command {
    Command::new(NAME)
        .about("Print a shell's completion script")
        .arg(
            Arg::new(SHELL)
                .required(true)
                .value_parser(value_parser!(Shell)),
        )
}

pub fn run(matches: &ArgMatches) -> Result<(), Exit> {
    // Through a buffer, since clap_complete panics on a closed pipe.
    let mut script = Vec::new();
    if let Some(shell) = matches.get_one::<Shell>(SHELL) {
        clap_complete::generate(*shell, &mut super::command(), "forgeline", &mut script);
    }
    output::print(&script)
}
