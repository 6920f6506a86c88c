//! `forgeline end-sessions`.

use std::io::Write;

use chrono::Utc;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::Exit;
use super::backup::open_store;
use crate::account::store::{Ended, IfAbsent};

pub const NAME: &str = "end-sessions";

#[derive(Args)]
struct Arguments {
    /// The user's login, as the account page shows it
    login: String,
}

pub fn command() -> Command {
    Arguments::augment_args(Command::new(NAME))
        .about("End all of one user's sessions, credentials and connected apps, on every replica")
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    let Arguments { login } = Arguments::from_arg_matches(matches).map_err(Exit::usage)?;
    let store = open_store(IfAbsent::Fail).await?;
    let Ended {
        sessions,
        credentials,
        apps,
    } = store
        .end_all_sessions(&login, Utc::now())
        .await
        .map_err(Exit::failure)?;
    writeln!(
        std::io::stdout(),
        "Ended for {login} (sessions: {sessions}, credentials: {credentials}, apps: {apps})."
    )
    .map_err(Exit::failure)
}
