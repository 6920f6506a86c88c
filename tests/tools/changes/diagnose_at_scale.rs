//! The recorded failure of `shop-build`, with its jobs, log or commits multiplied.

use forgeline_test_support::{recordings, replay::Reply};
use serde_json::{Value, json};

use super::{ask, edit_runs, incidents};
use crate::harness::{World, assert_holds};

const JOBS: &str = "GET /go/files/shop-build/*/test/1";

fn with_jobs(count: usize, log: impl Fn(usize) -> String) -> World {
    let world = incidents();
    edit_runs(&world, "shop-build", |runs| {
        let job = |index| json!({ "name": format!("shard-{index}"), "state": "Completed", "result": "Failed" });
        runs.remove(0);
        runs[0]["stages"][0]["jobs"] = (0..count).map(job).collect();
    });
    world
        .gocd
        .always(&format!("{JOBS}/*"), Reply::json(200, json!([])));
    for index in 0..count {
        let log = format!(
            "!!|12:00:00.000 [go] Task: make\n{}?1|12:00:00.000 [go] Task status: failed (1 ms) (exit code: 2)\n",
            log(index)
        );
        let path = format!("{JOBS}/shard-{index}/cruise-output/console.log");
        world.gocd.always(&path, Reply::text(200, log));
    }
    world
}

async fn diagnose(world: &World, most_requests: usize) -> Value {
    let arguments = json!({ "name": "shop-build", "counter": 3 });
    ask(world, "diagnose_pipeline", arguments, most_requests).await
}

#[tokio::test]
async fn twenty_jobs_that_fail_alike_are_all_named_and_shown_once() {
    let world = with_jobs(20, |_| "&2|12:00:00.000 no space left\n".to_owned());
    let answer = diagnose(&world, 43).await;
    let jobs = answer["failed_jobs"].as_array().unwrap();
    assert_eq!(
        (jobs.len(), &jobs[0]["last_lines"]),
        (20, &json!("no space left"))
    );
    assert!(jobs[1..].iter().all(|job| job["same_as"] == "shard-0"));
}

#[tokio::test]
async fn two_hundred_loud_jobs_fit_and_the_answer_says_what_it_left_out() {
    let line = |index| format!("&2|12:00:00.000 error {index}: {}\n", "é\"".repeat(300));
    let answer = diagnose(&with_jobs(200, |index| line(index).repeat(50)), 51).await;
    let expected = json!({
        "verdict": "…200 jobs failed…",
        "failed_jobs": [{ "exit_code": 2, "last_lines": "error 0: é…" }, "…"],
        "suspects": [{ "pull_request": 3 }, "…"],
        "omitted": "Left out: 1…",
        "unchecked": ["The logs of 176 more jobs…"],
    });
    assert_holds(&answer, expected);
}

#[tokio::test]
async fn a_password_is_masked_even_where_its_line_is_cut() {
    let line = |pad| {
        format!(
            "&2|12:00:00.000 {} https://ci:hunter2-hunter2@forge.test/\n",
            "x".repeat(pad)
        )
    };
    let world = with_jobs(1, |_| (320..350).map(line).collect());
    assert!(!diagnose(&world, 5).await.to_string().contains("hunt"));
}

#[tokio::test]
async fn the_culprit_is_ranked_first_among_hundreds_of_commits() {
    let world = incidents();
    let sha = "bd100df5632db3ce535c7d0f90ea619cbe1bdc09";
    let real = recordings::find(&format!(
        "incidents/forgejo GET /api/v1/repos/acme/shop/git/commits/{sha}"
    ));
    let commit = |index: usize| {
        let mut commit = real.json().clone();
        commit["sha"] = format!("{index:040}").into();
        commit["parents"] = json!([{ "sha": format!("{:040}", index + 1) }]);
        if index != 170 {
            commit["files"] = json!([{ "filename": format!("other/file{index}.py") }]);
        }
        commit
    };
    let commits =
        "GET /api/v1/repos/acme/shop/commits?sha=8c70ad0f5393af867cb9191deeed89a2a27227f4";
    for page in 0..6 {
        let reply = Reply::json(200, (page * 50..page * 50 + 50).map(commit).collect());
        let pattern = format!("{commits}&page={}", page + 1);
        world
            .forgejo
            .always(&pattern, reply.header("x-total-count", 320));
    }
    let expected = json!({
        "verdict": "…At least 300 changes came with it.…",
        "suspects": [{ "commit": format!("{:040}", 170) }, "…"],
        "omitted": "…less likely suspects…",
        "unchecked": ["The oldest 20 commits of acme/shop…", "The pull requests of the oldest 240 commits…"],
    });
    assert_holds(&diagnose(&world, 6).await, expected);
    assert!(world.forgejo.requests().len() <= 72);

    let arguments = json!({ "name": "shop-build", "from": 2, "to": 3 });
    let pages = world.pages("compare_runs", arguments).await;
    let listed = pages
        .iter()
        .map(|page| page["changes"].as_array().unwrap().len());
    assert_eq!(listed.sum::<usize>(), 300);
}
