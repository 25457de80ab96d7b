//! What `sanitize --keep-claims` keeps of a token, and what every copy keeps of a blank credential.

use base64_simd::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::standin::App;
use crate::state::notation;
use crate::support::{Memory, assert_hidden, base64, har, header, jwt, parse_json, sanitize};

fn token_of(user: &str) -> String {
    jwt(&json!({
        "iss": "https://id.acme.test", "aud": ["shop"], "scope": "read write",
        "iat": 1_767_600_000, "nbf": 1_767_600_000, "exp": 1_767_603_600,
        "sub": user, "roles": {"shop": ["admin"]},
    }))
}

/// The first entry of the copy, which must also pass `secrets`.
#[track_caller]
fn copied(changes: Value, mut arguments: Value) -> Value {
    arguments["keep_claims"] = true.into();
    let mut log = sanitize(har(changes), arguments).log;
    let copy = Memory::with_input(json!({"log": log}).to_string());
    assert_eq!(copy.call("secrets", json!({})).unwrap()["items"], json!([]));
    log["entries"][0].take()
}

#[track_caller]
fn copied_header(name: &str, value: &str, arguments: Value) -> String {
    let entry = copied(
        json!({"/request/headers": [header(name, value)]}),
        arguments,
    );
    let value = entry["request"]["headers"][0]["value"].as_str();
    value.unwrap().to_owned()
}

fn part(token: &str, index: usize) -> Value {
    let digits = token.split('.').nth(index).unwrap();
    parse_json(URL_SAFE_NO_PAD.decode_to_vec(digits).unwrap())
}

/// What is left of the token of `ada`, if it is the first secret.
fn reduced() -> String {
    copied_header("X-Note", &token_of("ada"), json!({}))
}

#[test]
fn a_token_keeps_its_header_issuer_audience_scope_and_times() {
    let token = reduced();
    assert_eq!(part(&token, 0), json!({"alg": "HS256"}));
    let expected = json!({
        "iss": "https://id.acme.test", "aud": ["shop"], "scope": "read write",
        "iat": 1_767_600_000, "nbf": 1_767_600_000, "exp": 1_767_603_600,
        "sub": "REDACTED", "roles": "REDACTED",
    });
    assert_eq!(part(&token, 1), expected);
    assert_eq!(token.split('.').nth(2), Some("REDACTED-1"));
}

#[test]
fn a_token_is_reduced_alike_in_each_place_and_encoding() {
    type Spell = fn(&str) -> String;

    let places: [(&str, Spell); 8] = [
        ("Authorization", |token| format!("Bearer {token}")),
        ("Cookie", |token| format!("id={token}")),
        ("Cookie", |token| format!("id=Bearer%20{token}")),
        ("X-Auth-Token", |token| format!("Bearer {token}")),
        ("Referer", |token| format!("https://a.test/{token}/x")),
        ("Referer", |token| format!("/?to=%2F%3Fa%3D{token}%26b")),
        ("X-Note", |token| {
            json!([json!({"a": token}).to_string()]).to_string()
        }),
        ("X-Note", |token| base64(format!("a {token} z"))),
    ];
    for (name, spell) in places {
        let copy = copied_header(name, &spell(&token_of("ada")), json!({}));
        let expected = spell(&reduced());
        assert_eq!(copy.trim_end_matches('='), expected.trim_end_matches('='));
    }
}

#[test]
fn a_token_inside_a_cookie_is_kept_and_the_rest_of_the_cookie_goes() {
    let content = json!({"jwt": token_of("ada"), "plan": "k3x9q2mzk3x9"}).to_string();
    for value in [base64(&content), content.replace('"', "%22")] {
        let copy = copied_header("Cookie", &format!("auth={value}"), json!({}));
        let token = reduced().replace("REDACTED-1", "REDACTED-2");
        assert_eq!(copy, format!("auth=REDACTED-1~{token}"));
    }
}

#[test]
fn equal_tokens_stay_equal_and_those_that_differ_in_a_replaced_claim_stay_apart() {
    let tokens = ["ada", "bob", "ada"].map(token_of).join(" ");
    let copy = copied_header("X-Note", &tokens, json!({}));
    let copies = Vec::from_iter(copy.split(' '));
    assert_eq!(copies[0], copies[2]);
    assert_ne!(copies[0], copies[1]);
}

#[test]
fn a_declared_value_is_replaced_in_a_kept_claim() {
    let copy = copied_header(
        "X-Note",
        &token_of("ada"),
        json!({"sensitive_values": ["acme"]}),
    );
    assert_eq!(part(&copy, 1)["iss"], "https://id.REDACTED-2.test");
}

#[test]
fn an_encrypted_token_keeps_its_header_and_a_lookalike_nothing() {
    let encode = |json: &str| URL_SAFE_NO_PAD.encode_to_string(json);
    let start = encode(r#"{"alg":"dir","enc":"A256GCM"}"#);
    let copy = copied_header("X-Note", &format!("{start}..aXY.Y2lwaGVy.dGFn"), json!({}));
    assert_eq!(copy, format!("{start}....REDACTED-1"));

    let flask_session = format!(
        "session={}.Z3x9qw.c2lnbmF0dXJl",
        encode(r#"{"user":"ada"}"#)
    );
    assert_eq!(
        copied_header("Cookie", &flask_session, json!({})),
        "session=REDACTED-1"
    );
}

#[test]
fn a_failed_saml_response_keeps_only_its_status() {
    let xml = r#"<p:Response><Issuer>ada-corp</Issuer><p:Status><p:StatusCode Value="urn:oasis:names:tc:SAML:2.0:status:Responder"/><p:StatusMessage>Who???</p:StatusMessage></p:Status></p:Response>"#;
    let copied_field = |xml: &str| {
        let field = base64(xml).replace('+', "%2B").replace('=', "%3D");
        let form = json!({"mimeType": "application/x-www-form-urlencoded", "text": format!("SAMLResponse={field}")});
        let entry = copied(json!({"/request/postData": form}), json!({}));
        let text = entry["request"]["postData"]["text"].as_str().unwrap();
        let field = text.strip_prefix("SAMLResponse=").unwrap();
        assert!(!field.contains(['+', '=']));
        field
            .replace("%2B", "+")
            .replace("%2F", "/")
            .replace("%3D", "=")
    };
    let kept = String::from_utf8(STANDARD.decode_to_vec(copied_field(xml)).unwrap()).unwrap();
    assert!(kept.contains("status:Responder") && kept.contains("Who???"));
    assert_hidden(&kept.into(), "ada-corp");
    assert_eq!(
        copied_field(&xml.replace("Responder", "Success")),
        "REDACTED-1"
    );
}

#[test]
fn an_oversized_cookie_stays_too_large() {
    let copy = copied_header("Cookie", &format!("id={}", "k3x9".repeat(1100)), json!({}));
    assert_eq!(copy, format!("id=REDACTED-1{}", "~".repeat(4096)));
}

#[test]
fn a_blank_credential_stays_in_every_copy() {
    let headers = json!([
        header("Authorization", "Bearer undefined"),
        header("Authorization", "Bearer"),
        header("Authorization", format!("Basic {}", base64("null:null"))),
        header("Cookie", "session=null; token="),
    ]);
    let copy = sanitize(har(json!({"/request/headers": headers})), json!({}));
    assert_eq!(copy.log["entries"][0]["request"]["headers"], headers);
    assert_eq!(copy.report["secrets"]["items"], json!([]));
}

#[test]
fn the_stand_in_serves_a_copy() {
    let capture = notation::capture(&format!(
        "POST /login {{user:'ada',password:'k3x9q2mz'}} -> 200 {{access_token:'{}'}}
         GET /books -> 200 [{{id:1,title:'A'}}]
         POST /books {{title:'B'}} -> 201 {{id:2,title:'B'}}
         GET /books/2 -> 200 {{id:2,title:'B'}}",
        token_of("ada")
    ));
    let copy = json!({"log": sanitize(capture, json!({"keep_claims": true})).log});
    let mut app = App::open(Memory::with_input(copy.to_string()), None, false).unwrap();

    let answer = app.send("POST /login {user:'ada',password:'any-other'}");
    let issued = crate::standin::parsed(&answer);
    let token = issued["access_token"].as_str().unwrap();
    assert_eq!(part(token, 1)["scope"], "read write");
    app.check(
        "POST /books {title:'C'} -> 201 {id:2,title:'C'}
         GET /books/2 -> 200 {id:2,title:'C'}",
    );
}
