//! Mistakes that the build refuses, in the registry and in the Rust that reads replies.
//! `TRYBUILD=overwrite` rewrites the messages.

#[test]
fn each_mistake_is_refused_with_its_file_line_and_fix() {
    let catalog = std::fs::canonicalize("../../tests/ui/types.json").unwrap();
    // SAFETY: this is the binary's only test, so no other thread reads the environment.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("FORGELINE_CATALOG", catalog);
    }
    let cases = trybuild::TestCases::new();
    cases.compile_fail("../../tests/ui/cases/*.rs");
    cases.compile_fail("../../tests/ui/wire/*.rs");
}
