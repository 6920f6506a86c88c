//! The Forgejo client against a real forge: it seeds one, and reads all of it back.

#[macro_use]
mod tour;

mod code;
mod issues;
mod people;
mod pulls;

use forgeline_sdk::ErrorKind;
use forgeline_sdk::forgejo::Client;
use forgeline_test_support::forge::Forge;

use tour::Tour;

const ORG: &str = "tour";
const REPO: &str = "shop";
const REVIEWER: &str = "tour-reviewer";
/// Bytes that are not text in any encoding that a client might assume.
const BINARY: &[u8] = b"\x00\xFF\xFE\r\n\x1A\x80binary";

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn at_least_100_operations_decode() {
    let forge = Forge::shared();
    forge.create_user(REVIEWER);
    let tour = Tour::new(forge, forge.admin_token());
    let reviewer = tour.by(&forge.token(REVIEWER, &["all"]));

    people::seed(&tour, &reviewer).await;
    let sha = code::seed(&tour).await;
    issues::seed_and_read(&tour, &reviewer).await;
    pulls::seed_and_read(&tour, &reviewer).await;
    code::read(&tour, &sha).await;
    code::release(&tour).await;
    people::read(&tour, &reviewer).await;

    let decoded = tour.finish();
    assert!(decoded >= 100, "only {decoded} operations were decoded");
    println!("decoded {decoded} different operations");
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_FORGE"]
async fn refusals_are_told_apart() {
    let forge = Forge::shared();
    forge.create_user("narrow");
    let narrow = Client::connect(forge.url(), forge.token("narrow", &["read:repository"])).unwrap();
    let stranger = Client::connect(forge.url(), "0".repeat(40)).unwrap();

    let error = narrow.user_get_current().send().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Forbidden);
    assert!(error.to_string().contains("read:user"), "{error}");
    let error = narrow
        .repo_get()
        .owner("narrow")
        .repo("nope")
        .send()
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let error = stranger.user_get_current().send().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unauthorized);
    assert_eq!(
        narrow.get_forgejo_version().send().await.is_ok(),
        forge.is_forgejo()
    );
}
