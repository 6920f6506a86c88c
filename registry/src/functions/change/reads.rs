//! One call's reads of GoCD's runs: each made once, and only so many at a time.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, PoisonError},
};

use forgeline_sdk::gocd::types::{PipelineInstance, PipelineInstanceStage, StageInstance};
use tokio::sync::{OnceCell, Semaphore, SemaphorePermit};

use super::ForgeHosts;
use crate::{
    context::Context,
    failure::{Failure, Result},
    functions::{
        question::Unchecked,
        run::{self, Dashboard, Gates, LEAST_PAGE, MOST_PAGE, Pass, Standing, State},
    },
};

/// For each service, however the call's fetches are nested.
const MOST_IN_FLIGHT: usize = 16;

const MOST_PAGES: usize = 100;

/// How far a walk through upstream pipelines goes.
pub(super) const MOST_UPSTREAM_RUNS: usize = 40;

/// This many runs below the pages read so far, a few single runs cost less than the pages between.
const FAR_BELOW: i64 = 200;
const MOST_SINGLE_RUNS: usize = 10;

pub(crate) type Run = Arc<PipelineInstance>;

/// A cell for each key, so that those who want one thing at once share one request.
pub(crate) struct Cells<K, C>(Mutex<HashMap<K, Arc<C>>>);

impl<K, C> Default for Cells<K, C> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, C: Default> Cells<K, C> {
    pub fn cell(&self, key: K) -> Arc<C> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        cells.entry(key).or_default().clone()
    }
}

pub(crate) struct Reads<'a> {
    pub cx: &'a Context<'a>,
    pub hosts: ForgeHosts,
    pub unchecked: Unchecked,
    gocd_turns: Semaphore,
    forge_turns: Semaphore,
    histories: Cells<String, tokio::sync::Mutex<History>>,
    single_runs: Cells<(String, i64), OnceCell<Result<Run>>>,
    dashboard: OnceCell<Option<Dashboard>>,
}

#[derive(Default)]
struct History {
    /// Newest first.
    runs: Vec<Run>,
    older: Option<i64>,
    pages: usize,
    single_runs: usize,
    failure: Option<Failure>,
}

impl<'a> Reads<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            hosts: ForgeHosts::of(cx),
            unchecked: Unchecked::default(),
            gocd_turns: Semaphore::new(MOST_IN_FLIGHT),
            forge_turns: Semaphore::new(MOST_IN_FLIGHT),
            histories: Cells::default(),
            single_runs: Cells::default(),
            dashboard: OnceCell::new(),
        }
    }

    /// Hold it for one request, and never while waiting for another.
    pub async fn gocd_turn(&self) -> Option<SemaphorePermit<'_>> {
        self.gocd_turns.acquire().await.ok()
    }

    pub async fn forge_turn(&self) -> Option<SemaphorePermit<'_>> {
        self.forge_turns.acquire().await.ok()
    }

    /// The runs read so far, newest first: at least the first page.
    pub async fn recent(&self, pipeline: &str) -> Result<Vec<Run>> {
        let cell = self.histories.cell(pipeline.to_lowercase());
        let mut history = cell.lock().await;
        if history.pages == 0 {
            self.read_page(pipeline, &mut history).await?;
        }
        Ok(history.runs.clone())
    }

    pub async fn run(&self, pipeline: &str, counter: i64) -> Result<Run> {
        let recent = self.recent(pipeline).await?;
        if let Some(run) = recent.into_iter().find(|run| run.counter == counter) {
            return Ok(run);
        }
        let cell = self.single_runs.cell((pipeline.to_lowercase(), counter));
        let read = || async {
            let _turn = self.gocd_turn().await;
            let run = run::instance(self.cx, pipeline, Some(counter)).await;
            run.map(Arc::new)
        };
        cell.get_or_init(read).await.clone()
    }

    /// The run with that counter, or else the latest, if there is one.
    pub async fn run_or_latest(&self, pipeline: &str, counter: Option<i64>) -> Result<Option<Run>> {
        match counter {
            Some(counter) => self.run(pipeline, counter).await.map(Some),
            None => Ok(self.recent(pipeline).await?.into_iter().next()),
        }
    }

    /// The run before this one, if there is one.
    pub async fn before(&self, run: &PipelineInstance) -> Result<Option<Run>> {
        let cell = self.histories.cell(run.name.to_lowercase());
        let mut history = cell.lock().await;
        loop {
            let place = (history.runs).partition_point(|other| other.counter >= run.counter);
            if let Some(before) = history.runs.get(place) {
                return Ok(Some(before.clone()));
            }
            if run.counter == 1 || (history.pages > 0 && history.older.is_none()) {
                return Ok(None);
            }
            let is_far = |oldest: &Run| oldest.counter - run.counter > FAR_BELOW;
            if history.runs.last().is_some_and(is_far) && history.single_runs < MOST_SINGLE_RUNS {
                history.single_runs += 1;
                drop(history);
                return self.run(&run.name, run.counter - 1).await.map(Some);
            }
            self.read_page(&run.name, &mut history).await?;
        }
    }

    async fn read_page(&self, pipeline: &str, history: &mut History) -> Result<()> {
        if let Some(failure) = &history.failure {
            return Err(failure.clone());
        }
        if history.pages >= MOST_PAGES {
            let count = history.runs.len();
            return Err(Failure::refused(format!(
                "One call reads no more than {count} runs."
            )));
        }
        let size = match history.pages {
            0 => LEAST_PAGE,
            _ => MOST_PAGE,
        };
        let _turn = self.gocd_turn().await;
        let page = run::current_page(self.cx, pipeline, size, history.older).await;
        let page = page.inspect_err(|failure| history.failure = Some(failure.clone()))?;
        history.runs.extend(page.runs.into_iter().map(Arc::new));
        history.older = page.older;
        history.pages += 1;
        Ok(())
    }

    pub async fn attempt(
        &self,
        run: &PipelineInstance,
        stage: &str,
        attempt: i64,
    ) -> Result<StageInstance> {
        let _turn = self.gocd_turn().await;
        run::stage_instance(self.cx, run, stage, attempt).await
    }

    pub async fn last_pass(
        &self,
        run: &PipelineInstance,
        stage: &PipelineInstanceStage,
    ) -> Result<Option<Pass>> {
        let _turn = self.gocd_turn().await;
        run::last_pass(self.cx, run, stage).await
    }

    /// It only adds detail to an answer, so a failure is noted and no more.
    pub async fn dashboard(&self) -> Option<&Dashboard> {
        let read = || async {
            let dashboard = Dashboard::read(self.cx).await;
            self.unchecked.ok("The dashboard", dashboard)
        };
        self.dashboard.get_or_init(read).await.as_ref()
    }

    /// Like [`Gates::learn`], but with one dashboard for all the pipelines of a call.
    pub async fn standing(&self, run: &PipelineInstance) -> Standing {
        let recent = self.recent(&run.name).await.unwrap_or_default();
        let standing = Standing::of(run, &Gates::seen_in(recent.iter().map(Arc::as_ref)));
        if standing.state == State::Waiting
            && standing.needs_approval.is_none()
            && let Some(dashboard) = self.dashboard().await
            && let Some(pipeline) = dashboard.find(&run.name)
        {
            return Standing::of(run, &pipeline.gates());
        }
        standing
    }
}
