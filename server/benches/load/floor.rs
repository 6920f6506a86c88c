//! The least that a server on rmcp can cost: a proxy with no checks and no log.

use std::sync::Arc;

use axum::serve::ListenerExt;
use http::header::AUTHORIZATION;
use http::request::Parts;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

/// Answers with the JSON at `path`.
pub const RELAY: &str = "relay";
/// Reads what is at `path`, and answers with the number of `bytes`.
pub const DOWNLOAD: &str = "download";

struct Proxy {
    upstream: String,
    http: reqwest::Client,
}

pub async fn serve() -> crate::Result<()> {
    let proxy = Arc::new(Proxy {
        upstream: std::env::var("GOCD_BASE_URL")?,
        http: crate::client::http()?,
    });
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let sessions = Arc::<NeverSessionManager>::default();
    let mcp = StreamableHttpService::new(move || Ok(Arc::clone(&proxy)), sessions, config);
    let listener = tokio::net::TcpListener::bind(std::env::var("LISTEN_ADDR")?).await?;
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", mcp)).await?)
}

impl Proxy {
    async fn fetch(&self, call: CallToolRequestParams, parts: &Parts) -> reqwest::Result<Value> {
        let arguments = Value::from(call.arguments.unwrap_or_default());
        let path = arguments["path"].as_str().unwrap_or_default();
        let request = self.http.get(format!("{}{path}", self.upstream));
        let request = request.header(AUTHORIZATION, &parts.headers[AUTHORIZATION]);
        let mut reply = request.send().await?;
        if call.name == RELAY {
            return reply.json().await;
        }
        let mut bytes = 0;
        while let Some(chunk) = reply.chunk().await? {
            bytes += chunk.len();
        }
        Ok(json!({ "bytes": bytes }))
    }
}

impl ServerHandler for Proxy {
    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let parts = context.extensions.get().expect("it is served over HTTP");
        match self.fetch(call, parts).await {
            Ok(answer) => Ok(CallToolResult::structured(answer).into()),
            Err(error) => Err(ErrorData::internal_error(error.to_string(), None)),
        }
    }
}
