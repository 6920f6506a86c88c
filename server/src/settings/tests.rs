use std::time::Duration;

use forgeline_registry::Tier;
use tracing::Level;

use super::*;

fn load(file: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> Result<Loaded, String> {
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, file).unwrap();
    let config = [("CONFIG_FILE", saved.path().to_str().unwrap())];
    Settings::load_from(variables.iter().copied().chain(config)).map_err(|error| error.0)
}

fn settings(file: &str, variables: &[(&str, &str)]) -> Settings {
    load(file, variables).unwrap().settings
}

fn refusal(file: &str, variables: &[(&str, &str)]) -> String {
    load(file, variables).err().expect("the start should stop")
}

fn warning(file: &str, variables: &[(&str, &str)]) -> String {
    load(file, variables).unwrap().warnings.join("\n")
}

#[test]
fn defaults_are_those_of_gocd_mcp() {
    let settings = settings("", &[]);
    assert_eq!(settings.mcp_endpoint_path.as_str(), "/mcp");
    assert_eq!(settings.gocd_request_timeout, Duration::from_secs(30));
    assert_eq!(settings.token_cache_ttl, Duration::from_secs(60));
    assert_eq!(settings.toolset, Tier::Full);
    assert_eq!(settings.log_level, Level::INFO);
    assert_eq!((settings.log_file, settings.tls_cert_file), (None, None));
    assert_eq!(settings.client_header_timeout, Duration::from_secs(10));
    assert_eq!(settings.client_idle_timeout, Duration::from_secs(120));
    assert_eq!(settings.shutdown_timeout, Duration::from_secs(15));
}

#[test]
fn only_tls_or_an_address_opens_the_port_to_the_network() {
    for (file, address, is_local_by_default) in [
        ("", "127.0.0.1:8443", true),
        ("tls_cert_file: a\ntls_key_file: b", ":8443", false),
        ("listen_addr: ':8443'", ":8443", false),
    ] {
        let loaded = load(file, &[]).unwrap();
        assert_eq!(loaded.settings.listen_addr.to_string(), address);
        assert_eq!(loaded.is_local_by_default, is_local_by_default);
    }
}

#[test]
fn the_file_beats_the_environment_which_beats_the_default() {
    let loaded = load(
        "toolset: readonly",
        &[("TOOLSET", "actions"), ("LOG_LEVEL", "WARN")],
    )
    .unwrap();
    assert_eq!(
        (loaded.settings.toolset, loaded.settings.log_level),
        (Tier::Readonly, Level::WARN)
    );
    let source = |name: &str| {
        loaded
            .effective
            .iter()
            .find(|row| row.variable == name)
            .unwrap()
            .source
    };
    assert_eq!(
        loaded.warnings,
        ["TOOLSET in the environment is overridden by toolset in the file (ignored)"]
    );
    assert_eq!(warning("toolset: full", &[("TOOLSET", "full")]), "");
    assert_eq!(
        ["TOOLSET", "LOG_LEVEL", "LISTEN_ADDR"].map(source),
        [Source::File, Source::Environment, Source::Default]
    );
}

#[test]
fn empty_variables_and_nulls_are_unset_but_an_empty_string_is_a_value() {
    assert_eq!(settings("", &[("TOOLSET", "")]).toolset, Tier::Full);
    for file in ["toolset:", "toolset: null", "toolset: ~"] {
        assert_eq!(
            settings(file, &[("TOOLSET", "actions")]).toolset,
            Tier::Actions
        );
    }
    assert_eq!(
        settings("log_file: \"\"", &[("LOG_FILE", "app.log")]).log_file,
        None
    );
    assert!(refusal("toolset: \"\"", &[]).contains("toolset in the file"));
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let utf16: Vec<u8> = "\u{feff}toolset: readonly\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for file in [
        b"{\"toolset\": \"readonly\"}".as_slice(),
        b"\xef\xbb\xbftoolset: readonly\r\n",
        b"---\n# a comment\ntoolset:   'readonly '  \n",
        b"toolset: readonly\n---\n",
        b"shared: &shared {toolset: readonly, other: .inf}\n<<: *shared\n",
        &utf16,
    ] {
        assert_eq!(load(file, &[]).unwrap().settings.toolset, Tier::Readonly);
    }
    assert_eq!(settings("# nothing yet\n", &[]).toolset, Tier::Full);
}

#[test]
fn a_repeated_key_a_missing_file_and_bad_yaml_stop_the_start() {
    assert!(refusal("toolset: full\ntoolset: readonly", &[]).contains("toolset"));
    assert!(refusal("TOOLSET=readonly", &[]).contains("`key: value`"));
    assert!(refusal("a: 1\n b: [", &[]).contains("line 2"));
    let missing = Settings::load_from([("CONFIG_FILE", "no-such-file.yaml")])
        .err()
        .unwrap();
    assert!(missing.0.contains("no-such-file.yaml"));
}

#[test]
fn a_setting_out_of_place_stops_the_start_only_if_ignoring_it_widens_access() {
    assert!(refusal("server:\n  toolset: readonly", &[]).contains("under \"server\""));
    assert!(refusal("log_level: warn\n---\ntoolset: readonly", &[]).contains("after a `---`"));
    let harmless = "toolset: readonly\n---\ntoolset: full";
    assert!(warning(harmless, &[]).contains("no effect"));
    assert_eq!(settings(harmless, &[]).toolset, Tier::Readonly);
}

#[test]
fn no_near_miss_loses_a_limit() {
    assert!(refusal("", &[("FORGELINE_TOOLSET", "readonly")]).contains("did you mean TOOLSET"));
    assert!(refusal("policies: [\"pipeline:a=readonly\"]", &[]).contains("\"policy\""));
    assert!(refusal("tools: []", &[]).contains("empty list"));
    assert!(refusal("oauth_client_hosts: []", &[]).contains("allow every host"));
    for (name, value, meant) in [
        ("GOCD_MCP_TOOLSET", "readonly", "TOOLSET"),
        ("MCP_TOOLSET", "readonly", "TOOLSET"),
        ("LISTEN_ADDRESS", "127.0.0.1:1", "LISTEN_ADDR"),
        ("TOOLS", " , ", "empty list"),
    ] {
        assert!(refusal("", &[(name, value)]).contains(meant), "{name}");
    }
    assert!(refusal("log_level:\n  toolset: readonly", &[]).contains("under"));
    assert!(refusal("tls:\n  cert_file: a", &[]).contains("\"tls_cert_file\""));
    assert!(refusal("policy:\n  - pipeline: a=readonly", &[]).contains("drop the space"));
    assert!(warning("toolset:", &[]).contains("no value"));
    let lost = |name| Settings::load_from([(name, "forgeline.yaml")]);
    assert!(lost("FORGELINE_CONFIG").is_err());
    assert!(lost("config_file").unwrap().warnings[0].contains("CONFIG_FILE"));
    let others = [
        ("GOCD_TLS_CERT_FILE", "agent.pem"),
        ("FORGELINE_URL", "https://a.test"),
        ("FORGELINE_API_TOKEN", "x"),
    ];
    assert_eq!(warning("", &others), "");
}

#[test]
fn a_variable_that_asks_for_a_limit_in_other_words_stops_the_start() {
    for (name, value, meant) in [
        ("POLCY", "pipeline:prod-*=readonly", "POLICY"),
        ("POLCY", "prod-*=read-only", "POLICY"),
        ("POLICY_RULES", "group:a=actions", "POLICY"),
        ("TOOLSETS", "read-only", "TOOLSET"),
        ("TIER", "readonly", "TOOLSET"),
        ("READ_ONLY", "1", "TOOLSET"),
        ("MCP_READ_ONLY", "true", "TOOLSET"),
        ("FORGELINE_READ_ONLY", "true", "TOOLSET"),
        ("FORGELINE_MODE", "ro", "TOOLSET"),
        ("FORGELINE_TOOLSET", "viewer", "TOOLSET"),
        ("FORGELINE_ALLOW_WRITES", "false", "TOOLSET"),
        ("GOCD_MCP_DISABLE_WRITES", "yes", "TOOLSET"),
        ("TOLS", "whoami", "TOOLS"),
        ("ENABLED_TOOLS", "whoami", "TOOLS"),
        ("CONFIRM_DESTRUCTIVE_TOOLS", "true", "CONFIRM_DESTRUCTIVE"),
        ("FORGELINE_CONFIRM", "true", "CONFIRM_DESTRUCTIVE"),
        ("FORGELINE_TLS_CERT", "a.pem", "TLS_CERT_FILE"),
    ] {
        let message = refusal("", &[(name, value)]);
        assert!(message.contains(&format!("mean {meant}?")), "{message}");
    }
    let pair = refusal("", &[("TLS_CERT", "a.pem"), ("TLS_KEY", "b.pem")]);
    assert!(pair.contains("TLS_CERT_FILE") && pair.contains("TLS_KEY_FILE"));
}

#[test]
fn other_programs_variables_stop_nothing() {
    let others = [
        ("POLICY_FILE", "/etc/opa/policy.rego"),
        ("POLICE", "999"),
        ("TIER", "frontend"),
        ("MODE", "readonly"),
        ("TOOLSETS", "repos,issues"),
        ("POOLS", "4"),
        ("GITHUB_READ_ONLY", "1"),
        ("DRY_RUN", "true"),
        ("TLS_CERT", "ca.pem"),
        ("SSL_CERT_FILE", "ca.pem"),
        ("SSL_KEY", "a.pem"),
        ("FORGELINE_PORT", "tcp://10.0.0.1:8443"),
        ("FORGELINE_READONLY_SERVICE_HOST", "10.0.0.1"),
        ("FORGELINE_SERVICE_PORT_HTTPS", "443"),
        ("GOCD_MCP_PORT_8443_TCP_ADDR", "10.0.0.1"),
        ("FORGELINE_REFRESH", "1"),
        ("FORGEJO_URL", "https://a.test"),
    ];
    assert_eq!(warning("", &others), "");
    assert_eq!(warning("toolset: full", &[("READ_ONLY", "true")]), "");
}

#[test]
fn a_key_that_asks_for_a_limit_in_other_words_or_places_stops_the_start() {
    for (file, part) in [
        ("read_only: true", "mean \"toolset\""),
        ("tier: readonly", "mean \"toolset\""),
        ("allow_writes: false", "mean \"toolset\""),
        ("a:\n  b:\n    toolset: readonly", "under \"b\""),
        ("servers:\n  - toolset: readonly", "under \"servers\""),
        ("mcp:\n  Toolset: read-only", "under \"mcp\""),
        ("mcp:\n  readOnly: true", "under \"mcp\""),
        ("log_level: warn\n---\ntier: actions", "after a `---`"),
        ("rules: ['pipeline:a=readonly']", "mean \"policy\""),
        ("polcy:\n  - pipeline: a=readonly", "mean \"policy\""),
        ("disabled_tools: [delete_pipeline]", "mean \"tools\""),
        ("require_confirmation: yes", "mean \"confirm_destructive\""),
        ("tls: true", "mean \"tls_cert_file\""),
        ("ssl:\n  key: a.pem", "mean \"tls_key_file\""),
    ] {
        let message = refusal(file, &[]);
        assert!(message.contains(part), "{file}: {message}");
    }
    for harmless in [
        "read_only: false",
        "tls: false",
        "read_only: true\ntoolset: readonly",
        "owner: {tier: gold, pool: linux}",
        "write_timeout: 0",
        "gocd_headers: {X-Access: readonly}",
    ] {
        assert!(load(harmless, &[]).is_ok(), "{harmless}");
    }
}

#[test]
fn a_value_that_would_break_the_server_is_passed_over() {
    let loaded = load("metrics_path: /mcp\nmax_answer_chars: 10", &[]).unwrap();
    assert_eq!(loaded.settings.metrics_path, None);
    assert_eq!(loaded.settings.max_answer_chars, AnswerChars(30_000));
    assert_eq!(loaded.warnings.len(), 2);
    assert!(refusal("mcp_endpoint_path: /healthz", &[]).contains("another use"));
    let page = [("ACCOUNT_DATABASE_URL", "sqlite://a.db")];
    assert_eq!(settings("metrics_path: /account", &page).metrics_path, None);
    assert!(warning("toolset: readonly\ntools: delete_pipeline", &[]).contains("names no tool"));
}

#[test]
fn text_that_looks_like_yaml_is_kept_or_asks_for_quotes() {
    let Headers(headers) = settings("gocd_headers: {X-Key: 007}", &[]).gocd_headers;
    assert_eq!(headers[0].1, "007");
    assert!(refusal("log_file: 1.10", &[]).contains("in quotes"));
    assert!(refusal("tools: *", &[]).contains("in quotes"));
}

#[test]
fn a_duration_without_a_unit_stops_only_in_the_file() {
    assert!(refusal("token_cache_ttl: 30", &[]).contains("did you mean \"30s\""));
    let loaded = load("", &[("TOKEN_CACHE_TTL", "30")]).unwrap();
    assert_eq!(loaded.settings.token_cache_ttl, Duration::from_secs(60));
    assert!(loaded.warnings[0].contains("TOKEN_CACHE_TTL in the environment"));
    assert_eq!(
        settings("token_cache_ttl: 0", &[]).token_cache_ttl,
        Duration::ZERO
    );
}

#[test]
fn an_unknown_log_level_means_info() {
    let loaded = load("", &[("LOG_LEVEL", "warning")]).unwrap();
    assert_eq!(loaded.settings.log_level, Level::INFO);
    assert!(loaded.warnings[0].contains("LOG_LEVEL"));
    assert_eq!(
        settings("log_level: loud", &[("LOG_LEVEL", "")]).log_level,
        Level::INFO
    );
}

#[test]
fn bad_values_are_all_named_with_the_nearest_right_one() {
    let variables = [
        ("TOOLSET", "READONLY"),
        ("LISTEN_ADDR", "8443"),
        ("MCP_ENDPOINT_PATH", "mcp"),
    ];
    let message = refusal("tls_cert_file: cert.pem", &variables);
    for part in [
        "did you mean \"readonly\"",
        "did you mean \":8443\"",
        "did you mean \"/mcp\"",
        "both or neither",
    ] {
        assert!(message.contains(part), "{part} is not in: {message}");
    }
}

#[test]
fn a_misspelt_name_stops_the_start_only_if_ignoring_it_widens_access() {
    assert!(refusal("Toolset: readonly", &[]).contains("did you mean \"toolset\""));
    assert!(refusal("listen-address: 127.0.0.1:1", &[]).contains("did you mean \"listen_addr\""));
    assert!(refusal("", &[("TOOL_SET", "readonly")]).contains("did you mean TOOLSET"));

    assert!(warning("Toolset: full", &[]).contains("did you mean \"toolset\""));
    assert!(warning("Toolset: readonly", &[("TOOLSET", "readonly")]).contains("Toolset"));
    assert!(warning("log_levle: debug", &[]).contains("did you mean \"log_level\""));
    assert!(warning("owner: {team: [ci]}", &[]).contains("\"owner\" in the file is not a setting"));
    assert_eq!(
        warning(
            "",
            &[("TOOLSETS", "/opt/gcc"), ("TOOL", "*"), ("PATH", "/bin")]
        ),
        ""
    );
}

#[test]
fn listen_addresses_take_names_and_ipv6() {
    for (text, host) in [
        (":1", None),
        ("localhost:1", Some("localhost")),
        ("[::1]:1", Some("::1")),
        ("[fe80::1%eth0]:1", Some("fe80::1%eth0")),
    ] {
        let address = settings("", &[("LISTEN_ADDR", text)]).listen_addr;
        assert_eq!(
            (address.host.as_deref(), address.port, address.to_string()),
            (host, 1, text.to_owned())
        );
    }
    for text in [
        "::1:1",
        "localhost",
        "http://localhost:1",
        ":65536",
        "[a b]:1",
        "[::x]:1",
        "[[::1]]:1",
        "[a:1",
    ] {
        assert!(refusal("", &[("LISTEN_ADDR", text)]).contains("host:port"));
    }
}

#[test]
fn lists_and_headers_may_be_yaml_or_text() {
    let from_file = settings(
        "allowed_hosts: [a.test, 'b.test:1']\ngocd_headers: {X-Groups: 'a, b'}",
        &[],
    );
    let from_text = settings(
        "",
        &[
            ("ALLOWED_HOSTS", "a.test, b.test:1"),
            ("GOCD_HEADERS", "X-A: 1, X-B: 2"),
        ],
    );
    assert_eq!(from_file.allowed_hosts.len(), 2);
    assert_eq!(from_file.allowed_hosts, from_text.allowed_hosts);
    assert_eq!(from_file.gocd_headers.0[0].1, "a, b");
    assert_eq!(from_text.gocd_headers.0[1].0, "x-b");
    assert!(refusal("toolset: [readonly]", &[]).contains("single value"));
    assert!(refusal("allowed_hosts: https://a.test", &[]).contains("not a host"));
    assert!(warning("gocd_headers: {Authorization: x}", &[]).contains("caller's own token"));
}

#[test]
fn sizes_take_units() {
    for (text, bytes) in [("123", 123), ("2 KiB", 2048), ("3mb", 3_000_000)] {
        assert_eq!(
            settings("", &[("MAX_REQUEST_BYTES", text)]).max_request_bytes,
            ByteSize(bytes)
        );
    }
    for text in ["0", "-1", "1.5MiB", "99999999999999999GiB", "MiB"] {
        assert!(warning("", &[("MAX_REQUEST_BYTES", text)]).contains("not a size"));
    }
}

#[test]
fn secrets_are_in_no_value_warning_or_error() {
    for (key, value) in [
        ("gocd_base_url", "https://bob:MARKER@gocd.test/ci/"),
        ("gocd_base_url", "https://MARKER@gocd.test"),
        ("gocd_base_url", "https://bob:1/MARKER@gocd.test"),
        ("gocd_base_url", "bob:MARKER@gocd.test"),
        ("gocd_base_url", "https://gocd.test?token=MARKER"),
        ("gocd_base_ulr", "https://bob:MARKER@gocd.test"),
        ("gocd_base_url", "[https://bob:MARKER@gocd.test"),
        (
            "account_database_url",
            "postgres://bob:MARKER@db.test/a?password=MARKER",
        ),
        ("account_database_url", "postgres://bob:1/MARKER@db.test/a"),
        ("account_database_url", "postgres://bob:/MARKER?@db.test/a"),
        ("account_database_url", "mysql://bob:MARKER@db.test/a"),
        ("gocd_headers", "'X-Key: MARKER'"),
        ("gocd_headers", "X-Key=MARKER"),
        ("confirmation_key", "MARKER"),
        ("confirmation_key", "MARKER-MARKER-MARKER-MARKER-MARKER"),
        ("gocd_token", "MARKER"),
    ] {
        let printed = match load(format!("{key}: {value}"), &[]) {
            Ok(loaded) => format!("{:?} {:?}", loaded.effective, loaded.warnings),
            Err(error) => error,
        };
        assert!(!printed.contains("MARKER"), "{printed}");
    }
}
