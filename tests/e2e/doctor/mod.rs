//! `forgeline doctor`, against recorded servers and a real forge.

mod forgejo;
mod gocd;
mod rehearsal;

use forgeline_test_support::replay::Replay;

use crate::harness::{Launch, Output};

/// The recorded GoCD, whose recordings do not cover every sample.
fn recorded_gocd() -> Replay {
    let gocd = Replay::gocd();
    gocd.allow_unrecorded();
    gocd
}

fn as_user(gocd: &Replay, user: &str) -> Launch {
    Launch::gocd(gocd.url()).env("GOCD_TOKEN", gocd.token(user))
}

#[track_caller]
fn assert_report(output: &Output, status: i32, parts: &[&str]) {
    let Output { stdout, stderr, .. } = output;
    assert_eq!(output.status, status, "{stdout}{stderr}");
    for part in parts {
        assert!(stdout.contains(part), "no {part:?} in:\n{stdout}");
    }
}
