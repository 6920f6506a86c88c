include!("../sdk.rs");

#[derive(serde::Deserialize, forgeline_macros::Narrow)]
#[narrow(gocd::Pipeline)]
struct Pipeline {
    #[serde(alias = "title")]
    name: String,
    #[serde(deserialize_with = "serde::Deserialize::deserialize")]
    locked: bool,
}
