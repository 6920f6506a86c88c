//! What Forgejo does and Gitea hides, and failures that a live forge cannot be made to give.

mod reads;
mod writes;

use std::ops::Deref;

use forgeline_test_support::replay::{Replay, Reply};

use crate::harness::Tools;

const SHOP: &str = "acme/shop";

fn id(name: &str) -> String {
    format!("forgejo/11.0.1/{name}")
}

fn recorded(name: &str) -> Reply {
    Reply::recorded(&id(name))
}

/// The tools over a forge that knows the repository `acme/shop`, and what a test adds.
struct Shop {
    forge: Replay,
    tools: Tools,
}

impl Shop {
    fn new() -> Self {
        let forge = Replay::of(&[&id("repos/view")]);
        let tools = Tools::new("dev1", None, Some((forge.url(), &forge.token("dev1"))));
        Self { forge, tools }
    }

    fn pattern(request: &str) -> String {
        request.replacen(' ', &format!(" /api/v1/repos/{SHOP}/"), 1)
    }

    /// Answers a request below the repository, such as `GET pulls/7`.
    fn always(&self, request: &str, reply: Reply) -> &Self {
        self.forge.always(&Self::pattern(request), reply);
        self
    }

    fn once(&self, request: &str, reply: Reply) -> &Self {
        self.forge.script(&Self::pattern(request), reply);
        self
    }
}

impl Deref for Shop {
    type Target = Tools;

    fn deref(&self) -> &Tools {
        &self.tools
    }
}
