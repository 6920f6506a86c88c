//! The pipeline and run that a question's `name` stands for, on either service.

use forgeline_delivery::{
    Reader,
    change::distinct,
    graph::checkouts,
    lineage::{Extent, Journey, Passage, Reach},
    model::{Locator, Pointer, Remote, Repository},
};

use super::{
    question::{as_clause, conclude, listed},
    trace::Wording,
};
use crate::failure::{Failure, Result, clipped};

const MAX_NAMED: usize = 10;

pub(crate) struct Named {
    pub locator: Locator,
    /// For a pull request or commit: how it leads to `locator`. It starts the verdict.
    pub preface: Option<String>,
    /// The first run with that change, if it failed and a later one got further.
    pub failed_before: Option<i64>,
}

impl Named {
    /// An address on the forge stands for the pipeline that checks the repository out. A change
    /// stands for the run that took it furthest there, unless `counter` names another.
    pub async fn read(
        reader: &Reader,
        text: &str,
        counter: Option<i64>,
        change: Option<&str>,
    ) -> Result<Self> {
        let hosts = &reader.hosts;
        let is_on_forge = match Remote::parse(text) {
            Some(remote) => hosts.has(&remote),
            None => text.contains('/') && text.contains(['#', '@']),
        };
        let locator = match Locator::parse(reader, text) {
            Err(_) if is_on_forge && change.is_none() => match (hosts.parse(text)?, counter) {
                ((repository, Some(change)), None) => {
                    return Box::pin(Self::of_change(reader, &repository, &change, None)).await;
                }
                ((repository, _), _) => {
                    the_only(&repository, &builders(reader, &repository).await?)?
                }
            },
            locator => locator?,
        };
        let locator = locator.with_counter(counter)?;
        let Some(change) = change else {
            return Ok(Self {
                locator,
                preface: None,
                failed_before: None,
            });
        };
        match hosts.parse(change)? {
            _ if locator.counter.is_some() => Err(Failure::usage(
                "Both a run and a `change` are named. Give one of them.",
            )),
            (repository, Some(change)) => {
                Box::pin(Self::of_change(
                    reader,
                    &repository,
                    &change,
                    Some(&locator.pipeline),
                ))
                .await
            }
            (_, None) => Err(Failure::usage(format!(
                "`{}` names no change. Give owner/name#NUMBER, owner/name@SHA, or the address of a pull request or commit.",
                clipped(change, 300)
            ))),
        }
    }

    async fn of_change(
        reader: &Reader,
        repository: &Repository,
        change: &Pointer,
        pipeline: Option<&str>,
    ) -> Result<Self> {
        let extent = pipeline.map_or(Extent::Checkouts, Extent::UpTo);
        let journey = Journey::follow(reader, repository, change, extent).await?;
        let passages = journey.passages?;
        let words = Wording::read(&journey.tracker, &passages).await;
        let about = words.about();
        let in_pipeline =
            |it: &Passage| format!("In {}: {}.", it.stop.name, as_clause(&words.summary(it)));
        let locator = |it: &Passage| Locator {
            counter: it.run.as_ref().map(|run| run.counter),
            ..Locator::of_pipeline(&it.stop.name)
        };

        let mut builders: Vec<&Passage> = passages.iter().collect();
        builders.retain(|it| match pipeline {
            Some(name) => {
                it.stop.name.eq_ignore_ascii_case(name)
                    && (it.reach != Reach::NotReached || !it.stop.upstream.is_empty())
            }
            None => it.reach != Reach::NotReached,
        });
        builders.retain(|it| {
            it.reach != Reach::FilteredOut && (it.reach != Reach::Reverted || it.run.is_some())
        });
        // Where filters share a repository out, the others only check the change out with later ones.
        let others: Vec<&Passage> = match builders.iter().filter(|it| it.started_a_run).count() {
            1 => builders.extract_if(.., |it| !it.started_a_run).collect(),
            _ => Vec::new(),
        };
        match builders[..] {
            [only] if only.reach == Reach::Unknown => Err(Failure::unavailable(format!(
                "{about} {} Give the pipeline's name alone to ask about its latest run.",
                in_pipeline(only)
            ))),
            [only] => {
                let locator = locator(only);
                let first = only
                    .runs
                    .last()
                    .filter(|run| Some(run.counter) != locator.counter);
                let failed =
                    first.filter(|run| run.state().is_red() && only.reach != Reach::Failed);
                let mut preface = match only.reach {
                    // Its state may have changed by the time of the answer.
                    Reach::Running => format!("{about} It is in {locator}."),
                    _ => format!("{about} {}", in_pipeline(only)),
                };
                if let Some(run) = failed {
                    preface += &format!(" Run {} had it earlier, and failed.", run.counter);
                }
                if !others.is_empty() {
                    let others = listed(others.iter().map(|it| &it.stop.name), 3);
                    preface += &format!(" It started no run of its own in {others}.");
                }
                Ok(Self {
                    locator,
                    preface: Some(preface),
                    failed_before: failed.map(|run| run.counter),
                })
            }
            [] => {
                let none = match pipeline {
                    Some(name) => format!("No run of `{name}` builds it."),
                    None => "No pipeline that you can see builds it.".to_owned(),
                };
                let each = passages.iter().take(MAX_NAMED).map(in_pipeline);
                let mut message = [about, none]
                    .into_iter()
                    .chain(each)
                    .collect::<Vec<_>>()
                    .join(" ");
                let unchecked = conclude(reader, &mut message).join(" ");
                Err(match unchecked.is_empty() {
                    true => Failure::not_found(message),
                    false => Failure::not_found(message).and(format!("Not checked: {unchecked}")),
                })
            }
            _ => {
                let choice =
                    |it: &&Passage| format!("{} ({})", locator(it), as_clause(&words.summary(it)));
                Err(Failure::usage(format!(
                    "{about} Several pipelines build it: {}. Give one of them as `name`.",
                    listed(builders.iter().map(choice), MAX_NAMED)
                )))
            }
        }
    }

    /// Whether it is a change that no run has taken yet.
    pub fn is_untaken(&self) -> bool {
        self.preface.is_some() && self.locator.counter.is_none()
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

/// The pipelines that check a repository out.
pub(crate) async fn builders(reader: &Reader, repository: &Repository) -> Result<Vec<String>> {
    let checkouts = Box::pin(checkouts(&reader.repo(repository))).await?;
    Ok(distinct(checkouts.iter().flat_map(|it| &it.pipelines)))
}

pub(crate) fn after(preface: Option<&str>, verdict: String) -> String {
    match preface {
        Some(preface) => format!("{preface} {verdict}"),
        None => verdict,
    }
}

fn the_only(repository: &Repository, pipelines: &[String]) -> Result<Locator> {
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
