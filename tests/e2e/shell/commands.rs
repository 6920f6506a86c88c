//! What a script sees: JSON, exit statuses, and the commands around the tools.

use std::process::Stdio;

use forgeline_registry::TOOLS;
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{Incidents, answer, assert_fails, words};
use crate::harness::{ClosedPort, Launch};

#[tokio::test]
async fn both_forms_give_a_pipe_what_an_mcp_client_gets() {
    let world = Incidents::start();
    let (client, _log) = world.launch.stdio().await;
    let arguments = json!({ "repository": "acme/shop", "number": 3 });
    let expected = client.call("forgejo_pr_view", arguments).await.unwrap();
    assert_eq!(expected["author"], "dev3");
    for line in [
        "pr view acme/shop 3",
        "--json pr view acme/shop 3",
        "call forgejo_pr_view --repository acme/shop --number=3",
        r#"call forgejo_pr_view --number 3 --arguments {"repository":"acme/shop","number":1}"#,
    ] {
        let output = world.launch.run(&words(line)).await;
        assert_eq!(answer(output), expected, "{line}");
    }
}

#[tokio::test]
async fn each_kind_of_failure_has_its_own_status() {
    let world = Incidents::start();
    let closed = ClosedPort::default();
    let with = |name, value: &str| world.launch.clone().env(name, value);
    let status = "pipeline status shop-build";
    let pause = "pipeline pause shop-build --cause x";
    for (launch, line, status, reason) in [
        (world.launch.clone(), "pipeline status", 2, "<NAME>"),
        (
            world.launch.clone(),
            "call get_pipline_status",
            2,
            "get_pipeline_status",
        ),
        (
            world.launch.clone(),
            "pr view acme/shop twelve",
            2,
            "twelve",
        ),
        (world.launch.clone(), "pr view shop 12", 2, "owner/name"),
        (with("GOCD_BASE_URL", ""), status, 2, "set GOCD_BASE_URL"),
        (with("GOCD_TOKEN", ""), status, 2, "set GOCD_TOKEN"),
        (
            with("GOCD_TOKEN", "revoked"),
            status,
            3,
            "refused the token",
        ),
        (
            with("GOCD_TOKEN", &world.gocd.token("viewer")),
            status,
            3,
            "403",
        ),
        (with("TOOLSET", "readonly"), pause, 3, "TOOLSET=readonly"),
        (
            with("POLICY", "pipeline:shop-*=readonly"),
            pause,
            3,
            "pipeline:shop-*",
        ),
        (
            world.launch.clone(),
            "pipeline history shop-biuld",
            4,
            "`shop-build`",
        ),
        (
            with("GOCD_BASE_URL", &closed.url),
            status,
            5,
            "could not be checked",
        ),
    ] {
        assert_fails(launch.run(&words(line)).await, status, reason);
    }
    assert!(world.gocd.writes().is_empty());
}

#[tokio::test]
async fn the_shell_has_the_tools_that_an_agent_is_not_shown() {
    let launch = Incidents::start();
    let narrow = launch.launch.clone().env("TOOLS", "gocd-mcp");
    let whoami = answer(narrow.run(&["call", "forgejo_whoami"]).await);
    assert_eq!(whoami["login"], "dev1");
}

#[tokio::test]
async fn tools_lists_them_all_with_no_settings_and_what_is_allowed_on_request() {
    let all = answer(Launch::default().run(&["tools"]).await);
    assert_eq!(all["tools"].as_array().unwrap().len(), TOOLS.len());

    let world = Incidents::start();
    let launch = world.launch.clone().env("TOOLSET", "readonly");
    let selection = "pause_pipeline,get_pipeline_stat*,forgejo_whoami";
    let launch = launch.env("FORGEJO_TOKEN", "");
    let allowed = answer(launch.run(&["tools", selection, "--available"]).await);
    let [tool] = &allowed["tools"].as_array().unwrap()[..] else {
        panic!("{allowed}");
    };
    assert_eq!(tool["command"], "pipeline status");
    assert_eq!(tool["inputSchema"]["required"], json!(["name"]));
}

#[tokio::test]
async fn read_prints_a_resource() {
    let world = Incidents::start();
    let uri = "gocd://pipeline/shop-build/config";
    assert_eq!(
        answer(world.launch.run(&["read", uri]).await)["group"],
        "shop"
    );
    assert_fails(
        world.launch.run(&["read", "gocd://x"]).await,
        4,
        "gocd://agents",
    );
}

#[tokio::test]
async fn bash_completes_commands_options_and_values() {
    let launch = Launch::default();
    let script = launch.run(&["completions", "bash"]).await.stdout;
    std::fs::write(launch.path("completions"), script).unwrap();
    for (typed, expected) in [
        ("pipeline stat", "status"),
        ("call get_pipeline_sta", "get_pipeline_status"),
        ("pipeline pause x --dry", "--dry-run"),
        ("issue list x --state cl", "closed"),
    ] {
        let program = format!(
            r#"source completions; COMP_WORDS=(forgeline {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _forgeline forgeline "${{COMP_WORDS[COMP_CWORD]}}" "${{COMP_WORDS[COMP_CWORD-1]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = tokio::process::Command::new("bash");
        let bash = bash.args(["-c", &program]).current_dir(launch.path(""));
        let offered = bash.output().await.unwrap().stdout;
        assert_eq!(String::from_utf8_lossy(&offered).trim(), expected);
    }
}

#[tokio::test]
async fn a_closed_pipe_is_no_failure() {
    let world = Incidents::start();
    for line in ["pipeline list", "tools", "completions zsh", "check-config"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = world.launch.command(&words(line));
        let child = command.stdout(writer).stderr(Stdio::piped()).spawn();
        let output = child.unwrap().wait_with_output().await.unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(0), vec![]),
            "{line}"
        );
    }
}

#[tokio::test]
async fn a_script_must_say_yes_to_a_destructive_command() {
    let world = Incidents::start();
    world.accept_deletion();
    let launch = world.launch.clone().env("LOG_FILE", "audit.log");
    let launch = launch.env("CONFIRM_DESTRUCTIVE", "true");
    let unasked = launch.run_with_input(&["pipeline", "delete", "soak"], "y\n");
    assert_fails(unasked.await, 2, "--yes");
    let rehearsal = answer(launch.run(&words("pipeline delete --dry-run soak")).await);
    assert_eq!(rehearsal["request"]["method"], "DELETE");
    assert!(world.gocd.writes().is_empty());

    let done = answer(launch.run(&words("pipeline delete soak --yes")).await);
    assert_eq!((&done["ok"], world.gocd.writes().len()), (&json!(true), 1));
    let log = std::fs::read_to_string(launch.path("audit.log")).unwrap();
    assert!(log.contains(r#""target":"soak","outcome":"ok""#), "{log}");
}

#[tokio::test]
async fn a_dry_run_that_foresees_a_refusal_says_so_in_its_status() {
    let world = Incidents::start();
    let launch = world.launch.clone().env("POLICY", "pipeline:soak=readonly");
    let output = launch.run(&words("pipeline delete soak --dry-run")).await;
    assert!(
        output.status == 3 && output.stdout.contains("\"refusal\""),
        "{output:?}"
    );
}

#[tokio::test]
async fn a_write_that_gets_no_answer_is_an_outage_with_its_outcome_unknown() {
    let world = Incidents::start();
    world
        .gocd
        .script("POST /go/api/pipelines/soak/pause", Reply::hang_up());
    let output = world
        .launch
        .run(&words("pipeline pause soak --cause x"))
        .await;
    assert_fails(output, 5, "may");
    assert_eq!(world.gocd.writes().len(), 1);
}
