//! Upstreams that hang, drip, break off, overflow or ask for patience.

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use forgeline_sdk::{ErrorKind, Operation, RequestObserver, Scope, gocd};
use futures_util::{StreamExt, TryStreamExt};

use super::wire::{Step, Wire, head, ok, send};
use super::{STATUS, assert_says, client, connection, console_log, status, unpause};

const TIMEOUT: Duration = Duration::from_secs(2);

async fn upstream(answers: Vec<Vec<Step>>) -> (Wire, gocd::Client) {
    let wire = Wire::start(answers).await;
    let client = client(connection(&wire.url()).timeout(Some(TIMEOUT)));
    (wire, client)
}

/// Never silent for long, and slower as a whole than the timeout.
fn drip() -> Vec<Step> {
    let drops = (0..30).flat_map(|_| [send(" "), Step::Wait(TIMEOUT / 20)]);
    [head(200, "", 30)].into_iter().chain(drops).collect()
}

fn half_a_reply(then: Step) -> Vec<Step> {
    vec![head(200, "", 100), send("{\"paused\":"), then]
}

fn gzipped(body: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body).unwrap();
    encoder.finish().unwrap()
}

fn gzip_reply(bytes: Vec<u8>) -> Vec<Step> {
    vec![
        head(200, "content-encoding: gzip\r\n", bytes.len()),
        send(bytes),
    ]
}

#[tokio::test]
async fn a_read_that_hangs_or_drips_times_out_and_is_not_retried() {
    let cases = [vec![Step::Hang], half_a_reply(Step::Hang), drip()].map(async |answer| {
        let (wire, gocd) = upstream(vec![answer]).await;
        let error = status(&gocd).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
        assert_says(&error, &["get_pipeline_status", "2s"]);
        assert_eq!(wire.requests().len(), 1);
    });
    futures_util::future::join_all(cases).await;
}

#[tokio::test]
async fn a_stream_that_flows_outlasts_the_timeout_but_a_whole_body_does_not() {
    let (_wire, gocd) = upstream(vec![drip()]).await;
    let streamed = async {
        let stream = console_log(&gocd).send().await.unwrap().into_stream();
        stream.copy_to(&mut Vec::new()).await.unwrap()
    };
    let whole = async { console_log(&gocd).send().await.unwrap().bytes().await };
    let (length, whole) = tokio::join!(streamed, whole);
    assert_eq!(length, 30);
    assert_eq!(whole.unwrap_err().kind(), ErrorKind::Timeout);
}

#[tokio::test]
async fn a_stream_that_falls_silent_or_breaks_ends_with_an_error() {
    for (then, kind) in [
        (Step::Hang, ErrorKind::Timeout),
        (Step::Close, ErrorKind::Unreachable),
    ] {
        let (_wire, gocd) = upstream(vec![half_a_reply(then)]).await;
        let chunks: Vec<_> = console_log(&gocd)
            .send()
            .await
            .unwrap()
            .into_stream()
            .collect()
            .await;
        assert_eq!(chunks.last().unwrap().as_ref().unwrap_err().kind(), kind);
    }
}

#[tokio::test]
async fn a_read_is_retried_after_a_passing_failure() {
    let statuses = [429, 502, 503, 504].map(|status| vec![head(status, "", 0)]);
    for failure in statuses
        .into_iter()
        .chain([vec![Step::Close], half_a_reply(Step::Close)])
    {
        let (wire, gocd) = upstream(vec![failure, ok(STATUS)]).await;
        assert!(status(&gocd).await.unwrap().locked);
        assert_eq!(wire.requests().len(), 2);
    }
}

#[tokio::test]
async fn retries_are_bounded_and_a_500_gets_none() {
    for (code, kind, requests) in [
        (503, ErrorKind::Unavailable, 3),
        (500, ErrorKind::Server, 1),
    ] {
        let wire = Wire::start(vec![vec![head(code, "", 0)]]).await;
        let error = status(&client(connection(&wire.url()))).await.unwrap_err();
        assert_eq!((error.kind(), wire.requests().len()), (kind, requests));
    }
}

#[tokio::test]
async fn a_short_retry_after_is_waited_out() {
    let wire = Wire::start(vec![vec![head(429, "retry-after: 1\r\n", 0)], ok(STATUS)]).await;
    let started = Instant::now();
    status(&client(connection(&wire.url()))).await.unwrap();
    assert!(started.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_long_retry_after_is_left_to_the_caller() {
    for value in [
        "120",
        "18446744073709551615",
        "Fri, 01 Jan 2100 00:00:00 GMT",
    ] {
        let (wire, gocd) = upstream(vec![vec![head(
            429,
            &format!("retry-after: {value}\r\n"),
            0,
        )]])
        .await;
        let error = status(&gocd).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::RateLimited);
        assert!(error.retry_after() >= Some(Duration::from_secs(120)));
        assert_eq!(wire.requests().len(), 1);
    }
}

#[tokio::test]
async fn a_write_is_never_sent_twice() {
    use ErrorKind::{OutcomeUnknown, RateLimited, Server, Unavailable};
    let cases = [
        (vec![Step::Hang], OutcomeUnknown),
        (vec![Step::Close], OutcomeUnknown),
        (half_a_reply(Step::Close), OutcomeUnknown),
        (vec![head(502, "", 0)], OutcomeUnknown),
        (vec![head(504, "", 0)], OutcomeUnknown),
        (vec![head(500, "", 0)], Server),
        (vec![head(503, "retry-after: 0\r\n", 0)], Unavailable),
        (vec![head(429, "retry-after: 0\r\n", 0)], RateLimited),
    ];
    for (failure, kind) in cases {
        // The read first leaves a pooled connection, on which HTTP clients like to try again.
        let (wire, gocd) = upstream(vec![ok(STATUS), failure, ok("{}")]).await;
        status(&gocd).await.unwrap();
        let error = unpause(&gocd).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_eq!(
            error.to_string().contains("may have been applied"),
            matches!(kind, OutcomeUnknown | Server)
        );
        assert_eq!(wire.requests().len(), 2);
    }
}

#[tokio::test]
async fn a_write_that_found_no_server_is_known_not_to_be_sent() {
    // Bound but not listening, so that the port stays ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    let scope = Arc::new(Scope::new(&["gocd.unpause_pipeline"], false));
    let gocd = client(connection(&format!("http://bob:marker@{address}"))).scoped(scope.clone());
    let error = unpause(&gocd).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    assert_says(
        &error,
        &[
            &format!("at http://{address} "),
            "refused",
            "nothing was sent",
        ],
    );
    assert!(!scope.write_sent());

    // A read's error may be quoted beside a write that went out.
    let gocd = client(connection(&format!("http://{address}")).retries(0));
    let error = gocd.get_version().send().await.err().unwrap();
    assert!(!error.to_string().contains("sent"), "{error}");
}

#[tokio::test]
async fn gzip_is_asked_for_and_read() {
    let (wire, gocd) = upstream(vec![gzip_reply(gzipped(STATUS.as_bytes()))]).await;
    assert!(status(&gocd).await.unwrap().locked);
    assert!(wire.requests()[0].contains("accept-encoding: gzip"));
}

#[tokio::test]
async fn a_gzipped_log_that_is_cut_short_is_an_error() {
    let mut bytes = gzipped("a line\n".repeat(5_000).as_bytes());
    bytes.truncate(bytes.len() / 2);
    let (_wire, gocd) = upstream(vec![gzip_reply(bytes)]).await;
    let lines = console_log(&gocd)
        .send()
        .await
        .unwrap()
        .into_stream()
        .lines();
    assert!(lines.try_collect::<Vec<_>>().await.is_err());
}

#[tokio::test]
async fn the_size_limit_counts_bytes_after_decompression_and_spares_streams() {
    let (limit, size) = (100_000, 2_000_000);
    let bomb = gzipped(&vec![b' '; size]);
    assert!(bomb.len() < limit);
    let wire = Wire::start(vec![gzip_reply(bomb)]).await;
    let gocd = client(connection(&wire.url()).max_reply_bytes(limit));

    let error = status(&gocd).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert_says(&error, &["100000 bytes"]);
    let log = async || console_log(&gocd).send().await.unwrap();
    assert_eq!(
        log().await.bytes().await.unwrap_err().kind(),
        ErrorKind::TooLarge
    );
    assert_eq!(
        log()
            .await
            .into_stream()
            .copy_to(&mut tokio::io::sink())
            .await
            .unwrap(),
        size as u64
    );
}

#[tokio::test]
async fn a_reply_announced_as_too_large_is_refused_unread() {
    let (_wire, gocd) = upstream(vec![vec![head(200, "", 1 << 40), Step::Hang]]).await;
    assert_eq!(status(&gocd).await.unwrap_err().kind(), ErrorKind::TooLarge);
}

#[tokio::test]
async fn zero_and_endless_timeouts_mean_no_limit() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    for timeout in [None, Some(Duration::ZERO), Some(Duration::MAX)] {
        assert!(
            status(&client(connection(&wire.url()).timeout(timeout)))
                .await
                .unwrap()
                .locked
        );
    }
}

#[tokio::test]
async fn the_observer_hears_of_each_attempt() {
    #[derive(Default)]
    struct Heard(Mutex<Vec<(&'static str, Result<u16, ErrorKind>)>>);
    impl RequestObserver for Heard {
        fn request_finished(
            &self,
            operation: &'static Operation,
            outcome: Result<u16, ErrorKind>,
            _: Duration,
        ) {
            self.0.lock().unwrap().push((operation.id, outcome));
        }
    }
    let wire = Wire::start(vec![vec![Step::Close], vec![head(503, "", 0)], ok(STATUS)]).await;
    let heard = Arc::new(Heard::default());
    status(&client(connection(&wire.url()).observer(heard.clone())))
        .await
        .unwrap();
    let outcomes = [Err(ErrorKind::Unreachable), Ok(503), Ok(200)];
    assert_eq!(
        *heard.0.lock().unwrap(),
        outcomes.map(|outcome| ("get_pipeline_status", outcome))
    );
}
