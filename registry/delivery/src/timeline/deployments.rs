//! What a pipeline has put live over time: each pass of the stage that deploys.

use std::sync::Arc;

use super::{Live, MAX_ATTEMPT_PAGES, Timeline};
use crate::{
    FULL_PAGE, Failure, Reader, Result,
    lineage::{Detail, Difference},
    model::{Attempt, Run, Search, Span},
};

/// How many runs before a stage's first attempt are searched for its former name.
const MAX_RUNS_BEFORE_RENAME: usize = 10;

#[derive(Default)]
pub struct Deployments {
    pub pipeline: String,
    /// The latest first.
    pub passes: Vec<Deployment>,
    /// Attempts among them that failed or were cancelled, and may have deployed a part.
    pub failures: Vec<Attempt>,
    pub live: Option<Live>,
}

#[derive(Clone)]
pub struct Deployment {
    pub pipeline: String,
    pub attempt: Attempt,
    /// The run that was live until then.
    pub replaced: Search<i64>,
}

/// What a deployment did.
pub struct Rollout {
    pub run: Arc<Run>,
    /// `None` for a pipeline's first deployment, and where the run before it is not known.
    pub difference: Option<Difference>,
    pub is_rollback: bool,
}

impl Timeline<'_> {
    /// Those that started in the span, up to `most`.
    pub async fn deployments(&self, span: Span, most: usize) -> Deployments {
        let live = self.live().await.found().cloned();
        let stage = (live
            .as_ref()
            .map(|live| (live.run.clone(), live.attempt.stage.clone())))
        .or_else(|| {
            let latest = self.latest()?;
            let at = super::deploy_stage(&latest.stages)?;
            Some((latest.clone(), latest.stages[at].name.clone()))
        });
        let Some((like, stage)) = stage else {
            return Deployments::default();
        };
        let is_in_span = |it: &Attempt| it.started_at.is_some_and(|at| span.contains(at));
        // One pass more says what the oldest replaced.
        let is_enough = |attempts: &[Attempt]| {
            let mut passes = attempts.iter().filter(|it| it.has_passed());
            passes.clone().filter(|it| is_in_span(it)).count() > most
                || passes.any(|it| it.started_at.is_some_and(|at| span.starts_after(at)))
        };
        let mut attempts = Vec::new();
        let read = self
            .attempts_through_renames(like, stage, &mut attempts, &is_enough)
            .await;
        let subject = format!("The earlier deployments of {}", self.pipeline);
        let before_first = self
            .reader
            .gaps
            .ok(subject, read)
            .map_or(Search::Unknown, |()| Search::Absent);

        let (passes, mut failures): (Vec<_>, Vec<_>) =
            attempts.into_iter().partition(Attempt::has_passed);
        failures.retain(|it| is_in_span(it) && !it.is_active());
        let deployment = |(at, attempt): (usize, &Attempt)| Deployment {
            pipeline: self.pipeline.clone(),
            attempt: attempt.clone(),
            replaced: passes
                .get(at + 1)
                .map_or(before_first.clone(), |it| Search::Found(it.run)),
        };
        let in_span = passes.iter().enumerate().filter(|(_, it)| is_in_span(it));
        Deployments {
            pipeline: self.pipeline.clone(),
            passes: in_span.take(most).map(deployment).collect(),
            failures,
            live,
        }
    }

    async fn attempts_through_renames(
        &self,
        mut like: Arc<Run>,
        mut stage: String,
        attempts: &mut Vec<Attempt>,
        is_enough: &(dyn Fn(&[Attempt]) -> bool + Sync),
    ) -> Result<()> {
        let (mut after, mut names) = (None, vec![stage.clone()]);
        for _ in 0..MAX_ATTEMPT_PAGES {
            let (page, older) = self.reader.attempts(&self.pipeline, &stage, after).await?;
            attempts.extend_from_slice(&page);
            after = older;
            if is_enough(attempts) {
                return Ok(());
            } else if after.is_some() {
                continue;
            }
            let Some(first) = page.last() else {
                return Ok(());
            };
            match self.former_name(&like, first).await? {
                Some(former) if !names.contains(&former.1) => (like, stage) = former,
                _ => return Ok(()),
            }
            names.push(stage.clone());
        }
        Err(Failure::refused(format!(
            "One call reads no more than {} attempts of a stage.",
            (MAX_ATTEMPT_PAGES - 1) * FULL_PAGE
        )))
    }

    /// GoCD keeps a stage's history under the name that it had at the time.
    async fn former_name(&self, like: &Run, first: &Attempt) -> Result<Option<(Arc<Run>, String)>> {
        let mut next = Some(self.reader.run(&self.pipeline, first.run).await?);
        for _ in 0..MAX_RUNS_BEFORE_RENAME {
            let Some(run) = next else { break };
            let former = run.same_stage(like, &first.stage);
            if let Some(former) = former.filter(|it| it.has_run() && it.name != first.stage) {
                return Ok(Some((run.clone(), former.name.clone())));
            }
            next = self.reader.before(&run).await?;
        }
        Ok(None)
    }
}

impl Deployment {
    pub async fn rollout(&self, reader: &Reader) -> Result<Rollout> {
        let run = reader.run(&self.pipeline, self.attempt.run).await?;
        let Search::Found(replaced) = self.replaced else {
            return Ok(Rollout {
                run,
                difference: None,
                is_rollback: false,
            });
        };
        let before = reader.run(&self.pipeline, replaced).await?;
        let difference = Box::pin(Difference::between(reader, &before, &run, Detail::Net)).await;
        // The changes outrank the counters: a new run can be triggered on old revisions, and an
        // older run then undoes that rollback.
        let is_rollback = match (difference.steps_back().next(), difference.added.first()) {
            (Some(_), None) => true,
            (None, Some(_)) => difference.is_partial && run.counter < replaced,
            _ => run.counter < replaced,
        };
        Ok(Rollout {
            run,
            difference: Some(difference),
            is_rollback,
        })
    }

    /// The person who let it go, and at which stage: its own, or the last gate before it.
    pub fn approval<'a>(&'a self, run: &'a Run) -> Option<(&'a str, &'a str)> {
        let Attempt {
            stage,
            approved_by,
            started_at,
            ..
        } = &self.attempt;
        let earlier = run.stages.iter().take_while(|it| it.name != *stage);
        // A stage that was rerun afterwards no longer shows who had approved it.
        let earlier = earlier.filter(|it| it.started_at <= *started_at);
        let mut approvals: Vec<_> = earlier.map(|it| (&it.approved_by, &it.name)).collect();
        approvals.push((approved_by, stage));
        (approvals.into_iter().rev())
            .find_map(|(by, stage)| Some((person(by.as_deref())?, stage.as_str())))
    }
}

/// GoCD names `changes` or `timer` as the approver of a stage that nobody started.
pub fn person(approved_by: Option<&str>) -> Option<&str> {
    approved_by.filter(|by| !["", "changes", "timer"].contains(by))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::built::run;

    #[test]
    fn an_automatic_deployment_was_approved_at_the_last_gate_before_it() {
        for (stages, expected) in [
            (
                "build:Passed@1 !sign:Passed@2 deploy:Passed@3",
                ("dana", "sign"),
            ),
            (
                "build:Passed@1 !sign:Passed@4 deploy:Passed@3",
                ("eli", "build"),
            ),
        ] {
            let mut run = Run::clone(&run(1, stages));
            for (stage, by) in run.stages.iter_mut().zip(["eli", "dana", "changes"]) {
                stage.approved_by = Some(by.to_owned());
            }
            let deployment = Deployment {
                pipeline: run.name.clone(),
                attempt: Attempt::latest(&run, &run.stages[2]).unwrap(),
                replaced: Search::Absent,
            };
            assert_eq!(deployment.approval(&run), Some(expected));
        }
    }
}
