use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

/// Split, so that no scanner takes this file for a leak.
fn token(prefix: &str, length: usize) -> String {
    format!("{prefix}{}", &"A1B2C3D4E5".repeat(9)[..length])
}

#[test]
fn a_value_whose_name_says_secret_goes_and_all_else_stays() {
    for form in [
        "pr|10:00:00.000 [go] setting environment variable 'DB_PASSWORD' to value '§'",
        "[go] overriding environment variable 'npmToken' with value '§'\r\nnext",
        "+ PGPASSWORD=§ psql -h db",
        "export STRIPE_KEY=\"§\"; make",
        "DB_PASS_2=§",
        "sh -c \"deploy --api-key § --region eu\"",
        "mvn -Dsonar.token=§ verify",
        "//registry.test/:_authToken=§",
        "Server=db;Password=§;Port=5",
        "GET /v1/users?access_token=§&page=2",
        r#"{"client_secret":"§","id":7}"#,
        r#""sh -c 'login --password \"§\"'""#,
        r#"{"name": "SECRET_KEY_BASE", "value": "§"}"#,
        r#"<property name="env.DB_PASSWORD" value="§"/>"#,
        "<password>§</password>",
        "  password: §\n  user: bob",
        "aws_secret_access_key = §",
        "curl -H 'X-Forgejo-Token: §' https://git.test",
        "curl -H \"Authorization: Bearer §\" https://git.test",
        "> authorization: token §",
        "curl -sS -u bob:§ https://git.test",
    ] {
        let (text, shown) = (form.replace('§', "hunter2-hunter"), form.replace('§', MASK));
        assert_eq!(masked(&text), shown);
        let found = secrets_in(&shown);
        assert_eq!(found.len(), 1, "the mask is found again in {shown}");
    }
    assert_eq!(masked("PASSWORD='two words' x"), "PASSWORD='******' x");
}

#[test]
fn a_well_known_token_keeps_only_its_prefix() {
    for (prefix, length) in [
        ("ghp_", 36),
        ("github_pat_", 82),
        ("glpat-", 20),
        ("xoxb-", 40),
        ("AKIA", 16),
        ("AIza", 35),
        ("fl_ro_", 43),
        ("fl_session_", 43),
        ("fl_at_", 43),
        ("fl_rt_", 43),
        ("fl_code_", 43),
        ("fl_cs_", 43),
        ("Bearer ", 40),
    ] {
        let text = format!("rejected {}.", token(prefix, length));
        assert!(masked(&text).starts_with(&format!("rejected {prefix}{MASK}")));
        assert!(!masked(&text).contains("A1"), "{text}");
    }
    let signed = [token("eyJ", 20), token("eyJ", 30), token("", 43)].join(".");
    assert_eq!(masked(&signed), "eyJ******");
}

#[test]
fn hashes_errors_and_code_are_not_even_copied() {
    for text in [
        "HEAD is now at 0123456789abcdef0123456789abcdef01234567",
        "SyntaxError: Unexpected token: '}'",
        "error: --token is required",
        "deploy.sh: line 3: GITHUB_TOKEN: unbound variable",
        "Access denied for user 'root'@'db' (using password: YES)",
        "FATAL: password authentication failed for user \"app\"",
        "src/token.rs:12:5: error",
        "tests/test_auth.py::test_token FAILED",
        "PASS: test_login",
        "Number of tries to enter a password: 3",
        "Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a",
        "TokenTest.expires: timeout",
        "PWD=/build CACHE_KEY=v2 TOKEN_FILE=/run/t USE_AUTH=true",
        "PASSWORD=$DB_PASSWORD TOKEN=#{token} KEY_PASSWORD={{SECRET:[vault][db]}}",
        "[go] setting environment variable 'API_KEY' to value '********'",
        "connect(user=user, password=self.password, token=fetch())",
        "    password: String,",
        "if token == other or token = next_one",
        "\"encrypted_password\": \"[secret 1a2b3c4d5e6f]\"",
        "expected -----BEGIN PRIVATE KEY-----\nbuild failed",
    ] {
        assert!(matches!(masked(text), Cow::Borrowed(_)), "{}", masked(text));
    }
}

#[test]
fn a_private_key_goes_however_it_is_printed() {
    let [begin, end] = ["BEGIN", "END"].map(|it| format!("-----{it} RSA PRIVATE KEY-----"));
    let lines = [&begin, &token("", 64), &token("", 64), "A1B2C3==", &end];
    for separator in ["\n", "\r\n", "\n&1|10:00:00.000 ", "\n+", "\\n", " "] {
        let text = lines.join(separator) + "\ndone";
        let shown = masked(&text);
        assert!(!shown.contains("A1"), "{shown}");
        assert!(shown.ends_with(&format!("{end}\ndone")), "{shown}");
        assert_eq!(shown.lines().count(), text.lines().count());
    }
}

#[test]
fn a_variable_s_value_is_masked_wherever_the_log_repeats_it() {
    let mut mask = LogMask::default();
    let shown = [
        "pr|10:00:00.000 [go] setting environment variable 'REGION' to value 'eu-west'",
        "pr|10:00:00.000 [go] setting environment variable 'DB_PASSWORD' to value 'it's hunter2'",
        "pr|10:00:00.000 [go] setting environment variable 'CREDENTIALS' to value 'hunter3",
        "pr|10:00:00.000 hunter4'",
        "&2|10:00:01.000 eu-west refused it's hunter2, hunter3 and hunter4",
    ]
    .map(|line| mask.text(line));
    assert!(!shown.concat().contains("hunter"), "{shown:?}");
    assert!(shown[4].ends_with("eu-west refused ******, ****** and ******"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_keeps_its_lines(
        text in r#"(TOKEN|--password|Bearer |-----BEGIN PRIVATE KEY-----| environment variable '|' to value '|[=:"'\\ \né<>/a1+]|\*{6}|A{44}){0,16}"#,
    ) {
        prop_assert_eq!(masked(&text).matches('\n').count(), text.matches('\n').count());
    }
}
