//! Rewrites the machine-written files, or checks the tools' snapshots, with as little compiling as that takes.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::generated;

pub fn run(checkout: &Path) -> Result<()> {
    generated::write(checkout)?;
    let status = cargo_test(checkout)
        .args(["--test", "tools", "--test", "settings_page", "_fresh"])
        .env("FORGELINE_REFRESH", "1")
        .status()
        .context("cannot run cargo")?;
    ensure!(status.success(), "some files were not rewritten; see above");
    Ok(())
}

/// Only a build shows what a function's answer holds, so this compiles the registry if it has changed.
pub fn require_fresh_snapshots(checkout: &Path) -> Result<()> {
    let status = cargo_test(checkout)
        .args(["--quiet", "--test", "tools", "tool_snapshots_are_fresh"])
        .stdout(Stdio::null())
        .status()
        .context("cannot run cargo")?;
    ensure!(
        status.success(),
        "the working tree's snapshots are stale, or it does not build; run `cargo xtask refresh`"
    );
    Ok(())
}

/// `--workspace` keeps the features, and so the compiled SDK, of an ordinary test run.
fn cargo_test(checkout: &Path) -> Command {
    let mut cargo = crate::cargo();
    cargo.env_remove("FORGELINE_REFRESH");
    cargo.args(["test", "--workspace"]).current_dir(checkout);
    cargo
}
