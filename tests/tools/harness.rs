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

/// The smaller worlds hold only the reads that their questions made when they were staged. For the
/// others they borrow another server's replies, which name none of their pipelines; and they have no diffs.
pub fn lend_gocd_reads(gocd: &Replay) {
    for path in [
        "cctray.xml",
        "api/dashboard",
        "api/internal/pipeline_structure",
        "api/internal/materials",
        "api/internal/config_repos",
    ] {
        let read = format!("GET /go/{path}");
        gocd.otherwise(&read, Reply::recorded(&format!("incidents/gocd {read}")));
    }
    gocd.otherwise(
        "GET /go/api/internal/materials/*/usages",
        Reply::json(200, serde_json::json!({ "usages": [] })),
    );
}

/// For a recording without GoCD's own list of a material's commits: those that `history` shows, in its order.
pub fn lend_seen_commits(gocd: &Replay, history: &str, newest_first: impl FnOnce(&mut Vec<Value>)) {
    let list = Reply::edited(history, |page| {
        let built = "/build_cause/material_revisions/0/modifications/0/revision";
        let newest = |run: &Value| serde_json::json!({ "revision": run.pointer(built) });
        let mut commits = page["pipelines"]
            .as_array()
            .unwrap()
            .iter()
            .map(newest)
            .collect();
        newest_first(&mut commits);
        *page = serde_json::json!({ "modifications": commits });
    });
    gocd.otherwise(
        "GET /go/api/internal/materials/*/modifications",
        list.unchecked(),
    );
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
        lend_gocd_reads(&gocd);
        let missing = Reply::recorded("forgejo/11.0.1/pulls/view-missing");
        if folder != "delivery" {
            forgejo.otherwise("GET /api/v1/repos/*/*/pulls/*", missing.clone());
            forgejo.otherwise("GET /api/v1/repos/*/*/git/commits/*", missing);
        }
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
