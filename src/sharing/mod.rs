//! What calls with one token share: a request that has yet to leave, and a value that the server confirms.

mod cache;
mod decoder;
mod join;

use ring::digest::{Context, SHA256};

pub(crate) use cache::Cache;
pub use decoder::Shared;
pub(crate) use decoder::{Decoded, Decoder};
pub(crate) use join::Lanes;

/// A digest of a read's address, headers and decoder. The token is among the headers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key([u8; 32], Option<std::any::TypeId>);

impl Key {
    pub(crate) fn of(request: &reqwest::Request, decoder: Option<&Decoder>) -> Self {
        let mut digest = Context::new(&SHA256);
        digest.update(request.url().as_str().as_bytes());
        // No address, name or value holds a line break.
        for (name, value) in request.headers() {
            for part in [name.as_str().as_bytes(), value.as_bytes()] {
                digest.update(b"\n");
                digest.update(part);
            }
        }
        let mut bytes = [0; 32];
        bytes.copy_from_slice(digest.finish().as_ref());
        Self(bytes, decoder.map(|decoder| decoder.id))
    }
}
