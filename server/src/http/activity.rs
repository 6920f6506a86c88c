//! Tracks what a connection is waiting for. hyper has one timer for both slow headers and idleness; we need two.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub(super) struct Activity(Mutex<State>);

struct State {
    requests: usize,
    /// HTTP/2 sends pings and settings between requests, so its bytes do not show that a request has begun.
    multiplexed: bool,
    waiting: Waiting,
    since: Instant,
}

/// What a connection with no request in progress is waiting for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiting {
    RestOfHeaders,
    NextRequest,
}

/// Marks a request as in progress until it is dropped.
pub(super) struct Busy(Arc<Activity>);

impl Activity {
    pub fn new() -> Arc<Self> {
        let state = State {
            requests: 0,
            multiplexed: false,
            waiting: Waiting::RestOfHeaders,
            since: Instant::now(),
        };
        Arc::new(Self(Mutex::new(state)))
    }

    pub fn begin_request(self: &Arc<Self>, multiplexed: bool) -> Busy {
        let mut state = self.lock();
        state.requests += 1;
        state.multiplexed = multiplexed;
        Busy(Arc::clone(self))
    }

    /// `None` while a request is in progress.
    pub fn waiting(&self) -> Option<(Waiting, Duration)> {
        let state = self.lock();
        (state.requests == 0).then(|| (state.waiting, state.since.elapsed()))
    }

    fn bytes_arrived(&self) {
        let mut state = self.lock();
        if state.waiting == Waiting::NextRequest && !state.multiplexed {
            state.waiting = Waiting::RestOfHeaders;
            state.since = Instant::now();
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.requests -= 1;
        state.waiting = Waiting::NextRequest;
        state.since = Instant::now();
    }
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send {}

impl<T: AsyncRead + AsyncWrite + Send> Stream for T {}

/// A stream that reports its reads.
pub(super) struct Watched {
    pub stream: Pin<Box<dyn Stream>>,
    pub activity: Arc<Activity>,
}

impl AsyncRead for Watched {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let read = self.stream.as_mut().poll_read(cx, buffer);
        if read.is_ready() {
            self.activity.bytes_arrived();
        }
        read
    }
}

impl AsyncWrite for Watched {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.stream.as_mut().poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.stream.as_mut().poll_shutdown(cx)
    }
}
