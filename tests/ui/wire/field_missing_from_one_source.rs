include!("../sdk.rs");

#[derive(serde::Deserialize, forgeline_macros::Narrow)]
#[narrow(gocd::Pipeline, gocd::Upstream)]
struct Named {
    name: String,
    #[narrow(only(Pipeline))]
    label: Option<String>,
    locked: Option<bool>,
}
