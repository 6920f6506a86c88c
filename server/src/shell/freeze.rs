//! Pausing and unpausing by pattern or group. Each pipeline is a call of its own, with its own
//! policy check and audit line.

use clap::{Arg, ArgMatches, builder::NonEmptyStringValueParser};
use forgeline_registry::Channel;
use forgeline_registry::model::Tool;
use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Map, Value, json};

use super::{Backend, draw, output, spelling, wait};
use crate::cli::{Exit, Status};

pub(super) const NAME: &str = "name";
const GROUP: &str = "group";
const PAUSE: &str = "pause_pipeline";
const UNPAUSE: &str = "unpause_pipeline";

pub(super) fn takes(tool: &Tool) -> bool {
    [PAUSE, UNPAUSE].contains(&tool.name)
}

pub(super) fn flags(tool: &Tool) -> Option<Arg> {
    takes(tool).then(|| {
        Arg::new(GROUP)
            .long(GROUP)
            .value_name("GROUP")
            .value_parser(NonEmptyStringValueParser::new())
            .help("Every pipeline of this group. NAME may be a pattern too, such as 'shop-*'")
    })
}

pub(super) struct Choice {
    pattern: Option<GlobMatcher>,
    group: Option<String>,
}

impl Choice {
    /// `None` for one pipeline by its name.
    pub fn of(
        tool: &Tool,
        matches: &ArgMatches,
        arguments: &Map<String, Value>,
    ) -> Result<Option<Self>, Exit> {
        if !takes(tool) {
            return Ok(None);
        }
        let (name, group) = (
            arguments.get(NAME).and_then(Value::as_str),
            matches.get_one::<String>(GROUP),
        );
        match name {
            _ if group.is_some() => {}
            Some(name) if name.contains(['*', '?', '[', '{']) => {}
            Some(_) => return Ok(None),
            None => {
                return Err(Exit::usage(
                    "give a pipeline's name, a pattern such as 'shop-*', or --group",
                ));
            }
        }
        let glob = name.map(|name| GlobBuilder::new(name).case_insensitive(true).build());
        Ok(Some(Self {
            pattern: glob
                .transpose()
                .map_err(Exit::usage)?
                .map(|it| it.compile_matcher()),
            group: group.cloned(),
        }))
    }

    /// The resource has those that a dashboard view hides, too.
    async fn names(&self, backend: &Backend) -> Result<Vec<String>, Exit> {
        let all = wait::spinning(backend.read("gocd://dashboard")).await?;
        let chosen = all.as_array().into_iter().flatten().filter_map(|pipeline| {
            let (name, group) = (pipeline[NAME].as_str()?, pipeline[GROUP].as_str()?);
            let fits = self.pattern.iter().all(|it| it.is_match(name))
                && self.group.iter().all(|it| it.eq_ignore_ascii_case(group));
            fits.then(|| name.to_owned())
        });
        let mut names = Vec::from_iter(chosen);
        names.sort();
        match names.is_empty() {
            true => Err(Exit::new(
                Status::NotFound as u8,
                "No pipeline that you can see matches, so nothing was changed.",
            )),
            false => Ok(names),
        }
    }
}

pub(super) async fn each(
    backend: &Backend,
    tool: &'static Tool,
    matches: &ArgMatches,
    arguments: Map<String, Value>,
    choice: Choice,
) -> Result<(), Exit> {
    let (mut rows, mut first_failure) = (Vec::new(), None);
    for name in choice.names(backend).await? {
        let mut own = arguments.clone();
        own.insert(NAME.to_owned(), name.as_str().into());
        let (result, detail) = one(backend, tool, own).await.unwrap_or_else(|exit| {
            let detail = spelling::in_shell_terms(tool, exit.message());
            let is_interrupted = exit.status() == Status::Interrupted as u8;
            first_failure = first_failure
                .filter(|_| !is_interrupted)
                .or(Some(exit.status()));
            ("failed", detail)
        });
        rows.push(json!({ "name": name, "result": result, "detail": detail }));
        if first_failure == Some(Status::Interrupted as u8) {
            break;
        }
    }
    let failed = rows.iter().filter(|row| row["result"] == "failed").count();
    let summary = format!(
        "{failed} of {} pipelines failed; the same command takes up only what is left.",
        rows.len()
    );
    let answer = json!({ "ok": failed == 0, "pipelines": rows });
    output::answer(matches, &answer, |width| {
        draw::answer(tool, &arguments, &answer, width)
    })?;
    first_failure.map_or(Ok(()), |status| Err(Exit::new(status, summary)))
}

/// What became of one pipeline, and the words for it.
async fn one(
    backend: &Backend,
    tool: &Tool,
    arguments: Map<String, Value>,
) -> Result<(&'static str, String), Exit> {
    let is_set = |name| arguments.get(name).is_some_and(|it| it == true);
    let name = Map::from_iter(
        arguments
            .get_key_value(NAME)
            .map(|(key, name)| (key.clone(), name.clone())),
    );
    let status = backend
        .call(&Channel::default(), "get_pipeline_status", name)
        .await?;
    let by = status["paused_by"].as_str().unwrap_or("someone");
    let cause = status["paused_cause"].as_str().unwrap_or("no cause given");
    let is_others = is_set("only_mine")
        && backend
            .login()
            .is_some_and(|own| !own.eq_ignore_ascii_case(by));
    match status["paused"] == true {
        true if tool.name == PAUSE || is_others => {
            return Ok(("skipped", format!("Paused by {by} ({cause}).")));
        }
        false if tool.name == UNPAUSE => return Ok(("skipped", "Not paused.".to_owned())),
        _ => {}
    }
    let (result, answer) = match (is_set("dry_run"), tool.name) {
        (true, _) => (
            "would change",
            wait::for_read(backend, tool, arguments).await?,
        ),
        (_, PAUSE) => ("paused", wait::for_write(backend, tool, arguments).await?),
        _ => ("unpaused", wait::for_write(backend, tool, arguments).await?),
    };
    if let Some(refusal) = answer["refusal"].as_str() {
        return Err(Exit::new(Status::Refused as u8, refusal));
    }
    let notes = [&answer["detail"]]
        .into_iter()
        .chain(answer["warnings"].as_array().into_iter().flatten());
    Ok((
        result,
        Vec::from_iter(notes.filter_map(Value::as_str)).join(" "),
    ))
}
