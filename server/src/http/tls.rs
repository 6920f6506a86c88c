//! TLS, with a certificate that follows its files.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

use super::ServeError;
use crate::Settings;

const RELOAD_INTERVAL: Duration = Duration::from_secs(2);

/// The server's certificate and key.
#[derive(Debug)]
pub struct Tls {
    certificate_file: PathBuf,
    key_file: PathBuf,
    current: RwLock<Arc<CertifiedKey>>,
}

impl Tls {
    /// `None` when the settings name no certificate.
    pub fn load(settings: &Settings) -> Result<Option<Arc<Self>>, ServeError> {
        let (Some(certificate_file), Some(key_file)) = (
            settings.tls_cert_file.clone(),
            settings.tls_key_file.clone(),
        ) else {
            return Ok(None);
        };
        let current = RwLock::new(Arc::new(
            read_pair(&certificate_file, &key_file).map_err(ServeError)?,
        ));
        Ok(Some(Arc::new(Self {
            certificate_file,
            key_file,
            current,
        })))
    }

    pub(super) fn acceptor(self: &Arc<Self>) -> Result<TlsAcceptor, ServeError> {
        let mut config = rustls::ServerConfig::builder_with_provider(Arc::new(provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| ServeError(format!("cannot set up TLS: {error}")))?
            .with_no_client_auth()
            .with_cert_resolver(self.clone());
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(Arc::new(config).into())
    }

    /// Takes up each new certificate. A pair that is half written or mismatched leaves the old one in use.
    pub(super) async fn follow_files(self: &Arc<Self>) {
        let mut last_error = None;
        loop {
            tokio::time::sleep(RELOAD_INTERVAL).await;
            let tls = Arc::clone(self);
            let error = tokio::task::spawn_blocking(move || tls.reload().err())
                .await
                .ok()
                .flatten();
            if error.is_some() && error != last_error {
                tracing::warn!(
                    error,
                    "TLS certificate not reloaded; the old one stays in use"
                );
            }
            last_error = error;
        }
    }

    fn reload(&self) -> Result<(), String> {
        let pair = read_pair(&self.certificate_file, &self.key_file)?;
        let mut current = self.current.write().unwrap_or_else(PoisonError::into_inner);
        if current.cert != pair.cert {
            *current = Arc::new(pair);
            tracing::info!("TLS certificate reloaded");
        }
        Ok(())
    }
}

impl ResolvesServerCert for Tls {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(Arc::clone(
            &self.current.read().unwrap_or_else(PoisonError::into_inner),
        ))
    }
}

#[expect(
    deprecated,
    reason = "the SDK uses ring too, and one library is enough"
)]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn read_pair(certificate_file: &Path, key_file: &Path) -> Result<CertifiedKey, String> {
    let chain = CertificateDer::pem_slice_iter(&read_pem("TLS_CERT_FILE", certificate_file)?)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| {
            format!(
                "TLS_CERT_FILE: {} holds no certificate in PEM",
                certificate_file.display()
            )
        })?;
    let key =
        PrivateKeyDer::from_pem_slice(&read_pem("TLS_KEY_FILE", key_file)?).map_err(|_| {
            format!(
                "TLS_KEY_FILE: {} holds no unencrypted private key in PEM (PKCS#8, PKCS#1 or SEC1)",
                key_file.display()
            )
        })?;
    CertifiedKey::from_der(chain, key, &provider())
        .map_err(|error| format!("TLS_KEY_FILE and TLS_CERT_FILE are not a usable pair: {error}"))
}

fn read_pem(setting: &str, path: &Path) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(path)
        .map_err(|error| format!("{setting}: cannot read {}: {error}", path.display()))?;
    Ok(bytes
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(&bytes)
        .to_vec())
}
