impl Narrow<types::Pipeline> for Pipeline {}

async fn refused() {
    let pipeline: Pipeline = reply.narrow().await?;
    let pipeline: Pipeline = serde_json::from_value(reply.json().await?)?;
    let name = config["name"].as_str();
    let name = config.get("name");
    let id = config.pointer("/origin/id");
    gocd.pause_pipeline_raw().body(body);
}

async fn accepted() {
    // As in config["name"].
    let names = vec!["name"];
    arguments["name"] = name.into();
    let range = reply.headers().get("content-range");
    gocd.update_config_raw().body(config);
}
