forgeline_macros::registry!("any_reply_would_pass.toml", "../catalog.json");

fn main() {}
