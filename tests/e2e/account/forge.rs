//! Signing in with a real forge as the primary service.

use forgeline_test_support::forge::{Forge, PASSWORD};
use http::Method;
use serde_json::{Value, json};

use super::assert_refused;
use super::database::Database;
use super::visitor::{Visitor, try_sign_in};
use crate::harness::{Answer, Launch};

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn an_account_follows_its_forge_user_and_a_credential_its_token() {
    let forge = Forge::shared();
    let database = Database::sqlite();
    let server = database
        .behind(Launch::forgejo(forge.url()))
        .env("TOKEN_CACHE_TTL", "0")
        .serve()
        .await;
    let api = |method: Method, path: &str| {
        server
            .http
            .request(method, format!("{}/api/v1/{path}", forge.url()))
    };
    let form = |scope: &str| json!({ "forgejo_token": forge.token("account-first", &[scope]) });
    forge.create_user("account-first");
    assert_refused(
        &try_sign_in(&server, form("read:repository")).await,
        422,
        "read:user",
    );

    let first = form("read:user");
    let credential = Visitor::sign_in(&server, first.clone())
        .await
        .issue(&server, "of the first user")
        .await;
    assert!(credential.works(&server).await);

    // Whoever takes over a login does not inherit the account.
    let rename = api(Method::POST, "admin/users/account-first/rename")
        .json(&json!({ "new_username": "account-renamed" }));
    assert_eq!(
        Answer::of(rename.bearer_auth(forge.admin_token()))
            .await
            .status,
        204
    );
    let newcomer = json!({ "username": "account-first", "email": "newcomer@example.com", "password": PASSWORD, "must_change_password": false });
    assert_eq!(
        Answer::of(
            api(Method::POST, "admin/users")
                .json(&newcomer)
                .bearer_auth(forge.admin_token())
        )
        .await
        .status,
        201
    );
    let newcomer = Visitor::sign_in(&server, form("read:user")).await;
    assert_eq!(
        newcomer.column(&server, "credentials", "/id").await,
        json!([])
    );
    let renamed = Visitor::sign_in(&server, first).await;
    assert_eq!(
        renamed.get(&server, "session").await.json()["login"],
        "account-renamed"
    );
    assert_eq!(
        renamed.column(&server, "credentials", "/id").await,
        json!([credential.id])
    );

    let as_owner = |method, path: &str| {
        Answer::of(api(method, path).basic_auth("account-renamed", Some(PASSWORD)))
    };
    let tokens: Vec<Value> = serde_json::from_value(
        as_owner(Method::GET, "users/account-renamed/tokens")
            .await
            .json(),
    )
    .unwrap();
    for token in tokens {
        assert_eq!(
            as_owner(
                Method::DELETE,
                &format!("users/account-renamed/tokens/{}", token["id"])
            )
            .await
            .status,
            204
        );
    }
    assert_refused(&credential.ping(&server).await, 401, "no longer accepted");
}
