//! `forgeline wait`, and `--wait` on a write. One call of the tool is short enough for an MCP
//! host, so this goes on with the call that each answer suggests.

use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use forgeline_registry::model::Tool;
use forgeline_registry::{Failure, FailureKind};
use serde_json::{Map, Value};
use tokio::time::{Instant, sleep};

use super::commands::{long_name, tool_named};
use super::wait::Commentary;
use super::{Backend, draw, output};
use crate::cli::{Exit, Status, say};

const TOOL: &str = "wait_for_run";
const WAIT: &str = "wait";
const EXIT_STATUS: &str = "exit-status";
pub(super) const TIMEOUT: &str = "timeout_seconds";

const LONGEST_CALL: u64 = 45;
/// A wait that has begun outlives a restart of GoCD.
const LONGEST_OUTAGE: Duration = Duration::from_secs(300);
const OUTAGE_PAUSE: Duration = Duration::from_secs(5);

pub(super) fn is_wait(tool: &Tool) -> bool {
    tool.name == TOOL
}

pub(super) fn is_asked(tool: &Tool, matches: &ArgMatches) -> bool {
    tool.shell.wait && matches.get_flag(WAIT)
}

pub(super) fn flags(tool: &Tool) -> Vec<Arg> {
    let flag = |name: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .action(ArgAction::SetTrue)
            .help(help)
    };
    let exit_status = flag(
        EXIT_STATUS,
        "Exit with 1 if the run fails or is cancelled, and with 7 if it has no result. With no run named, wait for the one that has the newest commit",
    );
    let timeout = Arg::new(TIMEOUT)
        .long(long_name(TIMEOUT))
        .value_name("SECONDS")
        .value_parser(value_parser!(u64));
    match tool.shell.wait {
        true => vec![
            flag(WAIT, "Wait for what this starts, and print its result"),
            exit_status.requires(WAIT),
            timeout
                .requires(WAIT)
                .help("The longest wait [default: no limit]"),
        ],
        false => Vec::from_iter(is_wait(tool).then_some(exit_status)),
    }
}

pub(super) async fn wait(
    backend: &Backend,
    matches: &ArgMatches,
    mut arguments: Map<String, Value>,
) -> Result<(), Exit> {
    let seconds = arguments.shift_remove(TIMEOUT).filter(|it| !it.is_null());
    let seconds = seconds.map(|it| {
        it.as_u64()
            .ok_or_else(|| Exit::usage(format!("`{TIMEOUT}` must be 0 or more")))
    });
    let watch = Watch::new(backend, seconds.transpose()?);
    let mut answer = watch.until_over(arguments.clone(), false).await?;
    // A script must not go on for the run before its own push.
    let mut is_doubtful = is_uncertain(&answer);
    if matches.get_flag(EXIT_STATUS) {
        for ahead in answer["ahead"].as_array().cloned().unwrap_or_default() {
            say(&format!(
                "The latest run lacks {}; waiting for one that has it.",
                text(&ahead["change"])
            ));
            let mut newer = arguments.clone();
            newer.insert("name".to_owned(), answer["pipeline"].clone());
            newer.insert("change".to_owned(), ahead["change"].clone());
            match watch.until_over(newer, false).await {
                // A filter keeps that commit from the pipeline, but may not keep those before it.
                Err(failure) if failure.kind == FailureKind::NotFound => {
                    say(&failure.message);
                    is_doubtful |= ahead["commits"] != 1;
                }
                newer => answer = newer?,
            }
        }
    }
    watch.finish(matches, &arguments, &answer, is_doubtful)
}

pub(super) async fn after_write(
    backend: &Backend,
    matches: &ArgMatches,
    started: &Value,
) -> Result<(), Exit> {
    let warnings = started["warnings"].as_array().into_iter().flatten();
    [&started["detail"]]
        .into_iter()
        .chain(warnings)
        .for_each(|line| say(text(line)));
    let arguments = match &suggested(started)[..] {
        [only] if started["ok"] == true => only.clone(),
        _ => {
            let message = "It is not known which run that started, so there is none to wait for.";
            return Err(Exit::new(Status::Unconfirmed as u8, message));
        }
    };
    let watch = Watch::new(backend, matches.get_one::<u64>(TIMEOUT).copied());
    let answer = watch.until_over(arguments.clone(), true).await?;
    watch.finish(matches, &arguments, &answer, false)
}

struct Watch<'a> {
    backend: &'a Backend,
    deadline: Option<Instant>,
}

impl<'a> Watch<'a> {
    fn new(backend: &'a Backend, seconds: Option<u64>) -> Self {
        let deadline = seconds.and_then(|it| Instant::now().checked_add(Duration::from_secs(it)));
        Self { backend, deadline }
    }

    fn seconds_left(&self) -> u64 {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        (self.deadline).map_or(u64::MAX, |it| {
            (left(it) + Duration::from_millis(500)).as_secs()
        })
    }

    async fn until_over(
        &self,
        mut arguments: Map<String, Value>,
        has_begun: bool,
    ) -> Result<Value, Failure> {
        let (began, commentary) = (Instant::now(), Commentary::new());
        let (mut last_answer, mut ahead) = (has_begun.then_some(began), None);
        loop {
            arguments.insert(
                TIMEOUT.to_owned(),
                self.seconds_left().min(LONGEST_CALL).into(),
            );
            let mut answer = match commentary.call(self.backend, TOOL, arguments.clone()).await {
                Err(failure)
                    if failure.kind == FailureKind::Unavailable
                        && self.seconds_left() > OUTAGE_PAUSE.as_secs()
                        && last_answer.is_some_and(|it| it.elapsed() < LONGEST_OUTAGE) =>
                {
                    commentary.say(&failure.message);
                    sleep(OUTAGE_PAUSE).await;
                    continue;
                }
                answer => answer?,
            };
            last_answer = Some(Instant::now());
            // Only the first call, which names no run, looks at the branches.
            ahead = ahead.or_else(|| answer.get("ahead").cloned());
            let goes_on = match text(&answer["outcome"]) {
                "still_running" | "not_started" => true,
                "failing" => arguments.get("until_finished").is_some_and(|it| it == true),
                _ => false,
            };
            match suggested(&answer).into_iter().next() {
                Some(again) if goes_on && self.seconds_left() > 0 => arguments = again,
                _ => {
                    answer["waited_seconds"] = began.elapsed().as_secs().into();
                    ahead.into_iter().for_each(|ahead| answer["ahead"] = ahead);
                    return Ok(answer);
                }
            }
        }
    }

    fn finish(
        &self,
        matches: &ArgMatches,
        arguments: &Map<String, Value>,
        answer: &Value,
        is_doubtful: bool,
    ) -> Result<(), Exit> {
        let tool =
            tool_named(TOOL).ok_or_else(|| Exit::failure(format!("this build lacks {TOOL}")))?;
        output::answer(matches, answer, |width| {
            draw::answer(tool, arguments, answer, width)
        })?;
        let status = match text(&answer["outcome"]) {
            _ if !matches.get_flag(EXIT_STATUS) => return Ok(()),
            "passed" if is_doubtful => {
                let message = "That run passed, but it may lack the newest commits. Name the run, or give --change.";
                return Err(Exit::new(Status::NoResult as u8, message));
            }
            "passed" => return Ok(()),
            "failed" | "failing" | "cancelled" => Status::Failure,
            _ => Status::NoResult,
        };
        Err(Exit::new(status as u8, text(&answer["verdict"])))
    }
}

/// Whether a read that failed keeps an old run from being told from the newest.
fn is_uncertain(answer: &Value) -> bool {
    answer["already_over"] == true && text(&answer["verdict"]).starts_with("Not certain")
}

fn suggested(answer: &Value) -> Vec<Map<String, Value>> {
    let calls = answer["next"].as_array().into_iter().flatten();
    let waits = calls.filter(|call| call["tool"] == TOOL);
    waits
        .filter_map(|call| call["arguments"].as_object().cloned())
        .collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
