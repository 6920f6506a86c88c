forgeline_macros::registry!("write_without_audit_or_target.toml", "../catalog.json");

fn main() {}
