//! What the tests and the demo share.

pub mod forge;
pub mod recordings;
pub mod replay;
