//! A registry and a caller, with every answer held to its schema and to the size bound.

use std::ops::Deref;

use forgeline_registry::{Caller, Failure, Link, Options, Registry};
use forgeline_sdk::{Connection, Service, Token, forgejo, gocd};
pub use forgeline_test_support::matching::{assert_holds, holds};
use forgeline_test_support::replay::{Replay, Reply};
use serde_json::Value;

/// A server's address, and a token for it.
pub type Login<'a> = (&'a str, &'a str);

pub struct Tools {
    pub registry: Registry,
    pub caller: Caller,
}

impl Tools {
    pub fn new(login: &str, gocd: Option<Login<'_>>, forgejo: Option<Login<'_>>) -> Self {
        fn link<C>(
            service: Service,
            login: Option<Login<'_>>,
            client: fn(&Connection, Option<Token>) -> C,
        ) -> Link<C> {
            login.map_or(Link::Absent, |(url, token)| {
                let connection = Connection::builder(service, url)
                    .retries(0)
                    .build()
                    .unwrap();
                Link::Ready(client(&connection, Some(Token::new(token).unwrap())))
            })
        }
        let options = Options {
            gocd: gocd.is_some(),
            forgejo: forgejo.is_some(),
            ..Options::default()
        };
        let caller = Caller {
            login: login.to_owned(),
            gocd: link(Service::Gocd, gocd, gocd::Client::over),
            forgejo: link(Service::Forgejo, forgejo, forgejo::Client::over),
            ..Caller::default()
        };
        Self {
            registry: Registry::new(options),
            caller,
        }
        .with(|options| options.forgejo_host_aliases = vec!["forge.example.com".to_owned()])
    }

    pub fn with(mut self, change: impl FnOnce(&mut Options)) -> Self {
        let mut options = self.registry.options().clone();
        change(&mut options);
        self.registry = Registry::new(options);
        self
    }

    pub async fn try_call(&self, name: &str, arguments: Value) -> Result<Value, Failure> {
        let answer = self
            .registry
            .call(
                &self.caller,
                name,
                serde_json::from_value(arguments).unwrap(),
            )
            .await?;
        let described = self.registry.find(name).unwrap().described();
        let schema = Value::Object(described.output_schema.as_deref().unwrap().clone());
        if let Err(mismatch) = jsonschema::validate(&schema, &answer) {
            panic!("{name} breaks its output schema: {mismatch}\n{answer:#}");
        }
        assert!(
            answer.to_string().len() <= self.registry.options().max_answer_chars,
            "{name} passes the size bound"
        );
        Ok(answer)
    }

    pub async fn call(&self, name: &str, arguments: Value) -> Value {
        self.try_call(name, arguments)
            .await
            .unwrap_or_else(|failure| panic!("{name} failed: {failure}"))
    }

    pub async fn fail(&self, name: &str, arguments: Value) -> Failure {
        match self.try_call(name, arguments).await {
            Ok(answer) => panic!("{name} should have failed, but gave {answer:#}"),
            Err(failure) => failure,
        }
    }

    /// Follows `next_cursor` while `more` is true, and returns every page.
    pub async fn pages(&self, name: &str, mut arguments: Value) -> Vec<Value> {
        let mut pages = Vec::new();
        loop {
            let page = self.call(name, arguments.clone()).await;
            arguments["cursor"] = page["next_cursor"].clone();
            let more = page["more"] == true;
            pages.push(page);
            if !more {
                return pages;
            }
            assert!(pages.len() < 1000, "{name} pages without end");
        }
    }
}

/// For a world recorded without one: another server's feed, which names none of its pipelines.
pub fn lend_cctray(gocd: &Replay) {
    let feed = Reply::recorded("gocd/25.4.0/cctray/get");
    gocd.always("GET /go/cctray.xml", feed);
}

/// The tools over a replay of one recorded moment of a GoCD and a forge.
pub struct World {
    pub gocd: Replay,
    pub forgejo: Replay,
    pub tools: Tools,
}

impl World {
    pub fn incidents(user: &str) -> Self {
        Self::recorded_in("incidents", user)
    }

    /// `folder` is below `tests/recordings`; `user` is GoCD's.
    pub fn recorded_in(folder: &str, user: &str) -> Self {
        let (gocd, forgejo) = (Replay::gocd_in(folder), Replay::forgejo_in(folder));
        let tools = Tools::new(
            user,
            Some((gocd.url(), &gocd.token(user))),
            Some((forgejo.url(), &forgejo.token("dev1"))),
        );
        Self {
            gocd,
            forgejo,
            tools,
        }
    }

    pub fn with(self, change: impl FnOnce(&mut Options)) -> Self {
        Self {
            tools: self.tools.with(change),
            ..self
        }
    }
}

impl Deref for World {
    type Target = Tools;

    fn deref(&self) -> &Tools {
        &self.tools
    }
}
