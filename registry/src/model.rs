//! What a registry entry declares. The macro fills these in from TOML.

use std::{cmp::Reverse, fmt, str::FromStr};

use forgeline_sdk::{Effect, Service};
use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use crate::{
    context::Context,
    failure::Result,
    input::{Arguments, is_given},
};

/// How much a server lets its callers do. Each tier includes those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Readonly,
    Actions,
    #[default]
    Full,
}

impl Tier {
    /// This tier and those that it includes, lowest first.
    pub fn and_below(self) -> impl Iterator<Item = Self> {
        [Self::Readonly, Self::Actions, Self::Full]
            .into_iter()
            .filter(move |tier| *tier <= self)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Readonly => "readonly",
            Self::Actions => "actions",
            Self::Full => "full",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl FromStr for Tier {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        Self::Full
            .and_below()
            .find(|tier| tier.as_str() == word)
            .ok_or_else(|| {
                format!("{word:?} is not a tier; write readonly, actions or full, in lower case")
            })
    }
}

pub(crate) type Answering<'a> = BoxFuture<'a, Result<Value>>;

pub struct Tool {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    /// Its sentence in the server's instructions.
    pub hint: Option<&'static str>,
    /// The names under which `TOOLS` selects it; the first is its area.
    pub groups: &'static [&'static str],
    pub tier: Tier,
    /// The strongest effect among its operations.
    pub effect: Effect,
    pub destructive: bool,
    pub idempotent: bool,
    /// Whether a read-only credential may call it.
    pub delegable: bool,
    /// Listed by default only where its service is the only one.
    pub alone: bool,
    /// Never listed by default, and of the tier `full` unless `TOOLS` names it outright.
    pub opt_in: bool,
    pub needs: &'static [Service],
    /// All that it may send, as `gocd.pause_pipeline`.
    pub operations: &'static [&'static str],
    /// The audit line's target, with `{input}` placeholders.
    pub audit: Option<&'static str>,
    pub inputs: &'static [Input],
    pub output: Output,
    pub size: Size,
    /// Keys whose text is meant to be edited and written back, so that nothing in it is masked.
    pub verbatim: &'static [&'static str],
    pub paging: Option<Paging>,
    pub shell: Shell,
    pub(crate) handler: for<'a> fn(&'a Context<'a>, &'a Arguments) -> Answering<'a>,
}

impl Tool {
    pub fn writes(&self) -> bool {
        self.effect != Effect::Read
    }

    /// Its own inputs, then those that every paging or writing tool shares.
    pub fn all_inputs(&self) -> impl Iterator<Item = &'static Input> + Clone + use<> {
        let limit = self
            .paging
            .is_some_and(|paging| paging.limit.is_some())
            .then_some(&LIMIT);
        let shared = [
            limit,
            self.paging.map(|_| &CURSOR),
            self.writes().then_some(&DRY_RUN),
        ];
        self.inputs.iter().chain(shared.into_iter().flatten())
    }

    /// Those of [`Self::all_inputs`] that exist on a server of that tier.
    pub fn inputs_in(&self, tier: Tier) -> impl Iterator<Item = &'static Input> + Clone + use<> {
        self.all_inputs().filter(move |input| input.tier <= tier)
    }

    /// A message with this tool's name in place of the operation that it writes with.
    pub(crate) fn as_its_own(&self, message: &str) -> String {
        let mut named = Vec::from_iter(self.operations.iter().filter(|it| message.contains(*it)));
        // One name may be the start of another.
        named.sort_by_key(|it| Reverse(it.len()));
        (named.into_iter()).fold(message.to_owned(), |text, it| text.replace(it, self.name))
    }

    /// Whether a call must have this very key: no alias and no locator can stand for it.
    pub fn insists_on(&self, input: &Input) -> bool {
        input.required && input.alias.is_none() && !self.may_locate(input)
    }

    /// Whether a locator in another input can give this one.
    pub fn may_locate(&self, input: &Input) -> bool {
        (self.inputs.iter()).any(|other| other.parts.contains(&input.name))
    }

    /// The given input that most raises a call above the tool's own tier.
    pub(crate) fn raised_by(&self, given: &Map<String, Value>) -> Option<&'static Input> {
        self.inputs
            .iter()
            .filter(|input| input.tier > self.tier && given.get(input.name).is_some_and(is_given))
            .max_by_key(|input| input.tier)
    }
}

pub struct Input {
    pub name: &'static str,
    /// The name that other tools give it, and under which it is taken too.
    pub alias: Option<&'static str>,
    /// The inputs that a locator's further parts fill: the counter, stage, attempt and job.
    pub parts: &'static [&'static str],
    pub description: &'static str,
    pub kind: Kind,
    pub required: bool,
    /// As JSON.
    pub default: Option<&'static str>,
    /// Below this tier it does not exist, even where its tool does.
    pub tier: Tier,
    pub target: Option<TargetKind>,
    /// The paths in a list or an object that name targets, such as `group` or `[].name`.
    pub inner_targets: &'static [(&'static str, TargetKind)],
}

impl Input {
    const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self {
            name,
            alias: None,
            parts: &[],
            description,
            kind,
            required: false,
            default: None,
            tier: Tier::Readonly,
            target: None,
            inner_targets: &[],
        }
    }
}

static LIMIT: Input = Input::optional(
    "limit",
    Kind::Integer {
        min: Some(1),
        max: Some(100),
    },
    "The most to a page.",
);
static CURSOR: Input = Input::optional(
    "cursor",
    Kind::Text {
        format: Format::Line,
        max_length: 8192,
        blank: false,
        values: &[],
    },
    "The last `next_cursor`.",
);
static DRY_RUN: Input = Input::optional("dry_run", Kind::Boolean, "Only preview it.");

pub enum Kind {
    Text {
        format: Format,
        max_length: usize,
        blank: bool,
        values: &'static [&'static str],
    },
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    Boolean,
    /// A document that is passed on as given.
    Object,
    Record(&'static [Input]),
    List(&'static Kind),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Any text, kept exactly.
    Free,
    /// One line, trimmed.
    Line,
    /// One segment of a URL's path.
    Name,
    /// `owner/name`.
    Repository,
    FilePath,
    GitRef,
    /// A whole object id.
    Sha,
}

/// What a policy rule can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetKind {
    Pipeline,
    Group,
    Repository,
    Agent,
    /// A pipeline that a call does not name, but may start.
    Downstream,
    /// By a `[target.NAME]` entry.
    Declared(&'static str),
}

impl TargetKind {
    /// As a rule spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pipeline => "pipeline",
            Self::Group => "group",
            Self::Repository => "repository",
            Self::Agent => "agent",
            Self::Downstream => "downstream",
            Self::Declared(name) => name,
        }
    }
}

pub(crate) struct DeclaredTarget {
    pub name: &'static str,
    /// Its names have only letters, digits, `-`, `_` and `.`.
    pub plain_names: bool,
}

pub enum Output {
    Selected(&'static [Field]),
    /// The schema of what a function returns.
    Derived(fn() -> Value),
}

pub struct Field {
    pub name: &'static str,
    pub description: Option<&'static str>,
    /// Left out when absent or empty. Any other field that is absent is an error.
    pub optional: bool,
    pub select: Select,
}

pub enum Select {
    Flag(bool),
    Words(&'static str),
    Scalar(Scalar),
    Key(&'static str, &'static Select),
    Each(&'static Select),
    Fields(&'static [Field]),
    /// An object, whole. It must have these keys.
    Document(&'static [&'static str]),
    Etag,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Text,
    Time,
    Integer,
    Number,
    Boolean,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Normal,
    /// Held to two fifths of the server's bound.
    Brief,
    /// A document to write back: whole or refused, its nulls kept.
    Whole,
}

#[derive(Clone, Copy)]
pub struct Paging {
    /// The list or text that is cut into pages. Without one, the function fits its own pages.
    pub field: Option<&'static str>,
    /// The field that tells items apart, so that a page resumes after the last one given.
    pub key: Option<&'static str>,
    /// Whether to order by `key`, for a server whose order varies.
    pub sort: bool,
    /// The default of the `limit` argument, where there is one.
    pub limit: Option<usize>,
    /// Whether the server hands the list out in numbered pages.
    pub upstream: bool,
}

/// How the shell offers a tool.
pub struct Shell {
    /// Its short form, such as `pr view`.
    pub command: Option<&'static str>,
    pub positional: &'static [&'static str],
    /// The fields that a table of its list shows.
    pub columns: &'static [&'static str],
    /// The name of a drawing that suits its answer.
    pub view: Option<&'static str>,
    /// Its answer suggests a wait for what it started, so its command takes `--wait`.
    pub wait: bool,
}

impl Shell {
    pub const NONE: Self = Self {
        command: None,
        positional: &[],
        columns: &[],
        view: None,
        wait: false,
    };
}

pub struct Resource {
    pub name: &'static str,
    /// A template when it holds an `{input}`.
    pub uri: &'static str,
    pub description: &'static str,
    pub tool: &'static str,
    pub field: &'static str,
}

pub struct Prompt {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    pub inputs: &'static [Input],
    /// It is offered only with all of these.
    pub tools: &'static [&'static str],
    pub text: &'static str,
}
