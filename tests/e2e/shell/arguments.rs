//! How words and files become a tool's arguments, seen in the request that a dry run shows.

use serde_json::{Value, json};

use super::{Incidents, answer, assert_fails, words};

const PAUSE: &str = "pipeline pause soak --dry-run";

async fn body(world: &Incidents, arguments: &[&str], input: &str) -> Value {
    answer(world.launch.run_with_input(arguments, input).await)["request"]["body"].take()
}

#[tokio::test]
async fn long_text_comes_from_a_word_a_file_or_standard_input() {
    let world = Incidents::start();
    let cause = "- @dev1 asked";
    std::fs::write(world.launch.path("cause"), format!("\u{feff}{cause}")).unwrap();
    for option in [
        ["--cause", cause],
        ["--cause-file", "cause"],
        ["--cause-file", "-"],
    ] {
        let arguments = [words(PAUSE), option.to_vec()].concat();
        assert_eq!(body(&world, &arguments, cause).await["pause_cause"], cause);
    }
}

#[tokio::test]
async fn records_are_pairs_or_json_or_a_file() {
    let world = Incidents::start();
    let file = "\u{feff}[\r\n  {\"name\": \"A\", \"value\": \"x=1,2\"},\r\n  {\"name\": \"B\", \"value\": \"\"}\r\n]\r\n";
    std::fs::write(world.launch.path("list.json"), file).unwrap();
    for options in [
        "--parameters A=x=1,2 --parameters B=",
        r#"--parameters {"name":"A","value":"x=1,2"} --parameters [{"name":"B","value":""}]"#,
        "--parameters @list.json",
        "--parameters-file list.json",
    ] {
        let line = format!("pipeline patch soak --dry-run {options}");
        assert_eq!(
            body(&world, &words(&line), "").await["parameters"],
            json!([{ "name": "A", "value": "x=1,2" }, { "name": "B", "value": "" }]),
            "{options}"
        );
    }
}

#[tokio::test]
async fn a_config_is_saved_edited_and_given_back() {
    let world = Incidents::start();
    let saved = world
        .launch
        .run(&words("pipeline config soak"))
        .await
        .stdout;
    let edited = saved.replace("${COUNT}", "v${COUNT}");
    std::fs::write(world.launch.path("soak.json"), edited).unwrap();
    let line = "pipeline update soak --arguments @soak.json --dry-run";
    let sent = body(&world, &words(line), "").await;
    assert_eq!(sent["label_template"], "v${COUNT}");
}

#[tokio::test]
async fn a_mistake_names_its_option_and_sends_nothing() {
    let world = Incidents::start();
    std::fs::write(world.launch.path("utf16"), b"\xff\xfeh\0i\0").unwrap();
    std::fs::write(world.launch.path("huge"), vec![b'x'; 9 << 20]).unwrap();
    for (line, reason) in [
        ("pipeline pause soak --cause --dry-run", "another option"),
        (
            "pipeline pause soak --cause-file absent",
            "--cause-file: cannot read absent",
        ),
        ("pipeline pause soak --cause-file utf16", "save it as UTF-8"),
        ("pipeline pause soak --cause-file huge", "it is over"),
        (
            "pipeline pause soak --cause x --cause-file utf16",
            "cannot be used with",
        ),
        (
            "pipeline pause soak --cause-file - --token-stdin",
            "taken by --token-stdin",
        ),
        ("pipeline patch soak --set {", "--set: this is not JSON"),
        ("pipeline patch soak --variables A", "NAME=VALUE"),
        ("pipeline patch soak --arguments []", "a JSON object"),
        ("pipeline patch soak --remove=", "[] is the empty list"),
        (
            "file write acme/shop a --content x --message m --branch=",
            "--branch",
        ),
    ] {
        assert_fails(world.launch.run(&words(line)).await, 2, reason);
    }
    assert!(world.gocd.requests().is_empty() && world.forgejo.requests().is_empty());
}

#[tokio::test]
async fn an_optional_word_can_be_an_option_and_a_misspelt_tool_gets_few_suggestions() {
    let world = Incidents::start();
    let by_name = world.launch.run(&["wait", "shop-build", "--counter", "2"]);
    assert_eq!(answer(by_name.await)["counter"], 2);
    let misspelt = world.launch.run(&["call", "forgejo_pr_veiw"]).await;
    assert!(
        misspelt.stderr.contains("exist: 'forgejo_pr_view', "),
        "{misspelt:?}"
    );
    assert_eq!(misspelt.stderr.matches("'forgejo_").count(), 4);
}
