//! `forgeline mcp` with a credential: the host's requests go on to the server, and its answers come back.

use std::time::Duration;

use forgeline_registry::Channel;
use forgeline_registry::mcp::{self, failed_call};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::Relay;
use super::failure::{RelayError, not_forgeline};

/// A host gives up on a slow handshake, and the instructions are not worth that.
const TIME_FOR_INSTRUCTIONS: Duration = Duration::from_secs(5);

type Request = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;
type Page = Option<PaginatedRequestParams>;

pub(crate) struct Proxy(pub Relay);

/// Sends a request on, and takes the one kind of result that answers it.
macro_rules! forward {
    ($proxy:ident, $context:ident, $request:expr, $result:ident) => {{
        let channel = Channel {
            cancel: Some($context.ct.clone()),
            progress: mcp::progress(&$context),
            ..Channel::default()
        };
        match $proxy.0.send($request.into(), &channel).await {
            Ok(ServerResult::$result(result)) => Ok(result),
            Ok(_) => Err(RelayError::Link(not_forgeline())),
            Err(error) => Err(error),
        }
    }};
}

impl Proxy {
    async fn info(&self) -> ServerConfig {
        let client = tokio::time::timeout(TIME_FOR_INSTRUCTIONS, self.0.client()).await;
        let server = client.ok().and_then(|client| client.ok()?.peer_info());
        let mut info = self.get_info();
        info.instructions = server.and_then(|server| server.instructions.clone());
        info
    }
}

// Logging is deprecated, but older clients set a level when they connect.
#[allow(deprecated)]
impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        mcp::server_info()
    }

    async fn initialize(
        &self,
        params: InitializeRequestParams,
        request: Request,
    ) -> Reply<InitializeResult> {
        let mut info = self.negotiate_initialize(&params)?;
        info.instructions = self.info().await.instructions;
        request.peer.set_peer_info(params);
        Ok(info)
    }

    async fn discover(&self, _: Request) -> Reply<DiscoverResult> {
        let versions = self.supported_protocol_versions().into_owned();
        Ok(DiscoverResult::from_server_info(
            versions,
            self.info().await,
        ))
    }

    async fn set_level(&self, _: SetLevelRequestParams, _: Request) -> Reply<()> {
        Ok(())
    }

    async fn list_tools(&self, _: Page, context: Request) -> Reply<ListToolsResult> {
        let request = ListToolsRequest::default();
        Ok(forward!(self, context, request, ListToolsResult)?)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: Request,
    ) -> Reply<CallToolResponse> {
        let arguments = params.arguments.unwrap_or_default();
        let params = CallToolRequestParams::new(params.name).with_arguments(arguments);
        match forward!(self, context, CallToolRequest::new(params), CallToolResult) {
            Ok(result) => Ok(result.into()),
            // As a tool's error, so that the model learns that its credential has ended.
            Err(RelayError::Link(failure)) => Ok(failed_call(failure).into()),
            Err(RelayError::Protocol(error)) => Err(error),
        }
    }

    async fn list_resources(&self, _: Page, context: Request) -> Reply<ListResourcesResult> {
        let request = ListResourcesRequest::default();
        Ok(forward!(self, context, request, ListResourcesResult)?)
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        context: Request,
    ) -> Reply<ListResourceTemplatesResult> {
        let request = ListResourceTemplatesRequest::default();
        Ok(forward!(
            self,
            context,
            request,
            ListResourceTemplatesResult
        )?)
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: Request,
    ) -> Reply<ReadResourceResponse> {
        let request = ReadResourceRequest::new(ReadResourceRequestParams::new(params.uri));
        Ok(forward!(self, context, request, ReadResourceResult)?.into())
    }

    async fn list_prompts(&self, _: Page, context: Request) -> Reply<ListPromptsResult> {
        let request = ListPromptsRequest::default();
        Ok(forward!(self, context, request, ListPromptsResult)?)
    }

    async fn get_prompt(
        &self,
        mut params: GetPromptRequestParams,
        context: Request,
    ) -> Reply<GetPromptResponse> {
        params.meta = None;
        Ok(forward!(
            self,
            context,
            GetPromptRequest::new(params),
            GetPromptResult
        )?
        .into())
    }

    async fn complete(
        &self,
        mut params: CompleteRequestParams,
        context: Request,
    ) -> Reply<CompleteResult> {
        params.meta = None;
        Ok(forward!(
            self,
            context,
            CompleteRequest::new(params),
            CompleteResult
        )?)
    }
}
