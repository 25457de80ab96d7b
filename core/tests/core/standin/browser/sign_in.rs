//! A sign-in, with its redirects and its cookies.

use afterwire_core::serving::Provenance;
use serde_json::json;

use super::credentials::claims;
use super::{cookies, text};
use crate::standin::{OWN, parsed, served};
use crate::support::jwt;

const CSRF: &str = "Xk29dLq08sPw71mZa5Bc";

#[test]
fn a_form_signs_in_through_its_redirects_and_out_again() {
    let mut app = served(&format!(
        "GET / -> 302 | Location: /login
         GET /login -> <input name=_xsrf value={CSRF}> | Set-Cookie: _xsrf={CSRF}; Path=/ | Set-Cookie: sid=early; HttpOnly; Path=/
         POST /login _xsrf={CSRF}&user=ann&password=pw -> 302 | Location: / | Set-Cookie: sid=late; HttpOnly; Path=/; Secure; Domain=shop.example; Max-Age=60
         GET / -> <p>Hello</p>
         GET /logout -> 302 | Location: /
         GET / -> 302 | Location: /login"
    ));
    app.has_credentials = false;
    assert_eq!(app.fetch("GET /").header("location"), Some("/login"));
    let form = app.fetch("GET /login");
    let token = text(&form)
        .replace("<input name=_xsrf value=", "")
        .replace('>', "");
    assert_ne!(token, CSRF);
    assert_eq!(
        cookies(&form),
        [
            &format!("_xsrf={token}; Path=/"),
            "sid=anonymous; HttpOnly; Path=/"
        ]
    );

    assert_ne!(
        app.fetch("POST /login _xsrf=any&user=bob&password=pw")
            .source,
        Some(Provenance::Replay)
    );
    let login = "/login _xsrf=any&user=ann&password=pw";
    assert_eq!(
        cookies(&app.fetch(&format!("POST {login}"))),
        ["sid=afterwire; HttpOnly; Path=/"]
    );
    assert_eq!(
        cookies(&app.fetch(&format!("POST https://shop.example{login}"))),
        ["sid=afterwire; HttpOnly; Path=/; Secure; Domain=shop.example"]
    );

    app.has_credentials = true;
    assert_eq!(app.sure_text("GET /"), "<p>Hello</p>");
    assert!(cookies(&app.fetch("GET /logout")).contains(&"sid=; HttpOnly; Path=/; Max-Age=0"));
}

#[test]
fn the_cookies_that_a_page_reads_keep_their_form() {
    let mut app = served(
        "POST /login {user:'ann'} -> {} | Set-Cookie: logged_in=true | Set-Cookie: user=%7B%22name%22%3A%22Ann%22%7D | Set-Cookie: old=x; Expires=Thu, 01-Jan-1970 00:00:00 GMT",
    );
    assert_eq!(
        cookies(&app.fetch("POST /login {user:'ann'}")),
        [
            "logged_in=true",
            "user=%7B%22name%22%3A%22afterwire%22%7D",
            "old=; Max-Age=0",
            "afterwire=afterwire; Path=/; HttpOnly"
        ]
    );
}

#[test]
fn a_sign_in_at_another_origin_gives_back_the_state_and_the_nonce_of_the_client() {
    let authorize = |back: &str, drawn: &str| {
        format!(
            "/authorize?client_id=shop&redirect_uri={back}%2Fback&state=state-{drawn}&nonce=nonce-{drawn}&code_challenge={drawn}"
        )
    };
    let recorded = authorize("https%3A%2F%2Fshop.example", "recorded");
    let id_token = jwt(&json!({"nonce": "nonce-recorded"}));
    let mut app = served(&format!(
        "GET /books -> []
         GET https://id.example{recorded} -> <form action=/login>
         POST https://id.example/login user=ann&password=pw -> 302 | Location: https://shop.example/back?code=c0de4711c0de&state=state-recorded | Set-Cookie: sso=1a2b; HttpOnly
         GET /back?code=c0de4711c0de&state=state-recorded -> <p>Back</p>
         POST https://id.example/token grant_type=authorization_code&code=c0de4711c0de&code_verifier=recorded -> {{id_token:'{id_token}'}}
         GET /books -> []"
    ));
    app.has_credentials = false;
    let mut sign_in = |back: &str, drawn: &str| {
        assert_eq!(
            app.sure_text(&format!("GET {}", authorize(back, drawn))),
            "<form action=/login>"
        );
        let login = app.fetch("POST /login user=ann&password=pw");
        let location = login.header("location").unwrap().to_owned();
        let (address, query) = location.split_once('?').unwrap();
        let (code, state) = query.split_once('&').unwrap();
        assert_eq!(state, format!("state=state-{drawn}"));
        assert_ne!(code, "code=c0de4711c0de");
        assert_eq!(app.sure_text(&format!("GET /back?{query}")), "<p>Back</p>");
        let token = app.fetch(&format!(
            "POST /token grant_type=authorization_code&{code}&code_verifier=other"
        ));
        assert_eq!(
            claims(parsed(&token)["id_token"].as_str().unwrap())["nonce"],
            format!("nonce-{drawn}")
        );
        address.to_owned()
    };
    assert_eq!(
        sign_in("http%3A%2F%2Flocalhost%3A8080", "first"),
        format!("{OWN}/back")
    );
    assert_eq!(
        sign_in("http%3A%2F%2Flocalhost%3A3000", "second"),
        "http://localhost:3000/back"
    );
    assert!(!sign_in("https%3A%2F%2Felsewhere.example", "third").contains("elsewhere"));
}

#[test]
fn a_sign_in_is_no_write_however_its_path_spells_it() {
    let call = "POST /users/sign_in user=ann&password=pw -> 303 | Location: /";
    let mut app = served(&format!("GET /books -> []\n{call}"));
    app.check_replay(&format!("{call}\n{call}"));
}

#[test]
fn a_state_that_filters_is_not_one_that_a_client_draws() {
    let mut app = served("GET /issues?state=open -> open ones");
    assert_ne!(
        app.fetch("GET /issues?state=closed").source,
        app.fetch("GET /issues?state=open").source
    );
}
