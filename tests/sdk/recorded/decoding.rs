//! Decodes a reply into the type that any operation returns, with no call written per operation.
//!
//! The build lists the operations that answer JSON, and the compiler infers each one's type from its
//! `send`. The reply itself comes over HTTP through a fixed operation.

use std::collections::HashMap;
use std::fmt::Debug;

use forgeline_sdk::{Error, Reply, Service, forgejo, gocd};
use forgeline_test_support::recordings::Exchange;
use forgeline_test_support::replay::{self, Replay};
use futures_util::future::LocalBoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{connection, token};

type Decoder<Carrier, Output> =
    fn(Reply<Carrier>) -> LocalBoxFuture<'static, Result<Output, Error>>;

/// A value of some generated type.
pub trait Typed: Debug {
    fn to_json(&self) -> Value;
}

impl<T: Debug + Serialize> Typed for T {
    fn to_json(&self) -> Value {
        serde_json::to_value(self).unwrap()
    }
}

pub struct Gocd {
    replay: Replay,
    client: gocd::Client,
    decoders: HashMap<&'static str, Decoder<gocd::types::ServerVersion, Box<dyn Typed>>>,
}

impl Gocd {
    pub fn new() -> Self {
        fn decoder<C: 'static, T, F>(_send: impl FnOnce() -> F) -> Decoder<C, Box<dyn Typed>>
        where
            T: DeserializeOwned + Typed + 'static,
            F: Future<Output = Result<Reply<T>, Error>>,
        {
            |reply| Box::pin(async { Ok(Box::new(reply.narrow::<T>().await?) as _) })
        }

        let replay = Replay::of(&[]);
        let client =
            gocd::Client::over(&connection(Service::Gocd, &replay), token(&replay, "admin"));
        macro_rules! json_operations {
            ($($id:ident),* $(,)?) => { [$((stringify!($id), decoder(|| client.$id().send()))),*] };
        }
        let decoders = include!(concat!(env!("OUT_DIR"), "/gocd-json-operations.rs")).into();
        Self {
            replay,
            client,
            decoders,
        }
    }

    /// Decodes a reply as `operation` would.
    pub async fn decode(
        &self,
        operation: &str,
        reply: replay::Reply,
    ) -> Result<Box<dyn Typed>, Error> {
        self.replay.script("GET /**", reply);
        self.decoders[operation](self.client.get_version().send().await?).await
    }

    /// Decodes an exchange's reply, or downloads it where the operation does not answer JSON.
    pub async fn receive(
        &self,
        operation: &str,
        exchange: &Exchange,
    ) -> Result<Option<Box<dyn Typed>>, Error> {
        // The runtime has a check for this operation alone, so no other can carry its replies.
        if operation == "get_stage_instance" {
            self.replay.script("GET /**", exchange.into());
            let run = self
                .client
                .get_stage_instance()
                .pipeline_name("a")
                .pipeline_counter(1);
            let reply = run.stage_name("b").stage_counter(1).send().await?;
            return Ok(Some(Box::new(reply.decode().await?)));
        }
        if self.decoders.contains_key(operation) {
            return self.decode(operation, exchange.into()).await.map(Some);
        }
        self.replay.script("GET /**", exchange.into());
        let stage = self
            .client
            .get_artifact()
            .pipeline_name("a")
            .pipeline_counter("1")
            .stage_name("b");
        let is_html = exchange.request.path.ends_with(".html");
        let download =
            stage
                .stage_counter("1")
                .job_name("c")
                .path(if is_html { "d.html" } else { "d" });
        assert_eq!(
            download.send().await?.bytes().await?,
            exchange.response.body.bytes(),
            "{}",
            exchange.id
        );
        Ok(None)
    }
}

pub struct Forgejo {
    replay: Replay,
    client: forgejo::Client,
    decoders: HashMap<&'static str, Decoder<forgejo::types::ServerVersion, Box<dyn Debug>>>,
}

impl Forgejo {
    pub fn new() -> Self {
        fn decoder<C: 'static, T, F>(_send: impl FnOnce() -> F) -> Decoder<C, Box<dyn Debug>>
        where
            T: DeserializeOwned + Debug + 'static,
            F: Future<Output = Result<Reply<T>, Error>>,
        {
            |reply| Box::pin(async { Ok(Box::new(reply.narrow::<T>().await?) as _) })
        }

        let replay = Replay::forgejo();
        let client = forgejo::Client::over(
            &connection(Service::Forgejo, &replay),
            token(&replay, "dev1"),
        );
        macro_rules! json_operations {
            ($($id:ident),* $(,)?) => { [$((stringify!($id), decoder(|| client.$id().send()))),*] };
        }
        let decoders = include!(concat!(env!("OUT_DIR"), "/forgejo-json-operations.rs")).into();
        Self {
            replay,
            client,
            decoders,
        }
    }

    /// Decodes a reply as `operation` would.
    pub async fn decode(
        &self,
        operation: &str,
        reply: replay::Reply,
    ) -> Result<Box<dyn Debug>, Error> {
        self.replay.script("GET /**", reply);
        self.decoders[operation](self.client.get_version().send().await?).await
    }

    /// Decodes an exchange's reply, or downloads it where the operation does not answer JSON.
    pub async fn receive(
        &self,
        operation: &str,
        exchange: &Exchange,
    ) -> Result<Option<Box<dyn Debug>>, Error> {
        if self.decoders.contains_key(operation) {
            return self.decode(operation, exchange.into()).await.map(Some);
        }
        self.replay.script("GET /**", exchange.into());
        // Rendered Markdown is HTML, which passes only where it is asked for.
        let download = self
            .client
            .repo_get_raw_file()
            .owner("a")
            .repo("b")
            .filepath("c.html");
        assert_eq!(
            download.send().await?.bytes().await?,
            exchange.response.body.bytes(),
            "{}",
            exchange.id
        );
        Ok(None)
    }
}

/// The types keep what they do not know, so decoding alone would pass whatever the spec left out.
pub fn first_unknown_part(value: &dyn Debug) -> Option<String> {
    let shown = format!("{value:?}");
    let start = shown.find("extra: {\"").or_else(|| shown.find("Other("))?;
    Some(shown[start..].chars().take(120).collect())
}

/// What is wrong with the error for a recorded failure, if anything.
pub fn flaw_in_error(exchange: &Exchange, error: &Error) -> Option<&'static str> {
    let text = error.to_string();
    let message = exchange
        .response
        .body
        .json
        .as_ref()
        .and_then(|body| body["message"].as_str());
    if error.status() != Some(exchange.response.status) {
        Some("has another status")
    } else if text.contains("<html") || text.contains("<a href") || text.contains("<?xml") {
        Some("holds markup")
    } else if text.chars().count() > 5000 {
        Some("is too long")
    } else if message.is_some_and(|message| !message.is_empty()) && error.server_message().is_none()
    {
        Some("loses the server's message")
    } else {
        None
    }
}
