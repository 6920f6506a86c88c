use forgeline_registry::TOOLS;
use serde_json::json;

use super::incidents;

#[tokio::test]
async fn a_prompt_names_its_pipeline_and_only_tools_that_it_needs() {
    let world = incidents();
    for name in ["triage", "release_check"] {
        let arguments = serde_json::from_value(json!({ "name": "shop-prod", "counter": "2" }));
        let filled = (world.registry).prompt(&world.caller, name, arguments.unwrap());
        let (prompt, text) = filled.unwrap();
        assert!(text.contains("shop-prod (run: 2;"), "{text}");
        for tool in TOOLS {
            assert_eq!(text.contains(tool.name), prompt.tools.contains(&tool.name));
        }
        let names = world
            .registry
            .complete(&world.caller, name, "name", "shop-p");
        assert_eq!(names.await.unwrap(), ["shop-prod"]);
    }
}
