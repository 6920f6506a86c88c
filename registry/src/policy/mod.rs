//! Limits on tiers by target, such as `pipeline:prod-*=readonly, pipeline:staging-*=actions`.

mod downstream;
mod targets;

use std::{fmt, str::FromStr};

use globset::{GlobBuilder, GlobMatcher};

use crate::{
    Caller, Options, Tier,
    expanded::TARGETS,
    failure::{Failure, Result},
    input::Arguments,
    model::{TargetKind, Tool},
};

/// Its rules also cover its pipelines and agents.
const ENVIRONMENT: TargetKind = TargetKind::Declared("environment");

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

impl Policy {
    fn has(&self, kind: TargetKind) -> bool {
        self.rules.iter().any(|rule| rule.kind == kind)
    }

    /// The rule that holds for a target, which may go by several names.
    fn deciding(&self, kind: TargetKind, names: &[impl AsRef<str>]) -> Option<&Rule> {
        let matching = self.rules.iter().filter(|rule| {
            rule.kind == kind && (names.iter()).any(|name| rule.matcher.is_match(name.as_ref()))
        });
        matching.min_by_key(|rule| (rule.breadth, rule.tier))
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.text.as_str())
    }
}

impl Options {
    /// Why the call may not go ahead, if it may not.
    pub(crate) async fn policy_refusal(
        &self,
        caller: &Caller,
        tool: &Tool,
        given: &Arguments,
    ) -> Result<Option<String>> {
        let (policy, raised_by) = (&self.policy, tool.raised_by(given.all()));
        let tier = raised_by.map_or(self.tier_of(tool), |input| input.tier);
        if policy.rules.is_empty() || tier == Tier::Readonly {
            return Ok(None);
        }
        let unchecked =
            |failure: Failure| failure.and("The policy could not be checked, so nothing was sent.");
        let targets = targets::of_call(policy, caller, tool, given).await;
        for target in targets.map_err(unchecked)? {
            let deciding = policy.deciding(target.kind, &target.names);
            if let Some(rule) = deciding.filter(|rule| rule.tier < tier) {
                let why = target.why;
                let (name, target) = (tool.name, target.names.join("`, `"));
                let with =
                    raised_by.map_or_else(String::new, |input| format!(" with `{}`", input.name));
                return Ok(Some(format!(
                    "The policy rule `{}` covers `{target}`{why}, and `{name}`{with} needs `{tier}`. Only this server's operator can change the policy.",
                    rule.text
                )));
            }
        }
        Ok(None)
    }
}

fn kinds() -> impl Iterator<Item = TargetKind> {
    use TargetKind::*;
    let declared = TARGETS.iter().map(|target| Declared(target.name));
    [Pipeline, Group, Repository, Agent, Downstream]
        .into_iter()
        .chain(declared)
}

fn has_plain_names(kind: TargetKind) -> bool {
    matches!(
        kind,
        TargetKind::Pipeline | TargetKind::Group | TargetKind::Downstream
    ) || (TARGETS.iter()).any(|target| target.name == kind.as_str() && target.plain_names)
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
        _ if has_plain_names(kind) && !is_name(pattern) => Err(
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
        let known = kinds().find(|known| known.as_str().eq_ignore_ascii_case(kind.trim()));
        let kind = known.ok_or_else(|| {
            let words = Vec::from_iter(kinds().map(TargetKind::as_str));
            format!("the kind must be one of {}", words.join(", "))
        })?;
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
            text: format!("{}:{pattern}={tier}", kind.as_str()),
            kind,
            matcher: glob.compile_matcher(),
            breadth,
            tier,
        })
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.rules()).join(", "))
    }
}
