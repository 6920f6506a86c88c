//! What replies share: the server's name, error codes and progress.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use rmcp::{ErrorData, handler::server::common::reject_cursor, model::*};
use serde_json::{Value, json};

use super::{FAILURE_KIND_KEY, Request};
use crate::{Failure, FailureKind, Progress, answer::finish_failure};

const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

fn identity() -> Implementation {
    Implementation::new("forgeline", env!("CARGO_PKG_VERSION"))
}

#[allow(deprecated, reason = "older clients set a log level when they connect")]
pub fn server_info() -> ServerConfig {
    let capabilities = ServerCapabilities::builder()
        .enable_logging()
        .enable_completions()
        .enable_prompts()
        .enable_resources()
        .enable_tools()
        .build();
    ServerConfig::new(capabilities).with_server_info(identity())
}

pub(super) trait HasMeta {
    fn meta(&mut self) -> &mut Option<MetaObject>;
}

macro_rules! has_meta {
    ($($result:ty),+) => {$(
        impl HasMeta for $result {
            fn meta(&mut self) -> &mut Option<MetaObject> {
                &mut self.meta
            }
        }
    )+};
}

has_meta!(
    CallToolResult,
    CompleteResult,
    GetPromptResult,
    InputRequiredResult,
    ListPromptsResult,
    ListResourceTemplatesResult,
    ListResourcesResult,
    ListToolsResult,
    ReadResourceResult
);

/// Where there is no handshake, each result names the server.
pub(super) fn signed<R: HasMeta>(request: &Request, mut result: R) -> R {
    let version = request.meta.protocol_version();
    if version.is_some_and(|version| !version.has_initialize()) {
        let meta = result.meta().get_or_insert_default();
        meta.insert(SERVER_INFO_KEY.to_owned(), json!(identity()));
    }
    result
}

/// Every list has one page, which some clients ask for with an empty cursor.
pub(super) fn only_page(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    reject_cursor(
        page.filter(|page| page.cursor.as_deref() != Some(""))
            .as_ref(),
    )
}

pub fn failed_call(failure: Failure) -> CallToolResult {
    let kind = MetaObject(object(json!({ FAILURE_KIND_KEY: failure.kind })));
    CallToolResult::error(vec![ContentBlock::text(failure.message)]).with_meta(Some(kind))
}

pub fn protocol_error(failure: Failure) -> ErrorData {
    let code = match failure.kind {
        FailureKind::NotFound => ErrorCode::RESOURCE_NOT_FOUND,
        FailureKind::Usage => ErrorCode::INVALID_PARAMS,
        FailureKind::Refused | FailureKind::Unavailable | FailureKind::Internal => {
            ErrorCode::INTERNAL_ERROR
        }
    };
    ErrorData::new(code, finish_failure(failure).message, None::<Value>)
}

/// Progress goes only to a caller who sent a token for it.
pub fn progress(request: &Request) -> Option<Progress> {
    let (token, peer, steps) = (
        request.meta.get_progress_token()?,
        request.peer.clone(),
        AtomicU32::new(1),
    );
    Some(Arc::new(move |message| {
        let step = ProgressNotificationParam::new(
            token.clone(),
            steps.fetch_add(1, Ordering::Relaxed).into(),
        );
        let (peer, step) = (peer.clone(), step.with_message(message));
        // A client that has gone cancels the call by itself.
        Box::pin(async move { drop(peer.notify_progress(step).await) })
    }))
}
