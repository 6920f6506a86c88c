//! What a tool can see and do during one call.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use forgeline_delivery::{Reader, model::GocdSite};
use forgeline_sdk::{Scope, forgejo, gocd};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Caller, Channel, Options, Tier,
    call::{Lifted, diff},
    cursor::Cursor,
    expanded::TOOLS,
    failure::{Failure, Result},
    functions::question::could_not_check,
    input::Arguments,
    model::{Size, Tool},
};

/// Room for the fields that the registry adds to an answer.
const ENVELOPE_CHARS: usize = 700;

/// A resource goes to a program, not a model, and its form has no room for a cursor.
const RESOURCE_BOUND_FACTOR: usize = 40;

pub(crate) struct Context<'a> {
    pub tool: &'static Tool,
    pub caller: &'a Caller,
    pub options: &'a Options,
    pub scope: Arc<Scope>,
    pub cursor: Cursor,
    pub lifted: Lifted,
    /// What the policy must allow on a pipeline that the call sets off: a trigger's tier, with these inputs.
    pub tier: Tier,
    /// The most characters that the whole answer may have.
    pub bound: usize,
    limit: Option<usize>,
    channel: &'a Channel,
    gocd: OnceLock<gocd::Client>,
    forgejo: OnceLock<forgejo::Client>,
    reader: OnceLock<Box<Reader>>,
    notes: Mutex<Notes>,
}

/// What a tool said beside its answer.
#[derive(Default)]
pub(crate) struct Notes {
    pub warnings: Vec<String>,
    pub refusals: Vec<String>,
    pub diff: Option<String>,
    pub next: Option<Value>,
    /// The next position is for what has yet to happen, so nothing more remains now.
    pub following: bool,
    pub total: Option<u64>,
}

impl<'a> Context<'a> {
    pub fn new(
        tool: &'static Tool,
        caller: &'a Caller,
        options: &'a Options,
        channel: &'a Channel,
        given: &Arguments,
        cursor: Cursor,
    ) -> Self {
        let bound = options.max_answer_chars.saturating_mul(if channel.whole {
            RESOURCE_BOUND_FACTOR
        } else {
            1
        });
        let limit = given
            .get("limit")
            .and_then(Value::as_u64)
            .and_then(|limit| usize::try_from(limit).ok());
        Self {
            tool,
            caller,
            options,
            channel,
            cursor,
            lifted: Lifted::default(),
            tier: (tool.raised_by(given.all())).map_or(Tier::Actions, |input| input.tier),
            scope: Arc::new(Scope::new(tool.operations, given.is_dry_run())),
            bound: if tool.size == Size::Brief {
                bound / 5 * 2
            } else {
                bound
            },
            limit: limit.or(tool.paging.and_then(|paging| paging.limit)),
            gocd: OnceLock::new(),
            forgejo: OnceLock::new(),
            reader: OnceLock::new(),
            notes: Mutex::default(),
        }
    }

    /// The caller's GoCD client, held to the operations that the entry lists.
    pub fn gocd(&self) -> Result<&gocd::Client> {
        let client = self.caller.gocd()?;
        Ok(self.gocd.get_or_init(|| client.scoped(self.scope.clone())))
    }

    /// The caller's Forgejo client, held to the operations that the entry lists.
    pub fn forgejo(&self) -> Result<&forgejo::Client> {
        let client = self.caller.forgejo()?;
        Ok(self
            .forgejo
            .get_or_init(|| client.scoped(self.scope.clone())))
    }

    /// The call's reads of the delivery model. Gaps that the tool does not take become warnings.
    pub fn reader(&self) -> &Reader {
        self.reader.get_or_init(|| Box::new(self.new_reader()))
    }

    /// For a second look: one reader makes each read once.
    pub fn new_reader(&self) -> Reader {
        (self.caller).reader(&self.scope, &self.options.forgejo_host_aliases)
    }

    /// Whether this server would let the caller call that tool, so that an answer may suggest it.
    pub fn offers(&self, name: &str) -> bool {
        TOOLS
            .iter()
            .any(|tool| tool.name == name && self.options.admit(self.caller, tool).is_ok())
    }

    pub fn is_dry_run(&self) -> bool {
        self.scope.is_dry_run()
    }

    /// Whether the answer backs a resource, which is given whole or refused.
    pub fn wants_whole(&self) -> bool {
        self.channel.whole
    }

    /// The characters of JSON that the tool's own fields may fill.
    pub fn budget(&self) -> usize {
        self.bound.saturating_sub(ENVELOPE_CHARS)
    }

    /// Refuses the call. A dry run notes the refusal and goes on, to show the request too.
    pub fn refuse(&self, reason: impl Into<String>) -> Result<()> {
        if !self.is_dry_run() {
            return Err(Failure::refused(reason));
        }
        self.notes().refusals.push(reason.into());
        Ok(())
    }

    /// Adds to the answer's `warnings`.
    pub fn warn(&self, warning: impl Into<String>) {
        self.notes().warnings.push(warning.into());
    }

    /// Gives a dry run its diff: of two JSON documents, or of two strings as text.
    pub fn preview(&self, before: &Value, after: &Value) {
        if self.is_dry_run() {
            self.preview_diff(diff(before.clone(), after.clone()));
        }
    }

    pub fn preview_diff(&self, diff: String) {
        self.notes().diff = Some(diff);
    }

    /// Tells a caller who asked for progress what is going on.
    pub async fn progress(&self, message: impl Into<String>) {
        if let Some(progress) = &self.channel.progress {
            progress(message.into()).await;
        }
    }

    /// The `limit` argument or its default; unbounded for a tool without one.
    pub fn limit(&self) -> usize {
        self.limit.unwrap_or(usize::MAX)
    }

    /// What an earlier call passed to [`Self::more`], when this one continues it.
    pub fn position<P: DeserializeOwned>(&self) -> Result<Option<P>> {
        self.cursor
            .position
            .as_ref()
            .map(|position| P::deserialize(position).map_err(|_| Cursor::unreadable()))
            .transpose()
    }

    /// Says that more remains, starting at `position`. It goes into the cursor, so keep it small.
    pub fn more(&self, position: impl Serialize) {
        self.notes().next = serde_json::to_value(position).ok();
    }

    /// Says that nothing remains now, but that more may come at `position`.
    pub fn follow(&self, position: impl Serialize) {
        self.more(position);
        self.notes().following = true;
    }

    /// Gives the number of items on all pages together, where it is known.
    pub fn total(&self, total: u64) {
        self.notes().total = Some(total);
    }

    pub fn take_notes(&self) -> Notes {
        let mut notes = std::mem::take(&mut *self.notes());
        let gaps = self.reader.get().into_iter().flat_map(|it| it.gaps.take());
        (notes.warnings).extend(gaps.map(|gap| could_not_check(&gap)));
        notes
    }

    fn notes(&self) -> MutexGuard<'_, Notes> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl GocdSite for Context<'_> {
    fn gocd_url(&self) -> Result<&str> {
        Ok(self.gocd()?.connection().base_url())
    }
}
