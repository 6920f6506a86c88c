//! The SDK against recordings and a real forge.

mod replay;
