//! The agents, and the jobs that wait for one.

use std::sync::Arc;

use forgeline_sdk::{ErrorKind, Reply};
use futures_util::TryStreamExt;
use roxmltree::{Document, Node};

use super::{Reader, in_parallel};
use crate::{
    Failure, Result,
    model::{Admission, Agent, Locator, Needs, QueuedJob, Run, configured_name},
};

/// Without the feed, each pipeline that is building costs a few requests.
const MAX_SEARCHED_FOR_JOBS: usize = 30;

impl Reader {
    /// By host name, as GoCD's own order varies.
    pub async fn agents(&self) -> Result<Arc<[Agent]>> {
        let read = async {
            let reply = self.gocd().await?.list_agents().send().await?;
            let agents = reply.decode().await?.embedded.agents.into_iter();
            let mut agents: Vec<Agent> = agents.map(agent_from).collect();
            agents.sort_by(|a, b| (&a.hostname, &a.uuid).cmp(&(&b.hostname, &b.uuid)));
            Ok(agents.into())
        };
        self.cache.agents.get((), read).await
    }

    /// Every queued job that the caller may see, with what it needs.
    pub async fn queue(&self) -> Result<Arc<[QueuedJob]>> {
        let read = async {
            let mut jobs = self.queued_jobs().await?;
            // Only a job without resources can be elastic, so the graph is often not needed.
            let is_plain = |job: &QueuedJob| job.needs.iter().any(|it| it.resources.is_empty());
            if jobs.iter().any(is_plain) {
                let subject = "Which queued jobs need an elastic agent";
                let graph = self.gaps.ok(subject, self.graph().await);
                for QueuedJob { locator, needs } in jobs.iter_mut().filter(|job| is_plain(job)) {
                    let elastic = graph.as_ref().and_then(|graph| graph.is_elastic(locator));
                    needs.iter_mut().for_each(|needs| needs.elastic = elastic);
                }
            }
            Ok(jobs.into())
        };
        self.cache.queue.get((), read).await
    }

    /// The same, without finding out which are elastic. Unlike a config, the feed shows a viewer
    /// what a job needs; but GoCD has deprecated it.
    pub async fn queued_jobs(&self) -> Result<Vec<QueuedJob>> {
        let gocd = self.gocd().await?;
        let xml = (gocd.shared(|it| it.get_scheduled_jobs_feed().send(), Reply::text)).await;
        drop(gocd);
        let xml = match xml {
            Err(error) if error.status() == Some(404) => {
                return Box::pin(self.queued_jobs_in_runs()).await;
            }
            xml => xml?,
        };
        let unreadable = || Failure::bad_reply("it is not a list of scheduled jobs");
        let feed = document(&xml, "scheduledJobs").ok_or_else(unreadable)?;
        let read = |job: Node<'_, '_>| {
            let texts = |tag: &'static str| {
                let nodes = job.descendants().filter(move |node| node.has_tag_name(tag));
                nodes.filter_map(|node| Some(node.text()?.trim().to_owned()))
            };
            let locator = texts("buildLocator").next().ok_or_else(unreadable)?;
            Ok(QueuedJob {
                locator: Locator::parse(self, &locator).map_err(|_| unreadable())?,
                needs: Some(Needs {
                    resources: texts("resource").collect(),
                    environment: texts("environment").next(),
                    elastic: Some(false),
                    agent_uuid: None,
                }),
            })
        };
        let jobs = feed.root_element().children();
        (jobs.filter(|node| node.has_tag_name("job")).map(read)).collect()
    }

    async fn queued_jobs_in_runs(&self) -> Result<Vec<QueuedJob>> {
        let dashboard = self.dashboard().await?;
        let runs = dashboard.pipelines.iter().flat_map(|it| &it.runs);
        let mut active: Vec<&Run> = runs.filter(|run| run.state().is_active()).collect();
        if active.len() > MAX_SEARCHED_FOR_JOBS {
            let limit =
                format!("without GoCD's feed, one call reads {MAX_SEARCHED_FOR_JOBS} runs.");
            self.gaps.note("The queued jobs of some runs", limit);
            active.truncate(MAX_SEARCHED_FOR_JOBS);
        }
        let jobs = in_parallel(active.into_iter().map(|run| self.queued_jobs_of(run))).await;
        Ok(jobs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    async fn queued_jobs_of(&self, shown: &Run) -> Result<Vec<QueuedJob>> {
        let run = self.run(&shown.name, shown.counter).await?;
        let mut queued = Vec::new();
        for stage in &run.stages {
            for job in stage.jobs.iter().filter(|job| job.is_queued()) {
                let (config, graph) = tokio::try_join!(self.config(&run.name), self.graph())?;
                let configured = config.iter().filter_map(|it| it.stage(&stage.name));
                let mut configured = configured.flat_map(|stage| &stage.jobs);
                let own = configured.find(|it| it.name == configured_name(&job.name));
                queued.push(QueuedJob {
                    locator: run.locator_of(stage).job(&job.name),
                    needs: own.map(|own| Needs {
                        resources: own.resources.clone(),
                        environment: (graph.node(&run.name)).and_then(|it| it.environment.clone()),
                        elastic: Some(false),
                        agent_uuid: None,
                    }),
                });
            }
        }
        Ok(queued)
    }

    /// The machines on which a job has begun, in order. GoCD starts a job anew when its agent is lost,
    /// and only the log keeps the earlier starts.
    pub async fn starts_of(&self, job: &Locator) -> Result<Vec<String>> {
        let text = |part: &Option<String>| part.clone().unwrap_or_default();
        let gocd = self.gocd().await?;
        let request = (gocd.get_console_log().pipeline_name(&job.pipeline))
            .pipeline_counter(job.counter.unwrap_or(1).to_string())
            .stage_name(text(&job.stage))
            .stage_counter(job.attempt.unwrap_or(1).to_string())
            .job_name(text(&job.job));
        let mut lines = match request.send().await {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            reply => reply?.into_stream().lines(),
        };
        let (start, mut hosts) = (format!("[go] Start to prepare {job} on "), Vec::new());
        while let Some(line) = lines.try_next().await? {
            let host = line
                .split_once(&start)
                .and_then(|(_, it)| it.split(' ').next());
            hosts.extend(host.filter(|_| hosts.len() < 100).map(str::to_owned));
        }
        Ok(hosts)
    }
}

fn document<'a>(xml: &'a str, root: &str) -> Option<Document<'a>> {
    (Document::parse(xml).ok()).filter(|feed| feed.root_element().has_tag_name(root))
}

fn agent_from(agent: forgeline_sdk::gocd::types::Agent) -> Agent {
    let environments = agent.environments.into_iter().filter(|one| {
        (one.origin.as_ref()).is_none_or(|origin| origin.type_.as_str() != "unknown")
    });
    Agent {
        uuid: agent.uuid,
        hostname: agent.hostname,
        resources: agent.resources,
        environments: environments.map(|one| one.name).collect(),
        admission: match agent.agent_config_state.as_str() {
            "Pending" => Admission::Pending,
            "Disabled" => Admission::Disabled,
            _ => Admission::Enabled,
        },
        state: agent.agent_state.to_string(),
        is_elastic: agent.elastic_plugin_id.is_some(),
        is_cancelling: (agent.build_state).is_some_and(|state| state.as_str() == "Cancelled"),
        job: (agent.build_details).map(|job| [job.pipeline_name, job.stage_name, job.job_name]),
    }
}
