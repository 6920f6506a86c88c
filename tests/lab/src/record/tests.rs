use forgeline_test_support::replay::Replay;

use super::*;

fn servers(gocd: &Replay, forge: &Replay) -> Servers {
    let server = |replay: &Replay, roles: &[&str]| {
        let tokens = roles
            .iter()
            .map(|role| (role.to_string(), replay.token(role)));
        Server::new(replay.url(), tokens.collect()).unwrap()
    };
    Servers {
        gocd: server(gocd, &["admin", "viewer"]),
        forge: server(forge, &[FORGE_USER]),
    }
}

fn scrubber() -> Scrubber {
    let tokens = vec![("admin".to_owned(), "s3cret".to_owned())];
    Scrubber::new(&Servers {
        gocd: Server::new("https://ci.corp.net/go/", tokens).unwrap(),
        forge: Server::new("http://git.corp.net:3000", Vec::new()).unwrap(),
    })
}

#[test]
fn no_recording_holds_a_token_a_host_or_a_local_path() {
    let mut folders = vec![recordings::root().to_owned()];
    let (mut leaks, mut checked) = (Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).unwrap() {
            let file = entry.unwrap().path();
            let lines = match file.extension().and_then(|ending| ending.to_str()) {
                _ if file.is_dir() => {
                    folders.push(file);
                    continue;
                }
                Some("jsonl") => files::read(&file).unwrap(),
                _ => vec![String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into()],
            };
            for (number, line) in (1..).zip(&lines) {
                let place = |leak| format!("{}:{number} holds {leak}", file.display());
                leaks.extend(scrub::leaks(line).into_iter().map(place));
                checked += 1;
            }
        }
    }
    assert!(checked > 1000, "only {checked} lines were found");
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn each_kind_of_leak_is_found() {
    let token = "ab12".repeat(10);
    for (line, leak) in [
        (json!({ "token": token }), "a token in `token`"),
        (
            json!({ "authorization": format!("Bearer {token}") }),
            "a token in `authorization`",
        ),
        (json!({ "set-cookie": "JSESSIONID=1" }), "a cookie"),
        (
            json!(["see ssh://git@git.corp.net/a"]),
            "the host git.corp.net",
        ),
        (
            json!("https://example.com.corp.net"),
            "the host example.com.corp.net",
        ),
        (json!("http://10.1.2.3:8153/go"), "the host 10.1.2.3"),
        (
            json!("in [/home/ann/agent]"),
            "the local path /home/ann/agent",
        ),
        (json!({ "base64": "/yAvdG1wL2E=" }), "the local path /tmp/a"),
    ] {
        assert_eq!(scrub::leaks(&line), [leak]);
    }
}

#[test]
fn scrubbing_replaces_what_it_knows_and_refuses_the_rest() {
    for (real, recorded) in [
        (
            "https://ci.corp.net/go/api",
            "https://gocd.example.com/go/api",
        ),
        ("git@git.corp.net:a/b.git", "git@forge.example.com:a/b.git"),
        (
            "http://ci:hunter2@git.corp.net:3000/a",
            "http://ci:fake-url-password@forge.example.com/a",
        ),
        ("is s3cret", "is 5ec2e70000000000000000000000000000000000"),
        (
            "cd /home/ann/go/pipelines/shop",
            "cd /var/lib/go/pipelines/shop",
        ),
        (
            "[go] Job completed a/1 on anns-pc [/opt/a/agent]",
            "[go] Job completed a/1 on build-host [/var/lib/go/agent]",
        ),
    ] {
        assert_eq!(scrubber().clean(real.into()).unwrap(), recorded);
    }
    let refusal = scrubber().clean("https://wiki.corp.net".into());
    assert!(refusal.unwrap_err().to_string().contains("wiki.corp.net"));
}

#[test]
fn a_world_gains_each_read_once_and_a_role_only_where_it_differs() {
    let (gocd, forge) = (Replay::gocd(), Replay::forgejo());
    let folder = tempfile::tempdir().unwrap();
    let record = |paths: &[&str]| {
        let recorder = Recorder::new(servers(&gocd, &forge));
        let proxy = Proxy::start(&recorder, false).unwrap();
        for path in paths {
            for role in ["admin", "viewer"] {
                let request = Request::new(role, "GET", path).version(1);
                proxy.servers.gocd.send(&request).unwrap();
            }
        }
        recorder.save_world(folder.path()).unwrap()
    };
    let status = "/go/api/pipelines/soak/status";
    assert_eq!(record(&[status, status]), 5);
    assert_eq!(record(&[status, "/go/api/version"]), 1);
    let lines = files::read(&folder.path().join("gocd.jsonl")).unwrap();
    let viewers = &lines[1];
    assert_eq!(files::path(viewers), status);
    assert_eq!(viewers["request"]["by"], "viewer");
    assert_eq!(viewers["response"]["status"], 403);
}

#[test]
fn a_new_media_type_replaces_the_old_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("gocd.jsonl");
    let line = |version: u8| {
        let response = Response {
            status: 200,
            headers: Default::default(),
            body: format!("version {version}").into(),
        };
        files::line(
            &Request::new("admin", "GET", "/go/api/agents").version(version),
            &response,
        )
    };
    files::add_missing(&file, vec![line(7)]).unwrap();
    files::add_missing(&file, vec![line(8)]).unwrap();
    assert_eq!(files::read(&file).unwrap(), [line(8)]);
}

#[test]
fn a_write_is_not_passed_on_unless_allowed() {
    let (gocd, forge) = (Replay::gocd(), Replay::forgejo());
    let recorder = Recorder::new(servers(&gocd, &forge));
    let proxy = Proxy::start(&recorder, false).unwrap();
    let pause = Request::new("admin", "POST", "/go/api/pipelines/soak/pause");
    assert_eq!(proxy.servers.gocd.send(&pause).unwrap().status, 405);
    assert!(gocd.requests().is_empty());
}
