//! Where a command's token comes from, and where it goes.

use std::process::Stdio;

use super::{Incidents, answer, assert_fails, words};
use crate::harness::{Launch, PATIENCE};

#[tokio::test]
async fn a_token_on_standard_input_goes_to_the_commands_service_alone() {
    let world = Incidents::start();
    let token = format!(
        "\u{feff}{}\r\nlogin: viewer\r\n",
        world.gocd.token("viewer")
    );
    let output = world
        .launch
        .run_with_input(&["whoami", "--token-stdin"], &token);
    assert_eq!(answer(output.await)["login"], "viewer");
    assert!(world.forgejo.requests().is_empty());

    world.gocd.clear_requests();
    let launch = world.launch.clone().env("FORGEJO_TOKEN", "");
    let (line, token) = (
        words("--token-stdin pr view acme/shop 3"),
        world.forgejo.token("dev1"),
    );
    assert_eq!(
        answer(launch.run_with_input(&line, &token).await)["number"],
        3
    );
    assert!(world.gocd.requests().is_empty());
}

#[tokio::test]
async fn a_token_in_the_wrong_place_is_refused_and_not_repeated() {
    let world = Incidents::start();
    let relay = Launch::default().env("FORGELINE_URL", world.gocd.url());
    for (launch, line, input, reason) in [
        (&world.launch, "whoami --token marker", "", "--token-stdin"),
        (&world.launch, "whoami --token-stdin", "\n", "empty"),
        (
            &world.launch,
            "whoami --token-stdin",
            "Bearer marker",
            "alone",
        ),
        (
            &world.launch,
            "whoami --token-stdin",
            "fl_ro_marker",
            "--api-token-stdin",
        ),
        (
            &relay,
            "whoami --api-token-stdin",
            "marker",
            "does not hold a credential",
        ),
    ] {
        let output = launch.run_with_input(&words(line), input).await;
        assert!(!output.stderr.contains("marker"), "{output:?}");
        assert_fails(output, 2, reason);
    }
    assert!(world.gocd.requests().is_empty());
}

/// Standard input stays open and empty, so a command that read it would never end.
#[tokio::test]
async fn these_are_refused_before_standard_input_is_read_or_a_request_is_made() {
    let world = Incidents::start();
    let at = |url: &str| Launch::gocd(world.gocd.url()).env("FORGELINE_URL", url);
    let plain = at(world.gocd.url());
    let with = |name, value| plain.clone().env(name, value);
    let credential = with("FORGELINE_API_TOKEN", "fl_ro_x");
    let mixed = "use one or the other";
    for (launch, line, status, reason) in [
        (
            with("GOCD_TOKEN", "x"),
            "--api-token-stdin repo list",
            2,
            mixed,
        ),
        (
            with("FORGEJO_TOKEN", "x"),
            "whoami --api-token-stdin",
            2,
            mixed,
        ),
        (
            plain.clone(),
            "--api-token-stdin whoami --token-stdin",
            2,
            mixed,
        ),
        (credential.clone(), "whoami --token-stdin", 2, mixed),
        (
            credential.clone().env("GOCD_TOKEN", "x"),
            "whoami",
            2,
            mixed,
        ),
        (credential.clone().env("GOCD_TOKEN", "x"), "mcp", 2, mixed),
        (
            plain.clone(),
            "mcp --token-stdin",
            2,
            "carries the protocol",
        ),
        (
            plain.clone(),
            "--api-token-stdin mcp",
            2,
            "carries the protocol",
        ),
        (plain.clone(), "--token-stdin", 2, "holds no token"),
        (
            plain.clone(),
            "doctor --token-stdin",
            2,
            "--token-stdin cannot be used",
        ),
        (at(""), "whoami --api-token-stdin", 2, "set FORGELINE_URL"),
        (
            at("http://forgeline.invalid"),
            "whoami --api-token-stdin",
            2,
            "https://",
        ),
        (
            plain.clone(),
            "pipeline unpause soak --api-token-stdin",
            3,
            "only reads",
        ),
    ] {
        let mut command = launch.command(&words(line));
        let command = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let _open = child.stdin.take();
        let output = tokio::time::timeout(PATIENCE, child.wait_with_output()).await;
        let output = output.expect(line).unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{line}: {stderr}");
        assert!(
            stderr.contains(reason) && output.stdout.is_empty(),
            "{line}: {stderr}"
        );
    }
    assert!(world.gocd.requests().is_empty());
}
