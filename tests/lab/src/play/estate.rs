//! The pipelines of one game, as they were planned.

use std::collections::BTreeSet;
use std::fmt;

use super::random::Random;

#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Repo {
    /// A monorepo, with the folders `api` and `web`, and a release branch.
    Shop,
    Lib,
}

#[derive(Clone, Copy, Debug)]
pub enum Filter {
    Only(&'static str),
    Ignore(&'static str),
}

#[derive(Clone, Debug)]
pub struct Checkout {
    pub repo: Repo,
    pub url: String,
    pub branch: String,
    pub filter: Option<Filter>,
}

impl Checkout {
    /// Whether a change in this folder starts a run.
    pub fn notices(&self, folder: &str) -> bool {
        match self.filter {
            None => true,
            Some(Filter::Only(only)) => folder == only,
            Some(Filter::Ignore(ignored)) => folder != ignored,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stage {
    pub name: &'static str,
    pub is_manual: bool,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub name: String,
    pub checkout: Option<Checkout>,
    /// Each upstream pipeline, and the stage of it that this one follows.
    pub upstream: Vec<(String, &'static str)>,
    pub stages: Vec<Stage>,
    pub uses_template: bool,
    pub lock_behavior: &'static str,
}

impl Pipeline {
    pub fn last_stage(&self) -> &'static str {
        self.stages[self.stages.len() - 1].name
    }

    pub fn deploys(&self) -> bool {
        self.stages.iter().any(|stage| stage.name == "deploy")
    }

    /// The stage whose passing makes a run live.
    pub fn live_stage(&self) -> &'static str {
        if self.deploys() {
            "deploy"
        } else {
            self.last_stage()
        }
    }

    pub fn position(&self, stage: &str) -> usize {
        self.stages
            .iter()
            .take_while(|other| other.name != stage)
            .count()
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:", self.name)?;
        for Stage { name, is_manual } in &self.stages {
            write!(out, " {name}{}", if *is_manual { " (gate)" } else { "" })?;
        }
        if let Some(Checkout {
            repo,
            branch,
            filter,
            ..
        }) = &self.checkout
        {
            write!(out, "; {branch} of {repo:?}, filter {filter:?}")?;
        }
        for (name, stage) in &self.upstream {
            write!(out, "; after {name}/{stage}")?;
        }
        write!(out, "; lock {}", self.lock_behavior)
    }
}

pub struct Estate {
    /// Names the group, the template and the organization, and starts each pipeline's name.
    pub name: String,
    /// Each after those that feed it.
    pub pipelines: Vec<Pipeline>,
}

impl Estate {
    pub fn random(name: &str, url: impl Fn(Repo) -> String, random: &mut Random) -> Self {
        let stages = |names: &[(&'static str, bool, bool)]| -> Vec<Stage> {
            let kept = names.iter().filter(|(_, is_kept, _)| *is_kept);
            kept.map(|&(name, _, is_manual)| Stage { name, is_manual })
                .collect()
        };
        let plain = |role: &str, stages: Vec<Stage>| Pipeline {
            name: format!("{name}-{role}"),
            checkout: None,
            upstream: Vec::new(),
            stages,
            uses_template: false,
            lock_behavior: "none",
        };
        let checkout = |repo, branch: &str, filter| {
            let (url, branch) = (url(repo), branch.to_owned());
            Some(Checkout {
                repo,
                url,
                branch,
                filter,
            })
        };
        let after = |pipeline: &Pipeline| (pipeline.name.clone(), pipeline.last_stage());
        let build = ("build", true, false);

        let mut lib = plain("lib", stages(&[build]));
        lib.checkout = checkout(Repo::Lib, "main", None);

        let mut api = plain("api", stages(&[build, ("test", random.percent(50), false)]));
        let filter = random.pick([None, Some(Filter::Only("api")), Some(Filter::Ignore("web"))]);
        api.checkout = checkout(Repo::Shop, "main", filter.flatten());
        let api_uses_lib = random.percent(50);
        api.upstream.extend(api_uses_lib.then(|| after(&lib)));

        let templated = stages(&[build, ("deploy", true, random.percent(50))]);
        let mut web = plain("web", templated.clone());
        let filter = random.pick([Filter::Only("web"), Filter::Ignore("api")]);
        web.checkout = checkout(Repo::Shop, "main", filter);
        let mut hotfix = plain("hotfix", templated);
        hotfix.checkout = checkout(Repo::Shop, "release", None);
        (web.uses_template, hotfix.uses_template) = (true, true);

        let mut checks = plain("checks", stages(&[("test", true, false)]));
        checks.upstream.push((api.name.clone(), "build"));

        let smoke = ("smoke", random.percent(50), false);
        let mut staging = plain("staging", stages(&[("deploy", true, false), smoke]));
        staging.upstream.push(after(&checks));
        staging
            .upstream
            .extend(random.percent(75).then(|| after(&api)));
        staging
            .upstream
            .extend((!api_uses_lib).then(|| after(&lib)));
        staging
            .upstream
            .extend(random.percent(15).then(|| (web.name.clone(), "build")));

        let plan = ("plan", random.percent(60), false);
        let deploy = ("deploy", true, random.percent(70));
        let mut prod = plain(
            "prod",
            stages(&[plan, deploy, ("smoke", random.percent(70), false)]),
        );
        prod.upstream.push(after(&staging));
        for pipeline in [&mut prod, &mut hotfix] {
            let locks = ["none", "none", "lockOnFailure", "unlockWhenFinished"];
            pipeline.lock_behavior = locks[random.below(locks.len())];
        }
        Self {
            name: name.to_owned(),
            pipelines: vec![lib, api, web, hotfix, checks, staging, prod],
        }
    }

    /// The one that the policy protects.
    pub fn production(&self) -> &Pipeline {
        &self.pipelines[self.pipelines.len() - 1]
    }

    /// A pipeline, and all that feeds it.
    pub fn lineage<'a>(&'a self, pipeline: &'a Pipeline) -> Vec<&'a Pipeline> {
        let mut lineage = vec![pipeline];
        for earlier in self.pipelines.iter().rev() {
            let mut links = lineage.iter().flat_map(|later| &later.upstream);
            if links.any(|(name, _)| *name == earlier.name) {
                lineage.push(earlier);
            }
        }
        lineage
    }

    /// The other pipelines that may start, with no gate between, once this stage does.
    pub fn set_off_by(&self, source: &Pipeline, stage: &str) -> BTreeSet<String> {
        let running = |pipeline: &Pipeline, start: usize| {
            let stages = pipeline.stages.iter().enumerate().skip(start);
            let stages = stages.take_while(|(index, stage)| *index == start || !stage.is_manual);
            stages
                .map(|(_, stage)| (pipeline.name.clone(), stage.name))
                .collect::<Vec<_>>()
        };
        let mut passing = running(source, source.position(stage));
        let mut started = BTreeSet::new();
        for pipeline in self
            .pipelines
            .iter()
            .filter(|pipeline| !pipeline.stages[0].is_manual)
        {
            if pipeline.upstream.iter().any(|link| passing.contains(link)) {
                passing.extend(running(pipeline, 0));
                started.insert(pipeline.name.clone());
            }
        }
        started
    }
}
