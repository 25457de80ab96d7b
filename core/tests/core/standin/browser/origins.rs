//! Several origins, on one port and under their own URLs.

use afterwire_core::serving::{Estimates, Message, Provenance};
use serde_json::json;

use super::{case, open, text};
use crate::standin::{OWN, parsed, served};

const HTML: (&str, &str) = ("accept", "text/html,*/*");

#[test]
fn every_origin_is_served_on_the_port_with_its_links_rewritten() {
    let mut app = case("several-origins");
    assert_eq!(
        app.fetch("GET /start").header("location"),
        Some(&*format!("{OWN}/"))
    );
    assert_eq!(
        app.sure_text("GET /"),
        format!("<!doctype html><script src=\"{OWN}/app.js\"></script>")
    );
    assert_eq!(
        app.sure_text("GET /app.js"),
        format!("fetch(\"{OWN}/v1/boats\");fetch(\"{OWN}/v1/height\")")
    );
    assert_eq!(
        app.sure_text("GET /v1/boats"),
        r#"[{"id":1,"name":"Puffin"}]"#
    );
    assert_eq!(app.sure_text("GET /v1/height"), r#"{"metres":2.4}"#);
}

#[test]
fn under_its_own_url_a_file_comes_byte_for_byte_and_only_from_its_origin() {
    let mut app = case("several-origins");
    assert_eq!(
        app.sure_text("GET https://cdn.ferry.example/app.js"),
        r#"fetch("https://api.ferry.example/v1/boats");fetch("https://tides.ferry.example/v1/height")"#
    );
    assert_eq!(
        app.sure_text("GET https://tides.ferry.example/v1/height"),
        r#"{"metres":2.4}"#
    );
    for url in [
        "https://tides.ferry.example/v1/boats",
        "https://www.ferry.example/app.js",
        "https://other.example/",
    ] {
        assert_eq!(app.fetch(&format!("GET {url}")).status, 501, "{url}");
    }
    let page = app.fetch("GET https://www.ferry.example/");
    let policy = page.header("content-security-policy").unwrap();
    assert!(
        policy.contains(" https://cdn.ferry.example ")
            && policy.contains(" wss://api.ferry.example"),
        "{policy}"
    );
    assert_eq!(
        parsed(&app.handle(Message::Describe))["origins"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
}

#[test]
fn an_origin_that_shares_a_route_is_under_a_prefix() {
    let mut app = served(
        r"GET /v1/status -> {of:'shop',other:'https:\/\/pay.example\/v1\/status',socket:'wss://pay.example/live',file:'//pay.example:443/a'}
         GET /v1/books -> []
         GET /v1/users -> []
         GET https://pay.example/v1/status -> {of:'pay'}
         GET https://pay.example/old -> 302 | Location: /v1/status",
    );
    let prefix = "localhost:8080/_origin/https/pay.example";
    assert_eq!(
        parsed(&app.fetch("GET /v1/status")),
        json!({"of": "shop", "other": format!("http://{prefix}/v1/status"), "socket": format!("ws://{prefix}/live"), "file": format!("//{prefix}/a")})
    );
    let moved = app.fetch("GET /_origin/https/pay.example/old");
    assert_eq!(
        app.sure_text(&format!("GET {}", moved.header("location").unwrap())),
        r#"{"of":"pay"}"#
    );
}

#[test]
fn each_api_host_has_state() {
    let calls = |origin: &str, things: &str| {
        format!(
            "GET {origin}/{things} -> [{{id:1,name:'a'}}]
             POST {origin}/{things} {{name:'b'}} -> 201 {{id:2,name:'b'}}
             GET {origin}/{things}/2 -> {{id:2,name:'b'}}
             GET {origin}/{things} -> [{{id:1,name:'a'}},{{id:2,name:'b'}}]\n"
        )
    };
    let mut app =
        served(&(calls("https://a.example", "books") + &calls("https://b.example", "users")));
    for url in ["https://a.example/books", "https://b.example/users"] {
        app.fetch(&format!("POST {url} {{name:'new'}}"));
        assert_eq!(parsed(&app.fetch(&format!("GET {url}")))[1]["name"], "new");
    }
    assert_eq!(parsed(&app.fetch("GET /users/2"))["name"], "new");
}

#[test]
fn a_beacon_to_another_server_makes_no_answer_stale() {
    let mut app = served(
        "GET /books -> [{id:1}]
         POST https://stats.example/news {seen:1} -> 204
         GET /news -> <p>none</p>",
    );
    assert_eq!(app.sure_text("GET /news"), "<p>none</p>");
    assert_eq!(
        app.fetch("POST https://stats.example/news {seen:1}").status,
        204
    );
}

#[test]
fn a_link_to_the_stand_in_in_a_query_is_the_recorded_one() {
    let mut app = served("GET /preview?url=https%3A%2F%2Fshop.example%2Fa -> fine");
    assert_eq!(
        app.sure_text("GET /preview?url=http%3A%2F%2Flocalhost%3A8080%2Fa"),
        "fine"
    );
}

#[test]
fn integrity_is_taken_only_off_a_file_that_is_rewritten() {
    let page = "<script src=/a.js integrity=sha384-AAAA></script><script src=\"b.js\" integrity=\"sha384-BBBB\"></script>";
    let mut app = served(&format!(
        "GET / -> {page}
         GET /a.js -> plain() | Content-Type: text/javascript
         GET /b.js -> get(https://shop.example/books) | Content-Type: text/javascript"
    ));
    assert_eq!(
        app.sure_text("GET /"),
        page.replace(" integrity=\"", " data-recorded-integrity=\"")
    );
    assert_eq!(app.sure_text("GET https://shop.example/"), page);
}

#[test]
fn a_route_that_only_the_script_knows_gets_the_page_as_an_estimate() {
    let mut app = served(
        "GET / -> <p>Welcome</p>
         GET /admin/ -> <script src=/a.js></script>
         GET /api/books -> []",
    );
    let page = app.fetch_with("GET /admin/books/7?tab=2", &[HTML]);
    assert_eq!(
        (&*text(&page), page.source),
        ("<script src=/a.js></script>", Some(Provenance::Estimate))
    );
    assert_eq!(app.fetch("GET /admin/books/7").status, 501);
    assert_eq!(app.fetch_with("GET /admin/report.pdf", &[HTML]).status, 501);
}

#[test]
fn the_first_release_serves_what_it_did() {
    let mut app = open(
        Estimates::Unknown,
        "GET /job -> queued
         GET /job -> done
         POST /login {user:'a'} -> {access_token:'k3x9q2mzk3x9q2mz'} | Set-Cookie: sid=1; Path=/a; HttpOnly
         GET https://cdn.example/a.js -> a() | Content-Type: text/javascript",
        |_| {},
    );
    assert_eq!(
        [(); 2].map(|()| app.sure_text("GET /job")),
        ["done", "done"]
    );
    let login = app.fetch("POST /login {user:'a'}");
    assert_eq!(parsed(&login)["access_token"], "k3x9q2mzk3x9q2mz");
    assert_eq!(login.header("set-cookie"), Some("sid=afterwire; Path=/"));
    assert_eq!(app.fetch("GET /a.js").status, 501);
}
