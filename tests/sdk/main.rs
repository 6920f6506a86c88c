//! The SDK against recordings and a real forge.

mod forge;
mod generated;
mod recorded;
mod replay;
mod runtime;
