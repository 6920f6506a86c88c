//! Asks the person behind an MCP client to confirm a call.

use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ElicitRequest, ElicitRequestParams, ElicitResult,
    ElicitationAction, ElicitationCapability, ElicitationSchema, ErrorData, InputRequest,
    InputRequiredResult,
};
use serde::Deserialize;
use serde_json::Map;

use super::Request;
use crate::{Caller, Consent, Failure, Registry, call::TIME_TO_ANSWER, model::Tool};

const CONFIRM: &str = "confirm";

pub(super) enum Asked {
    Answered(Consent),
    /// The client is to ask, then repeat the call with the answer.
    Pending(InputRequiredResult),
}

pub(super) async fn consent(
    registry: &Registry,
    caller: &Caller,
    tool: &'static Tool,
    params: &CallToolRequestParams,
    request: &Request,
) -> Asked {
    let none = Map::new();
    let arguments = params.arguments.as_ref().unwrap_or(&none);
    let question = match registry.options.confirm_destructive && can_ask(request) {
        true => registry.question(caller, tool, arguments).await,
        false => None,
    };
    let Some(message) = question else {
        return Asked::Answered(Consent::Unavailable);
    };
    let requested_schema = ElicitationSchema::builder()
        .required_bool_with(CONFIRM, |field| field.description("Go ahead"))
        .build_unchecked();
    let form = ElicitRequestParams::FormElicitationParams {
        meta: None,
        message,
        requested_schema,
    };
    if has_handshake(request) {
        let reply = request
            .ct
            .run_until_cancelled(
                request
                    .peer
                    .create_elicitation_with_timeout(form, Some(TIME_TO_ANSWER)),
            )
            .await;
        return Asked::Answered(verdict(reply.and_then(Result::ok)));
    }
    let reply = params
        .input_responses
        .as_ref()
        .and_then(|replies| replies.get(CONFIRM));
    match (reply, &params.request_state) {
        (Some(reply), Some(ticket))
            if registry
                .confirmations
                .redeem(ticket, caller, tool, arguments) =>
        {
            Asked::Answered(verdict(ElicitResult::deserialize(reply).ok()))
        }
        // An answer to another call, or one that is used or too old, counts for nothing: ask anew.
        _ => match registry.confirmations.issue(caller, tool, arguments) {
            Some(ticket) => {
                let question = [(
                    CONFIRM.to_owned(),
                    InputRequest::Elicitation(ElicitRequest::new(form)),
                )];
                Asked::Pending(InputRequiredResult::new(
                    Some(question.into()),
                    Some(ticket),
                ))
            }
            None => Asked::Answered(Consent::Unavailable),
        },
    }
}

pub(super) fn has_handshake(request: &Request) -> bool {
    let version = request.protocol_version();
    version.is_none_or(|version| version.has_initialize())
}

/// The error that revision 2026-07-28 demands when a call needs a capability that the client did not declare.
pub(super) fn undeclared(refusal: Failure) -> ErrorData {
    let forms = ElicitationCapability::new().with_form(Default::default());
    let mut required = ClientCapabilities::default();
    required.elicitation = Some(forms);
    ErrorData {
        message: refusal.message.into(),
        ..ErrorData::missing_required_client_capability(required)
    }
}

/// A capability that names no mode means forms.
fn can_ask(request: &Request) -> bool {
    let capability = request
        .client_capabilities()
        .and_then(|capabilities| capabilities.elicitation);
    capability.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

fn verdict(reply: Option<ElicitResult>) -> Consent {
    let content = reply
        .filter(|reply| reply.action == ElicitationAction::Accept)
        .and_then(|reply| reply.content);
    if content.is_some_and(|content| content[CONFIRM] == true) {
        Consent::Given
    } else {
        Consent::Declined
    }
}
