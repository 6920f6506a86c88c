use std::sync::Arc;

use futures_util::FutureExt;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::model::{ForgeHosts, built::run};

/// Any request would fail, and make the answer unknown.
fn with_timeline<T>(runs: Vec<Arc<Run>>, ask: impl AsyncFnOnce(&Timeline<'_>) -> T) -> T {
    let absent = || Failure::refused("No request is due.");
    let reader = Reader::new(
        Err(absent()),
        Err(absent()),
        ForgeHosts::new([].into_iter()),
    );
    let timeline = Timeline {
        reader: &reader,
        pipeline: "app".to_owned(),
        runs,
        has_older: false,
    };
    let answer = ask(&timeline).now_or_never().unwrap();
    assert_eq!(reader.gaps.take(), []);
    answer
}

fn live(runs: Vec<Arc<Run>>) -> Option<Live> {
    with_timeline(runs, async |it| it.live().await.found().cloned())
}

#[test]
fn the_stage_that_deploys_is_the_last_but_for_checks_and_undos() {
    for (stages, expected) in [
        ("build test", "test"),
        ("plan !deploy", "deploy"),
        ("build deploy smoke", "deploy"),
        ("build !push smokeTest notify", "push"),
        ("!build smoke", "smoke"),
        ("deploy !roll-back", "deploy"),
        ("deploy-test !deploy-prod post-deploy", "deploy-prod"),
        ("deploy deploy-check", "deploy"),
        ("deploy warm", "warm"),
        ("rollback", "rollback"),
    ] {
        let stages = &run(1, stages).stages;
        assert_eq!(stages[deploy_stage(stages).unwrap()].name, expected);
    }
}

#[test]
fn a_run_that_deployed_and_failed_its_smoke_test_is_live_and_in_doubt() {
    let live = live(vec![
        run(6, "deploy:Passed@30 smoke:Failed@31"),
        run(4, "deploy:Passed@20 smoke:Passed@21"),
    ]);
    let live = live.unwrap();
    assert_eq!(live.run.counter, 6);
    assert!(matches!(&live.doubts[..], [Doubt::StageNotPassed(it)] if it.name == "smoke"));
}

#[test]
fn a_deployment_that_broke_off_is_a_doubt_and_not_live() {
    let live = live(vec![
        run(2, "deploy:Cancelled@20"),
        run(1, "deploy:Passed@10"),
    ])
    .unwrap();
    assert_eq!(live.run.counter, 1);
    assert!(matches!(&live.doubts[..], [Doubt::LaterAttempt(it)] if it.run == 2));
}

#[test]
fn an_undo_that_ran_is_a_doubt() {
    let live = live(vec![run(1, "deploy:Passed@10 !rollback:Passed@20")]).unwrap();
    assert!(matches!(&live.doubts[..], [Doubt::Undone(_)]));
}

#[test]
fn a_stage_added_at_the_end_takes_nothing_back_but_a_pause_deploys_nothing() {
    let halted = |counter| run(counter, &format!("build:Passed@{counter} ship"));
    assert_eq!(live(vec![halted(2), halted(1)]).unwrap().run.counter, 2);
    assert!(live(vec![halted(1)]).is_none());
}

#[test]
fn the_run_that_last_started_a_stage_holds_the_lock_even_at_its_end() {
    for (first, holder, since) in [
        ("a:Failed@50 b", 1, 50),
        ("a:Failed@10 b", 2, 20),
        ("a:Passed@10 b:Cancelled@50", 1, 50),
    ] {
        let runs = vec![run(2, "a:Failed@20 b"), run(1, first)];
        let lock = with_timeline(runs, async |it| it.lock().await);
        let lock = lock.found().unwrap();
        assert_eq!((lock.run.counter, lock.since), (holder, Some(since)));
    }
}

#[test]
fn a_cancelled_run_does_not_end_a_red_streak() {
    let runs = [
        run(4, "t:Failed@4"),
        run(3, "t:Cancelled@3"),
        run(2, "t:Failed@2"),
        run(1, "t:Passed@1"),
    ];
    let streak = red_streak(&runs, &runs[0]).unwrap();
    assert_eq!((streak.first.counter, streak.is_open), (2, false));
}

#[test]
fn a_pause_strands_the_automatic_stage_after_one_that_is_running() {
    let runs = [
        run(3, "build:Building@5 !deploy smoke"),
        run(2, "build:Passed@3 !deploy:Building@4 smoke"),
        run(1, "build:Passed@1 !deploy smoke"),
    ];
    let stranded = stranded_by_pause(&runs).into_iter();
    let stranded: Vec<_> = stranded.map(|(run, it)| (run.counter, &*it.name)).collect();
    assert_eq!(stranded, [(2, "smoke")]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Runs deploy in any order. A ledger of the deployments that passed is the judge.
    #[test]
    fn the_live_run_is_the_last_in_the_ledger(
        order in Just((1..=6).collect::<Vec<i64>>()).prop_shuffle(),
        outcomes in prop::collection::vec((0..3, any::<bool>()), 6),
    ) {
        let (mut runs, mut ledger) = (Vec::new(), Vec::new());
        for (time, (counter, (outcome, smoke))) in (100..).step_by(10).zip(order.into_iter().zip(outcomes)) {
            let smoke = if smoke { "Passed" } else { "Failed" };
            let rest = match outcome {
                0 => "!deploy smoke".to_owned(),
                1 => format!("!deploy:Failed@{time} smoke"),
                _ => format!("!deploy:Passed@{time} smoke:{smoke}@{}", time + 1),
            };
            ledger.extend((outcome == 2).then_some(counter));
            runs.push(run(counter, &format!("build:Passed@{counter} {rest}")));
        }
        runs.sort_by_key(|run| -run.counter);
        let live = live(runs);
        prop_assert_eq!(live.as_ref().map(|it| it.run.counter), ledger.last().copied());
        let newest = ledger.iter().max().filter(|newest| Some(*newest) != ledger.last());
        prop_assert_eq!(live.and_then(|it| it.replaced), newest.copied());
    }
}
