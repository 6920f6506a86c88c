//! What is measured: for each work, the stub's routes, the call, and the test of its answer.

mod dashboard;
mod incident;
mod log;
mod status;

use axum::Router;
use serde_json::{Value, json};

use crate::floor;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Kind {
    Status,
    List,
    Tail,
    Diagnose,
}

pub struct Work {
    pub title: String,
    pub connections: usize,
    pub uses_forge: bool,
    pub routes: Router,
    pub call: Call,
    /// The nearest that the floor can do.
    pub floor: Call,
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
            Self::Status => status::work(times(32.0)),
            Self::List => dashboard::work(times(2000.0)),
            Self::Tail => log::work(times(43.0)),
            Self::Diagnose => incident::work(times(20.0)),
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

/// What the recorded GoCD of the incidents told its administrator.
fn recorded(path: &str) -> Value {
    let exchanges = forgeline_test_support::recordings::load("incidents/gocd");
    let exchange = exchanges.iter().find(|exchange| {
        exchange.request.path == path && exchange.request.by.as_deref() == Some("admin")
    });
    exchange.expect("it is recorded").json().clone()
}

/// GoCD indents its JSON.
fn as_gocd_sends(json: &Value) -> bytes::Bytes {
    format!("{json:#}").into()
}
