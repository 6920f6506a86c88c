//! One user on one connection. It takes JSON or event streams, with a session or without.

use std::time::Duration;

use http::HeaderMap;
use serde_json::{Value, json};

use crate::Result;

const REVISION: &str = "2025-06-18";
const LONGEST_CALL: Duration = Duration::from_secs(120);

pub fn http() -> reqwest::Result<reqwest::Client> {
    let builder = reqwest::Client::builder().no_proxy();
    builder.tls_certs_only([]).build()
}

pub struct Client {
    pub user: String,
    http: reqwest::Client,
    endpoint: reqwest::Url,
    headers: HeaderMap,
    last_id: u64,
}

impl Client {
    pub async fn connect(endpoint: &str, user: String, with_forge: bool) -> Result<Self> {
        let mut headers = HeaderMap::new();
        headers.insert("accept", "application/json, text/event-stream".parse()?);
        headers.insert("authorization", format!("Bearer token-{user}").parse()?);
        if with_forge {
            headers.insert("x-forgejo-token", format!("token-{user}").parse()?);
        }
        let mut client = Self {
            user,
            http: http()?,
            endpoint: endpoint.parse()?,
            headers,
            last_id: 0,
        };
        let hello = json!({
            "protocolVersion": REVISION, "capabilities": {}, "clientInfo": { "name": "benchmark", "version": "1" },
        });
        client.request("initialize", &hello).await?;
        let revision = REVISION.parse()?;
        client.headers.insert("mcp-protocol-version", revision);
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        client.post(&ready).await?;
        Ok(client)
    }

    pub async fn has_tool(&mut self, name: &str) -> Result<bool> {
        let (list, _) = self.request("tools/list", &json!({})).await?;
        let mut tools = list["tools"].as_array().into_iter().flatten();
        Ok(tools.any(|tool| tool["name"] == name))
    }

    /// The result, and the bytes of the reply that held it.
    pub async fn request(&mut self, method: &str, params: &Value) -> Result<(Value, usize)> {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        let body = self.post(&request).await?;
        let last_event = body
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("data:"));
        let mut reply: Value = serde_json::from_str(last_event.unwrap_or(&body))?;
        match reply["result"].take() {
            result if result.is_object() && reply["id"] == id => Ok((result, body.len())),
            _ => Err(format!("{method} was answered with {body:.200}").into()),
        }
    }

    async fn post(&mut self, message: &Value) -> Result<String> {
        let post = self.http.post(self.endpoint.clone()).timeout(LONGEST_CALL);
        let post = post.headers(self.headers.clone()).json(message);
        let response = post.send().await?.error_for_status()?;
        if let Some(session) = response.headers().get("mcp-session-id") {
            self.headers.insert("mcp-session-id", session.clone());
        }
        Ok(response.text().await?)
    }
}
