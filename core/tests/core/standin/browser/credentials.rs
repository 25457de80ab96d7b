//! No recorded credential is served.

use afterwire_core::serving::Message;
use base64_simd::URL_SAFE_NO_PAD as BASE64;
use serde_json::{Value, json};

use super::{add_request_header, cookies, served_with, text};
use crate::standin::{OWN, parsed, served};
use crate::support::jwt;

const SESSION: &str = "Zq81xKp0+Lm44/Rt7wYb2==";
const BEARER: &str = "gull5521madeupaccess";
const KEY: &str = "0123abcd4567ef890123abcd";

pub fn claims(token: &str) -> Value {
    serde_json::from_slice(
        &BASE64
            .decode_to_vec(token.split('.').nth(1).unwrap())
            .unwrap(),
    )
    .unwrap()
}

#[test]
fn what_was_sent_as_a_credential_is_nowhere_in_what_is_served() {
    let escaped = "Zq81xKp0%2BLm44%2FRt7wYb2%3D%3D";
    let mut app = served_with(
        &format!(
            "GET / -> <a href=/out?s={escaped}>{SESSION}</a> | X-Echo: {BEARER}
             GET /app.js -> key={KEY} | Content-Type: text/javascript
             GET /devices -> [{{id:1,pass:'{BEARER}'}},{{id:2,pass:'none'}}]
             GET /devices/1 -> {{id:1,pass:'{BEARER}'}}
             GET /feeds/{BEARER}/all -> all"
        ),
        |entries| {
            add_request_header(
                &mut entries[2],
                "Cookie",
                &format!("theme=dark; visit={escaped}"),
            );
            add_request_header(
                &mut entries[3],
                "Authorization",
                &format!("Bearer {BEARER}"),
            );
            add_request_header(&mut entries[3], "X-Api-Key", KEY);
        },
    );
    let calls = [
        "GET /",
        "GET /app.js",
        "GET /devices",
        "GET /feeds/x/all/y",
        "GET https://shop.example/",
    ];
    let mut answers = Vec::from(calls.map(|call| app.fetch(call)));
    answers.extend([Message::Export, Message::Describe].map(|message| app.handle(message)));
    for answer in &answers {
        let served = format!("{:?} {}", answer.headers, text(answer));
        for secret in ["Zq81xKp0", "Rt7wYb2", BEARER, KEY] {
            assert!(!served.contains(secret), "{secret} in {served}");
        }
    }

    let twin = parsed(&answers[2])[0]["pass"].take();
    assert_eq!(twin.as_str().unwrap().len(), BEARER.len());
    assert_eq!(
        app.sure_text(&format!("GET /feeds/{}/all", twin.as_str().unwrap())),
        "all"
    );
    let document = answers[5].body.clone();
    assert_eq!(app.handle(Message::Load(document.clone())).status, 200);
    assert_eq!(app.handle(Message::Export).body, document);
}

#[test]
fn a_token_that_a_sign_in_issued_is_made_up_and_can_be_sent_back() {
    let mut app = served(&format!(
        "POST /login {{user:'ann'}} -> {{token:'{BEARER}',refresh_token:'{KEY}',name:'Ann12345678'}}
         POST /refresh {{refresh_token:'{KEY}'}} -> {{ok:true}}"
    ));
    let login = parsed(&app.fetch("POST /login {user:'ann'}"));
    assert!(
        login["token"] != BEARER && login["refresh_token"] != KEY,
        "{login}"
    );
    assert_eq!(login["name"], "Ann12345678");
    let refresh = format!("POST /refresh {{refresh_token:{}}}", login["refresh_token"]);
    assert_eq!(app.sure_text(&refresh), r#"{"ok":true}"#);
}

#[test]
fn a_made_up_jwt_has_the_recorded_claims_and_does_not_expire() {
    let recorded = jwt(&json!({"name": "Ann", "iss": "https://shop.example", "exp": 1767607200}));
    let mut app = served(&format!(
        "POST /login {{user:'ann'}} -> {{jwt:'{recorded}'}} | Set-Cookie: id={recorded}; Path=/
         GET /download?auth={recorded} -> file"
    ));
    let login = app.fetch("POST /login {user:'ann'}");
    let token = parsed(&login)["jwt"].as_str().unwrap().to_owned();
    assert_eq!(
        claims(&token),
        json!({"name": "Ann", "iss": OWN, "exp": 4102444800u32})
    );
    assert_ne!(token.rsplit('.').next(), recorded.rsplit('.').next());
    assert_eq!(cookies(&login)[0], format!("id={token}; Path=/"));
    assert_eq!(
        app.sure_text(&format!("GET /download?auth={token}")),
        "file"
    );
}

#[test]
fn a_word_a_host_or_a_time_in_a_cookie_is_left_alone_in_a_script() {
    let script = "authenticated eu1.cdn.example 1767603600123";
    let mut app = served_with(
        &format!("GET /a.js -> {script} | Content-Type: text/javascript"),
        |entries| {
            add_request_header(
                &mut entries[0],
                "Cookie",
                "session=authenticated; edge=eu1.cdn.example; seen=1767603600123",
            );
        },
    );
    assert_eq!(app.sure_text("GET /a.js"), script);
}

#[test]
fn a_refusal_does_not_give_away_a_token_in_the_nearest_path() {
    let mut app = served("GET /reset/Xk29dLq08sPw71mZa5Bc/form -> <form>");
    assert_eq!(
        parsed(&app.fetch("GET /reset/a/b/c"))["error"]["nearest"]["path"],
        "/reset/REDACTED/form"
    );
}

#[test]
fn a_password_that_a_person_chose_is_not_served() {
    let mut app = served_with(
        "POST /users/login {user:{name:'ann',password:'correct-horse'}} -> {ok:true}
         POST /users/login {user:{name:'library-admin',password:'library-admin'}} -> {ok:true}
         GET /debug -> correct-horse battery-staple library-admin",
        |entries| {
            let basic = base64_simd::STANDARD.encode_to_string("ann:battery-staple");
            add_request_header(&mut entries[2], "Authorization", &format!("Basic {basic}"));
        },
    );
    let page = text(&app.fetch("GET /debug"));
    assert!(
        !page.contains("horse") && !page.contains("staple"),
        "{page}"
    );
    assert!(page.ends_with(" library-admin"), "{page}");
}
