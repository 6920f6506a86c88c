//! `forgeline doctor`, against recorded servers and a real forge.

mod forgejo;
mod gocd;
mod rehearsal;

use forgeline_test_support::replay::{Replay, Reply};

use crate::harness::{Launch, Output};

/// The recorded GoCD, whose recordings do not cover every sample.
fn recorded_gocd() -> Replay {
    let gocd = Replay::gocd();
    gocd.allow_unrecorded();
    gocd
}

/// Has the recorded GoCD send the key `old` as `new`, wherever the reply for `path` has it.
fn rename_in(gocd: &Replay, path: &str, old: &str, new: &str) {
    let reply = Reply::edited(&format!("incidents/gocd GET {path} as admin"), |reply| {
        let (text, old) = (reply.to_string(), format!("\"{old}\":"));
        assert!(text.contains(&old), "{path} has no {old}");
        *reply = serde_json::from_str(&text.replace(&old, &format!("\"{new}\":"))).unwrap();
    });
    gocd.always(&format!("GET {path}"), reply);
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
