//! The facts about credentials, as `show` gives them.

use super::*;

fn credentials(call: Call) -> Value {
    show(recorded_by("test", &[call]), 0)["credentials"].take()
}

fn setting(cookie: &str) -> Value {
    credentials(call("GET https://shop.test/").gets(&format!("Set-Cookie: {cookie}")))
}

#[test]
fn a_cookies_attributes_are_shown_without_its_value() {
    let facts = setting(
        "sid=PLANTED1; Domain=.Shop.test; Path=/a; Max-Age=60; Expires=Mon, 05 Jan 2026 09:00:00 GMT; SameSite=lax; Secure",
    );
    let attributes = json!({
        "domain": "shop.test", "path": "/a", "expires": START, "max_age": 60, "same_site": "Lax",
        "secure": true, "http_only": false, "partitioned": false,
    });
    assert_eq!(
        facts,
        json!([{"carrier": "set-cookie", "name": "sid", "attributes": attributes}])
    );
}

#[test]
fn of_a_token_only_the_times_are_shown() {
    let token = jwt(&json!({"sub": "PLANTED", "iat": 1, "nbf": 2.5, "exp": 3}));
    let facts = credentials(
        call("GET https://shop.test/").sends(&format!("Authorization: Bearer {token}")),
    );
    assert_eq!(
        facts,
        json!([{"carrier": "authorization", "name": "Bearer", "token": {"iat": 1, "nbf": 2, "exp": 3}}])
    );
}

#[test]
fn no_part_of_a_value_passes_for_a_name_or_an_attribute() {
    let cookies = [
        "a=1; Path=/, b=PLANTED1; Path=/",
        "a=1; Expires=Mon, 05 Jan 2026 09:00:00 GMT; Domain=shop.test,b=PLANTED1",
        "a=\"x; Path=/PLANTED1\"",
        "a=x;PLANTED1; Other=PLANTED1",
        "a=PLANTED1; Path=/s/PLANTED1",
        "PLANTED1=",
        "a=1; Domain=shop.test, b[c]=PLANTED1",
        "a=1; Path=/ b=PLANTED1",
        "a=\"PLANTED1\"; Path=/PLANTED1",
        "PLANTED1; Path=/",
    ];
    for cookie in cookies {
        let facts = setting(cookie).to_string().to_uppercase();
        assert!(
            facts.contains("ATTRIBUTES") && !facts.contains("PLANTED"),
            "{cookie} gave {facts}"
        );
    }
}

#[test]
fn evidence_has_no_facts_and_says_which_rules_need_them() {
    let login = call("GET https://shop.test/").gets("Set-Cookie: sid=1; SameSite=None");
    let evidence = inspect(recorded_by("test", &[login]), json!({}))
        .unwrap()
        .to_string();
    assert!(!evidence.contains("SameSite"));
    assert_eq!(show(&evidence, 0)["credentials"], Value::Null);
    diagnose_file(&evidence, json!({}))
        .are(&["info capture-incomplete []"])
        .say("cookie-rejected, cookie-not-sent, token-expired and credential-malformed need the capture");
}
