//! The drawings of trends and deployments, the doctor's list of materials, and the arguments of `publish`.

use forgeline_test_support::replay::{Replay, Reply};

use super::{assert_fails, words};
use crate::harness::Launch;

fn cart() -> (Launch, [Replay; 2]) {
    let (gocd, forgejo) = (Replay::gocd_in("trends"), Replay::forgejo_in("trends"));
    let launch = Launch::both(gocd.url(), forgejo.url())
        .env("FORGEJO_HOST_ALIASES", "forge.example.com")
        .env("GOCD_TOKEN", gocd.token("viewer"))
        .env("FORGEJO_TOKEN", forgejo.token("dev1"));
    (launch, [gocd, forgejo])
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn runs_are_a_strip_and_times_a_sparkline_at_any_width() {
    use super::terminal::Screen;

    let (launch, _servers) = cart();
    for width in [50, 100] {
        let screen = Screen::of(&launch, width, "trends cart-build").await;
        screen.line_with("✓✓✗↻✓✗✓✗✓✗↻✗");
        let (text, bars) = (screen.text(), "▁▂▃▄▅▆▇█");
        let mut rows = text
            .lines()
            .filter(|line| line.contains(|it| bars.contains(it)));
        assert!(
            rows.clone()
                .all(|row| console::measure_text_width(row) <= width.into()),
            "{text}"
        );
        let image = rows.find(|row| row.starts_with("package/image")).unwrap();
        let heights: Vec<char> = image.chars().filter(|it| bars.contains(*it)).collect();
        assert!(
            heights[1] <= '▄' && heights[heights.len() - 1] >= '▇',
            "{image}"
        );
    }
    let screen = Screen::of(&launch, 100, "deployments cart-prod").await;
    screen.line_with("rollback, by admin, live");
    screen.line_with("- acme/cart#4 Add voucher codes (dev1)");
}

#[tokio::test]
async fn the_doctor_lists_the_materials_that_no_webhook_can_match() {
    let (launch, [gocd, forgejo]) = cart();
    gocd.allow_unrecorded();
    forgejo.allow_unrecorded();
    for (server, id, read) in [
        (&gocd, "incidents/gocd", "GET /go/api/version"),
        (&forgejo, "incidents/forgejo", "GET /api/v1/version"),
    ] {
        server.always(read, Reply::recorded(&format!("{id} {read}")));
    }
    let with_port = Reply::edited("trends/gocd GET /go/api/internal/materials", |list| {
        *list = list
            .to_string()
            .replace(".com/acme/cart-docs", ".com:3000/acme/cart-docs")
            .parse()
            .unwrap();
    });
    gocd.always("GET /go/api/internal/materials", with_port);
    let report = launch.run(&["doctor"]).await.stdout;
    for part in [
        "| Webhooks | warning | Of 2 Git materials not polled, a webhook can match 1 and cannot match 1;",
        "cart-docs.git` (`main`): it is not polled, and no webhook can match it, because its URL has the port 3000.",
    ] {
        assert!(report.contains(part), "{report}");
    }
}

#[tokio::test]
async fn publish_names_a_mistake_before_it_writes() {
    let (launch, [_gocd, forgejo]) = cart();
    for (line, status, reason) in [
        (
            "publish shop-*",
            4,
            "No pipeline that GOCD_TOKEN can see matches `shop-*`",
        ),
        ("publish cart-[", 2, "is not a pattern"),
        ("publish --interval 5", 2, "--watch"),
        ("publish --watch --dry-run", 2, "cannot be used with"),
        (
            "publish --link-base gocd.example.com",
            2,
            "http or https address",
        ),
    ] {
        assert_fails(launch.run(&words(line)).await, status, reason);
    }
    let without_token = launch.clone().env("FORGEJO_TOKEN", "");
    assert_fails(
        without_token.run(&["publish"]).await,
        2,
        "set FORGEJO_TOKEN",
    );
    let wrong_token = launch.env("FORGEJO_TOKEN", "0".repeat(40));
    assert_fails(
        wrong_token.run(&["publish", "--watch"]).await,
        3,
        "refused the token",
    );
    assert!(forgejo.writes().is_empty());
}
