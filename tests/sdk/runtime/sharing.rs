//! Reads that share a request, and values that are kept. Neither may change an answer.

use std::sync::{Arc, Mutex};

use forgeline_sdk::{Connection, Error, ErrorKind, Reply, Scope, Token, gocd};
use futures_util::future::join_all;
use futures_util::poll;
use tokio::sync::Notify;

use super::wire::{Step, Wire, head, ok, send};
use super::{connection, status, unpause};

fn paused_by(name: &str) -> String {
    format!(r#"{{"paused":true,"paused_by":"{name}","locked":false,"schedulable":false}}"#)
}

fn sharing(wire: &Wire) -> Connection {
    let builder = connection(&wire.url()).share_reads(true);
    builder.retries(0).build().unwrap()
}

fn user(connection: &Connection, token: &str) -> gocd::Client {
    gocd::Client::over(connection, Some(Token::new(token).unwrap()))
}

async fn pauser(gocd: &gocd::Client) -> String {
    status(gocd).await.unwrap().paused_by.unwrap()
}

fn held(gate: &Arc<Notify>, name: &str) -> Vec<Step> {
    [vec![Step::Until(gate.clone())], ok(&paused_by(name))].concat()
}

#[tokio::test]
async fn a_read_never_joins_a_request_that_has_left_and_those_that_wait_share_the_next() {
    let gate = Arc::default();
    let wire = Wire::start(vec![
        held(&gate, "before"),
        ok(r#"{"message":"Done."}"#),
        ok(&paused_by("after")),
    ])
    .await;
    let ann = user(&sharing(&wire), "ann");
    let later = async {
        wire.has_requests(1).await;
        unpause(&ann).await.unwrap();
        let mut reads = join_all((0..20).map(|_| pauser(&ann)));
        assert!(poll!(&mut reads).is_pending());
        gate.notify_one();
        reads.await
    };
    let (first, later) = tokio::join!(pauser(&ann), later);
    assert_eq!((&*first, later), ("before", vec!["after".to_owned(); 20]));
    assert_eq!(wire.requests().len(), 3);
}

#[tokio::test]
async fn a_request_that_hangs_does_not_hold_up_the_next_for_long() {
    let wire = Wire::start(vec![vec![Step::Hang], ok(&paused_by("second"))]).await;
    let ann = user(&sharing(&wire), "ann");
    let second = async {
        wire.has_requests(1).await;
        pauser(&ann).await
    };
    tokio::select! {
        first = status(&ann) => panic!("the first ended: {first:?}"),
        second = second => assert_eq!(second, "second"),
    }
}

#[tokio::test]
async fn a_cancelled_call_does_not_fail_those_that_joined_it() {
    let (first_gate, gate) = (Arc::default(), Arc::default());
    let wire = Wire::start(vec![held(&first_gate, "first"), held(&gate, "second")]).await;
    let ann = user(&sharing(&wire), "ann");
    let [mut first, mut leader, mut joiner] = [(); 3].map(|()| Box::pin(pauser(&ann)));
    for read in [&mut first, &mut leader, &mut joiner] {
        assert!(poll!(read).is_pending());
    }
    first_gate.notify_one();
    first.await;
    tokio::select! {
        _ = leader => panic!("it was answered"),
        () = wire.has_requests(2) => gate.notify_one(),
    }
    assert_eq!(joiner.await, "second");
    assert_eq!(wire.requests().len(), 2);
}

#[tokio::test]
async fn two_tokens_share_no_request_and_a_scope_holds_for_each_call() {
    let wire = Wire::start(vec![ok(&paused_by("someone"))]).await;
    let connection = sharing(&wire);
    let users = ["ann", "ann", "bob", "cat"].map(|token| user(&connection, token));
    let barred = users[0].scoped(Arc::new(Scope::new(&[], false)));
    let (_, refused) = tokio::join!(join_all(users.iter().map(pauser)), status(&barred));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::OutOfScope);
    let sent = wire.requests().concat();
    let counts = ["ann", "bob", "cat"].map(|it| sent.matches(&format!("Bearer {it}")).count());
    assert_eq!(counts, [2, 1, 1]);
}

#[tokio::test]
async fn writes_are_never_joined() {
    let wire = Wire::start(vec![ok(r#"{"message":"Done."}"#)]).await;
    let ann = user(&sharing(&wire), "ann");
    let results = join_all((0..5).map(|_| unpause(&ann))).await;
    assert!(results.iter().all(Result::is_ok));
    assert_eq!(wire.requests().len(), 5);
}

type Status = gocd::types::PipelineStatus;

/// The mutex shows whether two reads got the very same value.
async fn decode(reply: Reply<Status>) -> Result<Mutex<String>, Error> {
    Ok(Mutex::new(reply.decode().await?.paused_by.unwrap()))
}

/// Who paused it, with a `+` for each earlier use of the value.
async fn cached(gocd: &gocd::Client) -> Result<String, ErrorKind> {
    let read = gocd.cached(
        |it| it.get_pipeline_status().pipeline_name("soak").send(),
        decode,
    );
    let value = read.await.map_err(|error| error.kind())?;
    let mut text = value.lock().unwrap();
    let seen = text.clone();
    text.push('+');
    Ok(seen)
}

fn tagged(etag: &str, name: &str) -> Vec<Step> {
    let body = paused_by(name);
    vec![
        head(200, &format!("etag: {etag}\r\n"), body.len()),
        send(body),
    ]
}

fn conditions(wire: &Wire) -> Vec<String> {
    let condition = |head: &String| {
        let mut lines = head.lines();
        let etag = lines.find_map(|line| line.strip_prefix("if-none-match: "));
        etag.unwrap_or_default().to_owned()
    };
    wire.requests().iter().map(condition).collect()
}

#[tokio::test]
async fn a_kept_value_is_given_only_after_a_304_to_its_own_token() {
    let unchanged = || vec![head(304, "", 0)];
    let wire = Wire::start(vec![
        tagged(r#""1--gzip""#, "ann"),
        unchanged(),
        tagged(r#""1""#, "bob"),
        unchanged(),
        tagged(r#""2""#, "ann again"),
        unchanged(),
    ])
    .await;
    let connection = sharing(&wire);
    let (ann, bob) = (user(&connection, "ann"), user(&connection, "bob"));
    let mut answers = Vec::new();
    for gocd in [&ann, &ann, &bob, &ann, &ann, &ann] {
        answers.push(cached(gocd).await.unwrap());
    }
    let expected = ["ann", "ann+", "bob", "ann++", "ann again", "ann again+"];
    assert_eq!(answers, expected);
    let [one, two] = [r#""1""#, r#""2""#];
    assert_eq!(conditions(&wire), ["", one, "", one, one, two]);
}

#[tokio::test]
async fn a_revoked_token_or_a_lost_permission_takes_effect_at_once() {
    for (status, kind) in [
        (401, ErrorKind::Unauthorized),
        (403, ErrorKind::Forbidden),
        (503, ErrorKind::Unavailable),
    ] {
        let refusal = vec![head(status, "", 0)];
        let wire = Wire::start(vec![tagged(r#""1""#, "ann"), refusal]).await;
        let ann = user(&sharing(&wire), "ann");
        cached(&ann).await.unwrap();
        assert_eq!(
            [cached(&ann).await, cached(&ann).await],
            [Err(kind), Err(kind)]
        );
        assert_eq!(conditions(&wire), ["", r#""1""#, ""]);
    }
}

#[tokio::test]
async fn nothing_is_kept_unless_reads_are_shared() {
    let wire = Wire::start(vec![tagged(r#""1""#, "ann")]).await;
    let ann = user(&connection(&wire.url()).build().unwrap(), "ann");
    for _ in 0..2 {
        assert_eq!(cached(&ann).await.unwrap(), "ann");
    }
    assert_eq!(conditions(&wire), ["", ""]);
}

#[tokio::test]
async fn a_reply_that_breaks_off_under_a_decoder_is_read_again() {
    let broken = vec![head(200, "", 100), send("{"), Step::Close];
    let wire = Wire::start(vec![broken, ok(&paused_by("ann"))]).await;
    let connection = connection(&wire.url()).share_reads(true).build().unwrap();
    assert_eq!(cached(&user(&connection, "ann")).await.unwrap(), "ann");
}
