//! Why no agent has taken a job.

use forgeline_delivery::model::{Admission, Agent, Needs};
use schemars::JsonSchema;
use serde::Serialize;

use crate::functions::question::listed;

const MAX_NAMED: usize = 3;

/// From the nearest to taking the job to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shortage {
    /// An idle agent suits the job.
    None,
    Busy,
    /// Those that suit it are lost, disabled or not yet approved.
    Down,
    Environment,
    Resources,
    Elastic,
    /// No ordinary agent is free for it, but it may be meant for an elastic one.
    Unknown,
}

/// An agent that comes close to taking the job.
#[derive(Serialize, JsonSchema)]
pub(crate) struct NearMiss {
    pub hostname: String,
    pub uuid: String,
    /// All that keeps it from the job.
    pub reason: String,
}

pub(crate) struct Assessment {
    pub shortage: Shortage,
    /// A clause, such as "no agent has `macos`".
    pub reason: String,
    /// The nearest first.
    pub near_misses: Vec<NearMiss>,
}

/// How one agent stands to a job, by GoCD's own rules of assignment.
struct Fit<'a> {
    agent: &'a Agent,
    lacks: Vec<&'a String>,
    elsewhere: Option<String>,
    down: Option<&'static str>,
    busy: Option<String>,
}

impl<'a> Fit<'a> {
    fn new(agent: &'a Agent, needs: &'a Needs) -> Self {
        let has = |resource: &&String| {
            agent
                .resources
                .iter()
                .any(|own| own.eq_ignore_ascii_case(resource))
        };
        let environments = &agent.environments;
        let elsewhere = match &needs.environment {
            Some(wanted)
                if environments
                    .iter()
                    .any(|own| own.eq_ignore_ascii_case(wanted)) =>
            {
                None
            }
            Some(_) if environments.is_empty() => Some("in no environment".to_owned()),
            None if environments.is_empty() => None,
            _ => Some(format!(
                "in another environment ({})",
                listed(environments, MAX_NAMED)
            )),
        };
        let down = match (agent.admission, agent.is_lost()) {
            (Admission::Pending, _) => Some("pending approval"),
            (Admission::Disabled, true) => Some("disabled and lost"),
            (Admission::Disabled, false) => Some("disabled"),
            (_, true) => Some("lost"),
            _ if agent.state == "Unknown" => Some("in an unknown state"),
            _ => None,
        };
        let busy = agent.is_building().then(|| {
            let doing = match agent.is_cancelling {
                true => "busy cancelling",
                false => "busy with",
            };
            match &agent.job {
                Some(job) => format!("{doing} {}", job.join("/")),
                None => format!("{doing} a job that you cannot see"),
            }
        });
        let lacks = needs.resources.iter().filter(|resource| !has(resource));
        Self {
            agent,
            lacks: lacks.collect(),
            elsewhere,
            down,
            busy,
        }
    }

    fn shortage(&self) -> Shortage {
        match self {
            _ if !self.lacks.is_empty() => Shortage::Resources,
            Self {
                elsewhere: Some(_), ..
            } => Shortage::Environment,
            Self { down: Some(_), .. } => Shortage::Down,
            Self { busy: Some(_), .. } => Shortage::Busy,
            _ => Shortage::None,
        }
    }

    fn reason(&self) -> String {
        let lacks = (!self.lacks.is_empty()).then(|| format!("without {}", quoted(&self.lacks)));
        let parts = [
            lacks.as_deref(),
            self.elsewhere.as_deref(),
            self.down,
            self.busy.as_deref(),
        ];
        listed(parts.into_iter().flatten(), parts.len())
    }
}

pub(crate) fn assess(needs: &Needs, agents: &[Agent]) -> Assessment {
    if needs.elastic == Some(true) {
        return Assessment {
            shortage: Shortage::Elastic,
            reason: "it needs an elastic agent, and its plugin has not supplied one".to_owned(),
            near_misses: Vec::new(),
        };
    }
    let mut fits: Vec<Fit<'_>> = agents
        .iter()
        .filter(|agent| !agent.is_elastic)
        .filter(|agent| {
            needs
                .agent_uuid
                .as_ref()
                .is_none_or(|uuid| *uuid == agent.uuid)
        })
        .map(|agent| Fit::new(agent, needs))
        .collect();
    fits.sort_by_key(|fit| {
        (
            fit.shortage(),
            fit.lacks.len(),
            fit.elsewhere.is_some(),
            fit.down.is_some(),
        )
    });
    let shortage = fits.first().map_or(Shortage::Resources, Fit::shortage);
    let best: Vec<&Fit<'_>> = fits
        .iter()
        .take_while(|fit| fit.shortage() == shortage)
        .collect();
    let near = fits
        .iter()
        .filter(|fit| fit.shortage() <= shortage.max(Shortage::Down));
    let mut each: Vec<String> = near
        .map(|fit| format!("{} is {}", fit.agent.hostname, fit.reason()))
        .collect();
    if each.len() > MAX_NAMED {
        let more = each.split_off(MAX_NAMED).len();
        each.push(format!("and {more} more"));
    }
    let each = each.join("; ");
    let reason = match (shortage, &best[..]) {
        (_, []) if needs.agent_uuid.is_some() => {
            "the one agent that it was scheduled for is gone".to_owned()
        }
        (_, []) => "there are no agents, apart from any elastic ones".to_owned(),
        (Shortage::None, [first, ..]) => format!(
            "{} suits it and is idle, so it is about to start, or else the server is in maintenance mode",
            first.agent.hostname
        ),
        (Shortage::Resources, _) => {
            let unheard_of: Vec<&String> = (needs.resources.iter())
                .filter(|resource| fits.iter().all(|fit| fit.lacks.contains(resource)))
                .collect();
            match unheard_of[..] {
                [] => format!("no one agent has all of {}", quoted(&needs.resources)),
                _ => format!("no agent has {}", quoted(unheard_of)),
            }
        }
        (Shortage::Environment, _) => match &needs.environment {
            Some(environment) => {
                format!("no agent in the environment `{environment}` suits it ({each})")
            }
            None => format!(
                "its pipeline is in no environment, and every agent that suits it is in one ({each})"
            ),
        },
        (_, [only]) if needs.agent_uuid.is_some() => {
            format!(
                "it must run on {}, which is {}",
                only.agent.hostname,
                only.reason()
            )
        }
        (_, [only])
            if fits
                .get(1)
                .is_none_or(|next| next.shortage() > Shortage::Down) =>
        {
            format!(
                "the only agent that suits it, {}, is {}",
                only.agent.hostname,
                only.reason()
            )
        }
        _ => format!("no agent that suits it is free ({each})"),
    };
    let is_near = |fit: &&Fit<'_>| match fit.shortage() {
        _ if shortage == Shortage::None => false,
        Shortage::Resources => fit.lacks.len() < needs.resources.len(),
        _ => true,
    };
    let near_misses = fits.iter().filter(is_near).map(|fit| NearMiss {
        hostname: fit.agent.hostname.clone(),
        uuid: fit.agent.uuid.clone(),
        reason: fit.reason(),
    });
    let (shortage, reason) = match needs.elastic {
        None if shortage != Shortage::None => (
            Shortage::Unknown,
            format!(
                "it may need an elastic agent, which its template would show; if not, {reason}"
            ),
        ),
        _ => (shortage, reason),
    };
    Assessment {
        shortage,
        reason,
        near_misses: near_misses.collect(),
    }
}

fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    listed(names.into_iter().map(|name| format!("`{name}`")), 8)
}
