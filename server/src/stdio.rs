//! MCP over standard input and output, for the one user who started the process.

use std::borrow::Cow;
use std::sync::Arc;

use forgeline_registry::mcp::Handler;
use futures_util::{StreamExt, stream};
use rmcp::model::{ClientNotification, ClientRequest, ProtocolVersion, ServerConfig, ServerResult};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, Service, ServiceExt};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio_util::io::StreamReader;

use crate::auth::Tokens;
use crate::{App, null_params};

/// rmcp's own limit. A longer line reaches it in pieces, and is refused there.
const LONGEST_LINE: u64 = 16 << 20;

/// The tools here, called with the user's own tokens.
pub(crate) fn session(app: App, tokens: Tokens) -> impl Service<RoleServer> {
    let unverified = Arc::new(app.upstreams.unverified_caller(&tokens));
    let offline = Handler::new(Arc::clone(&app.registry), Some(unverified));
    Session {
        app,
        tokens,
        offline,
    }
}

/// Serves until standard input ends.
pub(crate) async fn serve(session: impl Service<RoleServer>) -> Result<(), String> {
    let (input, output) = rmcp::transport::io::stdio_pipes();
    match session.serve((without_null_params(input), output)).await {
        Ok(running) => running
            .waiting()
            .await
            .map(drop)
            .map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // This error's own text quotes the whole message, arguments included.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => Err(
            "the client's first message was not a request that can open an MCP session".to_owned(),
        ),
        Err(error) => Err(error.to_string()),
    }
}

fn without_null_params(input: impl AsyncRead + Send + Unpin + 'static) -> impl AsyncRead + Unpin {
    let lines = stream::try_unfold(BufReader::new(input), |mut input| async {
        let mut line = Vec::new();
        let mut bounded = (&mut input).take(LONGEST_LINE);
        let length = bounded.read_until(b'\n', &mut line).await?;
        std::io::Result::Ok((length > 0).then(|| (null_params::dropped_from(line.into()), input)))
    });
    StreamReader::new(lines.fuse().boxed())
}

/// Verifies the tokens for each call, through the cache, so that a session outlives an outage at its start.
struct Session {
    app: App,
    tokens: Tokens,
    /// Answers what needs no server, such as the handshake and the lists.
    offline: Handler,
}

impl Service<RoleServer> for Session {
    async fn handle_request(
        &self,
        request: ClientRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerResult, ErrorData> {
        let needs_a_server = matches!(
            request,
            ClientRequest::CallToolRequest(_)
                | ClientRequest::ReadResourceRequest(_)
                | ClientRequest::CompleteRequest(_)
        );
        let handler = match needs_a_server {
            true => {
                let caller = self.app.upstreams.caller(&self.tokens).await;
                Handler::new(Arc::clone(&self.app.registry), Some(Arc::new(caller)))
            }
            false => self.offline.clone(),
        };
        handler.handle_request(request, context).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        self.offline
            .handle_notification(notification, context)
            .await
    }

    fn get_info(&self) -> ServerConfig {
        self.offline.get_info()
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        self.offline.supported_protocol_versions()
    }
}
