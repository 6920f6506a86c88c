//! The real binary, driven as its users drive it.

mod account;
// Public, so that a helper which only some tests need is not dead code.
pub mod harness;
mod server;

mod confirmation;
mod doctor;
mod forge;
mod live;
mod shell;
