//! Fails each upstream request of each example in turn. The answer must be the same, or an error, or
//! name the gap; and a write that was refused must not be sent.

use std::{collections::BTreeSet, sync::Arc};

use forgeline_registry::{Failure, FailureKind, TOOLS};
use forgeline_sdk::{forgejo, gocd};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{
    Example,
    faulty_proxy::{Fault, FaultyProxy, Tape, Turn},
    stage::Stage,
};
use crate::harness::Tools;

const FAULTS: [Fault; 5] = [
    Fault::Status(500),
    Fault::Status(403),
    Fault::Status(404),
    Fault::Timeout,
    Fault::CutBody,
];

/// Reads to which the service's own 404 is the answer "there is none", so that no client could tell
/// it from the truth. They get a gateway's 404 page instead.
const ANSWERS_NONE_BY_404: [&str; 6] = [
    "/contents/",
    "/git/refs/",
    "/pull?",
    "/orgs/acme/labels",
    "&path=",
    "/commits?sha=refs",
];

/// Tools pause between their looks at a run, so calls go side by side.
const CALLS_AT_ONCE: usize = 40;
const EXAMPLES_AT_ONCE: usize = 4;

/// Writes that a guard refuses on what its own reads find: a tool, a world, a user and arguments.
fn guarded_writes() -> impl Iterator<Item = Example> {
    let stage = |pipeline: &str, counter: i64, stage: &str| json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": stage });
    let attempt = |pipeline: &str, counter: i64, stage: &str| json!({ "pipeline": pipeline, "pipeline_counter": counter, "stage": stage, "stage_counter": 1 });
    let shadowed = json!({ "name": "templated", "variables": [{ "name": "KEY", "value": "x", "secure": true }] });
    let deploy = |pipeline, counter| stage(pipeline, counter, "deploy");
    [
        (
            "trigger_pipeline",
            "stale",
            "operator",
            json!({ "name": "app" }),
        ),
        (
            "trigger_pipeline",
            "stale",
            "operator",
            json!({ "name": "forced" }),
        ),
        ("run_stage", "rewritten", "operator", deploy("purged", 2)),
        (
            "run_stage",
            "rewritten",
            "operator",
            deploy("purged-prod", 2),
        ),
        ("run_stage", "surprises", "admin", deploy("deployer", 3)),
        ("run_stage", "surprises", "admin", deploy("gate", 2)),
        ("run_stage", "incidents", "admin", deploy("shop-staging", 1)),
        (
            "rerun_jobs",
            "rewritten",
            "operator",
            attempt("purged-red", 2, "build"),
        ),
        (
            "rerun_jobs",
            "incidents",
            "admin",
            attempt("shop-e2e", 2, "browser"),
        ),
        (
            "cancel_stage",
            "incidents",
            "operator",
            attempt("shop-build", 4, "test"),
        ),
        (
            "unlock_pipeline",
            "incidents",
            "operator",
            json!({ "name": "db-migrate", "counter": 2 }),
        ),
        ("patch_pipeline_config", "surprises", "admin", shadowed),
    ]
    .into_iter()
    .map(|(tool, world, user, arguments)| {
        let example = json!({ "world": world, "as": user, "arguments": arguments });
        Example::parse((tool, &example.to_string()))
    })
}

struct Observed {
    result: Result<Value, Failure>,
    seen: Tape,
}

impl Observed {
    async fn of(
        example: &Example,
        stage: &Stage,
        tape: Arc<Tape>,
        fault: Option<(Turn, Fault)>,
    ) -> Self {
        let [(gocd, gocd_token), (forge, forge_token)] = stage.logins();
        let proxy = FaultyProxy::start([gocd, forge], tape, fault).await;
        let Tools { registry, caller } = Tools::new(
            &stage.tools().caller.login,
            Some((&proxy.url, &gocd_token)),
            Some((&proxy.url, &forge_token)),
        );
        let result = (registry.call(&caller, example.tool, example.arguments.clone())).await;
        let without_port = |answer: Value| answer.to_string().replace(&proxy.url, "").parse();
        Self {
            result: result.map(|answer| without_port(answer).unwrap()),
            seen: proxy.take_seen(),
        }
    }

    fn wrote(&self) -> bool {
        self.seen.keys().any(|(line, _)| !line.starts_with("GET "))
    }

    /// What is wrong with this call, given how it went without a fault.
    fn flaw(&self, sound: &Self) -> Option<String> {
        let said = match &self.result {
            Ok(answer) => answer.to_string(),
            Err(failure) => failure.message.clone(),
        };
        let flaw = match (&self.result, &sound.result) {
            _ if self.wrote() && !sound.wrote() => "a write went out that otherwise does not",
            (Err(failure), _) if failure.kind == FailureKind::Internal => "an internal fault",
            _ if names_operation(&said) => "it names an operation, which no model can call",
            (Err(_), _) => return None,
            (Ok(answer), Ok(expected)) if answer == expected => return None,
            (Ok(answer), expected) => {
                let before = expected.as_ref().map(texts).unwrap_or_default();
                if texts(answer).difference(&before).any(|new| names_gap(new)) {
                    return None;
                }
                "the answer changed, and names no gap"
            }
        };
        Some(format!("{flaw}: {said}"))
    }
}

fn texts(value: &Value) -> BTreeSet<&str> {
    match value {
        Value::String(text) => BTreeSet::from([text.as_str()]),
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => BTreeSet::new(),
    }
}

/// But for a dry run's `request.operation`, which has its service before it.
fn names_operation(text: &str) -> bool {
    let words = BTreeSet::from_iter(
        text.split([' ', '`', '"', ':', ','])
            .map(|it| it.trim_end_matches('.')),
    );
    let mut operations = gocd::OPERATIONS.iter().chain(forgejo::OPERATIONS);
    operations.any(|it| {
        it.id.contains('_') && words.contains(it.id) && TOOLS.iter().all(|tool| tool.name != it.id)
    })
}

fn names_gap(text: &str) -> bool {
    let signs = [
        "(500)",
        "(403)",
        "(404)",
        "(504)",
        " broke ",
        "could not",
        "you lack",
    ];
    signs.iter().any(|sign| text.to_lowercase().contains(sign))
}

/// The flaws, and how the call goes without a fault.
async fn fail_each_request(example: &Example) -> (Vec<String>, Observed) {
    let stage = Stage::set(example).await.allowing_other_requests();
    let sound = Observed::of(example, &stage, Arc::default(), None).await;
    let tape = Arc::new(sound.seen.clone());
    let cases = tape
        .keys()
        .flat_map(|turn| FAULTS.map(|fault| (turn, fault)));
    let flaws = stream::iter(cases).map(async |(turn, fault)| {
        let line = format!("{}?", turn.0);
        let means_none = ANSWERS_NONE_BY_404.iter().any(|part| line.contains(part));
        let fault = match fault {
            Fault::Status(404) if means_none => Fault::NoRoute,
            fault => fault,
        };
        let struck = Some((turn.clone(), fault));
        let faulty = Observed::of(example, &stage, tape.clone(), struck).await;
        let (tool, arguments) = (example.tool, json!(example.arguments));
        let flaw = faulty.flaw(&sound)?;
        Some(format!("{tool} {arguments}, {fault:?} on {turn:?}: {flaw}"))
    });
    let flaws: Vec<_> = flaws.buffer_unordered(CALLS_AT_ONCE).collect().await;
    (flaws.into_iter().flatten().collect(), sound)
}

#[tokio::test]
async fn a_failed_request_changes_no_answer_in_silence() {
    let flaws = stream::iter(Example::all()).map(async |example| {
        let (flaws, sound) = fail_each_request(&example).await;
        let (tool, result) = (example.tool, &sound.result);
        assert_eq!(
            result.is_err(),
            example.error.is_some(),
            "{tool}: {result:?}"
        );
        flaws
    });
    let flaws = flaws.buffer_unordered(EXAMPLES_AT_ONCE).concat().await;
    assert!(flaws.is_empty(), "{}", flaws.join("\n"));
}

#[tokio::test]
async fn a_failed_request_lets_no_refused_write_through() {
    for example in guarded_writes() {
        let (flaws, sound) = fail_each_request(&example).await;
        let refusal = sound.result.as_ref().err().map(|failure| failure.kind);
        assert!(
            refusal == Some(FailureKind::Refused) && !sound.wrote(),
            "no guard refuses {} {:?}: {:?}",
            example.tool,
            example.arguments,
            sound.result
        );
        assert!(flaws.is_empty(), "{}", flaws.join("\n"));
    }
}
