//! The tools, called through the registry.
