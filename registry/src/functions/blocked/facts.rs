//! What is read about a pipeline before its causes are looked for.

use std::sync::Arc;

use forgeline_delivery::{
    Reader,
    graph::Graph,
    in_parallel,
    model::{
        Config, Dashboard, Holds, Locator, Pipeline, Run, Search, ServerMessage, Stage,
        StageConfig, State, Trouble,
    },
    timeline::{Lock, Timeline},
};

use crate::{
    context::Context,
    failure::{Failure, FailureKind, Result},
    functions::{health, question::listed},
};

const MAX_OLD_ACTIVE_RUNS: usize = 5;

pub(super) struct Facts<'a> {
    pub cx: &'a Context<'a>,
    pub reader: &'a Reader,
    /// As GoCD spells it.
    pub name: String,
    pub timeline: Timeline<'a>,
    /// Newest first: the latest, and any older one that matters.
    pub runs: Vec<Arc<Run>>,
    /// The run that the caller asked about, if any.
    pub asked: Option<i64>,
    pub dashboard: Option<Arc<Dashboard>>,
    pub graph: Option<Arc<Graph>>,
    pub health: Arc<[ServerMessage]>,
    pub holds: Holds,
    /// Whether the caller may pause and unlock it.
    pub may_operate: Option<bool>,
    pub lock: Search<Lock>,
    /// Read only for an admin of the group, and only where it adds something.
    pub stages: Vec<StageConfig>,
}

impl<'a> Facts<'a> {
    pub async fn read(cx: &'a Context<'a>, locator: &Locator) -> Result<Self> {
        let (reader, gaps) = (cx.reader(), &cx.reader().gaps);
        let (timeline, dashboard, graph, health) = tokio::join!(
            Timeline::read(reader, &locator.pipeline),
            reader.dashboard(),
            reader.graph(),
            reader.server_messages()
        );
        let health = (gaps.ok("Material, config and server errors", health)).unwrap_or_default();
        let timeline = timeline.map_err(|failure| with_config_errors(failure, &health))?;
        let graph = gaps.ok("Upstream pipelines and elastic jobs", graph);
        let node = graph.as_ref().and_then(|it| it.node(&locator.pipeline));
        let mut facts = Self {
            cx,
            reader,
            name: node.map_or(&timeline.pipeline, |node| &node.name).clone(),
            runs: timeline.runs.clone(),
            timeline,
            asked: locator.counter,
            dashboard: gaps.ok("Pause, lock, gates and config repository", dashboard),
            graph,
            health,
            holds: Holds::default(),
            may_operate: None,
            lock: Search::Absent,
            stages: Vec::new(),
        };
        facts.read_holds().await;
        facts.read_older_runs().await?;
        // It alone says who may approve a stage, and whether a pipeline that never ran is manual.
        if facts.runs.is_empty() || facts.runs.iter().any(|run| run.state() == State::Waiting) {
            facts.stages = facts.stages_if_admin().await.unwrap_or_default();
        }
        Ok(facts)
    }

    /// Without the dashboard, this takes operate permission.
    async fn read_holds(&mut self) {
        if let Some(shown) = self.shown() {
            (self.holds, self.may_operate) = (shown.holds.clone(), shown.can_pause);
        } else {
            let status = self.reader.status(&self.name).await;
            let status = self.reader.gaps.ok("Pause and lock", status).flatten();
            let subject = match status {
                Some(_) => "Gates and config repository",
                None => "Pause, lock, gates and config repository",
            };
            if self.dashboard.is_some() {
                let why =
                    "your Default dashboard view hides this pipeline. Add it to that view in GoCD.";
                self.reader.gaps.note(subject, why);
            }
            if let Some(status) = status {
                (self.holds, self.may_operate) = (status.holds, Some(true));
            }
        }
        if self.holds.locked {
            self.lock = self.timeline.lock().await;
        }
    }

    /// An old run can be running, after a rerun.
    async fn read_older_runs(&mut self) -> Result<()> {
        let shown = self
            .shown()
            .into_iter()
            .flat_map(|it| &it.runs)
            .map(|run| run.counter);
        let mut wanted: Vec<i64> = self.asked.into_iter().chain(shown).collect();
        wanted.retain(|counter| self.runs.iter().all(|run| run.counter != *counter));
        wanted.truncate(MAX_OLD_ACTIVE_RUNS);
        let reads = in_parallel(wanted.iter().map(|it| self.reader.run(&self.name, *it))).await;
        for (counter, read) in wanted.into_iter().zip(reads) {
            match self.asked == Some(counter) {
                true => self.runs.push(read?),
                false => self
                    .runs
                    .extend(self.reader.gaps.ok(format!("Run {counter}"), read)),
            }
        }
        self.runs.sort_by_key(|run| -run.counter);
        self.runs.dedup_by_key(|run| run.counter);
        let is_subject = |run: &&mut Arc<Run>| self.asked.is_none_or(|asked| run.counter == asked);
        if let Some(subject) = self.runs.iter_mut().find(is_subject) {
            *subject = self.reader.complete(subject).await;
        }
        Ok(())
    }

    pub async fn config_if_admin(&self) -> Option<Arc<Config>> {
        self.shown()
            .filter(|shown| shown.can_administer == Some(true))?;
        (self.reader.gaps).ok("Its config", self.reader.config(&self.name).await)?
    }

    async fn stages_if_admin(&self) -> Option<Vec<StageConfig>> {
        self.config_if_admin().await?;
        (self.reader.gaps).ok(
            "Its template",
            self.reader.configured_stages(&self.name).await,
        )
    }

    pub fn latest(&self) -> Option<&Arc<Run>> {
        self.runs.first()
    }

    /// The run asked about, or else the latest.
    pub fn subject(&self) -> Option<&Arc<Run>> {
        (self.runs.iter()).find(|run| self.asked.is_none_or(|asked| run.counter == asked))
    }

    pub fn shown(&self) -> Option<&Pipeline> {
        self.dashboard.as_ref()?.find(&self.name)
    }

    pub fn has_trouble(&self, pipeline: &str, trouble: Trouble) -> bool {
        (self.health.iter()).any(|message| message.trouble(pipeline) == Some(trouble))
    }

    /// "the group `shop`".
    pub fn group_of(&self, name: &str) -> String {
        match self.graph.as_ref().and_then(|graph| graph.node(name)) {
            Some(node) => format!("the group `{}`", node.group),
            None => format!("the group of {name}"),
        }
    }

    pub fn operators(&self, name: &str) -> String {
        format!("Anyone with operate permission on {}.", self.group_of(name))
    }

    /// Who may start a stage.
    pub fn approvers(&self, stage: &Stage) -> String {
        let Some(config) = self
            .stages
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(&stage.name))
        else {
            let last = self.runs.iter().find_map(|run| {
                let by = run.stage(&stage.name)?.approved_by.as_ref()?;
                (!["changes", "timer"].contains(&by.as_str()))
                    .then(|| format!(" {by} started it in run {}.", run.counter))
            });
            return format!(
                "Those whom the approval of {} names or, if it names nobody, the operators of {}.{}",
                stage.name,
                self.group_of(&self.name),
                last.unwrap_or_default()
            );
        };
        let users = config.users.iter().map(|name| format!("the user {name}"));
        let roles = config.roles.iter().map(|name| format!("the role {name}"));
        match listed(users.chain(roles), 10) {
            nobody if nobody.is_empty() => self.operators(&self.name),
            named => format!("Only {named}, whom the stage's approval names, and admins."),
        }
    }
}

/// A pipeline that is missing may be one that a broken config repository has yet to define.
fn with_config_errors(failure: Failure, messages: &[ServerMessage]) -> Failure {
    let errors = messages.iter().filter(|message| message.is_config_error());
    let errors = listed(errors.map(health::sentence), 3);
    if failure.kind != FailureKind::NotFound || errors.is_empty() {
        return failure;
    }
    failure.and(format!(
        "If a config repository should define it, note what GoCD reports: {errors}"
    ))
}
