//! What environment variables change. Each case runs in a process of its own.

use forgeline_sdk::gocd;

use super::tls::{authority, self_signed};
use super::wire::{Wire, ok};
use super::{STATUS, TOKEN, client, connection, status};

/// What [`read_with`] runs.
#[tokio::test]
#[ignore = "run by the other tests of this file, with their variables"]
async fn child() {
    match async { status(&gocd::Client::from_env()?).await }.await {
        Ok(status) => println!("locked: {}", status.locked),
        Err(error) => println!("{error}"),
    }
}

/// The outcome of one read by a client that is built from these variables alone.
async fn read_with(variables: &[(&str, &str)]) -> String {
    let mut command = tokio::process::Command::new(std::env::current_exe().unwrap());
    command.args([
        "--exact",
        "runtime::environment::child",
        "--ignored",
        "--nocapture",
    ]);
    let output = command
        .env_clear()
        .envs(variables.iter().copied())
        .output()
        .await
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

async fn assert_reads(variables: &[(&str, &str)]) {
    let output = read_with(variables).await;
    assert!(output.contains("locked: true"), "{output}");
}

#[tokio::test]
async fn a_client_is_built_from_the_environment() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    assert_reads(&[("GOCD_BASE_URL", &wire.url()), ("GOCD_TOKEN", TOKEN)]).await;
    assert_reads(&[
        ("GOCD_BASE_URL", &wire.url()),
        ("GOCD_TOKEN", ""),
        ("FORGEJO_TOKEN", TOKEN),
    ])
    .await;
    let requests = wire.requests();
    assert!(requests[0].contains(&format!("authorization: Bearer {TOKEN}\r\n")));
    assert!(!requests[1].contains("authorization"));
    assert!(read_with(&[]).await.contains("GOCD_BASE_URL is not set"));
}

#[tokio::test]
async fn a_certificate_is_trusted_through_ssl_cert_file_or_ssl_cert_dir() {
    let (wire, pem) = self_signed(&authority("127.0.0.1")).await;
    let url = (
        "GOCD_BASE_URL",
        &*format!("https://127.0.0.1:{}", wire.port),
    );
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("gocd.pem");
    std::fs::write(&file, pem).unwrap();

    assert!(read_with(&[url]).await.contains("SSL_CERT_FILE"));
    assert_reads(&[url, ("SSL_CERT_FILE", file.to_str().unwrap())]).await;
    assert_reads(&[url, ("SSL_CERT_DIR", directory.path().to_str().unwrap())]).await;
}

#[tokio::test]
async fn plain_http_needs_no_roots() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    let directory = tempfile::tempdir().unwrap();
    let missing = directory.path().join("missing");
    let missing = missing.to_str().unwrap();
    assert_reads(&[
        ("GOCD_BASE_URL", &wire.url()),
        ("SSL_CERT_FILE", missing),
        ("SSL_CERT_DIR", missing),
    ])
    .await;
}

#[tokio::test]
async fn the_proxy_variables_apply_except_to_loopback() {
    let (proxy, direct) = (
        Wire::start(vec![ok(STATUS)]).await,
        Wire::start(vec![ok(STATUS)]).await,
    );
    assert_reads(&[
        ("GOCD_BASE_URL", &direct.url()),
        ("HTTP_PROXY", &proxy.url()),
    ])
    .await;
    assert_eq!((direct.requests().len(), proxy.requests().len()), (1, 0));

    assert_reads(&[
        ("GOCD_BASE_URL", "http://gocd.test"),
        ("HTTP_PROXY", &proxy.url()),
    ])
    .await;
    assert!(proxy.requests()[0].starts_with("GET http://gocd.test/go/api/pipelines/soak/status "));
}

#[tokio::test]
async fn an_https_proxy_sees_a_tunnel_and_no_token() {
    let proxy = Wire::start(vec![vec![super::wire::head(403, "", 0)]]).await;
    let address = format!("http://bob:marker-password@127.0.0.1:{}", proxy.port);
    let output = read_with(&[
        ("GOCD_BASE_URL", "https://gocd.test"),
        ("GOCD_TOKEN", TOKEN),
        ("HTTPS_PROXY", &address),
    ])
    .await;
    assert!(
        output.contains("cannot be reached") && !output.contains("marker"),
        "{output}"
    );
    let request = &proxy.requests()[0];
    assert!(request.starts_with("CONNECT gocd.test:443 ") && !request.contains(TOKEN));
}

#[tokio::test]
async fn a_proxy_can_be_set_in_code() {
    let (proxy, direct) = (
        Wire::start(vec![ok(STATUS)]).await,
        Wire::start(vec![ok(STATUS)]).await,
    );
    status(&client(connection(&direct.url()).proxy(proxy.url())))
        .await
        .unwrap();
    assert_eq!((direct.requests().len(), proxy.requests().len()), (0, 1));
}
