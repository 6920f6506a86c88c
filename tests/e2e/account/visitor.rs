//! Calls the account page's routes as its script does.

use http::Method;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::harness::{Answer, Server};

/// A session. It is good on any replica, so each call names one.
pub struct Visitor {
    pub id: String,
    /// `name=value`.
    pub cookie: String,
    pub csrf_token: String,
}

pub struct Credential {
    pub id: String,
    pub secret: String,
}

/// A request from the page's own origin, with no session.
pub fn from_page(server: &Server, method: Method, route: &str) -> RequestBuilder {
    server
        .http
        .request(method, server.url(&format!("/account/api/{route}")))
        .header("origin", server.url(""))
}

pub async fn try_sign_in(server: &Server, form: Value) -> Answer {
    Answer::of(from_page(server, Method::POST, "session").json(&form)).await
}

impl Visitor {
    pub async fn of_gocd(server: &Server, token: &str) -> Self {
        Self::sign_in(server, json!({ "gocd_token": token })).await
    }

    pub async fn sign_in(server: &Server, form: Value) -> Self {
        let answer = try_sign_in(server, form).await;
        assert_eq!(answer.status, 201, "{answer:?}");
        Self {
            id: text(&answer.json()["id"]),
            cookie: answer
                .header("set-cookie")
                .split(';')
                .next()
                .unwrap()
                .to_owned(),
            csrf_token: text(&answer.json()["csrf_token"]),
        }
    }

    pub fn request(&self, server: &Server, method: Method, route: &str) -> RequestBuilder {
        from_page(server, method, route)
            .header("cookie", &self.cookie)
            .header("x-csrf-token", &self.csrf_token)
    }

    pub async fn get(&self, server: &Server, route: &str) -> Answer {
        Answer::of(self.request(server, Method::GET, route)).await
    }

    pub async fn delete(&self, server: &Server, route: &str) -> Answer {
        Answer::of(self.request(server, Method::DELETE, route)).await
    }

    pub async fn try_issue(&self, server: &Server, form: Value) -> Answer {
        Answer::of(
            self.request(server, Method::POST, "credentials")
                .json(&form),
        )
        .await
    }

    pub async fn issue(&self, server: &Server, label: &str) -> Credential {
        let answer = self.try_issue(server, json!({ "label": label })).await;
        assert_eq!(answer.status, 201, "{answer:?}");
        Credential::from(&answer.json())
    }

    /// One field of each item on a list's first page.
    pub async fn column(&self, server: &Server, list: &str, pointer: &str) -> Value {
        let page = self.get(server, list).await.json();
        page["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item.pointer(pointer).cloned().unwrap_or_default())
            .collect()
    }
}

impl From<&Value> for Credential {
    fn from(reply: &Value) -> Self {
        Self {
            id: text(&reply["credential"]["id"]),
            secret: text(&reply["secret"]),
        }
    }
}

impl Credential {
    pub async fn ping(&self, server: &Server) -> Answer {
        server.rpc(&self.secret, "ping", json!({})).await
    }

    pub async fn works(&self, server: &Server) -> bool {
        self.ping(server).await.status == 200
    }

    pub fn route(&self) -> String {
        format!("credentials/{}", self.id)
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
