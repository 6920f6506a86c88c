//! An MCP client of another forgeline server, for a user who holds only a read-only credential.

mod failure;
mod proxy;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use forgeline_registry::{Channel, Failure, Progress};
use forgeline_sdk::{Token, tls_config};
use rmcp::model::*;
use rmcp::service::{
    ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions, RunningService,
};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient};
use serde_json::{Map, Value};
use tokio::sync::OnceCell;
use url::Url;

use self::failure::RelayError;
pub(crate) use self::proxy::Proxy;
use crate::Settings;
use crate::http::is_loopback;
use crate::settings::SettingsError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than any tool waits without a word.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

pub(crate) struct Relay {
    endpoint: Url,
    credential: Token,
    http: reqwest::Client,
    listeners: Listeners,
    /// Made on first use, so that `forgeline mcp` outlives an outage at its start.
    client: OnceCell<RunningService<RoleClient, Listeners>>,
}

impl Relay {
    /// `FORGELINE_URL` is a server's origin, or its whole endpoint.
    pub fn endpoint(settings: &Settings) -> Result<Url, SettingsError> {
        let mistake = |text: &str| Err(SettingsError(text.to_owned()));
        let Some(url) = &settings.forgeline_url else {
            return mistake(
                "a credential works only on the server that issued it; set FORGELINE_URL, as in FORGELINE_URL=https://forgeline.example.com",
            );
        };
        let mut url = url.expose().clone();
        if url.scheme() != "https" && !is_loopback(&url) {
            return mistake(
                "FORGELINE_URL must be https://, or a loopback address: the credential would travel in the clear",
            );
        }
        if !url.username().is_empty() || url.password().is_some() {
            return mistake("FORGELINE_URL may hold no user or password; the credential is enough");
        }
        if url.path() == "/" {
            url.set_path("/mcp");
        }
        Ok(url)
    }

    /// Contacts no server.
    pub fn new(endpoint: Url, credential: Token) -> Result<Self, SettingsError> {
        let tls = tls_config().map_err(|error| SettingsError(error.to_string()))?;
        let mut http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .user_agent(concat!("forgeline/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(LONGEST_SILENCE);
        if is_loopback(&endpoint) {
            http = http.no_proxy();
        }
        let http = http
            .build()
            .map_err(|error| SettingsError(format!("cannot set up an HTTP client: {error}")))?;
        Ok(Self {
            endpoint,
            credential,
            http,
            listeners: Listeners::default(),
            client: OnceCell::new(),
        })
    }

    pub async fn list(&self) -> Result<Vec<String>, Failure> {
        let request = ListToolsRequest::default();
        match self.send(request.into(), &Channel::default()).await? {
            ServerResult::ListToolsResult(list) => Ok(list
                .tools
                .into_iter()
                .map(|tool| tool.name.into())
                .collect()),
            _ => Err(failure::not_forgeline()),
        }
    }

    pub async fn call(
        &self,
        channel: &Channel,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        let params = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        match self
            .send(CallToolRequest::new(params).into(), channel)
            .await?
        {
            ServerResult::CallToolResult(result) if result.is_error == Some(true) => {
                Err(failure::of_result(&result))
            }
            ServerResult::CallToolResult(result) => {
                result.structured_content.ok_or_else(failure::not_forgeline)
            }
            _ => Err(failure::not_forgeline()),
        }
    }

    pub async fn read(&self, uri: &str) -> Result<Value, Failure> {
        let request = ReadResourceRequest::new(ReadResourceRequestParams::new(uri));
        match self.send(request.into(), &Channel::default()).await? {
            ServerResult::ReadResourceResult(result) => match result.contents.first() {
                Some(ResourceContents::TextResourceContents { text, .. }) => {
                    serde_json::from_str(text).map_err(|_| failure::not_forgeline())
                }
                _ => Err(failure::not_forgeline()),
            },
            _ => Err(failure::not_forgeline()),
        }
    }

    async fn client(&self) -> Result<&RunningService<RoleClient, Listeners>, RelayError> {
        let connect = async || {
            let config = StreamableHttpClientTransportConfig::with_uri(self.endpoint.as_str())
                .auth_header(self.credential.expose());
            let transport = StreamableHttpClientTransport::with_client(self.http.clone(), config);
            let lifecycle = ClientLifecycleMode::Discover {
                preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            };
            let listeners = self.listeners.clone();
            let connecting = listeners.serve_with_lifecycle(transport, lifecycle);
            connecting.await.map_err(|error| self.explain_start(error))
        };
        self.client.get_or_try_init(connect).await
    }

    /// Past rmcp's own cache, which could answer for a credential that has been revoked.
    async fn send(
        &self,
        request: ClientRequest,
        channel: &Channel,
    ) -> Result<ServerResult, RelayError> {
        let client = self.client().await?;
        let sending = client.send_cancellable_request(request, PeerRequestOptions::no_options());
        let mut handle = sending.await.map_err(|error| self.explain(error))?;
        let token = handle.progress_token.clone();
        if let Some(progress) = &channel.progress {
            self.listeners
                .lock()
                .insert(token.clone(), progress.clone());
        }
        let cancel = channel.cancel.clone().unwrap_or_default();
        let reply = cancel.run_until_cancelled(&mut handle.rx).await;
        self.listeners.lock().remove(&token);
        match reply {
            Some(reply) => reply
                .unwrap_or(Err(rmcp::ServiceError::TransportClosed))
                .map_err(|error| self.explain(error)),
            None => {
                // Nobody waits for the answer, so a cancellation that is lost costs only the work.
                drop(handle.cancel(None).await);
                Err(RelayError::Link(Failure::unavailable(
                    "The call was cancelled.",
                )))
            }
        }
    }
}

/// Who hears of each running call's progress.
#[derive(Clone, Default)]
struct Listeners(Arc<Mutex<HashMap<ProgressToken, Progress>>>);

impl Listeners {
    fn lock(&self) -> MutexGuard<'_, HashMap<ProgressToken, Progress>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientHandler for Listeners {
    async fn on_progress(
        &self,
        step: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        let listener = self.lock().get(&step.progress_token).cloned();
        if let (Some(listener), Some(message)) = (listener, step.message) {
            listener(message).await;
        }
    }
}
