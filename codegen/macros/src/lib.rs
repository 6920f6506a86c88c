//! Expands the TOML registry into tools.
