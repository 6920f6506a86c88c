//! How a host learns where to sign in.

use http::Method;
use serde_json::json;

use super::Scene;
use crate::account::assert_refused;
use crate::harness::{Answer, Server, request};

async fn challenge(server: &Server, host: &str) -> String {
    let answer = Answer::of(server.post(request("ping", json!({}))).header("host", host)).await;
    assert_eq!(answer.status, 401, "{answer:?}");
    answer.header("www-authenticate").to_owned()
}

#[tokio::test]
async fn on_loopback_the_issuer_is_the_name_that_the_host_used() {
    let Scene { server, .. } =
        &Scene::new(&[("ALLOWED_HOSTS", "proxy.test"), ("TOOLSET", "actions")]).await;
    assert_eq!(
        challenge(server, "localhost:1").await,
        r#"Bearer resource_metadata="http://localhost:1/.well-known/oauth-protected-resource/mcp", scope="readonly""#
    );
    let resource = server
        .get("/.well-known/oauth-protected-resource/mcp")
        .await
        .json();
    assert_eq!(resource["resource"], server.endpoint);
    assert_eq!(resource["authorization_servers"], json!([server.url("")]));
    let metadata = server
        .get("/.well-known/oauth-authorization-server")
        .await
        .json();
    assert_eq!(metadata["issuer"], server.url(""));
    assert_eq!(metadata["scopes_supported"], json!(["readonly", "actions"]));
    assert_eq!(
        metadata["code_challenge_methods_supported"],
        json!(["S256"])
    );

    // Through a proxy, a loopback address would mislead the host.
    assert_eq!(challenge(server, "proxy.test").await, "Bearer");
    let proxied = server
        .http
        .get(server.url("/.well-known/oauth-authorization-server"));
    assert_refused(
        &Answer::of(proxied.header("host", "proxy.test")).await,
        404,
        "PUBLIC_URL",
    );
}

#[tokio::test]
async fn behind_a_path_prefix_both_documents_are_at_every_address_that_clients_try() {
    let Scene { server, .. } = &Scene::new(&[("PUBLIC_URL", "https://tools.test/ci/")]).await;
    let challenge = challenge(server, "tools.test").await;
    assert!(
        challenge.contains(r#""https://tools.test/ci/.well-known/oauth-protected-resource/mcp""#),
        "{challenge}"
    );
    for (path, field, expected) in [
        ("oauth-protected-resource", "resource", "/mcp"),
        ("oauth-protected-resource/mcp", "resource", "/mcp"),
        ("oauth-protected-resource/ci/mcp", "resource", "/mcp"),
        ("oauth-authorization-server", "issuer", ""),
        ("oauth-authorization-server/ci", "token_endpoint", "/token"),
        (
            "openid-configuration",
            "authorization_endpoint",
            "/authorize",
        ),
    ] {
        let document = server.get(&format!("/.well-known/{path}")).await.json();
        assert_eq!(
            document[field],
            format!("https://tools.test/ci{expected}"),
            "{path}"
        );
    }
    for path in [
        "oauth-protected-resource/other",
        "oauth-authorization-server/other",
        "other",
    ] {
        assert_eq!(
            server.get(&format!("/.well-known/{path}")).await.status,
            404
        );
    }
}

#[tokio::test]
async fn other_origins_may_call_the_routes_for_apps_and_no_others() {
    let Scene { server, .. } = &Scene::new(&[]).await;
    for (path, allowed) in [
        ("/token", "*"),
        ("/register", "*"),
        ("/authorize", ""),
        ("/account/api/apps", ""),
    ] {
        let preflight = server.http.request(Method::OPTIONS, server.url(path));
        let answer = Answer::of(preflight.header("origin", "https://app.test")).await;
        assert_eq!(
            answer.header("access-control-allow-origin"),
            allowed,
            "{path}"
        );
        assert_eq!(answer.status == 204, allowed == "*", "{path}");
    }
}
