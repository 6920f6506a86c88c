//! The bound on memory, and the cap on requests in flight.

use std::sync::Arc;
use std::time::Duration;

use forgeline_sdk::{Error, ErrorKind, MemoryBudget, Reply, Scope, gocd};
use futures_util::future::join_all;
use futures_util::poll;

use super::wire::{Step, Wire, head, ok, send};
use super::{STATUS, client, connection, console_log, status, unpause};

const MIB: usize = 1 << 20;

fn padded_status(bytes: usize) -> String {
    format!("{STATUS}{}", " ".repeat(bytes - STATUS.len()))
}

#[tokio::test]
async fn past_the_budget_a_call_waits_and_is_then_told_when_to_retry() {
    let budget = MemoryBudget::new(4 * MIB);
    let (first, second) = (budget.reservation(), budget.reservation());
    first.grow_to(3 * MIB).await.unwrap();
    first.settle();
    let error = second.grow_to(2 * MIB).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Busy);
    assert_eq!(error.retry_after(), Some(Duration::from_secs(2)));

    let (grown, ()) = tokio::join!(second.grow_to(2 * MIB), async { drop(first) });
    assert_eq!((grown.is_ok(), budget.used()), (true, 2 * MIB));
    let error = second.grow_to(5 * MIB).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OverBudget);
    drop(second);
    assert_eq!(budget.used(), 0);
}

#[tokio::test]
async fn calls_that_grow_side_by_side_do_not_wait_for_each_other_for_ever() {
    let budget = MemoryBudget::new(16 * MIB);
    let calls = (0..20).map(async |number| {
        tokio::time::sleep(Duration::from_millis(number)).await;
        let memory = budget.reservation();
        for step in 1..=8 {
            memory.grow_to(step * MIB).await?;
            assert!(budget.used() <= 16 * MIB);
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Ok::<_, Error>(())
    });
    assert!(join_all(calls).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn a_small_reply_passes_while_a_large_one_waits_for_memory() {
    let wire = Wire::start(vec![ok(&padded_status(MIB)), ok(STATUS)]).await;
    let budget = MemoryBudget::new(4 * MIB);
    let gocd = client(connection(&wire.url()).memory_budget(budget.clone()));
    let others = budget.reservation();
    others.grow_to(4 * MIB).await.unwrap();
    let mut large = Box::pin(status(&gocd));
    let small = async {
        wire.has_requests(1).await;
        status(&gocd).await.unwrap()
    };
    tokio::select! {
        ended = &mut large => panic!("it did not wait: {ended:?}"),
        _ = small => drop(others),
    }
    large.await.unwrap();
    assert_eq!(budget.used(), 0);
}

#[tokio::test]
async fn json_that_would_swell_past_the_budget_is_not_decoded() {
    let wire = Wire::start(vec![ok(&format!("[{}0]", "0,".repeat(100_000)))]).await;
    let gocd = client(connection(&wire.url()).memory_budget(MemoryBudget::new(4 * MIB)));
    let reply = gocd.get_version().send().await.unwrap();
    let error = reply.json().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OverBudget);
}

#[tokio::test]
async fn the_cache_is_counted_and_gives_way_to_a_call() {
    async fn decode(reply: Reply<gocd::types::PipelineStatus>) -> Result<String, Error> {
        reply.text().await
    }
    let reply = vec![head(200, "etag: \"1\"\r\n", MIB), send(padded_status(MIB))];
    let wire = Wire::start(vec![reply]).await;
    let budget = MemoryBudget::new(5 * MIB);
    let builder = connection(&wire.url()).share_reads(true);
    let gocd = client(builder.memory_budget(budget.clone()));
    for name in ["a", "b", "c", "d"] {
        let read = gocd.cached(
            |it| it.get_pipeline_status().pipeline_name(name).send(),
            decode,
        );
        read.await.unwrap();
    }
    assert_eq!(budget.used() / MIB, 2);
    let call = budget.reservation();
    call.grow_to(5 * MIB).await.unwrap();
    assert_eq!(budget.used(), 5 * MIB);
}

#[tokio::test]
async fn downloads_leave_a_slot_for_small_requests() {
    let endless = vec![head(200, "", MIB), Step::Hang];
    let answers = [vec![endless.clone(); 3], vec![ok(STATUS), endless]].concat();
    let wire = Wire::start(answers).await;
    let gocd = client(connection(&wire.url()).max_requests_in_flight(4));
    let mut downloads = join_all((0..3).map(|_| console_log(&gocd).send())).await;
    let mut fourth = console_log(&gocd).send();
    assert!(poll!(&mut fourth).is_pending());
    status(&gocd).await.unwrap();
    assert_eq!(wire.requests().len(), 4);
    downloads.pop();
    fourth.await.unwrap();
}

#[tokio::test]
async fn a_write_that_finds_no_slot_is_known_not_to_have_left() {
    let wire = Wire::start(vec![vec![head(200, "", MIB), Step::Hang]]).await;
    let gocd = client(connection(&wire.url()).max_requests_in_flight(1));
    let _download = console_log(&gocd).send().await.unwrap();
    let scope = Arc::new(Scope::new(&["gocd.unpause_pipeline"], false));
    let error = unpause(&gocd.scoped(scope.clone())).await.unwrap_err();
    assert_eq!((error.kind(), scope.write_sent()), (ErrorKind::Busy, false));
    assert_eq!(wire.requests().len(), 1);
}
