//! An upstream that is scripted byte by byte, for faults that an HTTP server would not commit.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub enum Step {
    Send(Vec<u8>),
    Wait(Duration),
    Until(Arc<Notify>),
    Hang,
    Close,
}

/// The start of a reply that announces `length` bytes.
pub fn head(status: u16, headers: &str, length: usize) -> Step {
    send(format!(
        "HTTP/1.1 {status} X\r\n{headers}content-length: {length}\r\n\r\n"
    ))
}

pub fn send(bytes: impl Into<Vec<u8>>) -> Step {
    Step::Send(bytes.into())
}

pub fn ok(body: &str) -> Vec<Step> {
    vec![head(200, "", body.len()), send(body)]
}

#[derive(Default)]
struct Log {
    connections: usize,
    heads: Vec<String>,
}

pub struct Wire {
    pub port: u16,
    log: Arc<Mutex<Log>>,
    server: JoinHandle<()>,
}

impl Wire {
    /// Gives each bodiless request the next answer, and the last one from then on.
    pub async fn start(answers: Vec<Vec<Step>>) -> Self {
        Self::start_with(answers, None).await
    }

    pub async fn start_with(answers: Vec<Vec<Step>>, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let log = Arc::<Mutex<Log>>::default();
        let shared = log.clone();
        let server = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                shared.lock().unwrap().connections += 1;
                let (answers, log, tls) = (answers.clone(), shared.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => serve(tls.accept(socket).await?, &answers, &log).await,
                        None => serve(socket, &answers, &log).await,
                    }
                });
            }
        });
        Self { port, log, server }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// The line and headers of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.log.lock().unwrap().heads.clone()
    }

    /// Waits until this many have arrived.
    pub async fn has_requests(&self, count: usize) {
        while self.requests().len() < count {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn connections(&self) -> usize {
        self.log.lock().unwrap().connections
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn serve(
    mut socket: impl AsyncRead + AsyncWrite + Unpin,
    answers: &[Vec<Step>],
    log: &Mutex<Log>,
) -> std::io::Result<()> {
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            head.push(socket.read_u8().await?.into());
        }
        let turn = {
            let heads = &mut log.lock().unwrap().heads;
            heads.push(head);
            heads.len().min(answers.len()) - 1
        };
        for step in &answers[turn] {
            match step {
                Step::Send(bytes) => {
                    socket.write_all(bytes).await?;
                    socket.flush().await?;
                }
                Step::Wait(time) => tokio::time::sleep(*time).await,
                Step::Until(gate) => gate.notified().await,
                Step::Hang => std::future::pending().await,
                Step::Close => return Ok(()),
            }
        }
    }
}
