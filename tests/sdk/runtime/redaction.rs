//! Passwords in URLs.

use std::borrow::Cow;

use forgeline_sdk::redact::{has_masked_url, url_passwords};
use proptest::prelude::*;

use super::seeded;

#[test]
fn credentials_are_masked_wherever_the_url_stands() {
    let cases = [
        (
            "https://t0ken:x-oauth-basic@git.test/r",
            "https://******:x-oauth-basic@git.test/r",
        ),
        (
            "https://0123456789abcdef0123456789abcdef01234567:x@git.test/r",
            "https://******@git.test/r",
        ),
        (
            "GET https://git.test/r?a=1&access_token=t0ken&b=2: 401",
            "GET https://git.test/r?a=1&access_token=******&b=2: 401",
        ),
        (
            "(https://bob:pw@git.test/r?X-Amz-Signature=abc)",
            "(https://bob:******@git.test/r?X-Amz-Signature=******)",
        ),
        (
            "fatal: 'https://bob:three short words@git:3000/r' not found",
            "fatal: 'https://bob:******@git:3000/r' not found",
        ),
        (
            "https://bob:pw@git.test/r.git",
            "https://bob:******@git.test/r.git",
        ),
        ("HTTPS://token@git.test/r", "HTTPS://******@git.test/r"),
        ("https://token:@git.test/r", "https://******:@git.test/r"),
        (
            "https://bob:12/3@git.test/r",
            "https://bob:******@git.test/r",
        ),
        ("https://bob://pw@git.test", "https://bob:******@git.test"),
        (
            "https://bob:a/b://c@git.test",
            "https://bob:******@git.test",
        ),
        (
            "http://a.test,http://b:80/https://bob:pw@git.test",
            "http://a.test,http://b:80/https://bob:******@git.test",
        ),
        ("https://:pw@git.test", "https://:******@git.test"),
        ("ssh://bob:pw@git:22/r", "ssh://bob:******@git:22/r"),
        (
            "https://bob:p@s/s#w?d@git.test/r",
            "https://bob:******@git.test/r",
        ),
        (
            "https://bob:two words@git.test/r",
            "https://bob:******@git.test/r",
        ),
        (
            "https://bob@corp.test:pw@git.test/r",
            "https://bob@corp.test:******@git.test/r",
        ),
        (
            "https://bob:pw@git.test/r@v1",
            "https://bob:******@git.test/r@v1",
        ),
        (
            "é 'http://a:1@h.test' and {\"u\":\"svn://b:2@[::1]/\"}",
            "é 'http://a:******@h.test' and {\"u\":\"svn://b:******@[::1]/\"}",
        ),
    ];
    for (text, masked) in cases {
        assert_eq!(url_passwords(text), masked);
        assert!(has_masked_url(masked) && !has_masked_url(text), "{text}");
    }
}

#[test]
fn text_without_credentials_is_not_even_copied() {
    let texts = [
        "https://git.test/r?token=$TOKEN&sha=0123456789abcdef&token_type=bearer",
        "at http://localhost:$PORT, so mail ops@example.com",
        "at http://localhost:$PORT for @scope/package",
        "at http://localhost:$PORT from git@git.test:acme/shop.git",
        "ssh://git@git.test/r.git",
        "git@git.test:acme/shop.git",
        "https://gocd.test:8153/go/api/users/jo@example.com",
        "https://registry.test/@scope/package?by=a@b.test",
        "http://[::1]:8153/a@b",
        "http://gocd:8153/go/api/users/jo@example.com",
        "http://cache:3000/module@v1.2.3/main.go",
        "http://gocd.test:8153, or mail ops@example.com",
        "https://gocd.test: ask ops@example.com",
        r#"{"url":"https://git.test","email":"a@b.test"}"#,
        "https://bob:******@git.test/r",
    ];
    for text in texts {
        assert!(matches!(url_passwords(text), Cow::Borrowed(_)), "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_password_goes_and_all_else_stays(
        before in "([a-zé ]{0,8}[ ('=])?",
        password in "(//|[a-z]://|[a-z])[a-z0-9é!#$%&'()*+,;=?@/^_|~-]{0,12}",
        after in "(/[a-z.]{0,5})?( [a-z@ ]{0,8})?",
    ) {
        let text = format!("{before}https://bob:{password}@git.test{after}");
        prop_assert_eq!(url_passwords(&text), format!("{before}https://bob:******@git.test{after}"));
    }

    #[test]
    fn any_text_is_masked_once_and_for_all(text in r#"(https://|://|\?token=|x-oauth-basic|[:@/?#. \n"é1a\[]|\*{6}){0,14}"#) {
        let masked = url_passwords(&text);
        prop_assert_eq!(url_passwords(&masked), masked.as_ref());
    }
}
