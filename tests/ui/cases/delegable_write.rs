forgeline_macros::registry!("delegable_write.toml", "../catalog.json");

fn main() {}
