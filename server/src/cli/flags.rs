//! The flags that may stand before or after any command.

use clap::{Arg, ArgAction, ArgMatches};

use super::Exit;

pub const JSON: &str = "json";
pub const YES: &str = "yes";
pub const TOKEN_STDIN: &str = "token-stdin";
pub const API_TOKEN_STDIN: &str = "api-token-stdin";

pub fn all() -> [Arg; 4] {
    let flag = |name: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .help(help)
            .action(ArgAction::SetTrue)
            .global(true)
            .help_heading("Shell options")
    };
    [
        flag(JSON, "Print JSON at a terminal too; a pipe always gets it"),
        flag(YES, "Run a destructive command without asking").short('y'),
        flag(
            TOKEN_STDIN,
            "Read the token of the command's service from standard input",
        ),
        flag(
            API_TOKEN_STDIN,
            "Read a credential from standard input, and relay to FORGELINE_URL",
        ),
    ]
}

/// The flag that gives standard input to a token, if there is one.
pub fn stdin_flag(matches: &ArgMatches) -> Option<&'static str> {
    [TOKEN_STDIN, API_TOKEN_STDIN]
        .into_iter()
        .find(|flag| matches.get_flag(flag))
}

pub fn refuse_stdin(matches: &ArgMatches, why: &str) -> Result<(), Exit> {
    stdin_flag(matches).map_or(Ok(()), |flag| {
        Err(Exit::usage(format!("--{flag} cannot be used here: {why}")))
    })
}
