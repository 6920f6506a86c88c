//! The upstream that an example plays against: its own recordings, or a whole recorded world.

use forgeline_registry::Failure;
use forgeline_test_support::replay::Reply;
use serde_json::Value;

use super::{
    Example,
    recorded::{Recorded, TOKEN},
};
use crate::harness::{Tools, World};

#[derive(Clone, Debug, PartialEq)]
pub struct Sent {
    pub method: String,
    pub target: String,
    pub headers: http::HeaderMap,
    pub body: Vec<u8>,
}

/// A reply given in place of the recorded ones.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    pub status: u16,
    pub content_type: &'static str,
    pub body: &'static str,
    pub writes_only: bool,
}

impl Fault {
    pub fn strikes(&self, method: &str) -> bool {
        !self.writes_only || method != "GET"
    }
}

pub enum Stage {
    Recorded(Recorded, Tools),
    World(World),
}

impl Stage {
    pub async fn set(example: &Example) -> Self {
        let Some(folder) = &example.world else {
            let (recorded, tools) = Self::recorded(example).await;
            return Self::Recorded(recorded, tools);
        };
        let world = World::recorded_in(folder, example.user.as_deref().unwrap_or("viewer"));
        for expectation in example.expectations() {
            let (replay, exchange) = (
                if expectation.is_gocd() {
                    &world.gocd
                } else {
                    &world.forgejo
                },
                expectation.exchange(),
            );
            replay.script(
                &format!("{} {}", exchange.request.method, expectation.target()),
                Reply::recorded(&exchange.id),
            );
        }
        Self::World(world)
    }

    pub fn tools(&self) -> &Tools {
        match self {
            Self::Recorded(_, tools) => tools,
            Self::World(world) => world,
        }
    }

    /// The address of GoCD and of the forge, each with the caller's token.
    pub fn logins(&self) -> [(String, String); 2] {
        match self {
            Self::Recorded(recorded, _) => {
                [(); 2].map(|()| (recorded.server.base_url(), TOKEN.to_owned()))
            }
            Self::World(world) => [
                (&world.gocd, &*world.caller.login),
                (&world.forgejo, "dev1"),
            ]
            .map(|(replay, user)| (replay.url().to_owned(), replay.token(user))),
        }
    }

    /// For calls that stray from the example on purpose.
    pub fn allowing_other_requests(self) -> Self {
        if let Self::World(world) = &self {
            world.gocd.allow_unrecorded();
            world.forgejo.allow_unrecorded();
        }
        self
    }

    /// The example's own recordings, with `fault` in place of the replies that it strikes.
    pub async fn failing(example: &Example, fault: Fault) -> Self {
        let (recorded, tools) = Self::recorded(example).await;
        recorded.log.lock().unwrap().fault = Some(fault);
        Self::Recorded(recorded, tools)
    }

    async fn recorded(example: &Example) -> (Recorded, Tools) {
        let recorded = Recorded::start(example.expectations()).await;
        let recorded_user = example
            .expectations()
            .first()
            .and_then(|first| first.exchange().request.by.as_deref());
        let (url, login) = (
            recorded.server.base_url(),
            example.user.as_deref().or(recorded_user).unwrap_or("admin"),
        );
        (
            recorded,
            Tools::new(login, Some((&url, TOKEN)), Some((&url, TOKEN))),
        )
    }

    pub fn sent(&self) -> Vec<Sent> {
        let mut sent = match self {
            Self::Recorded(recorded, _) => recorded.log.lock().unwrap().sent.clone(),
            Self::World(world) => (world
                .gocd
                .requests()
                .into_iter()
                .chain(world.forgejo.requests()))
            .map(|request| Sent {
                method: request.method.to_string(),
                target: request.path,
                headers: request.headers,
                body: request.body.to_vec(),
            })
            .collect(),
        };
        sent.iter_mut()
            .for_each(|request| drop(request.headers.remove("host")));
        sent.sort_by(|a, b| a.target.cmp(&b.target));
        sent
    }

    pub fn assert_requests(&self, example: &Example, result: &Result<Value, Failure>) {
        let sent = self.sent();
        let targets: Vec<&str> = sent.iter().map(|request| request.target.as_str()).collect();
        if let Self::Recorded(recorded, _) = self {
            let log = recorded.log.lock().unwrap();
            // After a "not found", the registry looks for near names by itself.
            let complaints = log.complaints.iter().filter(|complaint| {
                result.is_ok() || !complaint.ends_with("/internal/pipeline_groups")
            });
            let unmet = log
                .expected
                .iter()
                .filter(|(_, met)| !met)
                .map(|(expectation, _)| format!("{} was not requested", expectation.target()));
            let problems: Vec<String> = complaints.cloned().chain(unmet).collect();
            assert!(
                problems.is_empty(),
                "{problems:#?}\nThe result was {result:?}"
            );
        }
        let listed = example
            .world
            .is_none()
            .then(|| example.expectations().len() + usize::from(result.is_err()));
        let allowed = example
            .requests
            .or(listed)
            .expect("an example with a `world` says how many `requests` it may make");
        assert!(
            sent.len() <= allowed,
            "{} requests, where `requests` allows {allowed}: {targets:#?}",
            sent.len()
        );
    }
}
