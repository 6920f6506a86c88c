forgeline_macros::registry!("schema_that_hosts_reject.toml", "../catalog.json");

fn main() {}
