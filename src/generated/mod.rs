//! What generated code calls, between a builder and the runtime and inside its types.

// Which of these are used depends on the spec and on the enabled services.
#![allow(dead_code, unused_imports, unused_macros)]

mod call;
mod choices;
mod nulls;

pub use call::Sending;
pub(crate) use call::{Call, Place, counter, unset};
pub(crate) use choices::{deserialize_by_tag, from_tagged, open_enum, read_tagged};
pub(crate) use nulls::without_nulls;
