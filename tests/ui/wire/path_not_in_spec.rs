include!("../sdk.rs");

use forgeline_macros::{field, key};

pub fn read(document: &serde_json::Value) {
    let _ = field!(document, gocd::Material.url as str);
    let _ = field!(document, gocd::Pipeline.pause_info.pause as bool);
    let _ = field!(document, gocd::Pipeline.locked as str);
    let _ = field!(document, gocd::{Pipeline, Git}.name);
    let _ = key!(gocd::Material.branch);
}
