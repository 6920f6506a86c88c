//! Runs the examples' own code against the recorded servers.

#[path = "../../../examples/issues_to_csv.rs"]
#[expect(dead_code, reason = "its `main` only reads the arguments")]
mod issues_to_csv;
#[path = "../../../examples/red_pipelines.rs"]
#[expect(dead_code, reason = "its `main` only reads the environment")]
mod red_pipelines;
#[path = "../../../examples/set_variable.rs"]
#[expect(dead_code, reason = "its `main` only reads the arguments")]
mod set_variable;

use forgeline_test_support::recordings;
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::json;

use super::{admin_of, forgejo_answering};

#[tokio::test]
async fn the_report_names_the_red_pipelines_and_their_first_red_runs() {
    let replay = Replay::gocd();
    let mut out = Vec::new();
    red_pipelines::report(&admin_of(&replay), &mut out)
        .await
        .unwrap();
    let out = String::from_utf8(out).unwrap();
    let red: Vec<_> = out
        .lines()
        .filter_map(|line| Some(line.split_once("; ")?.0))
        .collect();
    for line in [
        "shop-build: red since run 3",
        "invoices: red since run 2",
        "db-migrate: red since run 1",
    ] {
        assert!(red.contains(&line), "{out}");
    }
    assert!(
        out.contains("suite-runInstance-2") && !out.contains("noisy-log"),
        "{out}"
    );
}

async fn set_region(replay: &Replay, apply: bool) -> (String, bool) {
    let edit = set_variable::Edit {
        group: "Billing",
        name: "REGION",
        value: "eu",
        apply,
    };
    let mut out = Vec::new();
    let outcome = set_variable::edit_group(&admin_of(replay), &edit, &mut out).await;
    (String::from_utf8(out).unwrap(), outcome.is_ok())
}

#[tokio::test]
async fn the_bulk_edit_previews_then_writes_and_goes_on_after_a_failure() {
    let replay = Replay::gocd();
    let (out, is_ok) = set_region(&replay, false).await;
    assert!(
        is_ok && out.contains("invoices: would be set\n") && replay.writes().is_empty(),
        "{out}"
    );

    let invoices = "incidents/gocd GET /go/api/admin/pipelines/invoices";
    replay.always("PUT /go/api/admin/pipelines/*", Reply::recorded(invoices));
    replay.script(
        "PUT /go/api/admin/pipelines/billing-lib",
        Reply::recorded("gocd/25.4.0/artifact-stores/update-stale"),
    );
    let (out, is_ok) = set_region(&replay, true).await;
    assert!(
        !is_ok && out.contains("billing-lib: failed: ") && out.contains("invoices: set\n"),
        "{out}"
    );

    let write = replay
        .writes()
        .into_iter()
        .find(|write| write.path.ends_with("/invoices"))
        .unwrap();
    assert_eq!(
        write.header("if-match"),
        Some(&*recordings::find(invoices).response.headers["etag"])
    );
    let saved = write.json();
    let variables = saved["environment_variables"].as_array().unwrap();
    assert_eq!(
        variables.last(),
        Some(&json!({"name": "REGION", "value": "eu"}))
    );
}

#[tokio::test]
async fn the_table_of_issues_keeps_every_cell_as_text() {
    let titles = [
        "=HYPERLINK(\"http://x.test\")",
        " +1",
        "@all",
        "Plain, \"quoted\"\nand long",
        "1/2",
    ];
    let issues = Reply::edited("forgejo/11.0.1/paging/issues-second-page", |issues| {
        let issue = issues[0].clone();
        *issues = (titles.iter())
            .map(|title| {
                let mut issue = issue.clone();
                issue["title"] = json!(title);
                issue
            })
            .collect();
    });
    let (replay, forge) =
        forgejo_answering(Reply::recorded("forgejo/11.0.1/paging/issues-past-the-end"));
    replay.script(
        "GET /api/v1/repos/acme/shop/issues?state=all&type=issues&page=1",
        issues.unchecked(),
    );
    let mut out = Vec::new();
    issues_to_csv::export(&forge, "acme", "shop", &mut out)
        .await
        .unwrap();

    let rows = csv::Reader::from_reader(&out[..]).into_records();
    let written: Vec<_> = rows.map(|row| row.unwrap()[2].to_owned()).collect();
    assert_eq!(
        written,
        [
            "'=HYPERLINK(\"http://x.test\")",
            "' +1",
            "'@all",
            titles[3],
            "'1/2"
        ]
    );
}

#[tokio::test]
async fn the_bulk_edit_does_not_promise_to_change_what_a_config_repo_defines() {
    let pipeline = json!({"name": "invoices", "origin": {"type": "config_repo", "id": "ci"}});
    let index = json!({"groups": [{"name": "billing", "pipelines": [pipeline]}]});
    let replay = Replay::gocd();
    replay.always(
        "GET /go/api/internal/pipeline_groups",
        Reply::json(200, index),
    );
    let said = "invoices: left alone, since a config repo defines it\n";
    assert_eq!(set_region(&replay, false).await, (said.to_owned(), true));
}
