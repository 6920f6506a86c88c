//! What is read about a pipeline before its causes are looked for.

use forgeline_macros::{field, key};
use forgeline_sdk::gocd::types::{
    HealthMessage, MaterialRevision, PipelineInstance, PipelineInstanceStage, PipelineOutline,
    PipelineStructure,
};
use serde_json::Value;

use crate::{
    context::Context,
    failure::{Failure, FailureKind, Result},
    functions::{
        health,
        locator::Locator,
        question::{Unchecked, in_parallel, listed},
        run::{self, Dashboard, DashboardPipeline, Gates, LEAST_PAGE, MOST_PAGE, Standing, State},
    },
};

const MOST_OLD_ACTIVE_RUNS: usize = 5;

pub(super) struct Facts<'a> {
    pub cx: &'a Context<'a>,
    /// As GoCD spells it.
    pub name: String,
    /// Newest first: the latest, and any older one that matters.
    pub runs: Vec<PipelineInstance>,
    /// The run that the caller asked about, if any.
    pub asked: Option<i64>,
    pub gates: Gates,
    pub dashboard: Option<Dashboard>,
    pub structure: Option<PipelineStructure>,
    pub health: Vec<HealthMessage>,
    /// Read only for an admin of the group, and only where it adds something.
    pub config: Option<Value>,
    pub unchecked: Unchecked,
}

impl<'a> Facts<'a> {
    pub async fn read(cx: &'a Context<'a>, place: &Locator) -> Result<Self> {
        let structure = async {
            let reply = cx.gocd()?.get_pipeline_structure().send().await?;
            Result::Ok(reply.decode().await?)
        };
        let (history, dashboard, structure, health) = tokio::join!(
            run::current_page(cx, &place.pipeline, LEAST_PAGE, None),
            Dashboard::read(cx),
            structure,
            health::read(cx)
        );
        let unchecked = Unchecked::default();
        let health = unchecked
            .ok("Material, config and server errors", health)
            .unwrap_or_default();
        let history = history.map_err(|failure| with_config_errors(failure, &health))?;
        let mut facts = Self {
            cx,
            name: place.pipeline.clone(),
            gates: Gates::seen_in(&history.runs),
            runs: history.runs,
            asked: place.counter,
            dashboard: unchecked.ok("Pause, lock, gates and config repository", dashboard),
            structure: unchecked.ok("Upstream pipelines and elastic jobs", structure),
            health,
            config: None,
            unchecked,
        };
        let spelt = facts.outline(&facts.name).map(|outline| &outline.name);
        if let Some(name) = spelt.or(facts.latest().map(|run| &run.name)) {
            facts.name = name.clone();
        }
        if let Some(gates) = facts.shown().map(DashboardPipeline::gates) {
            facts.gates.update(gates);
        }
        facts.read_older_runs(history.older).await?;
        facts.config = facts.read_config().await;
        Ok(facts)
    }

    /// An old run can hold the lock or be running, after a rerun.
    async fn read_older_runs(&mut self, older: Option<i64>) -> Result<()> {
        let (cx, name) = (self.cx, &self.name);
        if older.is_some() && self.shown().is_some_and(|shown| shown.locked) {
            let page = run::history_page(cx, name, MOST_PAGE, older).await;
            let page = self
                .unchecked
                .ok("Older runs, which could hold the lock", page);
            self.runs
                .extend(page.into_iter().flat_map(|page| page.runs));
        }
        let is_unread = |counter: &i64| self.runs.iter().all(|run| run.counter != *counter);
        let shown = self.shown().into_iter().flat_map(DashboardPipeline::runs);
        let active: Vec<i64> = shown
            .map(|run| run.counter)
            .filter(is_unread)
            .take(MOST_OLD_ACTIVE_RUNS)
            .collect();
        let reads = active
            .iter()
            .map(|counter| run::instance(cx, name, Some(*counter)));
        for (counter, read) in active.iter().zip(in_parallel(reads).await) {
            self.runs
                .extend(self.unchecked.ok(format_args!("Run {counter}"), read));
        }
        if let Some(asked) = self
            .asked
            .filter(|asked| self.runs.iter().all(|run| run.counter != *asked))
        {
            self.runs.push(run::instance(cx, name, Some(asked)).await?);
        }
        self.runs.sort_by_key(|run| -run.counter);
        Ok(())
    }

    /// It alone says who may approve a stage, and whether a pipeline that never ran is manual.
    async fn read_config(&self) -> Option<Value> {
        let is_waiting = |run| self.standing(run).state == State::Waiting;
        let adds = self.runs.is_empty() || self.runs.iter().any(is_waiting);
        if !adds {
            return None;
        }
        self.config_if_admin().await
    }

    pub async fn config_if_admin(&self) -> Option<Value> {
        if self.config.is_some() || self.shown()?.can_administer != Some(true) {
            return self.config.clone();
        }
        let read = async {
            let request = self.cx.gocd()?.get_pipeline_config();
            Result::Ok(
                request
                    .pipeline_name(&self.name)
                    .send()
                    .await?
                    .json()
                    .await?,
            )
        };
        self.unchecked.ok("Its config", read.await)
    }

    pub fn latest(&self) -> Option<&PipelineInstance> {
        self.runs.first()
    }

    /// The run asked about, or else the latest.
    pub fn subject(&self) -> Option<&PipelineInstance> {
        let is_it = |run: &&PipelineInstance| self.asked.is_none_or(|asked| run.counter == asked);
        self.runs.iter().find(is_it)
    }

    pub fn standing(&self, run: &PipelineInstance) -> Standing {
        Standing::of(run, &self.gates)
    }

    pub fn shown(&self) -> Option<&DashboardPipeline> {
        self.dashboard.as_ref()?.find(&self.name)
    }

    /// Every pipeline that the caller can see, with its group.
    pub fn outlines(&self) -> impl Iterator<Item = (&str, &PipelineOutline)> {
        let groups = self.structure.iter().flat_map(|all| &all.groups);
        groups.flat_map(|group| group.pipelines.iter().map(|one| (group.name.as_str(), one)))
    }

    pub fn outline(&self, name: &str) -> Option<&PipelineOutline> {
        let mut outlines = self.outlines().map(|(_, outline)| outline);
        outlines.find(|outline| outline.name.eq_ignore_ascii_case(name))
    }

    /// "the group `shop`".
    pub fn group_of(&self, name: &str) -> String {
        let found = self.outlines().find(|(_, outline)| outline.name == name);
        found.map_or_else(
            || format!("the group of {name}"),
            |(group, _)| format!("the group `{group}`"),
        )
    }

    pub fn operators(&self, name: &str) -> String {
        format!("Anyone with operate permission on {}.", self.group_of(name))
    }

    /// The config of one of its stages; none for a pipeline made from a template.
    pub fn stage_config(&self, is_it: impl Fn(&Value) -> bool) -> Option<&Value> {
        field!(self.config.as_ref()?, gocd::PipelineConfig.stages as list)
            .iter()
            .find(|stage| is_it(stage))
    }

    /// Who may start a stage.
    pub fn approvers(&self, stage: &PipelineInstanceStage) -> String {
        let Some(config) =
            self.stage_config(|config| *field!(config, gocd::StageConfig.name) == stage.name)
        else {
            let last = self.runs.iter().find_map(|run| {
                let by = run::find_stage(run, &stage.name)?.approved_by.as_ref()?;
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
        let named = |key: &str, noun: &'static str| {
            let names = field!(config, gocd::StageConfig.approval.authorization)[key]
                .as_array()
                .into_iter()
                .flatten();
            names
                .filter_map(Value::as_str)
                .map(move |name| format!("the {noun} {name}"))
        };
        let users = named(key!(gocd::ApprovalAuthorization.users), "user");
        let roles = named(key!(gocd::ApprovalAuthorization.roles), "role");
        match listed(users.chain(roles), 10) {
            nobody if nobody.is_empty() => self.operators(&self.name),
            named => format!("Only {named}, whom the stage's approval names, and admins."),
        }
    }
}

/// The materials that a run was built from.
pub(super) fn materials(run: &PipelineInstance) -> impl Iterator<Item = &MaterialRevision> {
    run.build_cause
        .iter()
        .flat_map(|cause| &cause.material_revisions)
}

/// A pipeline that is missing may be one that a broken config repository has yet to define.
fn with_config_errors(failure: Failure, messages: &[HealthMessage]) -> Failure {
    let errors: Vec<String> = (messages.iter())
        .filter(|message| health::is_config_error(message))
        .map(health::sentence)
        .collect();
    if failure.kind != FailureKind::NotFound || errors.is_empty() {
        return failure;
    }
    failure.and(format!(
        "If a config repository should define it, note what GoCD reports: {}",
        listed(errors, 3)
    ))
}
