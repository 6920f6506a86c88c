//! Apps that are known by a metadata document, served by a mock on loopback.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use axum::Json;
use axum::body::Body;
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::stream;
use http::StatusCode;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::task::AbortOnDropHandle;

use super::host::{Host, REDIRECT_URI, Tokens};
use super::{Scene, assert_error, assert_error_page};
use crate::account::assert_refused;

/// An app's website. A document's path picks what is wrong with it.
struct Publisher {
    port: u16,
    certificate: NamedTempFile,
    connections: Arc<AtomicUsize>,
    _server: AbortOnDropHandle<()>,
}

impl Publisher {
    #[expect(deprecated, reason = "the server uses the same provider")]
    async fn start() -> Self {
        let pair =
            rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "localhost".to_owned()])
                .unwrap();
        let certificate = NamedTempFile::new().unwrap();
        std::fs::write(&certificate, pair.cert.pem()).unwrap();
        let key = PrivatePkcs8KeyDer::from(pair.signing_key.serialize_der());
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![pair.cert.der().clone()], key.into());
        let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let connections = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&connections);
        let server = tokio::spawn(async move {
            let mut open = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                counter.fetch_add(1, SeqCst);
                let Ok(stream) = acceptor.accept(stream).await else {
                    continue;
                };
                let service = service_fn(move |request| {
                    std::future::ready(Ok::<_, Infallible>(document(port, request.uri().path())))
                });
                open.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
        });
        Self {
            port,
            certificate,
            connections,
            _server: AbortOnDropHandle::new(server),
        }
    }

    fn app(&self, host: &str, path: &str) -> Host {
        let client_id = format!("https://{host}:{}{path}", self.port);
        Host { client_id }
    }

    async fn trusted_by_server(&self, allowed_hosts: &str) -> Scene {
        let certificate = self.certificate.path().to_str().unwrap();
        Scene::new(&[
            ("SSL_CERT_FILE", certificate),
            ("OAUTH_CLIENT_HOSTS", allowed_hosts),
        ])
        .await
    }
}

fn document(port: u16, path: &str) -> Response {
    let mut document = json!({
        "client_id": format!("https://127.0.0.1:{port}{path}"),
        "client_name": "A published app",
        "redirect_uris": [REDIRECT_URI],
    });
    match path {
        "/moved" => return Redirect::temporary("/sound").into_response(),
        "/missing" => return StatusCode::NOT_FOUND.into_response(),
        "/page" => return "<html>".into_response(),
        "/endless" => {
            return Body::from_stream(stream::repeat(Ok::<_, Infallible>("        ")))
                .into_response();
        }
        "/silent" => {
            return Body::from_stream(stream::pending::<Result<String, Infallible>>())
                .into_response();
        }
        "/borrowed" => document["client_id"] = json!("https://app.test/client.json"),
        "/nameless" => document["client_name"] = json!(null),
        "/keyed" => document["token_endpoint_auth_method"] = json!("private_key_jwt"),
        _ => {}
    }
    Json(document).into_response()
}

#[tokio::test]
async fn an_app_signs_in_by_its_document_which_is_fetched_once() {
    let publisher = Publisher::start().await;
    let scene = publisher.trusted_by_server("127.0.0.1").await;
    let (server, app) = (&scene.server, publisher.app("127.0.0.1", "/sound"));
    assert_refused(&app.authorize(server, &[]).await, 200, "A published app");
    let elsewhere = [("redirect_uri", "https://app.test/callback")];
    assert_error_page(
        &app.authorize(server, &elsewhere).await,
        "not one that this app registered",
    );
    let tokens = app.connect(server, &scene.user, "readonly").await;
    let tokens = Tokens::from(app.refresh(server, &tokens).await);
    assert_eq!(tokens.ping(server).await.status, 200);
    assert_eq!(publisher.connections.load(SeqCst), 1);

    let stricter = scene
        .replica(&[
            ("OAUTH_CLIENT_HOSTS", "app.test"),
            ("PUBLIC_URL", &server.url("")),
        ])
        .await;
    assert_error(
        &app.refresh(&stricter, &tokens).await,
        401,
        "invalid_client",
    );
}

#[tokio::test]
async fn a_document_that_is_unsound_moved_large_slow_or_untrusted_is_refused() {
    let publisher = Publisher::start().await;
    let scene = publisher.trusted_by_server("127.0.0.1").await;
    for (path, words) in [
        ("/moved", "a redirect, which is not followed"),
        ("/missing", "answered 404"),
        ("/page", "not JSON"),
        ("/endless", "over 16384 bytes"),
        ("/silent", "no whole answer"),
        ("/borrowed", "not its own address"),
        ("/nameless", "no client_name"),
        ("/keyed", "token_endpoint_auth_method"),
    ] {
        assert_error_page(
            &publisher
                .app("127.0.0.1", path)
                .authorize(&scene.server, &[])
                .await,
            words,
        );
    }
    let wary = scene.replica(&[("OAUTH_CLIENT_HOSTS", "127.0.0.1")]).await;
    assert_error_page(
        &publisher
            .app("127.0.0.1", "/sound")
            .authorize(&wary, &[])
            .await,
        "not trusted",
    );
}

#[tokio::test]
async fn no_connection_is_made_to_an_address_that_is_not_public_or_not_listed() {
    let publisher = Publisher::start().await;
    for (allowed_hosts, words_for_address) in
        [("", "not public"), ("localhost", "OAUTH_CLIENT_HOSTS")]
    {
        let Scene { server, .. } = &publisher.trusted_by_server(allowed_hosts).await;
        for (host, words) in [
            ("127.0.0.1", words_for_address),
            ("localhost", "not public"),
        ] {
            assert_error_page(
                &publisher.app(host, "/sound").authorize(server, &[]).await,
                words,
            );
        }
        let client_id = format!("http://127.0.0.1:{}/sound", publisher.port);
        assert_error_page(
            &Host { client_id }.authorize(server, &[]).await,
            "plain https://",
        );
    }
    assert_eq!(publisher.connections.load(SeqCst), 0);
}
