//! What is measured: for each work, the stub's routes, the call, and the test of its answer.

mod dashboard;
mod diff;
mod estate;
mod incident;
mod log;
mod recorded;
mod reports;
mod status;

use std::fmt;
use std::time::Duration;

use axum::Router;
use serde_json::{Value, json};

use crate::floor;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    Status,
    LightStatus,
    List,
    ChangedList,
    Overview,
    Tail,
    Diagnose,
    Waits,
    BlockedOneToken,
    Blocked,
    Diffs,
    Reports,
    FailedReports,
}

pub struct Work {
    title: String,
    pub connections: usize,
    pub tokens: Tokens,
    pub pace: Pace,
    /// How long after its first call a server reaches its steady state.
    pub warm_up: Duration,
    pub uses_forge: bool,
    pub routes: Router,
    pub call: Call,
    /// The nearest that the floor can do.
    pub floor: Option<Call>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tokens {
    One,
    OneEach,
}

#[derive(Clone, Copy)]
pub enum Pace {
    /// Each connection calls again, about `pause` after it has checked its answer.
    Repeating { pause: Duration },
    /// Each makes one call to a server that has just started, all within `spread`.
    Once { spread: Duration },
}

/// Says what is wrong with the answer that a user got.
type Verdict = Result<(), &'static str>;
type Check = dyn Fn(&Value, &str) -> Verdict;

pub struct Call {
    pub tool: &'static str,
    pub arguments: Value,
    pub check: Box<Check>,
}

impl Kind {
    pub fn at(self, scale: f64) -> Work {
        let times = |size: f64| (size * scale).round().max(1.0) as usize;
        match self {
            Self::Status => status::work(times(32.0), Duration::ZERO),
            Self::LightStatus => status::work(times(16.0), Duration::from_millis(20)),
            Self::List => dashboard::list(times(2000.0), false),
            Self::ChangedList => dashboard::list(times(2000.0), true),
            Self::Overview => dashboard::overview(times(2000.0)),
            Self::Tail => log::work(times(43.0)),
            Self::Diagnose => incident::work(times(20.0)),
            Self::Waits => dashboard::waits(times(45.0).min(45)),
            Self::BlockedOneToken => dashboard::blocked(times(5000.0), Tokens::One),
            Self::Blocked => dashboard::blocked(times(5000.0), Tokens::OneEach),
            Self::Diffs => diff::work(times(55.0)),
            // More reports, or larger ones, are not read.
            Self::Reports => reports::work(times(40.0).min(40), times(15.0).min(15), false),
            Self::FailedReports => reports::work(times(40.0).min(40), times(15.0).min(15), true),
        }
    }
}

impl Work {
    fn new(title: String, connections: usize, routes: Router, call: Call) -> Self {
        Self {
            title,
            connections,
            tokens: Tokens::OneEach,
            pace: Pace::Repeating {
                pause: Duration::ZERO,
            },
            warm_up: Duration::ZERO,
            uses_forge: false,
            routes,
            call,
            floor: None,
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, count) = (&self.title, self.connections);
        match self.pace {
            _ if count == 1 => write!(formatter, "{title}"),
            Pace::Once { .. } if self.tokens == Tokens::One => {
                write!(formatter, "{title}, {count} at once with one token")
            }
            Pace::Once { .. } => write!(formatter, "{title}, {count} users at once"),
            Pace::Repeating {
                pause: Duration::ZERO,
            } => write!(formatter, "{title}, {count} connections"),
            Pace::Repeating { pause } => {
                write!(
                    formatter,
                    "{title}, {count} connections that pause for {pause:?}"
                )
            }
        }
    }
}

impl Call {
    fn new(
        tool: &'static str,
        arguments: Value,
        check: impl Fn(&Value, &str) -> Verdict + 'static,
    ) -> Self {
        Self {
            tool,
            arguments,
            check: Box::new(check),
        }
    }

    fn download(path: &str, bytes: usize) -> Self {
        Self::new(
            floor::DOWNLOAD,
            json!({ "path": path }),
            move |answer, _| require(answer["bytes"] == bytes, "not the whole file"),
        )
    }
}

fn require(holds: bool, fault: &'static str) -> Verdict {
    holds.then_some(()).ok_or(fault)
}
