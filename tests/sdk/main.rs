//! The SDK against recordings and a real forge.

mod forge;
mod recorded;
mod replay;
