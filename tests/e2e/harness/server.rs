use std::net::SocketAddr;
use std::process::ExitStatus;

use reqwest::RequestBuilder;
use rmcp::service::ClientLifecycleMode;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use serde_json::Value;
use tokio::process::{Child, Command};

use super::{
    Answer, Client, Log, PATIENCE, eventually, http_client, request, tool_call, tool_result,
};

/// A running HTTP server. Dropping it kills the process.
pub struct Server {
    pub address: SocketAddr,
    /// The MCP endpoint's URL.
    pub endpoint: String,
    pub log: Log,
    /// Follows no redirect. Replace it to trust a certificate.
    pub http: reqwest::Client,
    child: Child,
}

impl Server {
    pub(super) async fn of(mut child: Child, log: Log) -> Self {
        let listening = eventually("the server to listen", async || {
            assert!(child.try_wait().unwrap().is_none(), "the server exited");
            log.lines("listening").pop()
        })
        .await;
        Self {
            address: listening["addr"].as_str().unwrap().parse().unwrap(),
            endpoint: listening["url"].as_str().unwrap().to_owned(),
            log,
            http: http_client().build().unwrap(),
            child,
        }
    }

    pub fn url(&self, path: &str) -> String {
        let (scheme, _) = self.endpoint.split_once("://").unwrap();
        format!("{scheme}://{}{path}", self.address)
    }

    pub async fn get(&self, path: &str) -> Answer {
        Answer::of(self.http.get(self.url(path))).await
    }

    /// A POST to the endpoint with the media types that MCP needs, and no token.
    pub fn post(&self, body: impl ToString) -> RequestBuilder {
        let post = self.http.post(&self.endpoint).body(body.to_string());
        post.header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
    }

    /// One raw JSON-RPC request, with no handshake before it.
    pub async fn rpc(&self, token: &str, method: &str, params: Value) -> Answer {
        Answer::of(self.post(request(method, params)).bearer_auth(token)).await
    }

    /// One raw tool call: its structured content, or its error's text.
    pub async fn call(&self, token: &str, tool: &str, arguments: Value) -> Result<Value, String> {
        let answer = Answer::of(self.post(tool_call(tool, arguments)).bearer_auth(token)).await;
        tool_result(&answer.result())
    }

    /// rmcp's client, after the `initialize` handshake.
    pub async fn client(&self, token: &str) -> Client {
        self.client_with(
            &[("authorization", &format!("Bearer {token}"))],
            ClientLifecycleMode::Initialize,
        )
        .await
    }

    pub async fn client_with(
        &self,
        headers: &[(&str, &str)],
        lifecycle: ClientLifecycleMode,
    ) -> Client {
        Client::connect(self.transport(headers), lifecycle).await
    }

    /// For a test that brings a client handler of its own.
    pub fn transport(
        &self,
        headers: &[(&str, &str)],
    ) -> StreamableHttpClientTransport<reqwest::Client> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
        let http = http_client()
            .default_headers(headers.collect())
            .build()
            .unwrap();
        StreamableHttpClientTransport::with_client(
            http,
            StreamableHttpClientTransportConfig::with_uri(&*self.endpoint),
        )
    }

    /// Sends a signal, named as for `kill`: `TERM`, `INT`, `KILL`.
    pub async fn signal(&self, name: &str) {
        let kill = format!(
            "kill -s {name} {}",
            self.child.id().expect("the server has exited")
        );
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .await
                .unwrap()
                .success()
        );
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        tokio::time::timeout(PATIENCE, self.child.wait())
            .await
            .expect("the server did not exit")
            .unwrap()
    }

    /// Stops the server gracefully, after which its log is complete.
    pub async fn stop(&mut self) {
        self.signal("TERM").await;
        assert_eq!(self.exit_status().await.code(), Some(0));
    }
}
