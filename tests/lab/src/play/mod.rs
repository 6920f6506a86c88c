//! `cargo xtask play`: random events on a real GoCD and forge, and forgeline's answers about them,
//! judged by a ledger of what the jobs really had.

mod code;
mod code_events;
mod config;
mod dry_runs;
mod estate;
mod event;
mod game;
mod gocd;
mod ledger;
mod over_time;
mod questions;
mod random;
mod reach;
mod run_events;
mod scoreboard;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use forgeline_test_support::judge::Question;
use serde_json::json;

use crate::forgeline::{Answer, Binary, Forgeline};
use crate::record::{Proxy, Recorder, crawl, files};
use crate::server::Servers;
use game::Game;
use questions::ROLES;
use random::Random;
use scoreboard::Scoreboard;

const EVENTS_PER_ROUND: usize = 3;

#[derive(clap::Args)]
pub struct Arguments {
    /// Chooses the estate, the events and the questions
    #[arg(long)]
    seed: u64,
    /// Stop after this many events [default: after every kind has come once]
    #[arg(long, value_name = "COUNT")]
    events: Option<usize>,
    /// Gets seed-N.jsonl with each answer that was not right, and seed-N-round-M with a recording
    /// of the first round with a wrong answer
    #[arg(long, value_name = "FOLDER", default_value = "target/play")]
    out: PathBuf,
    /// Record this round instead, whatever its answers
    #[arg(long, value_name = "ROUND")]
    save_round: Option<usize>,
    /// How long GoCD must do nothing to count as finished; longer than its scheduling interval
    #[arg(long, value_name = "SECONDS", default_value_t = 2)]
    quiet: u64,
    /// Leave the estate on the servers
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    binary: Binary,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let servers = Servers::from_environment(&ROLES)?;
    // A binary that does not start should say so before anything is created.
    Forgeline::start(&arguments.binary.path()?, &servers, "admin", None)?;
    let mut board = Scoreboard::new(&arguments.out.join(format!("seed-{}.jsonl", arguments.seed)))?;
    let mut game = Game::new(
        &servers,
        arguments.seed,
        Duration::from_secs(arguments.quiet),
    )?;
    let played = play(arguments, &servers, &mut game, &mut board);
    let deleted = if arguments.keep {
        Ok(())
    } else {
        game.delete()
    };
    println!("\n{board}");
    played.and(deleted.with_context(|| format!("{} is left on the servers", game.estate.name)))?;
    let [_, _, wrong] = board.totals();
    Ok(ExitCode::from(u8::from(wrong > 0)))
}

fn play(
    arguments: &Arguments,
    servers: &Servers,
    game: &mut Game,
    board: &mut Scoreboard,
) -> Result<()> {
    let binary = arguments.binary.path()?;
    game.estate
        .pipelines
        .iter()
        .for_each(|pipeline| println!("{pipeline}"));
    let mut deck = event::deck(&mut game.random);
    deck.truncate(arguments.events.unwrap_or(usize::MAX));
    game.create()?;
    let mut to_save = arguments.save_round;
    for (round, events) in (1..).zip(deck.chunks(EVENTS_PER_ROUND)) {
        for event in events {
            let done = event.play(game)?;
            println!("{event:?}: {}", done.as_deref().unwrap_or("no occasion"));
        }
        let recorder = Recorder::new(servers.clone());
        let proxy = Proxy::start(&recorder, false)?;
        let seed = arguments.seed.wrapping_mul(1000).wrapping_add(round as u64);
        let (questions, answers) = ask_at_rest(game, seed, &binary, &proxy, &recorder)?;
        let mut wrong = 0;
        for (question, answer) in questions.iter().zip(&answers) {
            wrong += usize::from(board.add(round, question, answer)?);
        }
        println!("Round {round}: {} answers, {wrong} wrong", answers.len());
        if wrong > 0 {
            to_save.get_or_insert(round);
        }
        if to_save == Some(round) {
            let folder = arguments
                .out
                .join(format!("seed-{}-round-{round}", arguments.seed));
            save(game, &recorder, &questions, &folder)?;
            println!("Saved as {}", folder.display());
        }
    }
    Ok(())
}

/// Asks a round's questions, and again if GoCD moved meanwhile.
fn ask_at_rest(
    game: &mut Game,
    seed: u64,
    binary: &Path,
    proxy: &Proxy,
    recorder: &Recorder,
) -> Result<(Vec<Question>, Vec<Answer>)> {
    for _ in 0..5 {
        recorder.forget();
        let questions = game.questions(&mut Random(seed))?;
        let mut sessions = BTreeMap::new();
        let mut answers = Vec::new();
        for Question {
            role,
            policy,
            tool,
            arguments,
            ..
        } in &questions
        {
            let forgeline = match sessions.entry((role.clone(), policy.clone())) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Forgeline::start(
                    binary,
                    &proxy.servers,
                    role,
                    policy.as_deref(),
                )?),
            };
            answers.push(forgeline.call(tool, arguments)?);
        }
        let before = game.ledger.clone();
        game.update_ledger()?;
        if game.ledger == before {
            return Ok((questions, answers));
        }
        game.settle()?;
    }
    bail!("GoCD keeps starting runs while the questions are asked; raise --quiet")
}

/// Records the whole estate, so that a mended tool finds the reads that the faulty one did not make.
fn save(game: &Game, recorder: &Recorder, questions: &[Question], folder: &Path) -> Result<()> {
    let pipelines: Vec<String> = game.ledger.keys().cloned().collect();
    let repositories = game
        .code
        .names
        .keys()
        .map(|repo| game.code.repository(*repo));
    crawl::world(recorder, &pipelines, &repositories.collect::<Vec<_>>())?;
    if folder.exists() {
        std::fs::remove_dir_all(folder)?;
    }
    recorder.save_world(folder)?;
    let lines: Vec<_> = questions.iter().map(|question| json!(question)).collect();
    files::write(&folder.join("questions.ndjson"), &lines)
}
