//! Every example in the registry is a test; more tests range over every tool.

mod every_tool;
mod failed_reads;
mod faulty_proxy;
mod recorded;
mod stage;

use serde::Deserialize;
use serde_json::{Map, Value};

use self::{recorded::Expectation, stage::Stage};
use crate::harness::assert_holds;

mod example {
    forgeline_macros::examples!("../../../registry/tools");
}

#[derive(Deserialize)]
pub struct Example {
    #[serde(skip)]
    pub tool: &'static str,
    pub note: Option<String>,
    #[serde(default)]
    pub arguments: Map<String, Value>,
    recording: Option<Recordings>,
    world: Option<String>,
    #[serde(rename = "as")]
    user: Option<String>,
    /// The most upstream requests that the call may make.
    requests: Option<usize>,
    pub expect: Option<Value>,
    /// A part of the error's text.
    pub error: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Recordings {
    Several(Vec<Expectation>),
    One(Expectation),
}

impl Example {
    pub fn all() -> impl Iterator<Item = Self> {
        example::EXAMPLES.iter().copied().map(Self::parse)
    }

    fn parse((tool, json): (&'static str, &str)) -> Self {
        Self {
            tool,
            ..serde_json::from_str(json)
                .unwrap_or_else(|error| panic!("an example of {tool}: {error}"))
        }
    }

    fn expectations(&self) -> &[Expectation] {
        match &self.recording {
            None => &[],
            Some(Recordings::One(one)) => std::slice::from_ref(one),
            Some(Recordings::Several(several)) => several,
        }
    }
}

/// Checks the requests sent, the answer, and the answer against its schema.
async fn check(source: (&'static str, &str)) {
    let example = Example::parse(source);
    let stage = Stage::set(&example).await;
    let result = stage
        .tools()
        .try_call(example.tool, example.arguments.clone().into())
        .await;
    stage.assert_requests(&example, &result);
    match (result, example.error) {
        (Ok(answer), None) => assert_holds(&answer, example.expect.unwrap()),
        (Err(failure), Some(part)) => assert!(
            failure.message.contains(&part),
            "expected {part:?} in: {failure}"
        ),
        (Ok(answer), Some(part)) => panic!("expected an error with {part:?}, but got {answer:#}"),
        (Err(failure), None) => panic!("the call failed: {failure}"),
    }
}
