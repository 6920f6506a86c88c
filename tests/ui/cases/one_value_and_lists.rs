forgeline_macros::registry!("one_value_and_lists.toml", "../catalog.json");

fn main() {}
