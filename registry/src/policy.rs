//! Limits on tiers by target, such as `pipeline:prod-*=readonly, pipeline:staging-*=actions`.

use std::{fmt, str::FromStr};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;

use crate::{
    Caller, Tier, directory,
    failure::{Failure, Result, clipped},
    input::Arguments,
    model::{TargetKind, Tool},
};

const KINDS: [(&str, TargetKind); 4] = [
    ("pipeline", TargetKind::Pipeline),
    ("group", TargetKind::Group),
    ("repository", TargetKind::Repository),
    ("agent", TargetKind::Agent),
];
const MAX_RULES: usize = 1000;
const MAX_PATTERN_BYTES: usize = 300;

/// For one target, a rule that names it exactly beats patterns, and patterns beat `*`; among equals
/// the strictest holds. Order never matters. Every target of a call must allow the tool's tier.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
struct Rule {
    text: String,
    kind: TargetKind,
    matcher: GlobMatcher,
    breadth: Breadth,
    tier: Tier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Breadth {
    Exact,
    Pattern,
    Everything,
}

/// One thing that a call acts on, under each name that it goes by.
struct Target {
    kind: TargetKind,
    names: Vec<String>,
}

impl Policy {
    fn has(&self, kind: TargetKind) -> bool {
        self.rules.iter().any(|rule| rule.kind == kind)
    }

    /// Why the call may not go ahead, if it may not.
    pub(crate) async fn refusal(
        &self,
        caller: &Caller,
        tool: &Tool,
        given: &Arguments,
    ) -> Result<Option<String>> {
        let raised_by = tool.raised_by(given.all());
        let tier = raised_by.map_or(tool.tier, |input| input.tier);
        if self.rules.is_empty() || tier == Tier::Readonly {
            return Ok(None);
        }
        let unchecked =
            |failure: Failure| failure.and("The policy could not be checked, so nothing was sent.");
        for target in self.targets(caller, tool, given).await.map_err(unchecked)? {
            let matching = self.rules.iter().filter(|rule| {
                rule.kind == target.kind
                    && target.names.iter().any(|name| rule.matcher.is_match(name))
            });
            if let Some(rule) = matching
                .min_by_key(|rule| (rule.breadth, rule.tier))
                .filter(|rule| rule.tier < tier)
            {
                let (name, target) = (tool.name, target.names.join("`, `"));
                let with =
                    raised_by.map_or_else(String::new, |input| format!(" with `{}`", input.name));
                return Ok(Some(format!(
                    "The policy rule `{}` covers `{target}`, and `{name}`{with} needs `{tier}`. Only this server's operator can change the policy.",
                    rule.text
                )));
            }
        }
        Ok(None)
    }

    /// What the arguments name, and, where a rule could care, the groups and host names behind them.
    async fn targets(
        &self,
        caller: &Caller,
        tool: &Tool,
        given: &Arguments,
    ) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for (input, value) in tool
            .inputs
            .iter()
            .filter_map(|input| Some((input, given.get(input.name)?)))
        {
            let inner = input
                .inner_targets
                .iter()
                .filter_map(|(key, kind)| Some((*kind, value.get(key)?)));
            for (kind, value) in input
                .target
                .map(|kind| (kind, value))
                .into_iter()
                .chain(inner)
            {
                targets.push(Target {
                    kind,
                    names: vec![plain_name(value)?],
                });
            }
        }
        if self.has(TargetKind::Agent) {
            for target in targets
                .iter_mut()
                .filter(|target| target.kind == TargetKind::Agent)
            {
                target
                    .names
                    .push(directory::agent_hostname(caller, &target.names[0]).await?);
            }
        }
        let pipelines: Vec<String> = targets
            .iter()
            .filter(|target| target.kind == TargetKind::Pipeline)
            .map(|target| target.names[0].clone())
            .collect();
        if self.has(TargetKind::Group) && !pipelines.is_empty() {
            let known = directory::pipelines(caller).await?;
            let creates = tool
                .inputs
                .iter()
                .any(|input| input.target == Some(TargetKind::Group));
            for pipeline in pipelines {
                match known
                    .iter()
                    .find(|(name, _)| name.eq_ignore_ascii_case(&pipeline))
                {
                    Some((_, group)) => targets.push(Target {
                        kind: TargetKind::Group,
                        names: vec![group.clone()],
                    }),
                    None if creates => {}
                    None => {
                        return Err(Failure::not_found(format!(
                            "The group of `{pipeline}` is not known."
                        )));
                    }
                }
            }
        }
        Ok(targets)
    }
}

/// The servers read more as a name than a rule would match: GoCD takes `["prod"]` for `prod`, and
/// both take the Kelvin sign for `k`. Neither has a name beyond ASCII.
fn plain_name(value: &Value) -> Result<String> {
    match value {
        Value::String(name) if name.is_ascii() => Ok(name.trim().to_owned()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(Failure::refused(format!(
            "{} is not a name; write it as a string in ASCII.",
            clipped(&value.to_string(), MAX_PATTERN_BYTES)
        ))),
    }
}

/// Refuses a pattern that no name of its kind could match.
fn check_fits(kind: TargetKind, pattern: &str) -> Result<(), String> {
    let is_name = |part: &str| {
        let fits = |letter: char| letter.is_ascii_alphanumeric() || "-_.*?[]!".contains(letter);
        !part.is_empty() && part.chars().all(fits)
    };
    match kind {
        _ if pattern.contains(".*") => Err(
            "a pattern is a glob, not a regular expression; write `*` for any text, or `[.]*` for a dot and any text".to_owned(),
        ),
        _ if pattern.replace("[!", "").contains('!') => Err(
            "a pattern cannot be negated; limit `*`, and give the exception a rule of its own".to_owned(),
        ),
        TargetKind::Pipeline | TargetKind::Group if !is_name(pattern) => Err(
            "a name has only letters, digits, `-`, `_` and `.`; use `*` for any text".to_owned(),
        ),
        TargetKind::Repository if !pattern.contains(['/', '*']) => Err(format!(
            "a repository is owner/name; write {pattern}/* or */{pattern}"
        )),
        TargetKind::Repository
            if pattern.ends_with(".git") || !pattern.splitn(2, '/').all(is_name) =>
        {
            Err(
                "a repository is owner/name, such as acme/shop or acme/*, with no host or .git"
                    .to_owned(),
            )
        }
        _ => Ok(()),
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rules: Vec<&str> = text
            .split([',', ';', '\n'])
            .map(str::trim)
            .filter(|rule| !rule.is_empty())
            .collect();
        if rules.len() > MAX_RULES {
            return Err(format!(
                "a policy may have at most {MAX_RULES} rules; use patterns"
            ));
        }
        let parse = |rule: &str| {
            Rule::parse(rule).map_err(|reason| format!("in the rule `{rule}`, {reason}"))
        };
        Ok(Self {
            rules: rules.into_iter().map(parse).collect::<Result<_, _>>()?,
        })
    }
}

impl Rule {
    fn parse(text: &str) -> Result<Self, String> {
        const FORM: &str = "write KIND:PATTERN=TIER, such as pipeline:prod-*=readonly";
        let (target, tier) = text.rsplit_once('=').ok_or(FORM)?;
        let (kind, pattern) = target.split_once(':').ok_or(FORM)?;
        let known = KINDS
            .into_iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(kind.trim()));
        let (word, kind) = known.ok_or("the kind must be pipeline, group, repository or agent")?;
        let (pattern, tier) = (pattern.trim(), tier.trim().to_lowercase().parse()?);
        // A rule that could never match would protect nothing, and look as if it did.
        if pattern.is_empty()
            || pattern.len() > MAX_PATTERN_BYTES
            || pattern.contains(|letter: char| letter.is_whitespace() || "=\"'".contains(letter))
        {
            return Err(format!(
                "the pattern must be one name or glob of up to {MAX_PATTERN_BYTES} bytes, without quotes; put a comma between rules"
            ));
        }
        check_fits(kind, pattern)?;
        let glob = GlobBuilder::new(pattern)
            .case_insensitive(true)
            .build()
            .map_err(|error| error.kind().to_string())?;
        let breadth = match pattern {
            "*" | "*/*" => Breadth::Everything,
            _ if pattern.contains(['*', '?', '[']) => Breadth::Pattern,
            _ => Breadth::Exact,
        };
        Ok(Self {
            text: format!("{word}:{pattern}={tier}"),
            kind,
            matcher: glob.compile_matcher(),
            breadth,
            tier,
        })
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(
            &self
                .rules
                .iter()
                .map(|rule| rule.text.as_str())
                .collect::<Vec<_>>()
                .join(", "),
        )
    }
}
