//! One server at one work. Each connection calls again as soon as it has checked its answer.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::json;

use crate::Result;
use crate::client::Client;
use crate::contender::Contender;
use crate::upstream::Upstream;
use crate::works::{Call, Work};

/// Times are in seconds, and sizes in bytes. What is not known is NaN.
#[derive(Clone)]
pub struct Figures {
    pub cpu_per_call: f64,
    pub calls_per_second: f64,
    pub p50: f64,
    pub p99: f64,
    pub peak_memory: f64,
    /// The same without the pages of the program's own files, which the kernel shares and may drop.
    pub peak_data: f64,
    pub reply_size: f64,
    pub requests_per_call: f64,
    /// The first wrong answer.
    pub fault: Option<String>,
}

#[derive(Default)]
struct Tally {
    latencies: Vec<f64>,
    reply_bytes: usize,
    fault: Option<String>,
}

/// `None` when the server lacks the tool.
pub async fn once(
    contender: &Contender,
    work: &Work,
    upstream: &Upstream,
    length: Duration,
) -> Result<Option<Figures>> {
    let server = contender.start(&upstream.url).await?;
    let connect =
        |index| Client::connect(&server.endpoint, format!("user{index}"), work.uses_forge);
    let mut clients = try_join_all((0..work.connections).map(connect)).await?;
    let call = match contender.is_floor {
        true => &work.floor,
        false if clients[0].has_tool(work.call.tool).await? => &work.call,
        false => return Ok(None),
    };
    // One call each opens the connections to the upstream.
    load(&mut clients, call, Duration::ZERO).await?;

    let process = server.process.as_ref();
    let cpu = || {
        process.map_or(Ok(f64::NAN), |process| {
            process.cpu().map(|cpu| cpu.as_secs_f64())
        })
    };
    let (cpu_before, requests_before, started) = (cpu()?, upstream.requests(), Instant::now());
    let tallies = load(&mut clients, call, length).await?;
    let (elapsed, cpu_after) = (started.elapsed(), cpu()?);

    let latencies = || tallies.iter().flat_map(|tally| tally.latencies.clone());
    let calls = latencies().count() as f64;
    let reply_bytes: usize = tallies.iter().map(|tally| tally.reply_bytes).sum();
    let size = |field| process.map_or(Ok(f64::NAN), |it| it.bytes(field).map(|bytes| bytes as f64));
    Ok(Some(Figures {
        cpu_per_call: (cpu_after - cpu_before) / calls,
        calls_per_second: calls / elapsed.as_secs_f64(),
        p50: percentile(latencies(), 50),
        p99: percentile(latencies(), 99),
        peak_memory: size("VmHWM:")?,
        peak_data: size("VmHWM:")? - size("RssFile:")?,
        reply_size: reply_bytes as f64 / calls,
        requests_per_call: (upstream.requests() - requests_before) as f64 / calls,
        fault: tallies.iter().find_map(|tally| tally.fault.clone()),
    }))
}

async fn load(clients: &mut [Client], call: &Call, length: Duration) -> Result<Vec<Tally>> {
    let params = json!({ "name": call.tool, "arguments": call.arguments });
    let end = Instant::now() + length;
    try_join_all(clients.iter_mut().map(async |client| {
        let mut tally = Tally::default();
        while tally.latencies.is_empty() || Instant::now() < end {
            let sent = Instant::now();
            let (result, bytes) = client.request("tools/call", &params).await?;
            tally.latencies.push(sent.elapsed().as_secs_f64());
            tally.reply_bytes += bytes;
            let fault = match result["isError"] == true {
                true => Some(format!("{:.200}", result["content"][0]["text"].to_string())),
                false => (call.check)(&result["structuredContent"], &client.user)
                    .err()
                    .map(str::to_owned),
            };
            tally.fault = tally.fault.or(fault);
        }
        Result::Ok(tally)
    }))
    .await
}

fn percentile(values: impl Iterator<Item = f64>, percent: usize) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

impl Figures {
    pub fn median(rounds: Vec<Self>) -> Option<Self> {
        let median = |figure: fn(&Self) -> f64| percentile(rounds.iter().map(figure), 50);
        (!rounds.is_empty()).then(|| Self {
            cpu_per_call: median(|round| round.cpu_per_call),
            calls_per_second: median(|round| round.calls_per_second),
            p50: median(|round| round.p50),
            p99: median(|round| round.p99),
            peak_memory: median(|round| round.peak_memory),
            peak_data: median(|round| round.peak_data),
            reply_size: median(|round| round.reply_size),
            requests_per_call: median(|round| round.requests_per_call),
            fault: rounds.iter().find_map(|round| round.fault.clone()),
        })
    }
}
