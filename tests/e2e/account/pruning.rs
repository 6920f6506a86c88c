//! Forgetting what ended long ago.

use chrono::TimeDelta;
use forgeline::account::store::Store;
use forgeline::settings::Retention;
use forgeline_test_support::replay::Replay;

use super::database::Database;
use super::formats::{fill_with_format, snapshot_of_format};
use super::oauth::grants::{DAY, approve, exchange};
use super::store::{at, issue, sign_in};
use crate::harness::Launch;

on_both_engines! {
    a_new_database_forgets_each_record_90_days_after_its_end,
    a_database_from_format_1_loses_nothing_until_a_time_is_chosen,
}

/// Sessions, credentials, grants and events.
async fn left_after(store: &Store, retention: Option<Retention>, seconds: i64) -> [usize; 4] {
    store.sweep(at(seconds)).await.unwrap();
    store.prune(retention, at(seconds)).await.unwrap();
    let left = store.snapshot().await.unwrap();
    [
        left.sessions.len(),
        left.credentials.len(),
        left.grants.len(),
        left.events.len(),
    ]
}

async fn a_new_database_forgets_each_record_90_days_after_its_end(database: Database) {
    let store = database.store().await;
    let actor = sign_in(&store, "ann", at(0)).await;
    issue(&store, &actor, 60, at(0)).await.unwrap();
    let code = approve(&store, &actor, at(0)).await;
    exchange(&store, &code, at(1)).await.unwrap();
    sign_in(&store, "bob", at(0)).await;

    assert_eq!(left_after(&store, None, 90 * DAY + 59).await, [2, 1, 1, 4]);
    assert_eq!(left_after(&store, None, 90 * DAY + 60).await, [2, 0, 1, 3]);
    // Ann's session stays for as long as its app does.
    assert_eq!(left_after(&store, None, 91 * DAY).await, [1, 0, 1, 2]);
    assert_eq!(
        left_after(&store, Some(Retention::Forever), 900 * DAY).await,
        [1, 0, 1, 2]
    );
    let actor = sign_in(&store, "ann", at(900 * DAY)).await;
    issue(&store, &actor, 60, at(900 * DAY)).await.unwrap();
    assert_eq!(left_after(&store, None, 900 * DAY).await, [1, 1, 0, 2]);
}

async fn a_database_from_format_1_loses_nothing_until_a_time_is_chosen(database: Database) {
    fill_with_format(&database, 1).await;
    let store = database.store().await;
    assert_eq!(left_after(&store, None, 900 * DAY).await, [3, 4, 0, 10]);

    // Nor does its backup, or a later one, wherever it is restored.
    for snapshot in [snapshot_of_format(1), store.snapshot().await.unwrap()] {
        let other = Database::sqlite();
        let restored = other.store().await;
        restored
            .restore(snapshot, false, at(900 * DAY))
            .await
            .unwrap();
        assert_eq!(left_after(&restored, None, 900 * DAY).await, [3, 4, 0, 10]);
    }
    let chosen = Some(Retention::For(TimeDelta::days(30)));
    assert_eq!(left_after(&store, chosen, 900 * DAY).await, [0; 4]);
}

#[tokio::test]
async fn the_server_prunes_as_its_setting_says() {
    let (gocd, database) = (Replay::gocd(), Database::sqlite());
    fill_with_format(&database, 1).await;
    database.store().await.sweep(at(DAY)).await.unwrap();
    let launch = Launch::gocd(gocd.url()).env("ACCOUNT_RETENTION", "1d");
    let server = database.behind(launch).serve().await;
    assert_eq!(
        server.log.wait_for("pruned old account records").await["rows"],
        17
    );
    assert_eq!(database.count("events").await, 0);
}
