//! Measures forgeline, a bare rmcp proxy and any other MCP server for GoCD in one run.
//! `docs/performance.md` has the method. It reads `/proc`, so it needs Linux.

mod client;
mod contender;
mod floor;
mod measure;
mod report;
mod upstream;
mod works;

use std::net::SocketAddr;
use std::time::Duration;

use clap::Parser;

use contender::Contender;
use measure::Figures;
use upstream::Upstream;
use works::{Kind, Work};

/// The floor gets the same allocator as forgeline.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(name = "cargo bench --")]
struct Options {
    /// Another server, as NAME=COMMAND or NAME=URL. A command gets GOCD_BASE_URL and LISTEN_ADDR, and serves /mcp
    #[arg(long)]
    against: Vec<Contender>,
    /// The works to measure; all unless given
    #[arg(long, value_delimiter = ',')]
    work: Vec<Kind>,
    /// Multiples of each work's size
    #[arg(long, value_delimiter = ',', default_value = "1")]
    scale: Vec<f64>,
    /// The length of one measurement
    #[arg(long, default_value_t = 3)]
    seconds: u64,
    /// Measurements of each server, taken in turn; the median is reported
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Where the stub listens. Give a port when a server is already running, and point that server at it
    #[arg(long, default_value = "127.0.0.1:0")]
    upstream: SocketAddr,
    #[arg(long, hide = true)]
    serve_floor: bool,
    /// Cargo passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

#[expect(deprecated, reason = "the server uses the same provider")]
fn main() -> Result<()> {
    let options = Options::parse();
    rustls::crypto::ring::default_provider()
        .install_default()
        .ok();
    if options.serve_floor {
        return tokio::runtime::Runtime::new()?.block_on(floor::serve());
    }
    // The clients and the stub share one thread, which leaves the other cores to the server.
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().build()?.block_on(run(options))
}

async fn run(options: Options) -> Result<()> {
    let upstream = Upstream::start(options.upstream).await?;
    let mut contenders = vec![Contender::forgeline(), Contender::floor()?];
    contenders.extend(options.against.iter().cloned());
    let kinds = match options.work.as_slice() {
        [] => clap::ValueEnum::value_variants(),
        chosen => chosen,
    };
    let mut all_right = true;
    for kind in kinds {
        for &scale in &options.scale {
            let work = kind.at(scale);
            let rows = compare(&work, &contenders, &upstream, &options).await?;
            println!("{}", report::table(&work.to_string(), &rows));
            all_right &= matches!(&rows[0], (_, Some(ours)) if ours.fault.is_none());
        }
    }
    match all_right {
        true => Ok(()),
        false => Err("forgeline gave a wrong answer".into()),
    }
}

/// Each server's figures, unless it lacks the tool.
async fn compare<'a>(
    work: &Work,
    contenders: &'a [Contender],
    upstream: &Upstream,
    options: &Options,
) -> Result<Vec<(&'a str, Option<Figures>)>> {
    let contenders = contenders
        .iter()
        .filter(|it| !it.is_floor || work.floor.is_some());
    let contenders = Vec::from_iter(contenders);
    upstream.serve(work.routes.clone());
    let length = Duration::from_secs(options.seconds);
    let mut rounds = vec![Vec::new(); contenders.len()];
    for _ in 0..options.rounds {
        for (contender, rounds) in contenders.iter().zip(&mut rounds) {
            let figures = measure::once(contender, work, upstream, length).await;
            rounds.extend(figures.map_err(|error| format!("{}: {error}", contender.name))?);
        }
    }
    let names = contenders.iter().map(|contender| contender.name.as_str());
    Ok(names.zip(rounds.into_iter().map(Figures::median)).collect())
}
