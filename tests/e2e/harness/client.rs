use std::ops::Deref;

use http::HeaderMap;
use reqwest::{ClientBuilder, RequestBuilder};
use rmcp::RoleClient;
use rmcp::model::CallToolRequestParams;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::IntoTransport;
use serde_json::{Value, json};

use super::PATIENCE;

/// An HTTP client that uses no proxy, follows no redirect and trusts no certificate yet.
#[expect(deprecated, reason = "the server uses the same provider")]
pub fn http_client() -> ClientBuilder {
    // All but the first call find it installed.
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only([])
        .timeout(PATIENCE)
}

/// A JSON-RPC request with the id 1.
pub fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
}

pub fn tool_call(tool: &str, arguments: Value) -> Value {
    request(
        "tools/call",
        json!({ "name": tool, "arguments": arguments }),
    )
}

/// A tool's structured content, or its error's text.
pub fn tool_result(result: &Value) -> Result<Value, String> {
    match result["isError"] == true {
        true => Err(result["content"][0]["text"].as_str().unwrap().to_owned()),
        false => Ok(result["structuredContent"].clone()),
    }
}

/// A whole HTTP response.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Self {
            status,
            headers,
            text: response.text().await.unwrap(),
        }
    }

    /// Empty when the header is absent.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON body, or the last event of a stream.
    pub fn json(&self) -> Value {
        let last_event = self
            .text
            .lines()
            .rev()
            .find_map(|line| line.strip_prefix("data:"));
        serde_json::from_str(last_event.unwrap_or(&self.text))
            .unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The JSON-RPC result, which must be there.
    pub fn result(&self) -> Value {
        self.json()
            .get("result")
            .unwrap_or_else(|| panic!("no result: {self:?}"))
            .clone()
    }
}

/// rmcp's client, with two short cuts.
pub struct Client(pub RunningService<RoleClient, ()>);

impl Client {
    pub(super) async fn connect<E, A>(
        transport: impl IntoTransport<RoleClient, E, A>,
        lifecycle: ClientLifecycleMode,
    ) -> Self
    where
        E: std::error::Error + Send + Sync + 'static,
    {
        let connecting =
            tokio::time::timeout(PATIENCE, ().serve_with_lifecycle(transport, lifecycle));
        Self(
            connecting
                .await
                .expect("the handshake did not end")
                .unwrap(),
        )
    }

    /// A tool's structured content, or its error's text.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        let params = CallToolRequestParams::new(tool.to_owned())
            .with_arguments(serde_json::from_value(arguments).unwrap());
        let result = tokio::time::timeout(PATIENCE, self.call_tool(params))
            .await
            .expect("the call did not end");
        tool_result(&serde_json::to_value(result.map_err(|error| error.to_string())?).unwrap())
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.list_all_tools()
            .await
            .unwrap()
            .into_iter()
            .map(|tool| tool.name.into_owned())
            .collect()
    }
}

impl Deref for Client {
    type Target = RunningService<RoleClient, ()>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
