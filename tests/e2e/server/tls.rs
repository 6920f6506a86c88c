//! TLS of the server's own.

use http::Version;
use rcgen::{CertifiedKey, generate_simple_self_signed};
use reqwest::Certificate;

use super::{assert_says, ping};
use crate::harness::{Launch, Server, Stub, http_client};

/// A new certificate for 127.0.0.1, and its PKCS#8 key.
fn new_pair() -> (String, String) {
    let CertifiedKey { cert, signing_key } =
        generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    (cert.pem(), signing_key.serialize_pem())
}

fn trusting(pem: &str) -> reqwest::ClientBuilder {
    http_client().tls_certs_only(Certificate::from_pem_bundle(pem.as_bytes()).unwrap())
}

async fn presents(server: &Server, pem: &str) -> bool {
    trusting(pem)
        .build()
        .unwrap()
        .get(server.url("/healthz"))
        .send()
        .await
        .is_ok()
}

#[tokio::test]
async fn each_key_format_serves_http_2_and_1_from_one_file() {
    let gocd = Stub::start();
    let (certificate, key) = new_pair();
    let pkcs8 = certificate + &key;
    let saved_on_windows = format!("\u{feff}{}", pkcs8.replace('\n', "\r\n"));
    let (pkcs1, sec1) = (
        include_str!("../fixtures/tls-pkcs1.pem"),
        include_str!("../fixtures/tls-sec1.pem"),
    );
    for (file, pem) in [
        (pkcs1, pkcs1),
        (sec1, sec1),
        (&pkcs8, &pkcs8),
        (&saved_on_windows, &pkcs8),
    ] {
        let launch = Launch::gocd(&gocd.url).file("TLS_CERT_FILE", file);
        let mut server = launch
            .clone()
            .env("TLS_KEY_FILE", launch.path("TLS_CERT_FILE"))
            .serve()
            .await;
        assert_eq!(server.log.wait_for("starting forgeline").await["tls"], true);
        for (client, version) in [
            (trusting(pem).http1_only(), Version::HTTP_11),
            (trusting(pem), Version::HTTP_2),
        ] {
            server.http = client.build().unwrap();
            let response = server
                .post(ping())
                .bearer_auth("token-ann")
                .send()
                .await
                .unwrap();
            assert_eq!(
                (response.status().as_u16(), response.version()),
                (200, version)
            );
        }
        server.stop().await;
    }
}

#[tokio::test]
async fn a_pair_that_cannot_be_loaded_exits_with_1() {
    let gocd = Stub::start();
    let ((certificate, key), (_, other_key)) = (new_pair(), new_pair());
    for (certificate, key, reason) in [
        (&certificate, &other_key, "not a usable pair"),
        (&key, &key, "holds no certificate"),
        (
            &certificate,
            &certificate,
            "holds no unencrypted private key",
        ),
    ] {
        let output = Launch::gocd(&gocd.url)
            .file("TLS_CERT_FILE", certificate)
            .file("TLS_KEY_FILE", key)
            .run(&[])
            .await;
        assert_eq!(output.status, 1);
        assert_says(&output.stderr, reason);
    }
}

#[tokio::test]
async fn a_new_certificate_is_taken_up_once_its_key_is_there_too() {
    let gocd = Stub::start();
    let ((old, old_key), (new, new_key)) = (new_pair(), new_pair());
    let launch = Launch::gocd(&gocd.url)
        .file("TLS_CERT_FILE", &old)
        .file("TLS_KEY_FILE", old_key);
    let server = launch.serve().await;

    std::fs::write(launch.path("TLS_CERT_FILE"), &new).unwrap();
    server
        .log
        .wait_for("TLS certificate not reloaded; the old one stays in use")
        .await;
    assert!(presents(&server, &old).await);

    std::fs::write(launch.path("TLS_KEY_FILE"), new_key).unwrap();
    server.log.wait_for("TLS certificate reloaded").await;
    assert!(presents(&server, &new).await && !presents(&server, &old).await);
}

#[tokio::test]
async fn an_upstream_certificate_is_trusted_only_through_ssl_cert_file() {
    // A second forgeline stands in for a GoCD with TLS. Its 404 shows that the handshake succeeded.
    let (gocd, (certificate, key)) = (Stub::start(), new_pair());
    let upstream = Launch::gocd(&gocd.url)
        .file("TLS_CERT_FILE", &certificate)
        .file("TLS_KEY_FILE", key)
        .serve()
        .await;
    let launch = || Launch::gocd(&upstream.url("")).env("UPSTREAM_RETRIES", "0");

    let server = launch().file("SSL_CERT_FILE", &certificate).serve().await;
    assert_says(&server.get("/readyz").await.text, "GoCD answered 404");
    let server = launch().serve().await;
    assert_says(&server.get("/readyz").await.text, "GoCD cannot be reached");
    assert_says(
        server.log.wait_for("upstream is down").await["error"]
            .as_str()
            .unwrap(),
        "certificate",
    );
}
