include!("../sdk.rs");

#[derive(serde::Deserialize, forgeline_macros::Narrow)]
#[narrow(gocd::Pipeline)]
struct Pipeline {
    pause_info: Pause,
}

#[derive(serde::Deserialize)]
struct Pause {
    paused: bool,
}
