//! The shell's commands, in a pipe and at a terminal; the relay; the demo and the packages.

mod arguments;
mod commands;
mod demo;
mod over_time;
mod packaging;
mod relay;
mod scripts;
mod tokens;

// These take util-linux's `script` for their pseudo-terminal.
#[cfg(target_os = "linux")]
mod drawings;
#[cfg(target_os = "linux")]
mod interaction;
#[cfg(target_os = "linux")]
mod terminal;

use forgeline_test_support::replay::{Replay, Reply};
use serde_json::Value;

use crate::harness::{Launch, Output};

/// The recorded incidents, and the settings of an administrator of both servers.
struct Incidents {
    gocd: Replay,
    forgejo: Replay,
    launch: Launch,
}

impl Incidents {
    fn start() -> Self {
        let (gocd, forgejo) = (Replay::gocd(), Replay::forgejo());
        let launch = Launch::both(gocd.url(), forgejo.url())
            .env("FORGEJO_HOST_ALIASES", "forge.example.com")
            .env("GOCD_TOKEN", gocd.token("admin"))
            .env("FORGEJO_TOKEN", forgejo.token("dev1"));
        Self {
            gocd,
            forgejo,
            launch,
        }
    }

    fn accept_deletion(&self) {
        let deleted = Reply::recorded("gocd/25.4.0/pipeline-config/delete");
        self.gocd
            .script("DELETE /go/api/admin/pipelines/*", deleted);
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// The JSON of a command that succeeded.
#[track_caller]
fn answer(output: Output) -> Value {
    assert_eq!((output.status, &*output.stderr), (0, ""), "{output:?}");
    serde_json::from_str(&output.stdout).unwrap()
}

#[track_caller]
fn assert_fails(output: Output, status: i32, reason: &str) {
    assert!(
        output.status == status && output.stderr.contains(reason) && output.stdout.is_empty(),
        "expected {status} with {reason:?}: {output:?}"
    );
}
