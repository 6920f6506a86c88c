//! Sorts pipelines by what is the matter with them.

use std::collections::HashMap;

use forgeline_delivery::{
    model::{Agent, Locator, Needs, Pause, Pipeline, QueuedJob, Run, State},
    timeline::waiting_at_gates,
};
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
        agent_fit::assess,
        question::counted,
        run::{iso, paused},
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
    past: &'a Past<'a>,
}

impl Sections {
    pub fn sort(
        cx: &Context<'_>,
        scope: &Scope<'_>,
        jobs: Option<&[QueuedJob]>,
        agents: Option<&[Agent]>,
        past: &Past<'_>,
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
            past,
        };
        let section = |name, pick: &dyn Fn(&Pipeline) -> Option<Entry>| {
            Section::new(
                name,
                scope
                    .shown
                    .iter()
                    .filter_map(|one| pick(one))
                    .map(Entry::keyed),
            )
        };
        let latest = |one: &Pipeline, is_it: fn(State) -> bool| {
            let run = one.last_run().filter(|run| is_it(run.state()))?;
            Some(sorter.entry(one, Some(run)))
        };
        let retry = |one: &Pipeline, state| {
            let entry = sorter.retry(one, past.unshown.iter().find(|run| run.name == one.name)?)?;
            (entry.state == Some(state)).then_some(entry)
        };
        let has_passed = |one: &&&Pipeline| {
            one.last_run()
                .is_some_and(|run| run.state() == State::Passed)
                && retry(one, State::Failed).is_none()
                && retry(one, State::Cancelled).is_none()
        };
        let red = scope
            .shown
            .iter()
            .filter_map(|one| latest(one, State::is_red).or_else(|| retry(one, State::Failed)));
        let hidden = past
            .unshown
            .iter()
            .filter(|run| run.state().is_red() && scope.hidden.contains(&&*run.name));
        let red = red.chain(hidden.map(|run| sorter.of_run(run)));
        Self {
            red: Section::new("red", red.map(Entry::keyed)),
            queued: Section::new("queued", sorter.queued().into_iter().map(Entry::keyed)),
            running: section("running", &|one| sorter.running(one)),
            waiting: section("waiting", &|one| {
                latest(one, |state| state == State::Waiting).or_else(|| sorter.waiting_behind(one))
            }),
            locked: section("locked", &|one| {
                one.holds.locked.then(|| sorter.locked(one))
            }),
            paused: section("paused", &|one| {
                Some(sorter.paused(one, one.holds.pause.as_ref()?))
            }),
            cancelled: section("cancelled", &|one| {
                latest(one, |state| state == State::Cancelled)
                    .or_else(|| retry(one, State::Cancelled))
            }),
            never_ran: section("never_ran", &|one| {
                (one.last_run().is_none() && !one.is_preparing).then(|| sorter.entry(one, None))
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
    fn bare(&self, locator: &Locator, summary: &str) -> Entry {
        Entry::new(
            self.cx,
            self.scope.group_of(&locator.pipeline),
            locator,
            summary,
        )
    }

    fn entry(&self, pipeline: &Pipeline, run: Option<&Run>) -> Entry {
        let Some(run) = run else {
            return self.bare(&Locator::of_pipeline(&pipeline.name), "Has never run");
        };
        let mut entry = self.of_run(run);
        let stage = run
            .deciding_stage()
            .filter(|_| run.state() == State::Running);
        if let Some(stage) = stage.filter(|_| self.is_queue_known && self.agents.is_some()) {
            let (state, doing) = match self.is_all_queued(&run.locator_of(stage)) {
                true => (State::Queued, "Waiting for an agent to take"),
                false => (State::Running, "Running"),
            };
            (entry.state, entry.summary) = (Some(state), format!("{doing} {}", stage.name));
        }
        entry
    }

    fn of_run(&self, run: &Run) -> Entry {
        let entry = Entry::of_run(self.cx, self.scope.group_of(&run.name), run);
        match run.state() {
            State::Waiting => Entry {
                since: self.past.waiting_since(run),
                ..entry
            },
            _ => entry,
        }
    }

    /// The dashboard says "Building" of a stage that no agent has touched.
    fn is_all_queued(&self, stage: &Locator) -> bool {
        // A lost agent still names its last job, which GoCD has put back in the queue.
        let alive = self
            .agents
            .into_iter()
            .flatten()
            .filter(|agent| !agent.is_lost());
        let mut building = alive.filter_map(|agent| agent.job.as_ref());
        self.queues
            .contains_key(&(stage.pipeline.to_lowercase(), stage.counter))
            && !building.any(|[pipeline, own, _]| {
                *pipeline == stage.pipeline && Some(own) == stage.stage.as_ref()
            })
    }

    /// One entry for each run with a queued job, whether or not the dashboard shows it.
    fn queued(&self) -> Vec<Entry> {
        let shown: HashMap<String, &Pipeline> = self
            .scope
            .shown
            .iter()
            .map(|one| (one.name.to_lowercase(), *one))
            .collect();
        let mut reasons: HashMap<&Option<Needs>, String> = HashMap::new();
        let mut entries = Vec::new();
        for ((name, counter), jobs) in &self.queues {
            let [first, others @ ..] = &jobs[..] else {
                continue;
            };
            let run = shown.get(name).and_then(|one| {
                Some((
                    *one,
                    one.runs.iter().find(|run| Some(run.counter) == *counter)?,
                ))
            });
            let entry = run.map_or_else(
                || self.bare(&first.locator, ""),
                |(one, run)| self.entry(one, Some(run)),
            );
            let reason =
                reasons
                    .entry(&first.needs)
                    .or_insert_with(|| match (&first.needs, self.agents) {
                        (Some(needs), Some(agents)) => assess(needs, agents).reason,
                        (None, _) => "what it needs could not be read".to_owned(),
                        (_, None) => "the agents could not be read".to_owned(),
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

    fn running(&self, pipeline: &Pipeline) -> Option<Entry> {
        let active = pipeline.runs.iter().filter(|run| run.state().is_active());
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
            return pipeline.is_preparing.then(first);
        };
        if !entries.is_empty() {
            newest.summary += &format!("; {} also going", counted(entries.len(), "older run"));
        }
        Some(newest)
    }

    /// An older run that waits at a gate, which the dashboard does not show.
    fn waiting_behind(&self, pipeline: &Pipeline) -> Option<Entry> {
        let (run, _) = *waiting_at_gates(self.past.runs(&pipeline.name)?).first()?;
        Some(self.of_run(run))
    }

    fn retry(&self, pipeline: &Pipeline, run: &Run) -> Option<Entry> {
        let entry = self.of_run(run);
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
    fn locked(&self, pipeline: &Pipeline) -> Entry {
        let entry = self.entry(pipeline, pipeline.last_run());
        match pipeline.last_run().filter(|run| run.counter == 1) {
            Some(only) => Entry {
                summary: format!("Locked by run 1: {}", entry.summary),
                since: only.scheduled_at.and_then(iso),
                ..entry
            },
            None => Entry {
                summary: "Locked; explain_blocked names the run that holds it".to_owned(),
                ..entry
            },
        }
    }

    fn paused(&self, pipeline: &Pipeline, pause: &Pause) -> Entry {
        Entry {
            since: pause.since.and_then(iso),
            ..self.bare(
                &Locator::of_pipeline(&pipeline.name),
                &paused(pause).replacen('p', "P", 1),
            )
        }
    }
}
