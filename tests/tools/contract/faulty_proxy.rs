//! A proxy for both services that fails one request, and repeats what it first saw for the others.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
    task::JoinHandle,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Status(u16),
    /// A gateway's 504, which takes no waiting.
    Timeout,
    /// A gateway's own 404 page.
    NoRoute,
    /// The connection ends in the middle of the reply.
    CutBody,
}

impl Fault {
    fn in_place_of(self, mut reply: Vec<u8>) -> Vec<u8> {
        let (status, kind, body) = match self {
            Self::Status(status) => (status, "application/json", r#"{"message":"A fault."}"#),
            Self::Timeout => (504, "text/html", "<html>Gateway Time-out</html>"),
            Self::NoRoute => (404, "text/html", "<html>Not Found</html>"),
            Self::CutBody => {
                let head = reply.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4;
                reply.truncate((head + reply.len() - 1) / 2);
                return reply;
            }
        };
        let length = body.len();
        format!("HTTP/1.1 {status} Fault\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}").into()
    }
}

/// A method and a target, and how many such requests came before.
pub type Turn = (String, usize);

/// The replies that a call got, as they came over the wire.
pub type Tape = BTreeMap<Turn, Vec<u8>>;

#[derive(Default)]
struct State {
    seen: Tape,
    turns: BTreeMap<String, usize>,
}

struct Plan {
    /// The addresses of GoCD and the forge, for what `tape` lacks.
    upstreams: [String; 2],
    tape: Arc<Tape>,
    fault: Option<(Turn, Fault)>,
    state: Mutex<State>,
}

pub struct FaultyProxy {
    pub url: String,
    plan: Arc<Plan>,
    task: JoinHandle<()>,
}

impl FaultyProxy {
    pub async fn start(
        upstreams: [String; 2],
        tape: Arc<Tape>,
        fault: Option<(Turn, Fault)>,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let plan = Arc::new(Plan {
            upstreams,
            tape,
            fault,
            state: Mutex::default(),
        });
        let shared = plan.clone();
        let task = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(shared.clone().serve(socket));
            }
        });
        Self { url, plan, task }
    }

    pub fn take_seen(&self) -> Tape {
        std::mem::take(&mut self.plan.state.lock().unwrap().seen)
    }
}

impl Drop for FaultyProxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Plan {
    /// One request for each connection.
    async fn serve(self: Arc<Self>, socket: TcpStream) -> Option<()> {
        let mut socket = BufReader::new(socket);
        let (line, request) = read_request(&mut socket).await?;
        let turn = {
            let mut state = self.state.lock().unwrap();
            let count = state.turns.entry(line.clone()).or_default();
            (line, std::mem::replace(count, *count + 1))
        };
        // A read that is made more often than on the tape goes on getting its last reply.
        let taped = self.tape.range((turn.0.clone(), 0)..=turn.clone()).last();
        let mut reply = match taped {
            Some((_, reply)) => reply.clone(),
            None => self.forward(&turn.0, &request).await?,
        };
        if let Some((_, fault)) = self.fault.as_ref().filter(|(struck, _)| *struck == turn) {
            reply = fault.in_place_of(reply);
        }
        self.state.lock().unwrap().seen.insert(turn, reply.clone());
        socket.write_all(&reply).await.ok()
    }

    async fn forward(&self, line: &str, request: &[u8]) -> Option<Vec<u8>> {
        let url = &self.upstreams[usize::from(!line.contains(" /go/"))];
        let mut upstream = TcpStream::connect(url.strip_prefix("http://")?)
            .await
            .ok()?;
        upstream.write_all(request).await.ok()?;
        let mut reply = Vec::new();
        upstream.read_to_end(&mut reply).await.ok()?;
        Some(reply)
    }
}

/// The method and target, and the whole request, now asking to close the connection.
async fn read_request(socket: &mut BufReader<TcpStream>) -> Option<(String, Vec<u8>)> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        socket
            .read_line(&mut head)
            .await
            .ok()
            .filter(|read| *read > 0)?;
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await.ok()?;
    let line = head.split_once(" HTTP/")?.0.to_owned();
    let head = head.replacen("\r\n", "\r\nconnection: close\r\n", 1);
    Some((line, [head.into_bytes(), body].concat()))
}
