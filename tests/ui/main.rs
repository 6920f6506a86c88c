//! Mistakes in the registry that the build refuses. `TRYBUILD=overwrite` rewrites the messages.

#[test]
fn each_mistake_is_refused_with_its_file_line_and_fix() {
    trybuild::TestCases::new().compile_fail("../../tests/ui/cases/*.rs");
}
