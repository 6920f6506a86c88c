//! The pipeline and run that a question's `name` stands for, on either service.

use super::{
    change::{Reads, Remote, checkouts, distinct},
    locator::Locator,
    question::listed,
    trace::builder_of,
};
use crate::failure::{Failure, Result};

pub(crate) struct Named {
    pub place: Locator,
    /// For a pull request or commit: how it leads to `place`. It starts the verdict.
    pub preface: Option<String>,
    /// The first run with that change, if it failed and a later one got further.
    pub failed_before: Option<i64>,
}

impl Named {
    /// An address on the forge stands for the pipeline that checks the repository out. That of a
    /// change stands for the run that took it furthest there, unless `counter` names another.
    pub async fn read(reads: &Reads<'_>, text: &str, counter: Option<i64>) -> Result<Self> {
        let is_on_forge = match Remote::parse(text) {
            Some(remote) => reads.hosts.has(&remote),
            None => text.contains('/') && text.contains(['#', '@']),
        };
        let place = match Locator::parse(reads.cx, text) {
            Err(_) if is_on_forge => match (reads.hosts.place(text)?, counter) {
                ((repository, Some(change)), None) => {
                    return Box::pin(builder_of(reads, &repository, &change)).await;
                }
                ((repository, _), _) => {
                    let checkouts = checkouts(reads, &repository).await?;
                    let pipelines = checkouts.iter().flat_map(|checkout| &checkout.pipelines);
                    the_only(&repository, &distinct(pipelines.map(String::as_str)))?
                }
            },
            place => place?,
        };
        Ok(Self {
            place: place.with_counter(counter)?,
            preface: None,
            failed_before: None,
        })
    }

    /// Whether it is a change that no run has taken yet.
    pub fn is_untaken(&self) -> bool {
        self.preface.is_some() && self.place.counter.is_none()
    }

    /// The latest run says nothing of a change that it lacks.
    pub fn having_run(self) -> Result<Self> {
        match &self.preface {
            Some(preface) if self.is_untaken() => Err(Failure::not_found(format!(
                "{preface} explain_blocked says why, and wait_for_run waits for that run."
            ))),
            _ => Ok(self),
        }
    }
}

pub(crate) fn after(preface: Option<&str>, verdict: String) -> String {
    match preface {
        Some(preface) => format!("{preface} {verdict}"),
        None => verdict,
    }
}

fn the_only(repository: &impl std::fmt::Display, pipelines: &[String]) -> Result<Locator> {
    match pipelines {
        [pipeline] => Ok(Locator::of_pipeline(pipeline)),
        [] => Err(Failure::not_found(format!(
            "No pipeline that you can see checks out {repository}."
        ))),
        several => Err(Failure::usage(format!(
            "{repository} is built by {}. Name one of them, or call trace_change to see a change in each.",
            listed(several, 20)
        ))),
    }
}
