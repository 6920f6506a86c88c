forgeline_macros::registry!("mistaken_document.toml", "../catalog.json");

fn main() {}
