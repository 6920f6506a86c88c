//! The store in process, where a test can choose the time.

use chrono::TimeDelta;
use forgeline::account::draft::Draft;
use forgeline::account::records::{EndReason, Time};
use forgeline::account::secret::{Holder, Secret};
use forgeline::account::store::{IfAbsent, Issued, Owner, Redemption, SignedIn, Store, StoreError};
use forgeline::auth::Tokens;
use forgeline_sdk::Token;
use futures_util::future::{join, join_all};

use super::database::Database;

on_both_engines! {
    a_credential_ends_at_its_expiry,
    a_session_lasts_12_hours_and_caps_its_credentials,
    racing_replicas_never_pass_100_usable_credentials,
    an_ended_session_issues_nothing_even_in_a_race,
    sealed_tokens_are_erased_at_every_kind_of_end,
    a_change_whose_event_fails_leaves_nothing,
    pages_neither_skip_nor_repeat_while_rows_are_added,
    replicas_may_start_together_but_not_on_a_newer_format,
}

/// Seconds after the tests' own beginning of time.
pub fn at(seconds: i64) -> Time {
    "2026-01-05T09:00:00Z".parse::<Time>().unwrap() + TimeDelta::seconds(seconds)
}

pub async fn sign_in(store: &Store, login: &str, now: Time) -> SignedIn {
    let owner = Owner {
        account_id: format!("gocd:{login}"),
        login: login.to_owned(),
    };
    let tokens = Tokens {
        gocd: Some(Token::new(format!("token-of-{login}")).unwrap()),
        forgejo: None,
    };
    store
        .start_session(owner, tokens, "tests", now)
        .await
        .unwrap()
}

pub async fn issue(
    store: &Store,
    actor: &SignedIn,
    seconds: i64,
    now: Time,
) -> Result<Issued, StoreError> {
    store
        .issue(
            actor,
            &Draft::new("agent", Some(seconds)).unwrap(),
            None,
            now,
        )
        .await
}

async fn end_of(store: &Store, issued: &Issued, now: Time) -> Option<EndReason> {
    match store.redeem(&issued.secret, now).await.unwrap() {
        Redemption::Usable { .. } => None,
        Redemption::Ended { end, .. } => Some(end.reason),
        Redemption::Unknown => panic!("the credential is unknown"),
    }
}

async fn a_credential_ends_at_its_expiry(database: Database) {
    let store = database.store().await;
    let owner = sign_in(&store, "admin", at(0)).await;
    let issued = issue(&store, &owner, 60, at(0)).await.unwrap();
    let last_moment = at(60) - TimeDelta::milliseconds(1);
    assert_eq!(end_of(&store, &issued, last_moment).await, None);
    assert_eq!(
        end_of(&store, &issued, at(60)).await,
        Some(EndReason::Expired)
    );

    let listed = store
        .credentials(&owner, None, at(60))
        .await
        .unwrap()
        .items
        .remove(0);
    assert_eq!(
        (listed.ended.unwrap().at, listed.last_used_at),
        (at(60), Some(last_moment))
    );
    let revoked_late = store.revoke(&owner, &listed.id, at(61)).await.unwrap();
    assert_eq!(revoked_late, listed);
}

async fn a_session_lasts_12_hours_and_caps_its_credentials(database: Database) {
    let store = database.store().await;
    let owner = sign_in(&store, "admin", at(0)).await;
    let issued = issue(&store, &owner, 3600, at(43_190)).await.unwrap();
    assert_eq!(issued.credential.expires_at, at(43_200));

    let cookie = || Secret::parse(Holder::Session, &owner.secret.expose()).unwrap();
    assert_eq!(
        store
            .find_session(cookie(), at(43_199))
            .await
            .unwrap()
            .session,
        owner.session
    );
    assert!(matches!(
        store.find_session(cookie(), at(43_200)).await,
        Err(StoreError::SessionEnded)
    ));
    assert!(matches!(
        issue(&store, &owner, 60, at(43_200)).await,
        Err(StoreError::SessionEnded)
    ));
    assert_eq!(
        end_of(&store, &issued, at(43_200)).await,
        Some(EndReason::Expired)
    );
}

async fn racing_replicas_never_pass_100_usable_credentials(database: Database) {
    let replicas = [database.store().await, database.store().await];
    let store = &replicas[0];
    let sessions = [
        sign_in(store, "admin", at(0)).await,
        sign_in(store, "admin", at(0)).await,
    ];
    let short = issue(store, &sessions[0], 60, at(0)).await.unwrap();
    for _ in 1..94 {
        issue(store, &sessions[0], 3600, at(0)).await.unwrap();
    }
    let racers =
        (0..24).map(|turn| issue(&replicas[turn % 2], &sessions[turn / 2 % 2], 3600, at(1)));
    let (won, lost): (Vec<_>, Vec<_>) = join_all(racers).await.into_iter().partition(Result::is_ok);
    assert!(
        lost.iter()
            .all(|outcome| matches!(outcome, Err(StoreError::TooManyCredentials)))
    );
    assert_eq!((won.len(), database.count("credentials").await), (6, 100));

    // The limit is the account's, and counts only what is usable.
    assert!(
        issue(store, &sign_in(store, "viewer", at(2)).await, 60, at(2))
            .await
            .is_ok()
    );
    store
        .revoke(&sessions[1], &won[0].as_ref().unwrap().credential.id, at(2))
        .await
        .unwrap();
    assert!(issue(store, &sessions[1], 3600, at(2)).await.is_ok());
    assert!(matches!(
        issue(store, &sessions[1], 60, at(59)).await,
        Err(StoreError::TooManyCredentials)
    ));
    assert!(
        issue(store, &sessions[1], 60, short.credential.expires_at)
            .await
            .is_ok()
    );
}

async fn an_ended_session_issues_nothing_even_in_a_race(database: Database) {
    let (one, other) = (database.store().await, database.store().await);
    for _ in 0..4 {
        let owner = sign_in(&one, "admin", at(0)).await;
        let issuing = join_all((0..4).map(|_| issue(&one, &owner, 60, at(1))));
        let (outcomes, signed_out) =
            join(issuing, other.end_session(&owner, &owner.session.id, at(1))).await;
        signed_out.unwrap();
        for outcome in outcomes {
            match outcome {
                Ok(issued) => assert_eq!(
                    end_of(&one, &issued, at(1)).await,
                    Some(EndReason::SignedOut)
                ),
                Err(error) => assert!(matches!(error, StoreError::SessionEnded), "{error}"),
            }
        }
        assert!(matches!(
            issue(&one, &owner, 60, at(1)).await,
            Err(StoreError::SessionEnded)
        ));
    }
}

async fn sealed_tokens_are_erased_at_every_kind_of_end(database: Database) {
    let store = database.store().await;
    let mut held = Vec::new();
    for login in ["admin", "admin", "admin", "viewer"] {
        let session = sign_in(&store, login, at(0)).await;
        let issued = issue(&store, &session, 3600, at(0)).await.unwrap();
        held.push((session, issued));
    }
    let owner = &held[0].0;
    issue(&store, owner, 60, at(0)).await.unwrap();
    let sealed = async || {
        database.texts("SELECT sealed_tokens FROM sessions UNION ALL SELECT sealed_tokens FROM credentials").await
    };
    let before = sealed().await;
    let copies_on_disk = || {
        let files = std::fs::read_dir(database.file.as_ref()?.parent()?).unwrap();
        let bytes: Vec<u8> = files
            .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap())
            .collect();
        Some(
            before
                .iter()
                .filter(|text| super::holds(&bytes, text))
                .count(),
        )
    };
    let assert_left = async |count: usize| {
        assert_eq!(
            (sealed().await.len(), copies_on_disk().unwrap_or(count)),
            (count, count)
        );
    };

    assert_left(9).await;
    store.sweep(at(60)).await.unwrap();
    assert_left(8).await;
    store
        .revoke(owner, &held[0].1.credential.id, at(61))
        .await
        .unwrap();
    assert_left(7).await;
    store
        .end_session(owner, &held[1].0.session.id, at(62))
        .await
        .unwrap();
    assert_left(5).await;
    store
        .end_session(&held[2].0, &held[2].0.session.id, at(63))
        .await
        .unwrap();
    assert_left(3).await;
    store.end_all_sessions("viewer", at(64)).await.unwrap();
    assert_left(1).await;
    store.sweep(owner.session.expires_at).await.unwrap();
    assert_left(0).await;
}

async fn a_change_whose_event_fails_leaves_nothing(database: Database) {
    let store = database.store().await;
    let owner = sign_in(&store, "admin", at(0)).await;
    let issued = issue(&store, &owner, 60, at(0)).await.unwrap();
    let before = store.snapshot().await.unwrap();

    database
        .execute("ALTER TABLE events RENAME TO elsewhere")
        .await;
    assert!(matches!(
        issue(&store, &owner, 60, at(1)).await,
        Err(StoreError::Database(_))
    ));
    assert!(
        store
            .revoke(&owner, &issued.credential.id, at(1))
            .await
            .is_err()
    );
    assert!(
        store
            .end_session(&owner, &owner.session.id, at(1))
            .await
            .is_err()
    );
    assert!(store.end_all_sessions("admin", at(1)).await.is_err());
    database
        .execute("ALTER TABLE elsewhere RENAME TO events")
        .await;
    assert_eq!(store.snapshot().await.unwrap(), before);
}

async fn pages_neither_skip_nor_repeat_while_rows_are_added(database: Database) {
    let store = database.store().await;
    let owner = sign_in(&store, "admin", at(0)).await;
    let mut newest_first = Vec::new();
    for _ in 0..50 {
        newest_first.insert(
            0,
            issue(&store, &owner, 60, at(0)).await.unwrap().credential,
        );
    }
    let first = store.credentials(&owner, None, at(0)).await.unwrap();
    issue(&store, &owner, 60, at(0)).await.unwrap();
    let second = store
        .credentials(&owner, first.next_cursor, at(0))
        .await
        .unwrap();
    assert_eq!((first.items.len(), second.next_cursor), (25, None));
    assert_eq!([first.items, second.items].concat(), newest_first);
}

async fn replicas_may_start_together_but_not_on_a_newer_format(database: Database) {
    join_all([(); 3].map(|()| database.store())).await;
    database
        .execute("UPDATE _sqlx_migrations SET version = 99 WHERE version = 2")
        .await;
    let refusal = Store::open(&database.url, IfAbsent::Create)
        .await
        .err()
        .unwrap()
        .to_string();
    assert!(
        refusal.contains("format 99") && refusal.contains("newer forgeline"),
        "{refusal}"
    );
}
