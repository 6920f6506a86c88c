//! One reason why a pipeline does not run, with its remedy.

use forgeline_delivery::model::Locator;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    context::Context,
    functions::{agent_fit::NearMiss, question::Next},
};

// In the order in which an answer lists them: what stops the most comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    Maintenance,
    DiskFull,
    Paused,
    Locked,
    NoAgent,
    AgentLost,
    JobRestarted,
    HungJob,
    MaterialError,
    BranchRewound,
    PushNotSeen,
    ConfigRepoError,
    SchedulingError,
    TimerError,
    ManualGate,
    StageNotStarted,
    FirstStageBusy,
    FailedStage,
    UpstreamFailed,
    UpstreamBlocked,
    UpstreamUnfinished,
    FanIn,
    ChangeNotTaken,
    PollDue,
    TriggerFailed,
    ManualTrigger,
    NotPolled,
}

impl Kind {
    /// Whether it keeps a new change from starting a run.
    fn stops_new_runs(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Maintenance
                | DiskFull
                | Paused
                | Locked
                | MaterialError
                | SchedulingError
                | FanIn
                | TriggerFailed
                | ManualTrigger
        )
    }

    /// Whether it is by design or in the past, and so explains only an idle pipeline with no other cause.
    pub fn is_minor(self) -> bool {
        matches!(
            self,
            Self::PollDue | Self::TriggerFailed | Self::ManualTrigger | Self::NotPolled
        )
    }

    /// Whether it can only keep runs from starting, and does nothing to one that exists.
    pub fn spares_old_runs(self) -> bool {
        self.is_minor()
            || matches!(
                self,
                Self::TimerError
                    | Self::MaterialError
                    | Self::BranchRewound
                    | Self::PushNotSeen
                    | Self::ConfigRepoError
                    | Self::FanIn
            )
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Cause {
    pub kind: Kind,
    pub summary: String,
    pub since: Option<String>,
    /// When GoCD last reported it; it does not say since when.
    pub reported_at: Option<String>,
    pub locator: Option<String>,
    pub url: Option<String>,
    /// GoCD's own words, or further evidence.
    pub detail: Option<String>,
    pub near_misses: Option<Vec<NearMiss>>,
    pub remedy: String,
    /// Who may apply the remedy.
    pub who: String,
    /// Whether your token may, where GoCD says.
    pub you_may: Option<bool>,
    #[serde(skip)]
    pub next: Vec<Next>,
    /// The write that `remedy` proposes, whoever may make it.
    #[serde(skip)]
    pub write: Option<Next>,
    #[serde(skip)]
    pub stops_new_runs: bool,
}

pub(super) const ADMIN: &str = "A GoCD system administrator.";
pub(super) const NOBODY: &str = "Nobody needs to act.";

impl Cause {
    pub fn new(kind: Kind, summary: String) -> Self {
        Self {
            kind,
            summary,
            since: None,
            reported_at: None,
            locator: None,
            url: None,
            detail: None,
            near_misses: None,
            remedy: String::new(),
            who: String::new(),
            you_may: None,
            next: Vec::new(),
            write: None,
            stops_new_runs: kind.stops_new_runs(),
        }
    }

    pub fn at(self, cx: &Context<'_>, locator: &Locator) -> Self {
        Self {
            locator: Some(locator.to_string()),
            url: locator.url(cx),
            ..self
        }
    }

    pub fn since(self, since: Option<String>) -> Self {
        Self { since, ..self }
    }

    pub fn detail(self, detail: Option<String>) -> Self {
        Self { detail, ..self }
    }

    pub fn remedy(self, remedy: impl Into<String>, who: impl Into<String>) -> Self {
        Self {
            remedy: remedy.into(),
            who: who.into(),
            ..self
        }
    }

    pub fn you_may(self, you_may: Option<bool>) -> Self {
        Self { you_may, ..self }
    }

    pub fn ask(mut self, tool: &str, arguments: Value, why: impl Into<String>) -> Self {
        self.next.push(Next::new(tool, arguments, why));
        self
    }

    /// The answer suggests it only to a caller who may make it, and only as a dry run.
    pub fn repair(self, tool: &str, mut arguments: Value, what: &str) -> Self {
        arguments["dry_run"] = true.into();
        let why = format!("{what}; leave out `dry_run` to do it.");
        Self {
            write: Some(Next::new(tool, arguments, why)),
            ..self
        }
    }

    /// GoCD's permissions are not all: this server's policy may forbid the write too.
    pub async fn apply_policy(&mut self, cx: &Context<'_>) {
        let Some(write) = self.write.take() else {
            return;
        };
        match cx.policy_refusal(&write.tool, &write.arguments).await {
            Some(refusal) => {
                self.you_may = Some(false);
                self.remedy += &format!(" That must be done in GoCD itself. {refusal}");
            }
            None => self
                .next
                .extend((self.you_may == Some(true)).then_some(write)),
        }
    }
}
