//! The maintainers' commands. Run them as `cargo xtask COMMAND`.

mod compare;
mod generated;
mod import;
mod json;
mod operations;
mod refresh;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};

use anyhow::{Context, Result};
use clap::Parser;

use compare::Report;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
#[command(after_help = "Exit status: 0 done; 1 a comparison needs review; 2 the command failed.")]
enum Command {
    /// Turn the document that a Forgejo serves at /swagger.v1.json into specs/forgejo/openapi.json
    ImportForgejo {
        /// The Swagger 2.0 document
        file: PathBuf,
        /// Keep upstream's summaries and descriptions, for rustdoc in a local build
        #[arg(long)]
        keep_prose: bool,
    },
    /// Report what changed between two specs, what that breaks, and which tools it touches
    CompareSpecs {
        /// A git revision; a checkout or its specs, as a folder; or an OpenAPI or Swagger file
        old: String,
        /// The same; the working tree by default
        new: Option<String>,
    },
    /// Report what agents gained or lost between two revisions
    CompareTools {
        /// A git revision, or a checkout's folder
        old: String,
        /// The same; the working tree by default
        new: Option<String>,
    },
    /// Rewrite every machine-written file
    Refresh,
    /// Record real servers' answers for the tests
    Record(Forwarded),
    /// Play random events on real servers, and judge forgeline's answers about them
    Play(Forwarded),
}

/// The arguments of a command in tests/lab, which also prints its help.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct Forwarded {
    #[arg(allow_hyphen_values = true)]
    arguments: Vec<String>,
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let checkout = checkout();
    match command {
        Command::ImportForgejo { file, keep_prose } => import::run(checkout, &file, keep_prose)?,
        Command::CompareSpecs { old, new } => {
            return print(&compare::specs::run(checkout, &old, new.as_deref())?);
        }
        Command::CompareTools { old, new } => {
            let report = compare::tools::run(checkout, &old, new.as_deref())?;
            let is_here = |side: &str| {
                Path::new(side)
                    .canonicalize()
                    .is_ok_and(|it| it == checkout)
            };
            if is_here(&old) || new.as_deref().is_none_or(is_here) {
                refresh::require_fresh_snapshots(checkout)?;
            }
            return print(&report);
        }
        Command::Refresh => refresh::run(checkout)?,
        Command::Record(forwarded) => return lab(checkout, "record", &forwarded),
        Command::Play(forwarded) => return lab(checkout, "play", &forwarded),
    }
    Ok(ExitCode::SUCCESS)
}

fn print(report: &Report) -> Result<ExitCode> {
    io::stdout().write_all(report.markdown.as_bytes())?;
    Ok(ExitCode::from(u8::from(report.needs_review)))
}

fn lab(checkout: &Path, command: &str, forwarded: &Forwarded) -> Result<ExitCode> {
    let status = cargo()
        .args(["run", "--quiet", "--manifest-path"])
        .arg(checkout.join("tests/lab/Cargo.toml"))
        .args(["--", command])
        .args(&forwarded.arguments)
        .status()
        .context("cannot run cargo")?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok(ExitCode::from(code.unwrap_or(2)))
}

fn cargo() -> process::Command {
    // `cargo run` sets these. Build scripts watch them, so with them most crates would compile again.
    let inherited = std::env::vars_os().filter(|(name, _)| {
        let name = name.to_string_lossy();
        !name.starts_with("CARGO_PKG_") && !name.starts_with("CARGO_MANIFEST_")
    });
    let mut cargo = process::Command::new(env!("CARGO"));
    cargo.env_clear().envs(inherited);
    cargo
}

/// The root of the workspace.
fn checkout() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.ancestors().nth(2).unwrap_or(package)
}
