mod functions {
    pub(crate) use self::inner::status;

    mod inner {
        pub(crate) async fn status() {}
    }
}

mod expanded {
    forgeline_macros::registry!("mistaken_set.toml", "../catalog.json");
}

fn main() {}
