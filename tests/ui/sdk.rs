// Stands for the SDK, which would take minutes to compile again: its own trait, and the types of
// `types.json`.

extern crate self as forgeline_sdk;

include!("../../src/narrow.rs");

pub mod gocd {
    pub mod types {
        pub struct Pipeline;
        pub struct PauseInfo;
        pub struct Material;
        pub struct Upstream;
    }
}

fn main() {}
