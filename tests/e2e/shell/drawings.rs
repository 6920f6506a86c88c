//! What a terminal is shown, on the recorded incidents.

use console::measure_text_width;
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::Incidents;
use super::terminal::{Screen, Terminal};

#[tokio::test]
async fn a_list_is_a_table_that_fits_and_json_is_there_on_request() {
    let world = Incidents::start();
    let screen = Screen::of(&world.launch, 70, "repo commits acme/shop").await;
    assert_eq!(screen.line_with("SHA"), "SHA AUTHOR COMMITTED AT MESSAGE");
    assert!(
        screen
            .text()
            .lines()
            .all(|line| measure_text_width(line) <= 70),
        "{screen:?}"
    );

    let screen = Screen::of(&world.launch, 70, "whoami --json").await;
    assert_eq!(
        serde_json::from_str::<Value>(&screen.raw).unwrap()["login"],
        "admin"
    );
}

#[tokio::test]
async fn history_is_coloured_stage_bars_and_plain_under_no_color() {
    let world = Incidents::start();
    let screen = Screen::of(&world.launch, 120, "pipeline history shop-build").await;
    assert!(screen.line_with("failed").contains("✗ test · package"));
    assert!(screen.line_with("passed").contains("✓ test ✓ package"));
    for red_or_green in [
        "\u{1b}[31m\u{1b}[7m ✗ test ",
        "\u{1b}[32m\u{1b}[7m ✓ package ",
    ] {
        assert!(screen.raw.contains(red_or_green), "{screen:?}");
    }
    let launch = world.launch.clone().env("NO_COLOR", "1");
    let plain = Screen::of(&launch, 120, "pipeline history shop-build").await;
    assert!(
        !plain.raw.contains('\u{1b}') && plain.raw.contains("✗ test"),
        "{plain:?}"
    );
}

#[tokio::test]
async fn the_overview_has_a_bar_for_each_pipeline() {
    let world = Incidents::start();
    let screen = Screen::of(&world.launch, 160, "overview").await;
    assert!(
        screen
            .line_with("✗ test")
            .starts_with("shop-build 4 failed")
    );
    screen.line_with("win-01");
}

#[tokio::test]
async fn a_trace_is_a_tree_of_pipelines() {
    let world = Incidents::start();
    let screen = Screen::of(&world.launch, 100, "trace acme/shop --number 1").await;
    assert!(screen.line_with("─ shop-staging").contains("passed"));
    assert!(screen.line_with("└─ shop-prod").contains("waiting"));
    let text = screen.text();
    let depth = |name: &str| {
        text.lines()
            .find_map(|line| Some(line.split_once(name)?.0.chars().count()))
    };
    assert!(depth("─ shop-prod") > depth("─ shop-staging"), "{text}");
}

#[tokio::test]
async fn a_question_leads_with_its_verdict_and_every_command_it_offers_runs() {
    let world = Incidents::start();
    for (question, start) in [
        ("diagnose shop-build", "shop-build"),
        ("pipeline history nightly-report", "COUNTER"),
    ] {
        let text = Screen::of(&world.launch, 100, question).await.text();
        assert!(text.lines().next().unwrap().contains(start), "{text}");
        let offered = text
            .lines()
            .filter_map(|line| line.strip_prefix("  forgeline "));
        let offered: Vec<&str> = offered.collect();
        assert!(!offered.is_empty(), "{text}");
        for command in offered {
            Screen::of(&world.launch, 100, command).await;
        }
    }
}

#[tokio::test]
async fn what_could_not_be_checked_is_shown() {
    let world = Incidents::start();
    let launch = world.launch.clone().env("FORGEJO_TOKEN", "revoked");
    let screen = Screen::of(&launch, 400, "diagnose shop-build").await;
    assert!(
        screen
            .line_with("Forgejo refused the token")
            .starts_with("! Not checked: ")
    );
}

#[tokio::test]
async fn no_escape_sequence_from_upstream_reaches_the_terminal() {
    let world = Incidents::start();
    let hostile = "a\u{1b}]52;c;eA==\u{7}\u{1b}[2J\rb\u{9b}1m";
    let status =
        json!({ "paused": true, "paused_cause": hostile, "locked": false, "schedulable": false });
    let route = "GET /go/api/pipelines/soak/status";
    world.gocd.script(route, Reply::json(200, status));
    world
        .gocd
        .script(route, Reply::json(403, json!({ "message": hostile })));
    let launch = world
        .launch
        .clone()
        .env("NO_COLOR", "1")
        .env("UPSTREAM_RETRIES", "0");
    // A dumb terminal gets no spinner, whose own sequences would be in the way.
    for (line, shown) in [
        ("pipeline status soak", "a⟦U+001B⟧]52"),
        ("pipeline status soak", "403"),
        (
            "pipeline pause soak --dry-run --cause \"$(printf 'a\\033[2J')\"",
            "a⟦U+001B⟧[2J",
        ),
    ] {
        let line = format!("export TERM=dumb; forgeline {line}");
        let raw = Terminal::open(&launch, 100, &line).end().await.raw;
        let steers = |letter: char| letter.is_control() && letter != '\n';
        assert!(raw.contains(shown) && !raw.contains(steers), "{raw:?}");
    }
}
