//! nginx with TLS in front of two replicas, set up as `packaging/nginx.conf` says.

use std::net::{SocketAddr, TcpListener};
use std::process::Stdio;
use std::sync::atomic::{AtomicU16, Ordering::SeqCst};

use reqwest::Certificate;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use super::{Server, eventually, http_client, required};

pub struct Nginx {
    pub url: String,
    /// Trusts its certificate.
    pub http: reqwest::Client,
    /// The path of that certificate.
    pub certificate: String,
    key: String,
    address: SocketAddr,
    process: Option<Child>,
    folder: TempDir,
}

fn write(folder: &TempDir, name: &str, content: &str) -> String {
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    path.display().to_string()
}

impl Nginx {
    /// Picks the address and makes the certificate, which the replicas may need to know.
    pub fn new(name: &str) -> Self {
        let (folder, address) = (TempDir::new().unwrap(), unused_address());
        let pair = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let http = http_client()
            .tls_certs_only([Certificate::from_der(pair.cert.der()).unwrap()])
            .resolve(name, address);
        Self {
            url: format!("https://{name}:{}", address.port()),
            http: http.build().unwrap(),
            certificate: write(&folder, "certificate", &pair.cert.pem()),
            key: write(&folder, "key", &pair.signing_key.serialize_pem()),
            address,
            process: None,
            folder,
        }
    }

    /// Each edit replaces a piece of the sample.
    pub async fn start(&mut self, replicas: &[Server; 2], edits: &[(&str, String)]) {
        let mut site = include_str!("../../../packaging/nginx.conf").to_owned();
        let places = [
            ("127.0.0.1:8441", replicas[0].address.to_string()),
            ("127.0.0.1:8442", replicas[1].address.to_string()),
            ("listen 443", format!("listen {}", self.address)),
            (
                "/etc/ssl/certs/mcp.example.com.pem",
                self.certificate.clone(),
            ),
            ("/etc/ssl/private/mcp.example.com.key", self.key.clone()),
        ];
        for (sample, ours) in places.iter().chain(edits) {
            assert!(site.contains(sample), "{sample} is gone from the sample");
            site = site.replace(sample, ours);
        }
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let whole = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site}}}"
        );
        let mut process = Command::new(required("FORGELINE_TEST_NGINX", "an nginx binary"))
            .args([
                "-e",
                "errors",
                "-c",
                &write(&self.folder, "nginx.conf", &whole),
                "-p",
            ])
            .arg(self.folder.path())
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .expect("nginx runs");
        eventually("nginx to listen", async || {
            assert!(process.try_wait().unwrap().is_none(), "nginx exited");
            TcpStream::connect(self.address).await.ok()
        })
        .await;
        self.process = Some(process);
    }
}

/// Below the ports that the system hands out, so that no other socket takes it before it is used, or during a restart.
pub fn unused_address() -> SocketAddr {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + (std::process::id() % 20_000) as u16;
    std::iter::repeat_with(|| first + TRIED.fetch_add(1, SeqCst))
        .take_while(|port| *port < 32_768)
        .map(|port| SocketAddr::from(([127, 0, 0, 1], port)))
        .find(|address| TcpListener::bind(address).is_ok())
        .expect("a free port")
}
