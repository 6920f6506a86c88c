//! Sorts pipelines by what is the matter with them.

use std::collections::HashMap;

use forgeline_sdk::gocd::types::{Agent, PipelineInstance};
use indexmap::IndexMap;

use super::{
    entry::Entry,
    page::{Page, Section},
    past::Past,
    scope::Scope,
};
use crate::{
    context::Context,
    functions::{
        locator::Locator,
        question::{counted, utc},
        queue::{self, Needs, QueuedJob},
        run::{self, DashboardPipeline, DashboardRun, DashboardStage, Standing, State},
    },
};

pub(super) struct Sections {
    pub red: Section<Entry>,
    pub queued: Section<Entry>,
    pub running: Section<Entry>,
    pub waiting: Section<Entry>,
    pub locked: Section<Entry>,
    pub paused: Section<Entry>,
    pub cancelled: Section<Entry>,
    pub never_ran: Section<Entry>,
    pub passed: usize,
}

/// The queued jobs of each run, by the pipeline's name in lower case and the counter.
type Queues<'a> = IndexMap<(String, Option<i64>), Vec<&'a QueuedJob>>;

struct Sorter<'a> {
    cx: &'a Context<'a>,
    scope: &'a Scope<'a>,
    queues: Queues<'a>,
    is_queue_known: bool,
    agents: Option<&'a [Agent]>,
}

impl Sections {
    pub fn sort(
        cx: &Context<'_>,
        scope: &Scope<'_>,
        jobs: Option<&[QueuedJob]>,
        agents: Option<&[Agent]>,
        past: &Past<'_>,
        retried: &[PipelineInstance],
    ) -> Self {
        let mut queues = Queues::new();
        for job in jobs.into_iter().flatten() {
            let run = (job.locator.pipeline.to_lowercase(), job.locator.counter);
            queues.entry(run).or_default().push(job);
        }
        let sorter = Sorter {
            cx,
            scope,
            queues,
            is_queue_known: jobs.is_some(),
            agents,
        };
        let section = |name, pick: &dyn Fn(&DashboardPipeline) -> Option<Entry>| {
            Section::new(
                name,
                scope
                    .shown
                    .iter()
                    .filter_map(|one| pick(one))
                    .map(Entry::keyed),
            )
        };
        let latest = |one: &DashboardPipeline, is_it: fn(State) -> bool| {
            let run = one.last_run().filter(|run| is_it(run.standing().state))?;
            Some(sorter.entry(one, Some(run)))
        };
        let retry = |one: &DashboardPipeline, state| {
            let entry = sorter.retry(one, retried.iter().find(|run| run.name == one.name)?)?;
            (entry.state == Some(state)).then_some(entry)
        };
        let has_passed = |one: &&&DashboardPipeline| {
            one.last_run()
                .is_some_and(|run| run.standing().state == State::Passed)
                && retry(one, State::Failed).is_none()
                && retry(one, State::Cancelled).is_none()
        };
        Self {
            red: section("red", &|one| {
                latest(one, State::is_red).or_else(|| retry(one, State::Failed))
            }),
            queued: Section::new("queued", sorter.queued().into_iter().map(Entry::keyed)),
            running: section("running", &|one| sorter.running(one)),
            waiting: section("waiting", &|one| {
                latest(one, |state| state == State::Waiting)
                    .or_else(|| sorter.waiting_behind(one, past))
            }),
            locked: section("locked", &|one| one.locked.then(|| sorter.locked(one))),
            paused: section("paused", &|one| {
                one.pause_info.paused.then(|| sorter.paused(one))
            }),
            cancelled: section("cancelled", &|one| {
                latest(one, |state| state == State::Cancelled)
                    .or_else(|| retry(one, State::Cancelled))
            }),
            never_ran: section("never_ran", &|one| {
                (one.last_run().is_none() && !one.is_preparing()).then(|| sorter.entry(one, None))
            }),
            passed: scope.shown.iter().filter(has_passed).count(),
        }
    }

    pub fn all(&self) -> [&Section<Entry>; 8] {
        [
            &self.red,
            &self.queued,
            &self.running,
            &self.waiting,
            &self.locked,
            &self.paused,
            &self.cancelled,
            &self.never_ran,
        ]
    }

    pub fn lists(&mut self) -> Vec<&mut dyn Page> {
        vec![
            &mut self.red,
            &mut self.queued,
            &mut self.running,
            &mut self.waiting,
            &mut self.locked,
            &mut self.paused,
            &mut self.cancelled,
            &mut self.never_ran,
        ]
    }
}

impl Sorter<'_> {
    fn bare(&self, place: &Locator, summary: &str) -> Entry {
        Entry::new(
            self.cx,
            self.scope.group_of(&place.pipeline),
            place,
            summary,
        )
    }

    fn entry(&self, pipeline: &DashboardPipeline, run: Option<&DashboardRun>) -> Entry {
        let Some(run) = run else {
            return self.bare(&Locator::of_pipeline(&pipeline.name), "Has never run");
        };
        let mut standing = run.standing();
        let mut started = run.stages().iter().filter(|stage| stage.is_scheduled());
        let deciding = started
            .clone()
            .find(|stage| Some(&stage.name) == standing.stage.as_ref());
        let mut place = Locator::of_run(&pipeline.name, run.counter);
        if let Some((stage, attempt)) = deciding.and_then(|stage| Some((stage, stage.attempt()?))) {
            place = place.stage(&stage.name, attempt);
            if standing.state == State::Running && self.is_queue_known && self.agents.is_some() {
                (standing.state, standing.summary) = match self.is_all_queued(&place) {
                    true => (
                        State::Queued,
                        format!("Waiting for an agent to take {}", stage.name),
                    ),
                    false => (State::Running, format!("Running {}", stage.name)),
                };
            }
        }
        Entry {
            state: Some(standing.state),
            since: deciding
                .or(started.next_back())
                .and_then(DashboardStage::scheduled_at)
                .and_then(utc),
            stages: Some(run.stages().iter().map(DashboardStage::brief).collect()),
            is_at_gate: standing.needs_approval == Some(true),
            stage: standing.stage,
            ..self.bare(&place, &standing.summary)
        }
    }

    /// The dashboard says "Building" of a stage that no agent has touched.
    fn is_all_queued(&self, stage: &Locator) -> bool {
        // A lost agent still names its last job, which GoCD has put back in the queue.
        let alive = self
            .agents
            .into_iter()
            .flatten()
            .filter(|agent| !queue::is_lost(agent));
        let mut building = alive.filter_map(|agent| agent.build_details.as_ref());
        self.queues
            .contains_key(&(stage.pipeline.to_lowercase(), stage.counter))
            && !building.any(|job| {
                job.pipeline_name == stage.pipeline && Some(&job.stage_name) == stage.stage.as_ref()
            })
    }

    /// One entry for each run with a queued job, whether or not the dashboard shows it.
    fn queued(&self) -> Vec<Entry> {
        let shown: HashMap<String, &DashboardPipeline> = self
            .scope
            .shown
            .iter()
            .map(|one| (one.name.to_lowercase(), *one))
            .collect();
        let mut reasons: HashMap<&Needs, String> = HashMap::new();
        let mut entries = Vec::new();
        for ((name, counter), jobs) in &self.queues {
            let [first, others @ ..] = &jobs[..] else {
                continue;
            };
            let run = shown.get(name).and_then(|one| {
                Some((*one, one.runs().find(|run| Some(run.counter) == *counter)?))
            });
            let entry = run.map_or_else(
                || self.bare(&first.locator, ""),
                |(one, run)| self.entry(one, Some(run)),
            );
            let reason = reasons
                .entry(&first.needs)
                .or_insert_with(|| match self.agents {
                    Some(agents) => queue::assess(&first.needs, agents).reason,
                    None => "the agents could not be read".to_owned(),
                });
            // Such a job is bound to one agent, and the feed does not say which.
            let is_bound = first
                .locator
                .job
                .as_ref()
                .is_some_and(|job| job.contains("-runOnAll-"));
            let reason = if is_bound {
                "it must run on one particular agent"
            } else {
                reason
            };
            let more = match others.len() {
                0 => String::new(),
                more => format!("; {} also queued", counted(more, "more job")),
            };
            entries.push(Entry {
                summary: format!("{} is queued: {reason}{more}", first.locator),
                ..entry
            });
        }
        entries
    }

    fn running(&self, pipeline: &DashboardPipeline) -> Option<Entry> {
        let active = pipeline
            .runs()
            .filter(|run| run.standing().state.is_active());
        let mut entries: Vec<Entry> = active
            .map(|run| self.entry(pipeline, Some(run)))
            .filter(|entry| entry.state != Some(State::Queued))
            .collect();
        entries.sort_by_key(|entry| entry.counter);
        let Some(mut newest) = entries.pop() else {
            let first = || {
                self.bare(
                    &Locator::of_pipeline(&pipeline.name),
                    "Its first run is being prepared",
                )
            };
            return pipeline.is_preparing().then(first);
        };
        if !entries.is_empty() {
            newest.summary += &format!("; {} also going", counted(entries.len(), "older run"));
        }
        Some(newest)
    }

    /// An older run that waits at a gate, which the dashboard does not show.
    fn waiting_behind(&self, pipeline: &DashboardPipeline, past: &Past<'_>) -> Option<Entry> {
        let gates = pipeline.gates();
        let (run, _) = *run::waiting_at_gates(past.runs(&pipeline.name)?, &gates).first()?;
        let group = self.scope.group_of(&pipeline.name);
        Some(Entry::of_run(
            self.cx,
            group,
            run,
            Standing::of(run, &gates),
        ))
    }

    fn retry(&self, pipeline: &DashboardPipeline, run: &PipelineInstance) -> Option<Entry> {
        let group = self.scope.group_of(&pipeline.name);
        let entry = Entry::of_run(self.cx, group, run, Standing::of(run, &pipeline.gates()));
        Some(Entry {
            summary: format!(
                "{}; this older run was tried after run {} had passed that stage",
                entry.summary,
                pipeline.last_run()?.counter
            ),
            is_retry: true,
            ..entry
        })
    }

    /// Only the history says which run holds the lock, unless there has been just one.
    fn locked(&self, pipeline: &DashboardPipeline) -> Entry {
        let entry = self.entry(pipeline, pipeline.last_run());
        match pipeline.last_run().filter(|run| run.counter == 1) {
            Some(only) => Entry {
                summary: format!("Locked by run 1: {}", entry.summary),
                since: only.scheduled_at.as_deref().and_then(utc),
                ..entry
            },
            None => Entry {
                summary: "Locked; explain_blocked names the run that holds it".to_owned(),
                ..entry
            },
        }
    }

    fn paused(&self, pipeline: &DashboardPipeline) -> Entry {
        let pause = &pipeline.pause_info;
        Entry {
            since: pause.paused_at.as_deref().and_then(utc),
            ..self.bare(
                &Locator::of_pipeline(&pipeline.name),
                &pause.described().replacen('p', "P", 1),
            )
        }
    }
}
