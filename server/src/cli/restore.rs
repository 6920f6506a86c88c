//! `forgeline restore`.

use std::io::Write;
use std::path::PathBuf;

use chrono::Utc;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::Exit;
use super::backup::open_store;
use crate::account::backup::{self, Key};
use crate::account::store::IfAbsent;

pub const NAME: &str = "restore";

#[derive(Args)]
struct Arguments {
    /// The file that `forgeline backup` wrote
    file: PathBuf,
    /// A file that holds an age secret key, as age-keygen writes it
    #[arg(
        short,
        long,
        value_name = "FILE",
        required_unless_present = "passphrase_file"
    )]
    identity: Option<PathBuf>,
    /// A file that holds the backup's passphrase
    #[arg(long, value_name = "FILE", conflicts_with = "identity")]
    passphrase_file: Option<PathBuf>,
    /// Discard what the database holds
    #[arg(long)]
    replace: bool,
}

pub fn command() -> Command {
    Arguments::augment_args(Command::new(NAME))
        .about("Fill the account database from a backup, with every session ended")
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    let arguments = Arguments::from_arg_matches(matches).map_err(Exit::usage)?;
    let key = match (&arguments.identity, &arguments.passphrase_file) {
        (Some(file), _) => Key::from_identity(file),
        (None, Some(file)) => Key::from_passphrase(file),
        (None, None) => return Err(Exit::usage("give --identity or --passphrase-file")),
    };
    // The whole file is read first, so that a bad one does not so much as create the database.
    let snapshot =
        backup::read(&key.map_err(Exit::usage)?, &arguments.file).map_err(Exit::failure)?;
    let report = format!(
        "Restored {} ({snapshot}). Every session, credential and connected app in it has ended.",
        arguments.file.display()
    );
    let store = open_store(IfAbsent::Create).await?;
    store
        .restore(snapshot, arguments.replace, Utc::now())
        .await
        .map_err(Exit::failure)?;
    writeln!(std::io::stdout(), "{report}").map_err(Exit::failure)
}
