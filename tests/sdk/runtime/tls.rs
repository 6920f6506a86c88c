//! Which certificates are trusted.

use std::sync::Arc;

use forgeline_sdk::{Error, ErrorKind};
use rcgen::{BasicConstraints, Certificate, CertificateParams, IsCa, Issuer, KeyPair};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::wire::{Wire, ok};
use super::{STATUS, assert_says, client, connection, status};

/// As `openssl req -x509` makes it, with `CA:TRUE`.
pub fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::new([name.to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

/// A server with a self-signed certificate, and that certificate.
pub async fn self_signed(params: &CertificateParams) -> (Wire, String) {
    let key = KeyPair::generate().unwrap();
    let certificate = params.self_signed(&key).unwrap();
    (serve(&certificate, &key).await, certificate.pem())
}

async fn serve(certificate: &Certificate, key: &KeyPair) -> Wire {
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    #[allow(deprecated, reason = "ring is the provider that the SDK uses")]
    let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let config =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = config.unwrap().with_no_client_auth();
    let config = config
        .with_single_cert(vec![certificate.der().clone()], key.into())
        .unwrap();
    Wire::start_with(vec![ok(STATUS)], Some(TlsAcceptor::from(Arc::new(config)))).await
}

async fn call_trusting(wire: &Wire, pem: &str) -> Result<bool, Error> {
    let url = format!("https://127.0.0.1:{}", wire.port);
    let gocd = client(connection(&url).root_certificates_pem(pem).retries(0));
    status(&gocd).await.map(|status| status.locked)
}

async fn assert_refused(wire: &Wire, pem: &str, words: &str) {
    let error = call_trusting(wire, pem).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unreachable);
    assert_says(&error, &[words]);
    assert_eq!(wire.requests().len(), 0);
}

#[tokio::test]
async fn the_servers_own_certificate_is_trusted_even_as_an_authority() {
    let plain = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    for params in [authority("127.0.0.1"), plain] {
        let (wire, pem) = self_signed(&params).await;
        let as_notepad_saves_it = format!("\u{feff}{}", pem.replace('\n', "\r\n"));
        assert!(call_trusting(&wire, &as_notepad_saves_it).await.unwrap());
    }
}

#[tokio::test]
async fn a_private_authority_vouches_for_its_servers() {
    let (root_params, root_key) = (authority("authority.test"), KeyPair::generate().unwrap());
    let root = root_params.self_signed(&root_key).unwrap();
    let key = KeyPair::generate().unwrap();
    let params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    let certificate = params
        .signed_by(&key, &Issuer::new(root_params, root_key))
        .unwrap();
    assert!(
        call_trusting(&serve(&certificate, &key).await, &root.pem())
            .await
            .unwrap()
    );
}

#[tokio::test]
async fn another_certificate_for_the_same_name_is_not_trusted() {
    let (wire, _) = self_signed(&authority("127.0.0.1")).await;
    let (_, other) = self_signed(&authority("127.0.0.1")).await;
    assert_refused(&wire, &other, "SSL_CERT_FILE").await;
}

#[tokio::test]
async fn the_name_of_a_trusted_certificate_is_still_checked() {
    let (wire, pem) = self_signed(&authority("other.test")).await;
    assert_refused(&wire, &pem, "not valid for name").await;
}

#[tokio::test]
async fn the_dates_of_a_trusted_certificate_are_still_checked() {
    for (from, to, words) in [(2001, 2002, "expired"), (2201, 2202, "not valid yet")] {
        let mut params = authority("127.0.0.1");
        params.not_before = rcgen::date_time_ymd(from, 1, 1);
        params.not_after = rcgen::date_time_ymd(to, 1, 1);
        let (wire, pem) = self_signed(&params).await;
        assert_refused(&wire, &pem, words).await;
    }
}

#[test]
fn roots_that_are_not_pem_are_refused_at_once() {
    let error = connection("https://gocd.test")
        .root_certificates_pem("nothing")
        .build()
        .unwrap_err();
    assert_says(&error, &["BEGIN CERTIFICATE"]);
}
