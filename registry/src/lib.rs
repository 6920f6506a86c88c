//! The tools, and what surrounds every call.
