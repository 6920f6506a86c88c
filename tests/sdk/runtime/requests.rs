//! What goes on the wire, and what stays off it.

use forgeline_sdk::{Connection, ErrorKind, Service, Token, forgejo, gocd};
use forgeline_test_support::replay::Reply;
use serde_json::json;

use super::wire::{Wire, head, ok, send};
use super::{
    STATUS, TOKEN, assert_says, client, connection, forgejo_answering, gocd_answering, save,
    status, unpause,
};

#[tokio::test]
async fn each_operation_has_its_own_accept_and_only_gocd_writes_confirm() {
    let (replay, gocd) = gocd_answering(Reply::json(200, json!({})));
    gocd.list_agents().send().await.unwrap();
    unpause(&gocd).await.unwrap();
    let [read, write] = &replay.requests()[..] else {
        panic!("two requests were due")
    };
    assert_eq!(read.header("accept"), Some("application/vnd.go.cd.v7+json"));
    assert_eq!(read.header("x-gocd-confirm"), None);
    assert_eq!(
        write.header("accept"),
        Some("application/vnd.go.cd.v1+json")
    );
    assert_eq!(write.header("x-gocd-confirm"), Some("true"));
    assert_eq!(write.header("content-length"), Some("0"));

    let (replay, forge) = forgejo_answering(Reply::empty(204));
    forge
        .repo_delete()
        .owner("acme")
        .repo("shop")
        .send()
        .await
        .unwrap()
        .decode()
        .await
        .unwrap();
    assert_eq!(replay.requests()[0].header("x-gocd-confirm"), None);
}

#[tokio::test]
async fn if_match_loses_what_compression_added() {
    let (replay, gocd) = gocd_answering(Reply::json(200, json!({})));
    for etag in [
        r#""abc""#,
        r#"W/"abc""#,
        r#""abc--gzip""#,
        r#"W/"abc--deflate""#,
        r#""abc-gzip""#,
    ] {
        save(&gocd, etag, json!({})).await.unwrap();
        assert_eq!(
            replay.requests().pop().unwrap().header("if-match"),
            Some(r#""abc""#),
            "{etag}"
        );
    }
}

#[tokio::test]
async fn a_line_break_cannot_add_a_header() {
    let (replay, gocd) = gocd_answering(Reply::json(200, json!({})));
    let error = save(&gocd, "abc\r\nx-other: 1", json!({}))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidRequest);
    assert!(replay.requests().is_empty());
    assert!(Token::new("abc\r\nx-other: 1").is_err());
    assert!(
        connection(replay.url())
            .header("x-user", "a\nb")
            .build()
            .is_err()
    );
}

#[tokio::test]
async fn a_base_url_may_have_a_sub_path_and_the_servers_own_prefix() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    for (ending, prefix) in [
        ("", ""),
        ("/", ""),
        ("/go", ""),
        ("/go/", ""),
        ("/ci//", "/ci"),
        ("/ci/go ", "/ci"),
        ("/cargo", "/cargo"),
    ] {
        let gocd = client(connection(&format!("{}{ending}", wire.url())));
        assert_eq!(
            gocd.connection().base_url(),
            format!("{}{prefix}", wire.url())
        );
        status(&gocd).await.unwrap();
        assert!(
            wire.requests()
                .pop()
                .unwrap()
                .starts_with(&format!("GET {prefix}/go/api/pipelines/soak/status "))
        );
    }
    for ending in ["/git", "/git/api/v1/"] {
        let forge = forgejo::Client::connect(format!("{}{ending}", wire.url()), TOKEN).unwrap();
        forge.get_version().send().await.unwrap();
        assert!(
            wire.requests()
                .pop()
                .unwrap()
                .starts_with("GET /git/api/v1/version ")
        );
    }
}

#[test]
fn a_bad_base_url_is_refused_without_being_quoted() {
    let urls = [
        "",
        "gocd.test",
        "gocd.test:8153",
        "ftp://bob:marker@h",
        "https://bob:marker/x@h",
        "https://bob:1/marker@h",
        "https://h/?marker",
    ];
    for url in urls {
        let error = connection(url).build().unwrap_err();
        assert_says(&error, &["GoCD base URL", "https://host"]);
        assert!(!error.to_string().contains("marker"));
    }
}

#[tokio::test]
async fn credentials_in_the_base_url_are_never_sent() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    let connection = connection(&format!("http://bob:marker@127.0.0.1:{}", wire.port))
        .build()
        .unwrap();
    status(&gocd::Client::over(&connection, None))
        .await
        .unwrap();
    assert!(!wire.requests()[0].contains("authorization"));
}

#[tokio::test]
async fn users_share_a_pooled_connection_but_no_token_or_cookie() {
    let wire = Wire::start(vec![vec![
        head(200, "set-cookie: JSESSIONID=one\r\n", STATUS.len()),
        send(STATUS),
    ]])
    .await;
    let connection = connection(&wire.url())
        .header("X-Proxy-Key", "key")
        .build()
        .unwrap();
    let tokens = [
        Token::new(" first\n").unwrap(),
        Token::basic("bob", "secret").unwrap(),
    ];
    for token in tokens.iter().cycle().take(20) {
        status(&gocd::Client::over(&connection, Some(token.clone())))
            .await
            .unwrap();
    }
    for (request, sent) in wire
        .requests()
        .iter()
        .zip(["Bearer first", "Basic Ym9iOnNlY3JldA=="].iter().cycle())
    {
        assert!(
            request.contains(&format!("authorization: {sent}\r\n")),
            "{request}"
        );
        assert!(request.contains("x-proxy-key: key\r\n") && !request.contains("cookie"));
    }
    assert!(
        wire.connections() <= 2,
        "{} connections",
        wire.connections()
    );
}

#[test]
fn no_credential_can_be_set_for_a_whole_connection() {
    let error = connection("http://gocd.test")
        .header("Authorization", "Bearer x")
        .build()
        .unwrap_err();
    assert_says(&error, &["authorization", "each request"]);
}

#[tokio::test]
async fn a_token_does_not_go_to_the_other_service() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    let error = status(&client(Connection::builder(Service::Forgejo, wire.url())))
        .await
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidRequest);
    assert!(wire.requests().is_empty());
}

#[tokio::test]
async fn a_redirect_is_named_and_not_followed() {
    let elsewhere = Wire::start(vec![ok(STATUS)]).await;
    let location = format!(
        "http://bob:marker@127.0.0.1:{}/new?code=marker",
        elsewhere.port
    );
    for code in [301, 302, 303, 307, 308] {
        let (_replay, gocd) = gocd_answering(Reply::empty(code).header("location", &location));
        for error in [
            status(&gocd).await.unwrap_err(),
            unpause(&gocd).await.unwrap_err(),
        ] {
            assert_eq!(error.kind(), ErrorKind::Redirect);
            assert_says(&error, &[&format!("127.0.0.1:{}/new", elsewhere.port)]);
            assert!(!error.to_string().contains("marker"), "{error}");
        }
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[tokio::test]
async fn debug_output_holds_no_secret() {
    let wire = Wire::start(vec![ok(STATUS)]).await;
    let url = format!("http://bob:marker@127.0.0.1:{}", wire.port);
    let gocd = client(connection(&url).header("x-proxy-key", "marker"));
    let reply = gocd.get_version().send().await.unwrap();
    let shown = format!(
        "{gocd:?} {:?} {:?} {reply:?}",
        gocd.notify_gitlab_push().x_gitlab_token("marker"),
        Token::new(TOKEN)
    );
    assert!(
        shown.contains("127.0.0.1") && !shown.contains("marker"),
        "{shown}"
    );
}
