include!("../sdk.rs");

#[derive(serde::Deserialize, forgeline_macros::Narrow)]
#[narrow(gocd::Pipeline)]
struct Pipeline {
    name: i64,
    locked: Vec<bool>,
    label: String,
    pause_info: serde_json::Value,
}
