//! The registry behind the Model Context Protocol.

mod elicitation;
mod reply;

use std::sync::Arc;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{self, *},
    service::RequestContext,
};
use serde_json::json;

pub use self::reply::{failed_call, progress, protocol_error, server_info};
use self::{
    elicitation::Asked,
    reply::{only_page, signed},
};
use crate::{Caller, Channel, Registry};

/// The key in a failed result's `_meta` that holds its [`FailureKind`](crate::FailureKind), for clients that are programs.
pub const FAILURE_KIND_KEY: &str = "forgeline/failure";

const JSON: &str = "application/json";
const MAX_COMPLETIONS: usize = 100;

type Request = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

#[derive(Clone)]
pub struct Handler {
    registry: Arc<Registry>,
    caller: Option<Arc<Caller>>,
}

impl Handler {
    /// Without a `caller`, each HTTP request must carry an `Arc<Caller>` in its extensions.
    pub fn new(registry: Arc<Registry>, caller: Option<Arc<Caller>>) -> Self {
        Self { registry, caller }
    }

    fn caller<'a>(&'a self, request: &'a Request) -> Reply<&'a Caller> {
        let of_request = || {
            request
                .extensions
                .get::<http::request::Parts>()?
                .extensions
                .get::<Arc<Caller>>()
        };
        let caller = self.caller.as_ref().or_else(of_request);
        caller
            .map(Arc::as_ref)
            .ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))
    }

    fn info_for(&self, request: &Request) -> Reply<ServerConfig> {
        Ok(self
            .get_info()
            .with_instructions(self.registry.instructions(self.caller(request)?)))
    }
}

// Logging is deprecated, but older clients set a level when they connect.
#[allow(deprecated)]
impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        server_info()
    }

    async fn initialize(
        &self,
        params: InitializeRequestParams,
        request: Request,
    ) -> Reply<InitializeResult> {
        let mut info = self.negotiate_initialize(&params)?;
        info.instructions = self.info_for(&request)?.instructions;
        request.peer.set_peer_info(params);
        Ok(info)
    }

    async fn discover(&self, request: Request) -> Reply<DiscoverResult> {
        Ok(DiscoverResult::from_server_info(
            self.supported_protocol_versions().into_owned(),
            self.info_for(&request)?,
        ))
    }

    async fn set_level(&self, _: SetLevelRequestParams, _: Request) -> Reply<()> {
        Ok(())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Reply<ListToolsResult> {
        only_page(page)?;
        let tools = self.registry.describe(self.caller(&request)?);
        Ok(signed(&request, ListToolsResult::with_all_items(tools)))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: Request,
    ) -> Reply<CallToolResponse> {
        let caller = self.caller(&request)?;
        let tool = self
            .registry
            .find(&params.name)
            .map_err(protocol_error)?
            .tool;
        // Boxed here and below, because rmcp moves a request's whole future several times.
        let asking = elicitation::consent(&self.registry, caller, tool, &params, &request);
        let consent = match Box::pin(asking).await {
            Asked::Answered(consent) => consent,
            Asked::Pending(question) => {
                return Ok(CallToolResponse::InputRequired(signed(&request, question)));
            }
        };
        let channel = Channel {
            cancel: Some(request.ct.clone()),
            progress: progress(&request),
            consent,
            whole: false,
        };
        let arguments = params.arguments.unwrap_or_default();
        let call = self
            .registry
            .call_over(&channel, caller, tool.name, arguments);
        let result = match Box::pin(call).await {
            Ok(answer) => CallToolResult::structured(answer),
            Err(failure) if failure.lacks_elicitation && !elicitation::has_handshake(&request) => {
                return Err(elicitation::undeclared(failure));
            }
            Err(failure) => failed_call(failure),
        };
        Ok(signed(&request, result).into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Reply<ListResourcesResult> {
        only_page(page)?;
        let resources = self
            .registry
            .resources(self.caller(&request)?)
            .into_iter()
            .filter(|resource| !resource.is_template());
        let described = resources.map(|resource| {
            model::Resource::new(resource.uri, resource.name)
                .with_description(resource.description)
                .with_mime_type(JSON)
        });
        Ok(signed(
            &request,
            ListResourcesResult::with_all_items(described.collect()),
        ))
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Reply<ListResourceTemplatesResult> {
        only_page(page)?;
        let resources = self
            .registry
            .resources(self.caller(&request)?)
            .into_iter()
            .filter(|resource| resource.is_template());
        let described = resources.map(|resource| {
            ResourceTemplate::new(resource.uri, resource.name)
                .with_description(resource.description)
                .with_mime_type(JSON)
        });
        Ok(signed(
            &request,
            ListResourceTemplatesResult::with_all_items(described.collect()),
        ))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        request: Request,
    ) -> Reply<ReadResourceResponse> {
        let channel = Channel {
            cancel: Some(request.ct.clone()),
            ..Channel::default()
        };
        let caller = self.caller(&request)?;
        match Box::pin(self.registry.read_over(channel, caller, &params.uri)).await {
            Ok(value) => {
                let text = ResourceContents::text(format!("{value:#}"), params.uri);
                let result = ReadResourceResult::new(vec![text.with_mime_type(JSON)]);
                Ok(signed(&request, result).into())
            }
            Err(failure) => Err(ErrorData {
                data: Some(json!({ "uri": params.uri, FAILURE_KIND_KEY: failure.kind })),
                ..protocol_error(failure)
            }),
        }
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        request: Request,
    ) -> Reply<ListPromptsResult> {
        only_page(page)?;
        let described = self
            .registry
            .prompts(self.caller(&request)?)
            .into_iter()
            .map(|prompt| {
                let arguments = prompt.inputs.iter().map(|input| {
                    PromptArgument::new(input.name)
                        .with_description(input.description)
                        .with_required(input.required)
                });
                model::Prompt::new(
                    prompt.name,
                    Some(prompt.description),
                    Some(arguments.collect()),
                )
                .with_title(prompt.title)
            });
        Ok(signed(
            &request,
            ListPromptsResult::with_all_items(described.collect()),
        ))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        request: Request,
    ) -> Reply<GetPromptResponse> {
        let found = self.registry.prompt(
            self.caller(&request)?,
            &params.name,
            params.arguments.unwrap_or_default(),
        );
        let (prompt, text) = found.map_err(protocol_error)?;
        let result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
            .with_description(prompt.description);
        Ok(signed(&request, result).into())
    }

    async fn complete(
        &self,
        params: CompleteRequestParams,
        request: Request,
    ) -> Reply<CompleteResult> {
        let subject = params
            .r#ref
            .as_prompt_name()
            .or(params.r#ref.as_resource_uri())
            .unwrap_or_default();
        let names = self.registry.complete(
            self.caller(&request)?,
            subject,
            &params.argument.name,
            &params.argument.value,
        );
        let mut names = Box::pin(names).await.map_err(protocol_error)?;
        let total = names.len();
        names.truncate(MAX_COMPLETIONS);
        let completion =
            CompletionInfo::with_pagination(names, total.try_into().ok(), total > MAX_COMPLETIONS);
        completion
            .map(|completion| signed(&request, CompleteResult::new(completion)))
            .map_err(|reason| ErrorData::internal_error(reason, None))
    }
}
