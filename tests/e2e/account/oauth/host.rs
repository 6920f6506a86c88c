//! An MCP host's side of the flow, a request at a time.

use std::collections::{BTreeMap, HashMap};

use http::Method;
use serde_json::{Value, json};
use url::{Url, form_urlencoded};

use crate::account::visitor::Visitor;
use crate::harness::{Answer, Server};

/// Nothing connects to it: the tests read the redirect.
pub const REDIRECT_URI: &str = "http://127.0.0.1/callback";
/// The example of RFC 7636, appendix B.
pub const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
pub const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

type Pairs<'a> = &'a [(&'a str, &'a str)];

pub struct Host {
    pub client_id: String,
}

pub struct Tokens {
    pub access: String,
    pub refresh: String,
}

impl From<Answer> for Tokens {
    #[track_caller]
    fn from(answer: Answer) -> Self {
        assert_eq!(answer.status, 200, "{answer:?}");
        let text = |name: &str| answer.json()[name].as_str().unwrap().to_owned();
        Self {
            access: text("access_token"),
            refresh: text("refresh_token"),
        }
    }
}

impl Tokens {
    pub async fn ping(&self, server: &Server) -> Answer {
        server.rpc(&self.access, "ping", json!({})).await
    }
}

pub async fn try_register(server: &Server, metadata: Value) -> Answer {
    Answer::of(server.http.post(server.url("/register")).json(&metadata)).await
}

pub fn parameters_of(url: &str) -> HashMap<String, String> {
    Url::parse(url)
        .unwrap()
        .query_pairs()
        .into_owned()
        .collect()
}

impl Host {
    pub async fn register(server: &Server) -> Self {
        Self::register_as(server, "An app", REDIRECT_URI).await
    }

    pub async fn register_as(server: &Server, name: &str, redirect_uri: &str) -> Self {
        let answer = try_register(
            server,
            json!({ "client_name": name, "redirect_uris": [redirect_uri] }),
        )
        .await;
        assert_eq!(answer.status, 201, "{answer:?}");
        let client_id = answer.json()["client_id"].as_str().unwrap().to_owned();
        Self { client_id }
    }

    /// A later value replaces an earlier one, and an empty one counts as absent.
    fn encode(&self, usual: Pairs<'_>, changes: Pairs<'_>) -> String {
        let mut all = BTreeMap::from([("client_id", self.client_id.as_str())]);
        all.extend(usual.iter().chain(changes).copied());
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(all)
            .finish()
    }

    pub fn query(&self, changes: Pairs<'_>) -> String {
        let usual = [
            ("response_type", "code"),
            ("redirect_uri", REDIRECT_URI),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("state", "a b&c"),
        ];
        self.encode(&usual, changes)
    }

    pub async fn authorize(&self, server: &Server, changes: Pairs<'_>) -> Answer {
        server
            .get(&format!("/authorize?{}", self.query(changes)))
            .await
    }

    pub async fn try_approve(
        &self,
        server: &Server,
        user: &Visitor,
        tier: &str,
        changes: Pairs<'_>,
    ) -> Answer {
        let form = json!({ "request": self.query(changes), "tier": tier });
        Answer::of(user.request(server, Method::POST, "apps").json(&form)).await
    }

    pub async fn code(&self, server: &Server, user: &Visitor, tier: &str) -> String {
        let answer = self.try_approve(server, user, tier, &[]).await;
        assert_eq!(answer.status, 201, "{answer:?}");
        parameters_of(answer.json()["redirect"].as_str().unwrap())["code"].clone()
    }

    pub async fn post(
        &self,
        server: &Server,
        path: &str,
        usual: Pairs<'_>,
        changes: Pairs<'_>,
    ) -> Answer {
        let post = server
            .http
            .post(server.url(path))
            .body(self.encode(usual, changes));
        Answer::of(post.header("content-type", "application/x-www-form-urlencoded")).await
    }

    pub async fn exchange(&self, server: &Server, code: &str, changes: Pairs<'_>) -> Answer {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", REDIRECT_URI),
        ];
        self.post(server, "/token", &usual, changes).await
    }

    pub async fn refresh(&self, server: &Server, tokens: &Tokens) -> Answer {
        let form = [
            ("grant_type", "refresh_token"),
            ("refresh_token", &tokens.refresh),
        ];
        self.post(server, "/token", &form, &[]).await
    }

    pub async fn connect(&self, server: &Server, user: &Visitor, tier: &str) -> Tokens {
        let code = self.code(server, user, tier).await;
        self.exchange(server, &code, &[]).await.into()
    }
}
