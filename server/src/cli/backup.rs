//! `forgeline backup`.

use std::io::Write;
use std::path::PathBuf;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::{Exit, load_settings};
use crate::account::backup::{self, Lock};
use crate::account::store::{IfAbsent, Store};

pub const NAME: &str = "backup";

#[derive(Args)]
struct Arguments {
    /// The file to write, which must not exist
    file: PathBuf,
    /// An age public key (age1...) that can open the backup; may be repeated
    #[arg(
        short,
        long,
        value_name = "KEY",
        required_unless_present = "passphrase_file"
    )]
    recipient: Vec<String>,
    /// A file that holds a passphrase, in place of keys
    #[arg(long, value_name = "FILE", conflicts_with = "recipient")]
    passphrase_file: Option<PathBuf>,
}

pub fn command() -> Command {
    Arguments::augment_args(Command::new(NAME))
        .about("Write the account database to an age-encrypted file")
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    let arguments = Arguments::from_arg_matches(matches).map_err(Exit::usage)?;
    let lock = match &arguments.passphrase_file {
        Some(file) => Lock::for_passphrase(file),
        None => Lock::for_recipients(&arguments.recipient),
    };
    let lock = lock.map_err(Exit::usage)?;
    let snapshot = open_store(IfAbsent::Fail)
        .await?
        .snapshot()
        .await
        .map_err(Exit::failure)?;
    backup::write(&snapshot, &lock, &arguments.file).map_err(Exit::failure)?;
    writeln!(
        std::io::stdout(),
        "Wrote {} ({snapshot}).",
        arguments.file.display()
    )
    .map_err(Exit::failure)
}

/// The store that the settings name. Neither GoCD nor Forgejo need be set, or up.
pub(super) async fn open_store(if_absent: IfAbsent) -> Result<Store, Exit> {
    let url = load_settings()?.account_database_url.ok_or_else(|| {
        Exit::usage("set ACCOUNT_DATABASE_URL to the account database, as in sqlite:///var/lib/forgeline/accounts.db")
    })?;
    Store::open(url.expose(), if_absent)
        .await
        .map_err(Exit::failure)
}
