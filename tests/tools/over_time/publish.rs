//! What `publish` posts. The tests on a real forge show what that makes of it.

use std::sync::Arc;

use forgeline_registry::{
    FailureKind, Registry, Tier,
    publish::{Publisher, Round},
};
use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::{cart, edit, recorded};
use crate::harness::World;

const GOCD: &str = "https://gocd.example.com";
const HISTORY: &str = "/go/api/pipelines/cart-prod/history";
const POST: &str = "POST /api/v1/repos/*/*/statuses/*";

fn publisher(world: &World, pattern: &str) -> Publisher {
    world
        .forgejo
        .always(POST, Reply::recorded("forgejo/11.0.1/statuses/set-failure"));
    let registry = Arc::new(Registry::new(world.registry.options().clone()));
    Publisher::new(registry, pattern, GOCD, false).unwrap()
}

async fn publish(world: &World, pattern: &str) -> Round {
    let round = publisher(world, pattern)
        .round(&world.caller)
        .await
        .unwrap();
    assert!(round.problems.is_empty(), "{:?}", round.problems);
    round
}

/// The commit of that run of `cart-build`, and so of `cart-prod`.
fn commit(run: usize) -> &'static str {
    let run =
        &recorded("/go/api/pipelines/cart-build/history?page_size=100")["pipelines"][24 - run];
    run["build_cause"]["material_revisions"][0]["modifications"][0]["revision"]
        .as_str()
        .unwrap()
}

/// What was posted on a run's commit, in order.
fn posted_on(round: &Round, run: usize) -> Vec<String> {
    let own = round
        .posted
        .iter()
        .filter(|it| it.sha == commit(run))
        .map(|it| &it.status);
    own.map(|it| format!("{} {} {}", it.context, it.state, it.description))
        .collect()
}

/// Has the forge show statuses on a commit: each a context, a state, a description and a link.
fn show(world: &World, sha: &str, statuses: &[[&str; 4]]) {
    let status = |[context, state, description, link]: &[&str; 4]| json!({ "id": 1, "context": context, "status": state, "description": description, "target_url": link });
    let statuses: Vec<Value> = statuses.iter().map(status).collect();
    let read = format!("GET /api/v1/repos/acme/cart/commits/{sha}/status?page=1");
    world
        .forgejo
        .always(&read, Reply::json(200, json!({ "statuses": statuses })));
    let rest = format!("GET /api/v1/repos/acme/cart/commits/{sha}/status?page=2");
    world
        .forgejo
        .always(&rest, Reply::json(200, json!({ "statuses": [] })));
}

fn keep(world: &World, round: &Round) {
    for posted in &round.posted {
        let own = round
            .posted
            .iter()
            .filter(|it| it.sha == posted.sha)
            .map(|it| &it.status);
        let own: Vec<_> = own
            .map(|it| [&*it.context, &it.state, &it.description, &it.target_url])
            .collect();
        show(world, &posted.sha, &own);
    }
}

fn waiting(world: &World, run: usize, pipeline: &str, stage: &str) {
    let link = format!("{GOCD}/go/pipelines/value_stream_map/{pipeline}/{run}");
    show(
        world,
        commit(run),
        &[[&format!("gocd/{pipeline}/{stage}"), "pending", "", &link]],
    );
}

#[tokio::test]
async fn a_commit_shows_its_build_and_that_it_waits_for_production_and_a_second_run_posts_nothing()
{
    let world = cart();
    let round = publish(&world, "CART-{build,prod}").await;
    assert_eq!(
        posted_on(&round, 17),
        [
            "gocd/cart-build/test success Run 17, attempt 2: passed",
            "gocd/cart-build/package success Run 17: passed",
            "gocd/cart-prod/deploy pending Run 17: waits for approval of deploy",
            "gocd/cart-prod/plan success Run 17: passed",
        ]
    );
    assert_eq!(
        posted_on(&round, 24),
        [
            "gocd/cart-build/test failure Run 24: unit failed",
            "gocd/cart-build/package error Run 24: not run, as test failed",
        ]
    );
    let writes = world.forgejo.writes();
    assert_eq!((round.posted.len(), writes.len()), (40, 40));
    assert_eq!(
        writes[0].json()["target_url"],
        format!("{GOCD}/go/pipelines/cart-build/15/test/1")
    );

    keep(&world, &round);
    let again = publish(&world, "cart-{build,prod}").await;
    assert_eq!(
        (
            again.posted.len(),
            again.unchanged,
            world.forgejo.writes().len()
        ),
        (0, 40, 40)
    );
}

#[tokio::test]
async fn after_a_long_stop_it_catches_up_and_ends_what_was_pending() {
    let world = cart();
    waiting(&world, 7, "cart-prod", "deploy");
    let round = publish(&world, "cart-prod").await;
    let deploy = |run| {
        posted_on(&round, run)
            .into_iter()
            .find_map(|it| Some(it.strip_prefix("gocd/cart-prod/deploy ")?.to_owned()))
    };
    for (run, expected) in [
        (6, None),
        (
            7,
            Some("warning Run 7: not run; overtaken by a later run with this commit"),
        ),
        (8, Some("success Run 8, attempt 3: passed")),
        (10, Some("warning Run 10: passed, but has been rolled back")),
        (
            13,
            Some("warning Run 13: not run; overtaken by a later run with this commit"),
        ),
        (14, Some("pending Run 14: waits for approval of deploy")),
    ] {
        assert_eq!(deploy(run).as_deref(), expected);
    }
}

#[tokio::test]
async fn a_rollback_past_the_latest_runs_is_shown_on_the_commits_that_it_concerns() {
    let world = cart();
    waiting(&world, 23, "cart-prod", "deploy");
    let link = format!("{GOCD}/go/pipelines/cart-prod/10/deploy/1");
    show(
        &world,
        commit(10),
        &[["gocd/cart-prod/deploy", "success", "Run 10: passed", &link]],
    );
    edit(&world, "/go/api/stages/cart-prod/deploy/history", |page| {
        page["stages"][0]["jobs"][0]["scheduled_date"] =
            recorded(HISTORY)["pipelines"][0]["scheduled_date"].clone();
    });
    let round = publish(&world, "cart-prod").await;
    assert!(
        posted_on(&round, 8)
            .contains(&"gocd/cart-prod/deploy success Run 8, attempt 3: passed".to_owned())
    );
    assert!(
        posted_on(&round, 10)
            .iter()
            .any(|it| it.ends_with("has been rolled back"))
    );
    assert_eq!(posted_on(&round, 9), [""; 0]);
}

#[tokio::test]
async fn a_run_that_was_cancelled_or_stalled_is_an_error_and_one_under_way_is_pending() {
    for (status, expected) in [
        (
            "Cancelled",
            [
                "error Run 23: cancelled, or timed out",
                "error Run 23: not run, as plan was cancelled",
            ],
        ),
        (
            "Building",
            [
                "pending Run 23: under way",
                "pending Run 23: waits for plan",
            ],
        ),
        (
            "Passed",
            [
                "error Run 23: not run, as deploy did not start",
                "success Run 23: passed",
            ],
        ),
    ] {
        let world = cart();
        edit(&world, HISTORY, |page| {
            page["pipelines"][0]["stages"][0]["status"] = status.into()
        });
        world
            .gocd
            .always(&format!("GET {HISTORY}?page_size=100"), Reply::unscripted());
        edit(&world, "/go/api/dashboard", |dashboard| {
            *dashboard = dashboard
                .to_string()
                .replace("\"manual\"", "\"success\"")
                .parse()
                .unwrap();
        });
        let ended_long_ago =
            Reply::edited("trends/gocd GET /go/api/stages/cart-prod/23/plan/1", |it| {
                it["last_transitioned_time"] = 0.into()
            });
        world
            .gocd
            .always("GET /go/api/stages/cart-prod/*/plan/1", ended_long_ago);
        let posted = posted_on(&publish(&world, "cart-prod").await, 23);
        assert_eq!(
            Vec::from_iter(posted.iter().map(|it| it.split_once(' ').unwrap().1)),
            expected
        );
    }
}

#[tokio::test]
async fn a_pending_status_of_a_removed_stage_or_pipeline_is_ended_and_no_other() {
    let world = cart();
    waiting(&world, 21, "cart-build", "audit");
    waiting(&world, 22, "cart-old", "deploy");
    waiting(&world, 23, "cart-prod", "deploy");
    show(
        &world,
        commit(24),
        &[["ci/other", "pending", "", "https://ci.example.com/1"]],
    );
    let round = publish(&world, "cart-{build,old}").await;
    let ended = |run| {
        Vec::from_iter(
            posted_on(&round, run)
                .into_iter()
                .filter(|it| it.contains("No result")),
        )
    };
    assert_eq!(
        ended(21),
        ["gocd/cart-build/audit error No result: the stage was removed or renamed"]
    );
    assert_eq!(
        ended(22),
        ["gocd/cart-old/deploy error No result: the pipeline was removed or renamed"]
    );
    assert!(ended(23).is_empty() && ended(24).is_empty());
}

#[tokio::test]
async fn a_quiet_round_costs_two_requests_and_an_outage_loses_nothing() {
    let world = cart();
    let mut publisher = publisher(&world, "cart-build");
    world
        .gocd
        .script("GET /go/cctray.xml", Reply::text(503, "down"));
    assert_eq!(
        publisher.round(&world.caller).await.unwrap_err().kind,
        FailureKind::Unavailable
    );
    for reply in [
        Reply::recorded("forgejo/11.0.1/statuses/set-failure"),
        Reply::text(503, "down"),
    ] {
        world.forgejo.script(POST, reply);
    }
    let cut_short = publisher.round(&world.caller).await.unwrap();
    assert_eq!((cut_short.posted.len(), cut_short.problems.len()), (1, 1));
    keep(&world, &cut_short);
    let rest = publisher.round(&world.caller).await.unwrap();
    assert_eq!((rest.posted.len(), rest.unchanged), (19, 1));

    world.gocd.clear_requests();
    world.forgejo.clear_requests();
    publisher.round(&world.caller).await.unwrap();
    assert_eq!(
        (world.gocd.requests().len(), world.forgejo.requests().len()),
        (2, 0)
    );
}

#[tokio::test]
async fn the_tier_and_the_policy_hold_for_each_write() {
    let world =
        cart().with(|options| options.policy = "repository:acme/cart=readonly".parse().unwrap());
    let round = publisher(&world, "cart-{build,docs}")
        .round(&world.caller)
        .await
        .unwrap();
    assert!(
        round.problems.len() == 1 && round.problems[0].message.contains("policy rule"),
        "{round:?}"
    );
    let writes = world.forgejo.writes();
    assert!(!writes.is_empty() && writes.iter().all(|it| it.path.contains("/acme/cart-docs/")));

    let world = world.with(|options| options.tier = Tier::Readonly);
    let registry = Arc::new(Registry::new(world.registry.options().clone()));
    let refusal = Publisher::new(registry, "*", GOCD, false).err().unwrap();
    assert!(refusal.message.contains("TOOLSET=readonly"), "{refusal}");
}
