//! The code that reads replies. The build refuses any way of reading that the spec does not check.

forgeline_macros::readers!(
    [
        "functions",
        "../delivery/src/read",
        "directory.rs",
        "document.rs",
        "answer/secrets.rs",
        "answer/restore.rs",
        "../tools"
    ],
    // These pass on a caller's document, which must arrive as it was given.
    documents = [
        "create_pipeline_config",
        "update_pipeline_config",
        "update_agent"
    ],
);

/// Whether a tool may read a field of this name. False only if no entry or function has the name.
pub fn may_read(field: &str) -> bool {
    // The SDK's types spell `_links` as `links`, `type` as `type_` and `baseUrl` as `base_url`.
    let plain = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    let field = plain(field);
    WORDS.iter().any(|word| plain(word) == field)
}
