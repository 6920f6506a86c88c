//! Holds hand-written Rust to the spec: narrow reply types, and paths into raw documents.

mod attributes;
mod fit;
pub mod narrow;
pub mod path;
pub mod readers;
mod types;
