//! One server at one work.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::Result;
use crate::client::{self, Client};
use crate::contender::Contender;
use crate::upstream::Upstream;
use crate::works::{Call, Pace, Tokens, Work};

const PROBE_PAUSE: Duration = Duration::from_millis(100);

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
    pub upstream_bytes_per_call: f64,
    pub slowest_probe: f64,
    /// The share of the calls that were told, in whole or in part, that the server is busy.
    pub busy: f64,
    /// The first wrong answer.
    pub fault: Option<String>,
}

#[derive(Default)]
struct Tally {
    latencies: Vec<f64>,
    reply_bytes: usize,
    busy: usize,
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
    let connect = |index| {
        let user = if work.tokens == Tokens::One { 0 } else { index };
        Client::connect(&server.endpoint, format!("user{user}"), work.uses_forge)
    };
    let mut clients = try_join_all((0..work.connections).map(connect)).await?;
    let call = match &work.floor {
        Some(call) if contender.is_floor => call,
        _ if clients[0].has_tool(work.call.tool).await? => &work.call,
        _ => return Ok(None),
    };
    if let Pace::Repeating { .. } = work.pace {
        // One call each opens the connections to the upstream.
        load(&mut clients, call, work.pace, Duration::ZERO).await?;
        if !work.warm_up.is_zero() && !length.is_zero() {
            sleep(work.warm_up).await;
            load(&mut clients, call, work.pace, Duration::ZERO).await?;
        }
    }

    let process = server.process.as_ref();
    let cpu = || {
        process.map_or(Ok(f64::NAN), |process| {
            process.cpu().map(|cpu| cpu.as_secs_f64())
        })
    };
    let (cpu_before, traffic_before, started) = (cpu()?, upstream.traffic(), Instant::now());
    let mut slowest_probe = f64::NAN;
    let is_probed = matches!(work.pace, Pace::Once { .. });
    let tallies = tokio::select! {
        tallies = load(&mut clients, call, work.pace, length) => tallies?,
        Err(error) = probe(&server.endpoint, &mut slowest_probe), if is_probed => return Err(error),
    };
    let (elapsed, cpu_after, traffic) = (started.elapsed(), cpu()?, upstream.traffic());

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
        requests_per_call: (traffic[0] - traffic_before[0]) as f64 / calls,
        upstream_bytes_per_call: (traffic[1] - traffic_before[1]) as f64 / calls,
        slowest_probe,
        busy: tallies.iter().map(|tally| tally.busy).sum::<usize>() as f64 / calls,
        fault: tallies.iter().find_map(|tally| tally.fault.clone()),
    }))
}

/// Asks for `/healthz` again and again, until it is dropped.
async fn probe(endpoint: &str, slowest: &mut f64) -> Result<()> {
    let (http, url) = (
        client::http()?,
        reqwest::Url::parse(endpoint)?.join("/healthz")?,
    );
    loop {
        let (sent, mut answer) = (Instant::now(), pin!(http.get(url.clone()).send()));
        // One that is still unanswered when the work ends counts too.
        loop {
            let answered = timeout(PROBE_PAUSE, &mut answer).await;
            *slowest = slowest.max(sent.elapsed().as_secs_f64());
            if answered.ok().transpose()?.is_some() {
                break;
            }
        }
        sleep(PROBE_PAUSE).await;
    }
}

async fn load(
    clients: &mut [Client],
    call: &Call,
    pace: Pace,
    length: Duration,
) -> Result<Vec<Tally>> {
    let params = json!({ "name": call.tool, "arguments": call.arguments });
    let (spread, pause, length) = match pace {
        Pace::Repeating { pause } => (pause, pause, length),
        Pace::Once { spread } => (spread, Duration::ZERO, Duration::ZERO),
    };
    let (end, step) = (Instant::now() + length, spread / clients.len() as u32);
    try_join_all(clients.iter_mut().zip(0..).map(async |(client, index)| {
        let (mut tally, mut wait) = (Tally::default(), step * index);
        while tally.latencies.is_empty() || Instant::now() < end {
            if !wait.is_zero() {
                sleep(wait).await;
            }
            wait = pause;
            let sent = Instant::now();
            let (result, bytes) = client.request("tools/call", &params).await?;
            tally.latencies.push(sent.elapsed().as_secs_f64());
            tally.reply_bytes += bytes;
            let text = &result["content"][0]["text"];
            let fault = match result["isError"] == true {
                true => Some(format!("{:.200}", text.to_string())),
                false => (call.check)(&result["structuredContent"], &client.user)
                    .err()
                    .map(str::to_owned),
            };
            match fault.is_some() && text.as_str().is_some_and(|text| text.contains("Busy: ")) {
                true => tally.busy += 1,
                false => tally.fault = tally.fault.or(fault),
            }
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
            upstream_bytes_per_call: median(|round| round.upstream_bytes_per_call),
            slowest_probe: median(|round| round.slowest_probe),
            busy: median(|round| round.busy),
            fault: rounds.iter().find_map(|round| round.fault.clone()),
        })
    }
}
