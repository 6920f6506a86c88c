//! `forgeline publish`.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::time::Duration;

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use forgeline_registry::publish::{Publisher, Round};
use forgeline_registry::{Caller, Failure, FailureKind, Link};
use serde_json::{Value, json};
use url::Url;

use super::{Exit, exit, flags};
use crate::auth::Tokens;
use crate::shell::{draw, output, wait};
use crate::{App, logging, stop_signal};

pub const NAME: &str = "publish";
const PATTERN: &str = "PATTERN";
const DRY_RUN: &str = "dry-run";
const WATCH: &str = "watch";
const INTERVAL: &str = "interval";
const LINK_BASE: &str = "link-base";
const COLUMNS: &[&str] = &["repository", "sha", "context", "state", "description"];

pub fn command() -> Command {
    let flag = |name: &'static str, help: &'static str| {
        Arg::new(name)
            .long(name)
            .action(ArgAction::SetTrue)
            .help(help)
    };
    let interval = Arg::new(INTERVAL)
        .long(INTERVAL)
        .value_name("SECONDS")
        .value_parser(value_parser!(u64).range(1..=3600))
        .default_value("15")
        .requires(WATCH)
        .help("The pause between two rounds of --watch");
    let link_base = Arg::new(LINK_BASE)
        .long(LINK_BASE)
        .value_name("URL")
        .value_parser(web_address)
        .help("The address at which people reach GoCD, if that is not GOCD_BASE_URL");
    Command::new(NAME)
        .about("Post GoCD's results to Forgejo as commit statuses")
        .after_help("Tokens come from GOCD_TOKEN, a viewer's, and FORGEJO_TOKEN, which must be able to write to the repositories.")
        .arg(Arg::new(PATTERN).default_value("*").help("The pipelines, as a glob such as 'shop-*'"))
        .arg(flag(DRY_RUN, "Show what would be posted, and post nothing").conflicts_with(WATCH))
        .arg(flag(WATCH, "Keep posting as results come, until stopped"))
        .args([interval, link_base])
}

fn web_address(text: &str) -> Result<String, &'static str> {
    let is_plain = |url: &Url| {
        ["http", "https"].contains(&url.scheme())
            && (url.username(), url.password(), url.query(), url.fragment())
                == ("", None, None, None)
    };
    let url = Url::parse(text).ok().filter(is_plain);
    url.map(String::from).ok_or(
        "give an http or https address without a user or query, such as https://gocd.example.com",
    )
}

pub async fn run(matches: &ArgMatches) -> Result<(), Exit> {
    flags::refuse_stdin(matches, "publish reads GOCD_TOKEN and FORGEJO_TOKEN")?;
    let (mut settings, tokens) = (super::load_settings()?, Tokens::from_env()?);
    let needs = [
        ("GOCD_BASE_URL", settings.gocd_base_url.is_some()),
        ("FORGEJO_BASE_URL", settings.forgejo_base_url.is_some()),
        (
            "GOCD_TOKEN",
            tokens.gocd.is_some() || settings.gocd_security_off,
        ),
        ("FORGEJO_TOKEN", tokens.forgejo.is_some()),
    ];
    let missing: Vec<&str> = needs
        .iter()
        .filter(|(_, is_set)| !is_set)
        .map(|(name, _)| *name)
        .collect();
    if !missing.is_empty() {
        return Err(Exit::usage(format!(
            "publish needs both servers; set {}",
            missing.join(", ")
        )));
    }
    let (is_dry_run, is_watching) = (matches.get_flag(DRY_RUN), matches.get_flag(WATCH));
    // As for any command, a person at a terminal is not shown the audit log.
    let log_file = super::log_file_beside_stdout(&settings);
    if log_file.is_some() || !(is_dry_run || std::io::stderr().is_terminal()) {
        logging::start(settings.log_level, log_file)?;
    }
    let link_base = matches.get_one::<String>(LINK_BASE).cloned();
    let link_base = link_base.or(settings.gocd_base_url.as_ref().map(ToString::to_string));
    // `TOOLS` keeps an agent's list short, and limits no command.
    settings.tools = "*".parse().map_err(Exit::failure)?;
    let app = App::new(settings)?;
    let pattern = matches
        .get_one::<String>(PATTERN)
        .map_or("*", String::as_str);
    let mut publisher = Publisher::new(
        app.registry.clone(),
        pattern,
        &link_base.unwrap_or_default(),
        is_dry_run,
    )?;
    if is_watching {
        let interval = Duration::from_secs(matches.get_one(INTERVAL).copied().unwrap_or_default());
        let stop = stop_signal().map_err(Exit::failure)?;
        return tokio::select! {
            ended = watch(&app, &tokens, &mut publisher, pattern, interval) => ended,
            () = stop => Ok(()),
        };
    }
    let round =
        wait::spinning(async { publisher.round(&connect(&app, &tokens).await?).await }).await?;
    if round.pipelines == 0 {
        return Err(no_match(pattern).into());
    }
    print_round(matches, &round, is_dry_run)?;
    let Some(first) = round.problems.first() else {
        return Ok(());
    };
    let messages: Vec<&str> = round
        .problems
        .iter()
        .map(|it| it.message.as_str())
        .collect();
    Err(Failure::new(first.kind, messages.join("\n")).into())
}

async fn connect(app: &App, tokens: &Tokens) -> Result<Caller, Failure> {
    let caller = app.upstreams.caller(tokens).await;
    match (&caller.gocd, &caller.forgejo) {
        (Link::Failed { kind, message }, _) | (_, Link::Failed { kind, message }) => {
            Err(Failure::new(*kind, message))
        }
        _ => Ok(caller),
    }
}

fn no_match(pattern: &str) -> Failure {
    Failure::not_found(format!(
        "No pipeline that GOCD_TOKEN can see matches `{pattern}`."
    ))
}

/// Ends only if a token is refused at the start, or the output cannot be written.
async fn watch(
    app: &App,
    tokens: &Tokens,
    publisher: &mut Publisher,
    pattern: &str,
    interval: Duration,
) -> Result<(), Exit> {
    let (mut caller, mut told) = (None, HashSet::new());
    loop {
        let mut problems = Vec::new();
        if caller.is_none() {
            match connect(app, tokens).await {
                Ok(connected) => caller = Some(connected),
                Err(failure) if failure.kind == FailureKind::Unavailable => problems.push(failure),
                Err(failure) => return Err(failure.into()),
            }
        }
        if let Some(caller) = &caller {
            match publisher.round(caller).await {
                Ok(round) => {
                    for posted in &round.posted {
                        output::print(
                            format!("{}\n", draw::one_line(&json!(posted).to_string())).as_bytes(),
                        )?;
                    }
                    problems.extend((round.pipelines == 0).then(|| no_match(pattern)));
                    problems.extend(round.problems);
                }
                Err(failure) => problems.push(failure),
            }
        }
        // A problem that lasts from round to round is told once.
        let problems: HashSet<String> = problems.into_iter().map(|it| it.message).collect();
        problems.difference(&told).for_each(|it| exit::warn(it));
        told = problems;
        tokio::time::sleep(interval).await;
    }
}

fn print_round(matches: &ArgMatches, round: &Round, is_dry_run: bool) -> Result<(), Exit> {
    let posted: Vec<Value> = round.posted.iter().map(|it| json!(it)).collect();
    let answer = json!({
        "dry_run": is_dry_run,
        "pipelines": round.pipelines,
        "posted": posted,
        "unchanged": round.unchanged,
        "problems": round.problems.iter().map(|it| &it.message).collect::<Vec<_>>(),
    });
    output::answer(matches, &answer, |width| {
        let verb = if is_dry_run { "Would post" } else { "Posted" };
        let mut lines = if posted.is_empty() {
            Vec::new()
        } else {
            draw::table(&posted, COLUMNS, width)
        };
        lines.push(format!(
            "{verb} {}; {} already right.",
            posted.len(),
            round.unchanged
        ));
        lines
    })
}
