//! `cargo xtask record` and `cargo xtask play`. They are a crate of their own so that the other
//! commands build without an HTTP stack. Neither uses the SDK or the registry.

mod forgeline;
mod play;
mod record;
mod server;

use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", after_help = server::VARIABLES)]
enum Command {
    /// Record real servers' answers for the tests
    #[command(after_help = server::VARIABLES)]
    Record(record::Arguments),
    /// Play random events on real servers, and judge forgeline's answers about them
    #[command(after_help = server::VARIABLES)]
    Play(play::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Record(arguments) => record::run(&arguments).map(|()| ExitCode::SUCCESS),
        Command::Play(arguments) => play::run(&arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
