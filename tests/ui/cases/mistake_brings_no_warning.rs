mod functions {
    pub(crate) use self::inner::status;

    mod inner {
        pub(crate) async fn status() {}
    }
}

mod expanded {
    forgeline_macros::registry!("mistake_brings_no_warning.toml", "../catalog.json");
}

fn main() {}
