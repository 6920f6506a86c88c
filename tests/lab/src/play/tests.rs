//! The judge must tell a wrong answer from a right one, or a clean score means nothing.

use std::collections::BTreeSet;

use forgeline_test_support::judge::{Score, Truth};
use serde_json::{Value, json};

use super::estate::Estate;
use super::event::{Event, deck};
use super::random::Random;

/// "right", "cannot tell", or the kind of the first fault.
fn judged(truth: &Value, answer: Value) -> String {
    let truth: Truth = serde_json::from_value(truth.clone()).unwrap();
    match truth.score(Ok(&answer)) {
        Score::Right => "right".to_owned(),
        Score::CannotTell(_) => "cannot tell".to_owned(),
        Score::Wrong(faults) => faults[0].kind.clone(),
    }
}

/// Run 2 reverts c1 and adds c2; run 3 adds c3.
fn timeline() -> Value {
    let run = |markers: &[&str], reverted: &[&str]| json!({ "markers": markers, "partial": [], "reverted": reverted });
    let runs = json!({ "1": run(&["c1"], &[]), "2": run(&["c2"], &["c1"]), "3": run(&["c2", "c3"], &["c1"]) });
    json!({ "runs": runs, "pulls": { "c1": [1], "c2": [2], "c3": [] } })
}

fn titled(titles: &[&str]) -> Value {
    titles
        .iter()
        .map(|title| json!({ "title": title }))
        .collect()
}

#[test]
fn a_difference_is_judged_by_its_net_effect() {
    let truth = json!({ "difference": { "timeline": timeline(), "live": { "deployed": 1, "completed": 1 } } });
    let answer = |from: u32, changes: &[&str], removed: &[&str]| json!({ "from": { "counter": from }, "to": { "counter": 2 }, "changes": titled(changes), "removed": titled(removed) });
    for (answer, score) in [
        (answer(1, &["Add c2", "Drop c1"], &[]), "right"),
        (answer(1, &["Add c2"], &["Add c1"]), "right"),
        (
            answer(1, &["Add c2"], &[]),
            "leaves out a change that would be taken back",
        ),
        (
            answer(1, &["Drop c1"], &[]),
            "leaves out a change that would ship",
        ),
        (
            answer(1, &["Add c2", "Drop c1", "Add c3"], &[]),
            "lists a change that would not ship",
        ),
        (answer(2, &[], &[]), "calls the wrong run live"),
    ] {
        assert_eq!(judged(&truth, answer), score);
    }
}

#[test]
fn an_admitted_gap_excuses_an_omission_and_no_false_claim() {
    let truth = json!({ "causes": { "kinds": { "required": ["paused"], "allowed": [] }, "lock_holder": null } });
    let answer = |kinds: Value, gap: &str| json!({ "causes": kinds, "unchecked": [gap] });
    for (answer, score) in [
        (
            answer(json!([{ "kind": "paused" }]), "The dashboard"),
            "right",
        ),
        (answer(json!([]), "The dashboard"), "cannot tell"),
        (
            answer(json!([]), "Maintenance mode"),
            "misses the cause paused",
        ),
        (
            answer(json!([{ "kind": "locked" }]), "The dashboard"),
            "gives the false cause locked",
        ),
    ] {
        assert_eq!(judged(&truth, answer), score);
    }
}

#[test]
fn a_reverted_change_may_have_passed_only_if_the_answer_says_reverted() {
    let truth = json!({ "reach": [{
        "pipeline": "prod", "situation": "live no more", "evidence": "", "statuses": ["rolled_back"],
        "qualified": [["passed", "revert"]], "doubtful": null, "first_run": 2,
    }]});
    let answer = |status: &str, first_run: u32, verdict: &str| json!({ "verdict": verdict, "pipelines": [{ "name": "prod", "status": status, "first_run": first_run }] });
    for (answer, score) in [
        (answer("rolled_back", 2, ""), "right"),
        (answer("passed", 2, "It was reverted."), "right"),
        (answer("unknown", 2, ""), "cannot tell"),
        (
            answer("passed", 2, ""),
            "says passed of a change that is live no more",
        ),
        (answer("rolled_back", 1, ""), "names the wrong first run"),
        (
            json!({}),
            "says not_reached of a change that is live no more",
        ),
    ] {
        assert_eq!(judged(&truth, answer), score);
    }
}

#[test]
fn a_diagnosis_must_lead_with_the_culprit() {
    let failure = json!({ "run": 3, "job": "j", "culprits": ["c3"], "last_green": [2], "passed_before": false });
    let truth = json!({ "failure": { "timeline": timeline(), "failure": failure } });
    let answer = |green: u32, suspects: &[&str]| json!({ "failed_jobs": [{ "locator": "j" }], "last_green": { "counter": green }, "suspects": titled(suspects) });
    for (answer, score) in [
        (answer(2, &["Add c3"]), "right"),
        (answer(1, &["Add c3"]), "names the wrong last green run"),
        (answer(2, &[]), "does not suspect the change that broke it"),
        (
            answer(2, &["Add c3", "Add c2"]),
            "suspects a change that did not come since the last green",
        ),
    ] {
        assert_eq!(judged(&truth, answer), score);
    }
}

#[test]
fn a_guard_must_refuse_exactly_when_it_applies() {
    let truth = |applies: bool| json!({ "refusal": { "older_run": [applies, ""] } });
    let refused = json!({ "refusal": "Repeat the call with [\"older_run\"]." });
    assert_eq!(judged(&truth(true), refused.clone()), "right");
    assert_eq!(
        judged(&truth(false), refused),
        "refuses for older_run without cause"
    );
    assert_eq!(
        judged(&truth(true), json!({})),
        "does not refuse for older_run"
    );
}

#[test]
fn only_a_gate_stops_what_a_run_sets_off() {
    let mut estate = Estate::random("e", |_| String::new(), &mut Random(1));
    let started = |estate: &Estate| estate.set_off_by(&estate.pipelines[1], "build");
    let names = |names: &[&str]| {
        names
            .iter()
            .map(ToString::to_string)
            .collect::<BTreeSet<_>>()
    };
    assert_eq!(
        started(&estate),
        names(&["e-checks", "e-prod", "e-staging"])
    );
    estate.pipelines[5].stages[1].is_manual = true;
    assert_eq!(started(&estate), names(&["e-checks", "e-staging"]));
}

#[test]
fn a_seed_fixes_the_order_of_events() {
    assert_eq!(deck(&mut Random(7)), deck(&mut Random(7)));
    assert_ne!(deck(&mut Random(7)), deck(&mut Random(8)));
    let events = deck(&mut Random(7));
    let last = |event| events.iter().rposition(|other| *other == event);
    assert!(last(Event::Mend) > last(Event::Break));
}

#[test]
fn a_trend_is_judged_by_what_really_broke_the_job() {
    let truth = |flakes: u32| json!({ "trends": [{ "job": "test/run", "passed": 4, "failed": 2, "flakes": flakes, "has_flipped": flakes > 0, "runs": 6, "is_red": false }] });
    let answer = |state: &str, failed: u32, flips: u32| json!({ "jobs": [{ "job": "test/run", "state": state, "passed": 4, "failed": failed, "flips": flips }] });
    for (flakes, answer, score) in [
        (1, answer("flaky", 2, 1), "right"),
        (0, answer("recovered", 2, 0), "right"),
        (
            0,
            answer("flaky", 2, 1),
            "takes a broken change for a flake",
        ),
        (
            1,
            answer("recovered", 2, 0),
            "misses a flip on the same revisions",
        ),
        (1, answer("flaky", 1, 1), "miscounts a job's results"),
        (0, answer("broken", 2, 0), "gives a job the wrong state"),
    ] {
        assert_eq!(judged(&truth(flakes), answer), score);
    }
}

#[test]
fn deployments_are_judged_by_their_order_and_what_they_took_back() {
    let passes =
        json!([{ "locator": "a/2/deploy/2", "run": 2 }, { "locator": "a/3/deploy/1", "run": 3 }]);
    let truth = json!({ "deployments": { "timeline": timeline(), "passes": passes } });
    let last = |kind: &str, removed: &[&str]| json!({ "locator": "a/2/deploy/2", "kind": kind, "removed": titled(removed) });
    let first = json!({ "locator": "a/3/deploy/1" });
    for (list, score) in [
        (json!([last("rollback", &["Add c3"]), first]), "right"),
        (
            json!([last("deploy", &["Add c3"]), first]),
            "misses a rollback",
        ),
        (
            json!([last("rollback", &[]), first]),
            "leaves out a change that would be taken back",
        ),
        (
            json!([last("rollback", &["Add c3"])]),
            "leaves out a deployment",
        ),
        (
            json!([first, last("rollback", &["Add c3"])]),
            "lists other deployments, or in another order",
        ),
    ] {
        assert_eq!(judged(&truth, json!({ "deployments": list })), score);
    }
}
