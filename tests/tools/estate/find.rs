use forgeline_test_support::replay::Reply;
use serde_json::{Value, json};

use super::estate;
use crate::harness::assert_holds;

#[tokio::test]
async fn a_variable_that_hides_the_environments_is_named() {
    let answer = estate("admin")
        .call("find_pipelines", json!({ "variable": "db_password" }))
        .await;
    let how = [
        "gets DB_PASSWORD (secure) from the environment store-prod",
        "the pipeline sets DB_PASSWORD (secure), which overrides the environment's",
    ];
    assert_holds(
        &answer,
        json!({ "pipelines": [{ "name": "cart-prod", "how": how }, { "name": "cart-staging" }, { "name": "search-staging" }] }),
    );
}

#[tokio::test]
async fn a_groups_admin_searches_that_group_and_is_told_of_the_rest() {
    let operator = estate("operator");
    let answer = operator
        .call("find_pipelines", json!({ "resource": "linux" }))
        .await;
    assert_holds(
        &answer,
        json!({
            "verdict": "May be incomplete…",
            "pipelines": [{ "name": "cart-prod", "how": ["…of the template store-deploy asks for linux, as #{pool}"] }],
            "unchecked": ["Pipelines in groups that you may not view…", "…(cart-build, cart-load, cart-staging, search-build, search-staging…"],
        }),
    );
    let configs = operator
        .gocd
        .requests()
        .into_iter()
        .filter(|it| it.path.contains("/admin/pipelines/"));
    assert_eq!(configs.count(), 1);
}

#[tokio::test]
async fn of_5000_pipelines_only_those_of_config_repositories_take_a_request_each() {
    let admin = estate("admin");
    let name = |index| format!("p{index:04}");
    let structure = Reply::edited(
        "estate/gocd GET /go/api/internal/pipeline_structure",
        |structure| {
            let outline =
                |index| json!({ "name": name(index), "dependant_pipelines": [], "stages": [] });
            structure["groups"] =
                json!([{ "name": "all", "pipelines": Vec::from_iter((0..5000).map(outline)) }]);
        },
    );
    let in_xml = (150..5000).map(|index| {
        let resource = if index % 1000 == 0 { "docker" } else { "linux" };
        format!(r#"<pipeline name="{}"><stage name="s"><jobs><job name="j"><resources><resource>{resource}</resource></resources></job></jobs></stage></pipeline>"#, name(index))
    });
    let xml = format!(
        "<cruise><pipelines>{}</pipelines></cruise>",
        String::from_iter(in_xml)
    );
    let config = Reply::recorded("estate/gocd GET /go/api/admin/pipelines/search-build");
    (admin
        .gocd
        .always("GET /go/api/internal/pipeline_structure", structure))
    .always(
        "GET /go/api/admin/config.xml",
        Reply::text(200, xml).header("content-type", "text/xml"),
    )
    .always("GET /go/api/admin/pipelines/*", config);

    let pages = admin
        .pages("find_pipelines", json!({ "resource": "docker" }))
        .await;
    assert_holds(
        &pages[0],
        json!({ "verdict": "…Not searched yet: 50 pipelines…", "more": true }),
    );
    let found = pages
        .iter()
        .flat_map(|page| page["pipelines"].as_array().unwrap());
    let mut found = Vec::from_iter(found.map(|it| it["name"].clone()));
    found.sort_by_key(Value::to_string);
    assert_eq!(
        found,
        Vec::from_iter((0..150).chain([1000, 2000, 3000, 4000]).map(name))
    );
    assert_eq!((pages.len(), admin.gocd.requests().len()), (2, 2 * 3 + 150));
}
