//! Which certificates an upstream may present.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::Error;

type Certificate = CertificateDer<'static>;

/// The TLS settings of a connection, for a program that reaches other servers on the same trust.
pub fn tls_config() -> Result<ClientConfig, Error> {
    config(Vec::new())
}

pub(super) fn config(extra_roots: Vec<Certificate>) -> Result<ClientConfig, Error> {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds statically everywhere"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let verifier = Verifier {
        extra_roots,
        trusted: OnceLock::new(),
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::bad_setting(format!("TLS cannot be set up: {error}.")))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

pub(super) fn parse_pem(pem: &[u8]) -> Result<Vec<Certificate>, Error> {
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
    parsed.ok().filter(|all| !all.is_empty()).ok_or_else(|| {
        Error::bad_setting(
            "The root certificates are not PEM. Give one or more blocks that begin with -----BEGIN CERTIFICATE-----.",
        )
    })
}

/// The system's roots, with those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn system_roots() -> Vec<Certificate> {
    let mut roots = rustls_native_certs::load_native_certs().certs;
    // As in OpenSSL and Go, each variable replaces one of two sources, so one alone only adds.
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if !(is_set("SSL_CERT_FILE") && is_set("SSL_CERT_DIR")) {
        let directory = Path::new("/etc/ssl/certs");
        roots.extend(rustls_native_certs::load_certs_from_paths(None, Some(directory)).certs);
    }
    roots.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
    roots.dedup();
    roots
}

#[derive(Debug)]
struct Verifier {
    extra_roots: Vec<Certificate>,
    /// Read at the first handshake, so that plain HTTP needs no roots at all.
    trusted: OnceLock<Trusted>,
    algorithms: WebPkiSupportedAlgorithms,
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<Certificate>,
    anchors: RootCertStore,
}

impl Verifier {
    fn trusted(&self) -> &Trusted {
        self.trusted.get_or_init(|| {
            let mut certificates = system_roots();
            certificates.extend(self.extra_roots.iter().cloned());
            let mut anchors = RootCertStore::empty();
            anchors.add_parsable_certificates(certificates.iter().cloned());
            Trusted {
                certificates,
                anchors,
            }
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let trusted = self.trusted();
        let parsed = ParsedCertificate::try_from(presented)?;
        let chain = verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &trusted.anchors,
            intermediates,
            now,
            self.algorithms.all,
        );
        match chain {
            // `openssl req -x509` marks a self-signed certificate as an authority, which webpki
            // refuses from a server. It does so after checking the dates, so only trust is left.
            Err(error) if is_authority_used_as_server(&error) => {
                if !trusted.certificates.iter().any(|root| root == presented) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            other => other?,
        }
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn is_authority_used_as_server(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    matches!(
        other.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}
