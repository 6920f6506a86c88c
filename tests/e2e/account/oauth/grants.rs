//! Grants in the store, where a test can choose the time.

use chrono::TimeDelta;
use forgeline::account::records::{EndReason, Time};
use forgeline::account::secret::Secret;
use forgeline::account::store::{
    Access, Approval, Claim, Exchanged, InvalidGrant, SignedIn, Store, StoreError,
};
use forgeline_registry::Tier;
use futures_util::future::join_all;

use super::host::{CHALLENGE, REDIRECT_URI};
use crate::account::database::Database;
use crate::account::store::{at, sign_in};

on_both_engines! {
    a_code_lasts_five_minutes_access_an_hour_and_a_grant_its_lifetime,
    a_lost_reply_can_be_asked_for_again_until_the_app_shows_that_it_arrived,
    racing_replicas_exchange_a_code_once_and_agree_on_a_refresh_token,
    racing_replicas_never_pass_100_apps,
}

pub const DAY: i64 = 24 * 60 * 60;
const CLIENT_ID: &str = "00000000000000000000c11e";
const RESOURCE: &str = "https://mcp.test/mcp";
const REUSED: InvalidGrant = InvalidGrant::Ended(EndReason::Reused);

fn approval() -> Approval {
    Approval {
        client_id: CLIENT_ID.to_owned(),
        client_name: "An app".to_owned(),
        redirect_uri: REDIRECT_URI.to_owned(),
        resource: RESOURCE.to_owned(),
        code_challenge: CHALLENGE.to_owned(),
        tier: Tier::Readonly,
    }
}

pub async fn approve(store: &Store, actor: &SignedIn, now: Time) -> Secret {
    store.approve(actor, approval(), now).await.unwrap()
}

pub async fn exchange(store: &Store, secret: &Secret, now: Time) -> Result<Exchanged, StoreError> {
    let claim = Claim {
        client_id: CLIENT_ID,
        resource: RESOURCE,
        code_challenge: secret.expose().starts_with("fl_code_").then_some(CHALLENGE),
        redirect_uri: None,
    };
    store
        .exchange(secret, &claim, TimeDelta::days(30), now)
        .await
}

async fn refusal(store: &Store, secret: &Secret, now: Time) -> InvalidGrant {
    match exchange(store, secret, now).await.map(drop) {
        Err(StoreError::InvalidGrant(refusal)) => refusal,
        other => panic!("{other:?}"),
    }
}

async fn connect(store: &Store) -> Exchanged {
    let code = approve(store, &sign_in(store, "ann", at(0)).await, at(0)).await;
    exchange(store, &code, at(0)).await.unwrap()
}

async fn works(store: &Store, issued: &Exchanged, now: Time) -> bool {
    matches!(
        store.access(&issued.access, now).await.unwrap(),
        Access::Usable { .. }
    )
}

async fn a_code_lasts_five_minutes_access_an_hour_and_a_grant_its_lifetime(database: Database) {
    let store = database.store().await;
    let actor = sign_in(&store, "ann", at(0)).await;
    let (prompt, late) = (
        approve(&store, &actor, at(0)).await,
        approve(&store, &actor, at(0)).await,
    );
    let first = exchange(&store, &prompt, at(299)).await.unwrap();
    assert_eq!(refusal(&store, &late, at(300)).await, InvalidGrant::Unknown);
    assert!(
        works(&store, &first, at(299 + 3599)).await && !works(&store, &first, at(299 + 3600)).await
    );

    let last = exchange(&store, &first.refresh, at(30 * DAY - 10))
        .await
        .unwrap();
    assert!(
        works(&store, &last, at(30 * DAY - 1)).await && !works(&store, &last, at(30 * DAY)).await
    );
    assert_eq!(
        refusal(&store, &last.refresh, at(30 * DAY)).await,
        InvalidGrant::Unknown
    );
    store.sweep(at(30 * DAY)).await.unwrap();
    assert_eq!(database.count("grant_tokens").await, 0);
}

async fn a_lost_reply_can_be_asked_for_again_until_the_app_shows_that_it_arrived(
    database: Database,
) {
    let store = database.store().await;
    let first = connect(&store).await;
    assert!(works(&store, &first, at(1)).await);
    exchange(&store, &first.refresh, at(10)).await.unwrap();
    let retried = exchange(&store, &first.refresh, at(DAY)).await.unwrap();
    assert!(works(&store, &retried, at(DAY)).await);
    assert_eq!(refusal(&store, &first.refresh, at(DAY)).await, REUSED);
    assert!(!works(&store, &retried, at(DAY)).await);
    assert_eq!(refusal(&store, &retried.refresh, at(DAY)).await, REUSED);

    // Calls that race may refresh after the first has gone on, but not after the next rotation.
    let first = connect(&store).await;
    let second = exchange(&store, &first.refresh, at(10)).await.unwrap();
    assert!(works(&store, &second, at(10)).await);
    exchange(&store, &first.refresh, at(11)).await.unwrap();
    exchange(&store, &second.refresh, at(12)).await.unwrap();
    assert_eq!(refusal(&store, &first.refresh, at(13)).await, REUSED);
}

async fn racing_replicas_exchange_a_code_once_and_agree_on_a_refresh_token(database: Database) {
    let stores = [database.store().await, database.store().await];
    let race = async |secret: &Secret| {
        let all = join_all((0..8).map(|turn| exchange(&stores[turn % 2], secret, at(1)))).await;
        let issued = all.into_iter().flatten();
        issued
            .map(|issued| issued.refresh.expose())
            .collect::<Vec<_>>()
    };
    let actor = sign_in(&stores[0], "ann", at(0)).await;
    assert_eq!(
        race(&approve(&stores[0], &actor, at(0)).await).await.len(),
        1
    );
    let refreshed = race(&connect(&stores[0]).await.refresh).await;
    assert_eq!(refreshed, vec![refreshed[0].clone(); 8]);
}

async fn racing_replicas_never_pass_100_apps(database: Database) {
    let stores = [database.store().await, database.store().await];
    let actor = sign_in(&stores[0], "ann", at(0)).await;
    for _ in 0..97 {
        approve(&stores[0], &actor, at(0)).await;
    }
    let all =
        join_all((0..8).map(|turn| stores[turn % 2].approve(&actor, approval(), at(0)))).await;
    let refused = all
        .iter()
        .filter(|it| matches!(it, Err(StoreError::TooManyGrants)));
    assert_eq!((refused.count(), database.count("grants").await), (5, 100));
}

#[tokio::test]
async fn a_refresh_that_answers_a_challenge_is_sent_to_the_user_once() {
    let database = Database::sqlite();
    let store = database.store().await;
    let first = connect(&store).await;
    store.note_challenge(&first.grant.id, at(10)).await.unwrap();
    let outcome = exchange(&store, &first.refresh, at(11)).await;
    assert!(matches!(outcome, Err(StoreError::NeedsConsent)));
    let second = exchange(&store, &first.refresh, at(11)).await.unwrap();
    store.note_challenge(&first.grant.id, at(20)).await.unwrap();
    exchange(&store, &second.refresh, at(31)).await.unwrap();
}

#[tokio::test]
async fn a_grant_whose_tier_was_raised_in_the_database_gives_nothing() {
    let database = Database::sqlite();
    let store = database.store().await;
    let issued = connect(&store).await;
    database.execute("UPDATE grants SET tier = 'full'").await;
    assert!(matches!(
        store.access(&issued.access, at(1)).await,
        Err(StoreError::Crypto(_))
    ));
}

#[tokio::test]
async fn a_grant_ends_when_it_has_been_refreshed_21_600_times() {
    let database = Database::sqlite();
    let store = database.store().await;
    let first = connect(&store).await;
    database
        .execute("UPDATE grant_tokens SET generation = 21600 WHERE generation = 1")
        .await;
    let last = exchange(&store, &first.refresh, at(1)).await.unwrap();
    let ended = InvalidGrant::Ended(EndReason::Expired);
    assert_eq!(refusal(&store, &last.refresh, at(2)).await, ended);
}
