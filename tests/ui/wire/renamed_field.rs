include!("../sdk.rs");

#[derive(serde::Deserialize, forgeline_macros::Narrow)]
#[narrow(gocd::Pipeline)]
struct Pipeline {
    name: String,
    is_locked: Option<bool>,
    #[serde(default, rename = "labels")]
    label: Option<String>,
}
