//! Causes that lie in the pipelines before this one, however many steps away.

use std::collections::{BTreeSet, HashMap};

use forgeline_sdk::gocd::types::PipelineInstance;
use serde_json::json;

use super::{
    cause::{Cause, Kind, NOBODY},
    facts::{Facts, materials},
    sources::Untaken,
};
use crate::functions::{
    health::{self, Trouble},
    locator::Locator,
    question::{in_parallel, listed},
    run::{self, Gates, LEAST_PAGE, Standing, State},
};

const MOST_PIPELINES: usize = 20;

/// A pipeline upstream, and the stage of it that the next one depends on.
struct Link {
    pipeline: String,
    stage: String,
    /// The pipelines between, from the nearest to the one asked about.
    through: Vec<String>,
    runs: Option<Vec<PipelineInstance>>,
}

pub(super) struct Upstream {
    /// The nearest first.
    links: Vec<Link>,
    /// For each pipeline, those that it depends on, each with the stage.
    parents: HashMap<String, Vec<(String, String)>>,
}

impl Upstream {
    pub async fn read(facts: &Facts<'_>) -> Self {
        let mut parents: HashMap<String, Vec<(String, String)>> = HashMap::new();
        for (_, outline) in facts.outlines() {
            for child in &outline.dependant_pipelines {
                let own = parents
                    .entry(child.dependent_pipeline_name.to_lowercase())
                    .or_default();
                own.push((outline.name.clone(), child.depends_on_stage.clone()));
            }
        }
        let mut upstream = Self {
            links: Vec::new(),
            parents,
        };
        upstream.add_parents(&facts.name, Vec::new());
        let mut index = 0;
        while let Some(link) = upstream.links.get(index) {
            let (pipeline, mut through) = (link.pipeline.clone(), link.through.clone());
            through.push(pipeline.clone());
            upstream.add_parents(&pipeline, through);
            index += 1;
        }
        if upstream.links.len() > MOST_PIPELINES {
            let far = upstream.links.split_off(MOST_PIPELINES);
            let names = listed(far.iter().map(|link| &link.pipeline), 5);
            facts.unchecked.note(format!(
                "Upstream pipelines beyond the nearest {MOST_PIPELINES}: {names}."
            ));
        }
        let histories = (upstream.links.iter())
            .map(|link| run::history_page(facts.cx, &link.pipeline, LEAST_PAGE, None));
        let histories = in_parallel(histories).await;
        for (link, history) in upstream.links.iter_mut().zip(histories) {
            let what = format_args!("The upstream pipeline {}", link.pipeline);
            link.runs = facts.unchecked.ok(what, history).map(|page| page.runs);
        }
        upstream.note_unseen(facts);
        upstream
    }

    fn add_parents(&mut self, pipeline: &str, through: Vec<String>) {
        for (parent, stage) in self
            .parents
            .get(&pipeline.to_lowercase())
            .into_iter()
            .flatten()
        {
            if !self
                .links
                .iter()
                .any(|link| link.pipeline == *parent && link.stage == *stage)
            {
                self.links.push(Link {
                    pipeline: parent.clone(),
                    stage: stage.clone(),
                    through: through.clone(),
                    runs: None,
                });
            }
        }
    }

    /// The structure leaves out what the caller cannot see, but a run still names it.
    fn note_unseen(&self, facts: &Facts<'_>) {
        let latest = self
            .links
            .iter()
            .filter_map(Link::latest)
            .chain(facts.latest());
        for (pipeline, _) in latest.flat_map(taken) {
            if facts.structure.is_some() && facts.outline(pipeline).is_none() {
                facts.unchecked.note(format!(
                    "The upstream pipeline {pipeline}: you cannot see it."
                ));
            }
        }
    }

    pub fn causes(&self, facts: &Facts<'_>) -> Vec<Cause> {
        let causes = self
            .links
            .iter()
            .flat_map(|link| [link.of_runs(facts), link.of_holds(facts)]);
        causes.flatten().collect()
    }

    /// The passed runs of the nearest pipelines that are newer than any that a run has taken.
    pub fn untaken(&self, facts: &Facts<'_>) -> Vec<Untaken> {
        let nearest = self.links.iter().filter(|link| link.through.is_empty());
        let untaken = nearest.filter_map(|link| {
            let passed = link.last_passed()?;
            let all = facts.runs.iter().flat_map(taken);
            let newest = all
                .filter(|(pipeline, _)| pipeline.eq_ignore_ascii_case(&link.pipeline))
                .map(|(_, counter)| counter)
                .max();
            (passed.counter > newest).then(|| Untaken {
                what: passed.to_string(),
                origin: link.pipeline.clone(),
                sources: self.sources(&link.pipeline),
            })
        });
        untaken.collect()
    }

    /// The nearest pipelines, other than its origin, that are built from something that `change` is.
    pub fn sharing(&self, change: &Untaken) -> Vec<&str> {
        let nearest = self.links.iter().filter(|link| link.through.is_empty());
        let names = nearest.map(|link| link.pipeline.as_str());
        names
            .filter(|name| {
                *name != change.origin && !self.sources(name).is_disjoint(&change.sources)
            })
            .collect()
    }

    /// A pipeline, all those before it, and the fingerprints of their materials.
    fn sources(&self, pipeline: &str) -> BTreeSet<String> {
        let (mut sources, mut open) = (BTreeSet::new(), vec![pipeline]);
        while let Some(name) = open.pop() {
            if !sources.insert(name.to_owned()) {
                continue;
            }
            let latest = self
                .links
                .iter()
                .filter(|link| link.pipeline == name)
                .filter_map(Link::latest);
            sources.extend(
                latest
                    .flat_map(materials)
                    .map(|used| used.material.fingerprint.clone()),
            );
            let parents = self.parents.get(&name.to_lowercase()).into_iter().flatten();
            open.extend(parents.map(|(parent, _)| parent.as_str()));
        }
        sources
    }
}

/// The upstream runs that a run was built from.
fn taken(run: &PipelineInstance) -> impl Iterator<Item = (&str, i64)> {
    materials(run)
        .filter(|used| used.material.type_ == "Pipeline")
        .filter_map(|used| {
            let mut parts = used.modifications.first()?.revision.split('/');
            Some((parts.next()?, parts.next()?.parse().ok()?))
        })
}

impl Link {
    fn latest(&self) -> Option<&PipelineInstance> {
        self.runs.as_ref()?.first()
    }

    fn last_passed(&self) -> Option<Locator> {
        self.runs.as_ref()?.iter().find_map(|run| {
            let stage = run::find_stage(run, &self.stage).filter(|stage| run::has_passed(stage))?;
            Some(run::stage_locator(run, stage))
        })
    }

    /// "The upstream pipeline shop-build (through shop-staging)".
    fn subject(&self) -> String {
        match self.through.is_empty() {
            true => format!("The upstream pipeline {}", self.pipeline),
            false => format!(
                "The upstream pipeline {} (through {})",
                self.pipeline,
                listed(self.through.iter().rev(), 4)
            ),
        }
    }

    fn explain(&self, cause: Cause, facts: &Facts<'_>) -> Cause {
        let name = &self.pipeline;
        cause
            .remedy(
                format!("Get {name} going; explain_blocked on it says how."),
                facts.operators(name),
            )
            .ask(
                "explain_blocked",
                json!({ "name": name }),
                "See what holds up the upstream pipeline.",
            )
    }

    fn of_runs(&self, facts: &Facts<'_>) -> Option<Cause> {
        let (runs, subject, needed) = (self.runs.as_ref()?, self.subject(), &self.stage);
        let Some(latest) = runs.first() else {
            let summary = format!("{subject} has never run, and must pass {needed} first.");
            return Some(self.explain(Cause::new(Kind::UpstreamBlocked, summary), facts));
        };
        if run::find_stage(latest, needed).is_some_and(run::has_passed) {
            return None;
        }
        let mut gates = Gates::seen_in(runs);
        let shown = facts
            .dashboard
            .as_ref()
            .and_then(|all| all.find(&self.pipeline));
        gates.update(shown.map(|shown| shown.gates()).unwrap_or_default());
        let (standing, counter) = (Standing::of(latest, &gates), latest.counter);
        let stage = run::find_stage(latest, standing.stage.as_deref()?)?;
        let cause = |kind, what: &str| {
            let summary = format!(
                "{subject} {what} {} in run {counter}, so its changes have not come through.",
                stage.name
            );
            let last = match self.last_passed() {
                Some(passed) => format!("It last passed {needed} in {passed}."),
                None => format!(
                    "None of its latest {} runs has passed {needed}.",
                    runs.len()
                ),
            };
            Cause::new(kind, summary)
                .at(facts.cx, &run::stage_locator(latest, stage))
                .since(
                    run::scheduled_millis(stage)
                        .or(latest.scheduled_date)
                        .and_then(run::iso),
                )
                .detail(Some(last))
        };
        let run = json!({ "name": self.pipeline, "counter": counter });
        Some(match standing.state {
            State::Failed | State::Failing => cause(Kind::UpstreamFailed, "failed at")
                .remedy(
                    format!(
                        "Get {} to pass {needed}: push a fix, or use rerun_jobs.",
                        self.pipeline
                    ),
                    format!(
                        "The author of the change. {}",
                        facts.operators(&self.pipeline)
                    ),
                )
                .ask(
                    "diagnose_pipeline",
                    run,
                    "Find why the upstream pipeline failed.",
                ),
            State::Cancelled => {
                self.explain(cause(Kind::UpstreamFailed, "was cancelled at"), facts)
            }
            State::Running => cause(Kind::UpstreamUnfinished, "is still running")
                .remedy("Wait for it.", NOBODY)
                .ask("wait_for_run", run, "Wait for the upstream run."),
            State::Queued => self.explain(
                cause(Kind::UpstreamUnfinished, "is waiting for an agent to take"),
                facts,
            ),
            _ if standing.needs_approval == Some(true) => self.explain(
                cause(Kind::UpstreamUnfinished, "is waiting for approval of"),
                facts,
            ),
            _ => self.explain(cause(Kind::UpstreamUnfinished, "has not started"), facts),
        })
    }

    /// What keeps the upstream pipeline from making new runs.
    fn of_holds(&self, facts: &Facts<'_>) -> Option<Cause> {
        let shown = facts.dashboard.as_ref()?.find(&self.pipeline);
        if shown.is_none() {
            facts.unchecked.note(format!(
                "Whether {} is paused or locked: your Default dashboard view hides it.",
                self.pipeline
            ));
        }
        let is_running = self
            .latest()
            .is_some_and(|latest| latest.stages.iter().any(run::is_active));
        let has = |trouble| {
            (facts.health.iter())
                .any(|message| health::trouble(message, &self.pipeline) == Some(trouble))
        };
        let config_url = shown.and_then(|shown| shown.config_repo_material_url.as_deref());
        let has_bad_config = |url| {
            (facts.health.iter())
                .any(|message| health::is_config_error(message) && health::names_url(message, url))
        };
        let holds = [
            shown
                .filter(|shown| shown.pause_info.paused)
                .map(|shown| format!("is {}", shown.pause_info.described())),
            shown
                .filter(|shown| shown.locked && !is_running)
                .map(|_| "is locked".to_owned()),
            has(Trouble::Material).then(|| "has a material that GoCD cannot read".to_owned()),
            has(Trouble::FanIn).then(|| "has no compatible upstream revisions".to_owned()),
            config_url
                .is_some_and(has_bad_config)
                .then(|| "has a config repository that GoCD rejects".to_owned()),
        ];
        let holds = Some(listed(holds.into_iter().flatten(), usize::MAX))
            .filter(|holds| !holds.is_empty())?;
        let place = Locator::of_pipeline(&self.pipeline);
        let cause = Cause::new(
            Kind::UpstreamBlocked,
            format!("{} {holds}.", self.subject()),
        );
        Some(self.explain(cause.at(facts.cx, &place), facts))
    }
}
