//! Downloads of any size, in constant memory.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{Content, Received};
use crate::Error;

/// The longest line that [`ByteStream::lines`] gives in one piece.
const LONGEST_LINE: usize = 1 << 20;

/// A body as it arrives. One that breaks off ends with an error, so it never passes for whole.
pub struct ByteStream(BoxStream<'static, Result<Bytes, Error>>);

impl ByteStream {
    pub(super) fn new(received: Received) -> Self {
        let chunks = stream::try_unfold(received, |mut received| async {
            let chunk = received.next_chunk().await?;
            Ok(chunk.map(|chunk| (chunk, received)))
        });
        Self(chunks.fuse().boxed())
    }

    /// Copies the body to `writer`, such as a file, and gives its length.
    pub async fn copy_to(mut self, writer: &mut (impl AsyncWrite + Unpin)) -> std::io::Result<u64> {
        let mut length = 0;
        while let Some(chunk) = self.try_next().await.map_err(std::io::Error::other)? {
            writer.write_all(&chunk).await?;
            length += chunk.len() as u64;
        }
        writer.flush().await?;
        Ok(length)
    }

    /// The body's lines, without their ends, and with U+FFFD for what is not UTF-8.
    ///
    /// A line of over 1 MiB comes in several pieces.
    pub fn lines(self) -> BoxStream<'static, Result<String, Error>> {
        stream::try_unfold(
            (self, Bytes::new()),
            |(mut chunks, mut unread)| async move {
                let line = chunks.next_line(&mut unread).await?;
                let line = line.map(|line| String::from_utf8_lossy(&line).into_owned());
                Ok(line.map(|line| (line, (chunks, unread))))
            },
        )
        .boxed()
    }

    async fn next_line(&mut self, unread: &mut Bytes) -> Result<Option<Vec<u8>>, Error> {
        let mut line = Vec::new();
        loop {
            if let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                line.extend_from_slice(&unread.split_to(end));
                unread.advance(1);
                line.pop_if(|last| *last == b'\r');
                return Ok(Some(line));
            }
            if line.len() >= LONGEST_LINE && !unread.is_empty() {
                // Cut between characters: up to three bytes continue the last one.
                let rest = unread
                    .iter()
                    .take(3)
                    .take_while(|&&byte| byte & 0xC0 == 0x80)
                    .count();
                line.extend_from_slice(&unread.split_to(rest));
                return Ok(Some(line));
            }
            line.extend_from_slice(&std::mem::take(unread));
            match self.try_next().await? {
                Some(chunk) => *unread = chunk,
                None => return Ok((!line.is_empty()).then_some(line)),
            }
        }
    }
}

impl Stream for ByteStream {
    type Item = Result<Bytes, Error>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(context)
    }
}

impl fmt::Debug for ByteStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("ByteStream").finish_non_exhaustive()
    }
}

impl Received {
    async fn next_chunk(&mut self) -> Result<Option<Bytes>, Error> {
        self.check_download_is_ready()?;
        match &mut self.content {
            Content::Finished(_) => Ok(Some(self.whole(None).await?).filter(|it| !it.is_empty())),
            Content::Pending(download) => {
                self.call.restart_clock();
                self.call.within(download.response.chunk()).await
            }
        }
    }
}
