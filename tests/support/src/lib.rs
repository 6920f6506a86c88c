//! What the tests and the demo share.

pub mod forge;
pub mod judge;
pub mod matching;
pub mod recordings;
pub mod replay;
