//! Two replicas behind nginx, set up as `packaging/nginx.conf` says.

use std::net::{SocketAddr, TcpListener};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use futures_util::future::join_all;
use reqwest::Certificate;
use serde_json::json;
use tempfile::TempDir;
use tokio::net::TcpStream;
use tokio::process::{Child, Command};

use crate::harness::{
    Answer, Launch, Server, Stub, eventually, http_client, required, tool_call, tool_result,
};

const NAME: &str = "mcp.example.com";
const CALLERS: usize = 16;
const ROUNDS: usize = 3;

struct Nginx {
    url: String,
    http: reqwest::Client,
    _process: Child,
    _folder: TempDir,
}

impl Nginx {
    async fn start(program: &str, replicas: &[Server; 2]) -> Self {
        let folder = TempDir::new().unwrap();
        let write = |name: &str, content: &str| {
            let path = folder.path().join(name);
            std::fs::write(&path, content).unwrap();
            path.display().to_string()
        };
        let pair = rcgen::generate_simple_self_signed([NAME.to_owned()]).unwrap();
        let address = unused_address();
        let mut site = include_str!("../../../packaging/nginx.conf").to_owned();
        for (sample, ours) in [
            ("127.0.0.1:8441", replicas[0].address.to_string()),
            ("127.0.0.1:8442", replicas[1].address.to_string()),
            ("listen 443", format!("listen {address}")),
            (
                "/etc/ssl/certs/mcp.example.com.pem",
                write("certificate", &pair.cert.pem()),
            ),
            (
                "/etc/ssl/private/mcp.example.com.key",
                write("key", &pair.signing_key.serialize_pem()),
            ),
        ] {
            assert!(site.contains(sample), "{sample} is gone from the sample");
            site = site.replace(sample, &ours);
        }
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let whole = format!(
            "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site}}}"
        );
        let mut process = Command::new(program)
            .args(["-e", "errors", "-c", &write("nginx.conf", &whole), "-p"])
            .arg(folder.path())
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .expect("nginx runs");
        eventually("nginx to listen", async || {
            assert!(process.try_wait().unwrap().is_none(), "nginx exited");
            TcpStream::connect(address).await.ok()
        })
        .await;
        let http = http_client()
            .tls_certs_only([Certificate::from_der(pair.cert.der()).unwrap()])
            .resolve(NAME, address);
        Self {
            url: format!("https://{NAME}:{}/mcp", address.port()),
            http: http.build().unwrap(),
            _process: process,
            _folder: folder,
        }
    }

    async fn call_as(&self, user: &str) {
        let call = tool_call("get_pipeline_status", json!({ "name": "build" }));
        let post = self.http.post(&self.url).json(&call);
        let answer = Answer::of(post.bearer_auth(format!("token-{user}"))).await;
        assert_eq!(answer.status, 200, "{answer:?}");
        assert_eq!(tool_result(&answer.result()).unwrap()["paused_by"], user);
    }
}

/// Below the ports that the system hands out, so that no other socket takes it during a restart.
fn unused_address() -> SocketAddr {
    let first = 10_000 + (std::process::id() % 20_000) as u16;
    (first..32_768)
        .map(|port| SocketAddr::from(([127, 0, 0, 1], port)))
        .find(|address| TcpListener::bind(address).is_ok())
        .expect("a free port")
}

#[tokio::test]
#[ignore = "needs FORGELINE_TEST_NGINX"]
async fn restarting_each_in_turn_under_load_loses_no_call() {
    let program = required("FORGELINE_TEST_NGINX", "an nginx binary");
    let gocd = Stub::start();
    let serve = async |address: SocketAddr| {
        let launch = Launch::gocd(&gocd.url).env("ALLOWED_HOSTS", NAME);
        launch.env("LISTEN_ADDR", address.to_string()).serve().await
    };
    let mut replicas = [serve(unused_address()).await, serve(unused_address()).await];
    let nginx = Nginx::start(&program, &replicas).await;

    let done = AtomicBool::new(false);
    let load = join_all((0..CALLERS).map(async |caller| {
        let mut calls = 0;
        while !done.load(SeqCst) {
            nginx.call_as(&format!("user{caller}")).await;
            calls += 1;
        }
        calls
    }));
    let restarts = async {
        let mut served = 0;
        for _ in 0..ROUNDS {
            for replica in &mut replicas {
                eventually("the replica to be busy", async || {
                    (replica.log.lines("tool_call").len() > 2 * CALLERS).then_some(())
                })
                .await;
                replica.stop().await;
                served += replica.log.lines("tool_call").len();
                *replica = serve(replica.address).await;
            }
        }
        done.store(true, SeqCst);
        served
    };
    let (calls, mut served) = tokio::join!(load, restarts);

    for replica in &mut replicas {
        replica.stop().await;
        served += replica.log.lines("tool_call").len();
    }
    assert_eq!(served, calls.iter().sum::<usize>(), "a call ran twice");
}
