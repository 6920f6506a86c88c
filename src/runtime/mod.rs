//! What the generated clients call: they describe a [`Request`], and a [`Session`] sends it.

mod body;
mod call;
mod exec;
mod false_success;
mod path;
mod request;
mod retry;
mod session;

pub(crate) use body::Download;
pub(crate) use call::{Call, Expect};
pub(crate) use exec::{Finished, SharedReads};
pub(crate) use false_success::is_labelled_html;
pub use request::Upload;
pub(crate) use request::{Body, Part, PathArgument, Request};
pub(crate) use session::Session;

pub(crate) use crate::{ByteStream, Effect, Error, Items, Operation, Paging, Reply, Service};
