//! Loads the OpenAPI specs and generates the clients.

pub mod overlay;
