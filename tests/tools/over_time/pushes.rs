//! What `explain_blocked` says of a push that GoCD has not seen.

use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::{cart, edit};
use crate::harness::assert_holds;

#[tokio::test]
async fn the_unseen_commits_are_named_with_what_keeps_a_webhook_from_matching() {
    for (url, is_polled, kind, cause) in [
        (
            "https://forge.example.com:3000/acme/cart-docs.git",
            false,
            "push_not_seen",
            "because its URL has the port 3000.",
        ),
        (
            "https://forge.example.com/git/acme/cart-docs",
            false,
            "push_not_seen",
            "because its URL has the sub-path /git.",
        ),
        (
            "forgejo@forge.example.com:acme/cart-docs.git",
            false,
            "push_not_seen",
            "because its URL has the ssh user forgejo, not git.",
        ),
        (
            "https://git.internal/acme/cart-docs.git",
            false,
            "push_not_seen",
            "the host git.internal, and the forge calls itself forge.example.com.",
        ),
        (
            "https://forge.example.com/acme/cart-docs.git",
            false,
            "push_not_seen",
            "a webhook would match the material, so none has arrived.",
        ),
        (
            "https://forge.example.com/acme/cart-docs.git",
            true,
            "poll_due",
            "because the material is polled.",
        ),
    ] {
        let world = cart();
        world.gocd.always(
            "GET /go/api/server_health_messages",
            Reply::json(200, json!([])),
        );
        edit(&world, "/go/api/internal/materials", |list| {
            let materials = list["materials"].as_array_mut().unwrap().iter_mut();
            let mut all = materials.map(|it| &mut it["config"]["attributes"]);
            let own = all
                .find(|it| it["url"].as_str().unwrap().contains("cart-docs"))
                .unwrap();
            (own["url"], own["auto_update"]) = (url.into(), is_polled.into());
        });
        let answer = world
            .call("explain_blocked", json!({ "name": "cart-docs" }))
            .await;
        let commits = r#"GoCD has not seen 2 commits on main of acme/cart-docs: 3e53fbb04b "Mend a link" and 61555a4dd0…"#;
        assert_holds(
            &answer,
            json!({ "verdict": commits, "causes": [{ "kind": kind, "summary": format!("…{cause}") }] }),
        );
    }
}
