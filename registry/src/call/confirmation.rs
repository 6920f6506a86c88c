//! A person's yes to a destructive call, where the operator requires one.

use std::{
    collections::VecDeque,
    panic::AssertUnwindSafe,
    sync::{Mutex, PoisonError},
    time::Duration,
};

use futures_util::FutureExt;
use ring::rand::{SystemRandom, generate};
use rmcp::model::{RequestStateCodec, SealOptions};
use serde_json::{Map, Value, json};

use super::{Channel, dry_run};
use crate::{
    Caller, Registry, answer,
    context::Context,
    cursor::Cursor,
    failure::{Failure, Result, clipped},
    input::Arguments,
    model::Tool,
};

pub(crate) const TIME_TO_ANSWER: Duration = Duration::from_secs(300);
const REMEMBERED_TICKETS: usize = 10_000;
const SHOWN_ARGUMENT_BYTES: usize = 600;
const SHOWN_DIFF_BYTES: usize = 4000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Consent {
    /// Nobody could be asked.
    #[default]
    Unavailable,
    Declined,
    Given,
}

impl Consent {
    pub(super) fn require(self, tool: &Tool) -> Result<()> {
        let name = tool.name;
        let mut refusal = Failure::refused(match self {
            Self::Given => return Ok(()),
            Self::Declined => format!("`{name}` was not confirmed, so nothing was sent."),
            Self::Unavailable => format!(
                "This server requires a person to confirm `{name}`, and this client cannot ask one: that takes MCP elicitation, over stdio \
                 or with protocol 2026-07-28. Nothing was sent. Ask a person to do it, with `forgeline call {name}` or in the web UI."
            ),
        });
        refusal.lacks_elicitation = self == Self::Unavailable;
        Err(refusal)
    }
}

impl Registry {
    pub(super) fn must_confirm(&self, tool: &Tool, given: &Arguments) -> bool {
        self.options.confirm_destructive && tool.destructive && !given.is_dry_run()
    }

    /// What to ask a person before this call; `None` when it needs no confirmation, or would be
    /// refused anyway.
    pub(crate) async fn question(
        &self,
        caller: &Caller,
        tool: &'static Tool,
        arguments: &Map<String, Value>,
    ) -> Option<String> {
        if !(self.options.confirm_destructive && tool.destructive) {
            return None;
        }
        self.options.admit(caller, tool).ok()?;
        let arguments = &mut arguments.clone();
        crate::input::spelling::settle(caller, tool, arguments).ok()?;
        self.options.admit_granted(caller, tool, arguments).ok()?;
        let given = Arguments::check(tool.inputs_in(self.options.tier), arguments.clone())
            .ok()
            .filter(|given| self.must_confirm(tool, given))?;
        if let Ok(Some(_)) = self.options.policy_refusal(caller, tool, &given).await {
            return None;
        }
        let rehearsal = self.rehearse(caller, tool, arguments.clone()).await;
        let login = caller.forgejo_login_for(tool).unwrap_or(&caller.login);
        let heading = format!("{}, as {login}?", tool.title);
        Some(worded(heading, &given, rehearsal.unwrap_or_default()))
    }

    /// The answer of a dry run, masked and not cut.
    async fn rehearse(
        &self,
        caller: &Caller,
        tool: &'static Tool,
        mut arguments: Map<String, Value>,
    ) -> Option<Value> {
        arguments.insert("dry_run".to_owned(), true.into());
        let given = Arguments::check(tool.all_inputs(), arguments).ok()?;
        let channel = Channel::default();
        let cx = Context::new(
            tool,
            caller,
            &self.options,
            &channel,
            &given,
            Cursor::default(),
        );
        let result = AssertUnwindSafe((tool.handler)(&cx, &given))
            .catch_unwind()
            .await
            .ok()?;
        let mut notes = cx.take_notes();
        let mut rehearsal = dry_run::answer(&cx, result, &mut notes).ok()?;
        rehearsal["warnings"] = notes.warnings.into();
        answer::present(&mut rehearsal, &[], true, false);
        Some(rehearsal)
    }
}

fn worded(mut question: String, given: &Arguments, rehearsal: Value) -> String {
    let diff = rehearsal["diff"].as_str().filter(|diff| !diff.is_empty());
    let mut shown = Value::Object(given.all().clone());
    answer::present(&mut shown, &[], true, false);
    for (name, value) in shown.as_object().into_iter().flatten() {
        // The diff tells of these better, and only it knows which of their values are secret.
        if diff.is_none() || !(value.is_object() || value[0].is_object()) {
            let value = in_part(&value.to_string(), SHOWN_ARGUMENT_BYTES);
            question += &format!("\n{name}: {value}");
        }
    }
    let warnings = rehearsal["warnings"].as_array().into_iter().flatten();
    for note in warnings
        .chain([&rehearsal["refusal"]])
        .filter_map(Value::as_str)
    {
        question += &format!("\n\n{}", in_part(note, SHOWN_ARGUMENT_BYTES));
    }
    if let Some(diff) = diff {
        question += &format!("\n\n{}", in_part(diff, SHOWN_DIFF_BYTES));
    }
    question
}

/// A person must know when a yes covers more than is shown.
fn in_part(text: &str, max_bytes: usize) -> String {
    match text.len().saturating_sub(max_bytes) {
        0 => text.to_owned(),
        rest => format!(
            "{} ({rest} more bytes are not shown)",
            clipped(text, max_bytes)
        ),
    }
}

/// Tickets that tie an answer to the question it was given for: one user, one call, once.
pub(crate) struct Confirmations {
    codec: Option<RequestStateCodec>,
    used: Mutex<VecDeque<Vec<u8>>>,
}

impl Confirmations {
    pub fn new(key: Option<&[u8]>) -> Self {
        let key = key
            .map(|key| {
                ring::digest::digest(&ring::digest::SHA256, key)
                    .as_ref()
                    .to_vec()
            })
            .or_else(random);
        Self {
            codec: key.and_then(|key| RequestStateCodec::try_new(key).ok()),
            used: Mutex::default(),
        }
    }

    pub fn issue(
        &self,
        caller: &Caller,
        tool: &Tool,
        arguments: &Map<String, Value>,
    ) -> Option<String> {
        let subject = subject(caller, tool, arguments);
        Some(
            self.codec.as_ref()?.seal_with(
                &random()?,
                &SealOptions::new()
                    .associated_data(&subject)
                    .ttl(TIME_TO_ANSWER),
            ),
        )
    }

    pub fn redeem(
        &self,
        ticket: &str,
        caller: &Caller,
        tool: &Tool,
        arguments: &Map<String, Value>,
    ) -> bool {
        let Some(Ok(nonce)) = self
            .codec
            .as_ref()
            .map(|codec| codec.open_with(ticket, &subject(caller, tool, arguments)))
        else {
            return false;
        };
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        if used.contains(&nonce) {
            return false;
        }
        used.truncate(REMEMBERED_TICKETS);
        used.push_front(nonce);
        true
    }
}

fn subject(caller: &Caller, tool: &Tool, arguments: &Map<String, Value>) -> Vec<u8> {
    let mut subject = json!([caller.login, caller.forgejo_login, tool.name, arguments]);
    subject.sort_all_objects();
    subject.to_string().into_bytes()
}

fn random() -> Option<Vec<u8>> {
    Some(
        generate::<[u8; 32]>(&SystemRandom::new())
            .ok()?
            .expose()
            .to_vec(),
    )
}
