//! The maintainers' commands. Run them as `cargo xtask COMMAND`.

mod import;
mod json;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Command {
    /// Turn the document that a Forgejo serves at /swagger.v1.json into specs/forgejo/openapi.json
    ImportForgejo {
        /// The Swagger 2.0 document
        file: PathBuf,
        /// Keep upstream's summaries and descriptions, for rustdoc in a local build
        #[arg(long)]
        keep_prose: bool,
    },
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::ImportForgejo { file, keep_prose } => import::run(checkout(), &file, keep_prose)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The root of the workspace.
fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap_or(package)
}
