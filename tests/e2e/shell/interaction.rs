//! A person at the keyboard: questions, secrets, the spinner and Ctrl-C.

use std::time::Duration;

use forgeline_test_support::replay::Reply;

use super::Incidents;
use super::terminal::Terminal;
use crate::harness::{Launch, PATIENCE, Stub, eventually};

const CTRL_C: &str = "\u{3}";

#[tokio::test]
async fn a_destructive_command_shows_its_request_and_runs_only_on_yes() {
    let world = Incidents::start();
    world.accept_deletion();
    let delete = "forgeline pipeline delete soak";
    // The answer comes from the keyboard even while standard input carries the token.
    let piped = format!("echo $GOCD_TOKEN | {delete} --token-stdin");
    for (line, keys, status, writes) in [
        (delete, "\n", 3, 0),
        (delete, "n\n", 3, 0),
        (delete, "\u{4}", 3, 0),
        (delete, CTRL_C, 130, 0),
        (&piped, "Y\n", 0, 1),
    ] {
        let mut terminal = Terminal::open(&world.launch, 100, line);
        terminal.wait_for("Delete a pipeline? [y/N] ").await;
        let screen = terminal.press(keys).await.end().await;
        screen.line_with("Would send DELETE /go/api/admin/pipelines/soak");
        assert_eq!(
            (screen.status, world.gocd.writes().len()),
            (status, writes),
            "{keys:?}"
        );
    }
}

#[tokio::test]
async fn nobody_is_asked_about_a_command_that_would_be_refused() {
    let world = Incidents::start();
    let launch = world.launch.clone().env("POLICY", "pipeline:soak=readonly");
    let line = "forgeline pipeline delete soak";
    let screen = Terminal::open(&launch, 100, line).end().await;
    assert!(
        screen.status == 3 && !screen.raw.contains("[y/N]"),
        "{screen:?}"
    );
}

#[tokio::test]
async fn a_token_is_asked_for_at_a_terminal() {
    let world = Incidents::start();
    let mut terminal = Terminal::open(&world.launch, 100, "forgeline whoami --token-stdin");
    terminal.wait_for("GoCD token: ").await;
    let keys = format!("{}\n", world.gocd.token("viewer"));
    let screen = terminal.press_until(&keys, "login").await.end().await;
    assert!(screen.line_with("login").ends_with("login viewer"));
}

#[tokio::test]
async fn a_wait_shows_a_spinner_and_clears_it() {
    let gocd = Stub::start();
    let launch = Launch::gocd(&gocd.url).env("GOCD_TOKEN", "token-dev1");
    let mut terminal = Terminal::open(&launch, 100, "forgeline pipeline status held");
    terminal.wait_for("⠉").await;
    gocd.release();
    let screen = terminal.end().await;
    let (_, after_clearing) = screen.raw.rsplit_once("\u{1b}[2K").unwrap();
    assert!(
        console::strip_ansi_codes(after_clearing).starts_with("paused"),
        "{screen:?}"
    );
}

#[tokio::test]
async fn ctrl_c_waits_for_a_write_that_is_out_and_a_second_says_its_outcome_is_unknown() {
    let world = Incidents::start();
    let slow =
        Reply::recorded("gocd/25.4.0/pipelines/pause").after(PATIENCE + Duration::from_secs(1));
    world.gocd.script("POST /go/api/pipelines/soak/pause", slow);
    let launch = world.launch.clone().env("GOCD_REQUEST_TIMEOUT", "0");
    let mut terminal = Terminal::open(&launch, 100, "forgeline pipeline pause soak --cause x");
    eventually("the write", async || world.gocd.writes().pop()).await;
    terminal.press(CTRL_C).await.wait_for("Ctrl-C again").await;
    let screen = terminal.press(CTRL_C).await.end().await;
    assert!(
        screen.status == 130 && screen.raw.contains("may have been applied"),
        "{screen:?}"
    );
}
