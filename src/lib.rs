//! Typed clients for GoCD and Forgejo.
