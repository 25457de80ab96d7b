//! What is taken for a secret, and what is not.

use serde_json::{Value, json};

use crate::support::{
    Memory, assert_hidden, base64, column, flow_with_response, gzip, har, header, items, sanitize,
    utf16le, view,
};

const JWT: &str = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2lnbmF0dXJl";

/// What the `secrets` operation finds in a capture with these options.
fn findings(capture: impl AsRef<[u8]>, options: &Value) -> Value {
    let world = Memory::with_input(capture);
    let mut report = world.call("secrets", json!({"options": options})).unwrap();
    report["items"].take()
}

/// Checks that each body's secret is found, and is all that `sanitize` replaces.
///
/// A case is a media type, a body with `«»` around its secret, and the kind of that secret. A body
/// with no secret has no `«»`, and the kind `""`.
#[track_caller]
fn check(options: &Value, cases: &[(&str, &str, &str)]) {
    for (media_type, marked, kind) in cases {
        let text = marked.replace(['«', '»'], "");
        let capture =
            har(json!({"/response/content/mimeType": media_type, "/response/content/text": text}));
        let expected = match marked.split_once('«') {
            Some((before, rest)) => {
                let (_secret, after) = rest.split_once('»').unwrap();
                format!("{before}REDACTED-1{after}")
            }
            None => text,
        };
        let copy = sanitize(&capture, json!({"options": options}));
        assert_eq!(
            copy.log["entries"][0]["response"]["content"]["text"],
            expected
        );
        let kinds = column(&findings(&capture, options), "kind");
        assert_eq!(kinds[0].as_str().unwrap_or_default(), *kind, "{marked}");
    }
}

const FORM: &str = "application/x-www-form-urlencoded";

#[test]
fn secrets_are_found_by_name_in_each_syntax() {
    check(
        &json!({}),
        &[
            (
                "application/json",
                r#"{"user": "ada", "password" : "«p\"w»"}"#,
                "password",
            ),
            ("application/json", r#"{"newPassword2":"«pw»"}"#, "password"),
            (
                "application/json",
                r#"{"refresh_token": "«abc»", "token_type": "Bearer"}"#,
                "token",
            ),
            ("application/json", r#"{"apiKeys": [ "«abc»" ]}"#, "api-key"),
            (
                "application/json",
                r#"[{"value": "«abc»", "name": "CLIENT_SECRET"}]"#,
                "api-key",
            ),
            (
                "application/json",
                r#"{"inner": "{\"password\":\"«abc»\"}"}"#,
                "password",
            ),
            (
                "application/json",
                r#"{"cut": true, "token": "«abc»"#,
                "token",
            ),
            (
                "application/json",
                r#"{"authorization": "Bearer «abc»"}"#,
                "token",
            ),
            (
                "application/json",
                r#"{"query": "mutation { login(password: \"«abc»\") }"}"#,
                "password",
            ),
            (FORM, "user%5Bpassword%5D=«a%20b»&next=1", "password"),
            (FORM, "password=«it's;#1»&next=1", "password"),
            (
                FORM,
                "grant_type=authorization_code&code=«abc123»",
                "oauth-code",
            ),
            (
                FORM,
                "SAMLResponse=«PHNhbWw%2B»&RelayState=x",
                "saml-assertion",
            ),
            (
                "text/xml",
                "<a><wsse:Password Type=\"t\">«a&amp;b»</wsse:Password></a>",
                "password",
            ),
            ("text/xml", "<token><![CDATA[«abc»]]></token>", "token"),
            ("text/xml", "<db password='«abc»'/>", "password"),
            (
                "text/xml",
                "<saml:Assertion ID=\"1\">«<saml:Subject/>»</saml:Assertion>",
                "saml-assertion",
            ),
            (
                "text/html",
                "<input value=\"«abc»\" type=hidden name=\"csrfmiddlewaretoken\">",
                "token",
            ),
            (
                "text/html",
                "<meta name=\"csrf-token\" content=\"«abc»\">",
                "token",
            ),
            (
                "text/html",
                "<a href=\"/f?a=1&amp;X-Amz-Signature=«0a1b2c3d4e»\">",
                "signature",
            ),
            (
                "text/plain",
                "https://app.example/#access_token=«abc»&state=1",
                "token",
            ),
            (
                "application/json",
                "{\"password\" \t : \"«abc»\"}",
                "password",
            ),
            (
                "application/json",
                r#"{"password": {"type": "text", "value": "«abc»"}}"#,
                "password",
            ),
            (
                "application/json",
                r#"{"tokens": {"id": "a1b2c3d4e5f6", "access": "«f6e5d4c3b2a1»"}}"#,
                "token",
            ),
            (
                "application/json",
                r#"{"code": "«a1b2c3d4e5f6a1b2c3d4e5»", "state": "x"}"#,
                "oauth-code",
            ),
            (
                "application/json",
                r#"{"kty": "EC", "x": "a1b2c3d4e5", "d": "«f6e5d4c3b2a1»"}"#,
                "private-key",
            ),
            ("text/html", "<input name=csrf_token value=«abc»>", "token"),
            (
                "text/html",
                "<input name=\"SAMLResponse\" value=\"«PHNh\nbWw»\"/>",
                "saml-assertion",
            ),
            (
                "text/html",
                "<textarea name=\"private_key\">«abc»</textarea>",
                "private-key",
            ),
            (
                "text/plain",
                "/f?sv=1&sig=«%2FZq8vK2mXp4Lr9TbW7nYcAAZq8%3D»",
                "signature",
            ),
            (
                "text/plain",
                "/l;jsessionid=«ABCDEF0123456789»?x=1",
                "session",
            ),
            ("text/plain", "db:\n  password: «a b c»\n", "password"),
            (
                "text/javascript",
                "var apiKey = \"«a1b2c3d4e5f6»\";",
                "api-key",
            ),
            (
                "multipart/form-data; boundary=x",
                "--x\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n«a b»\r\n--x--\r\n",
                "password",
            ),
        ],
    );
}

#[test]
fn secrets_are_found_by_shape_under_any_name() {
    // In two parts, so that no scanner takes this file for a leak.
    let aws = concat!("see «AKIA", "ABCDEFGHIJKLMNOP» here");
    let github = concat!("see «ghp", "_0123456789abcdefABCDEF» here");
    let pem = format!(
        r#"{{"a": "-----BEGIN RSA {0}-----«\n{1}\n»-----END RSA {0}-----"}}"#,
        "PRIVATE KEY",
        "QUJD".repeat(16)
    );
    check(
        &json!({}),
        &[
            ("text/plain", &format!("it is «{JWT}». Next"), "jwt"),
            ("text/plain", aws, "api-key"),
            ("text/plain", github, "api-key"),
            ("application/json", &pem, "private-key"),
            ("text/plain", "at postgres://app:«pw»@db/x", "userinfo"),
            (
                "text/plain",
                "send Bearer «a1b2c3d4e5f6a7b8c9» please",
                "token",
            ),
        ],
    );
}

#[test]
fn what_only_resembles_a_secret_is_left() {
    check(
        &json!({}),
        &[
            (
                "application/json",
                r#"{"code": "ERR_4041_X", "key": "PROJ-12345678901234", "nextPageToken": "a1b2c3d4"}"#,
                "",
            ),
            (
                "application/json",
                r#"{"password": "", "token": null, "secret": true, "max_tokens": 50, "pwd": "****"}"#,
                "",
            ),
            (
                "application/json",
                r#"{"bypass": "yes", "map_pin": "red", "author": "a1b2c3d4", "credentials": "include"}"#,
                "",
            ),
            (
                "application/json",
                r#"{"email": "ada@shop.example", "card": "4111111111111111"}"#,
                "",
            ),
            (
                "text/javascript",
                "a&&token=t;x={password:e.password2,token:\"keyword\"};u=\"?token=\"+t+\"&a\"",
                "",
            ),
            (
                "text/html",
                "<a href=\"/x?token=\">a</a><input type=\"password\" name=\"password\"><p class=\"sk-fading-circle-wrapper\">",
                "",
            ),
            (FORM, "code=US&key=name&sig=1", ""),
        ],
    );
}

#[test]
fn personal_data_is_found_on_request() {
    check(
        &json!({"personal": true}),
        &[
            ("text/plain", "Write to «ada.q+1@shop.example».", "email"),
            (FORM, "to=«ada%40shop.example»&a=1", "email"),
            (
                "text/plain",
                "card «4111 1111 1111 1111» 12/28",
                "card-number",
            ),
            (
                "text/plain",
                "logo@2x.png react@18.2.0 4111111111111112 0.4111111111111111",
                "",
            ),
        ],
    );
}

#[test]
fn a_label_that_speaks_of_a_secret_is_left_alone() {
    check(
        &json!({}),
        &[
            ("application/json", r#"{"label":"Password:","id":1}"#, ""),
            (
                "application/json",
                r#"{"forgotPassword": "Forgot your password?"}"#,
                "",
            ),
            (
                "application/json",
                r#"{"password": {"type": "string"}}"#,
                "",
            ),
            (
                "text/html",
                r#"<input placeholder="Password:" class="big">"#,
                "",
            ),
        ],
    );
}

#[test]
fn an_added_name_may_have_any_letters_and_an_object_for_its_value() {
    let options = json!({"secret_names": ["contraseña", "account"]});
    let cases = [
        r#"{"contraseña": "«abc»"}"#,
        r#"{"account": {"no": "«123»"}}"#,
    ];
    check(
        &options,
        &cases.map(|text| ("application/json", text, "named")),
    );
}

#[test]
fn a_short_code_also_goes_from_the_producers_copy_of_the_query() {
    let capture = har(json!({
        "/request/url": "https://shop.example/back?code=123456&state=x",
        "/request/queryString": [header("code", "123456"), header("user%5Bpassword%5D", "abc")],
    }));
    let copy = sanitize(&capture, json!({}));
    let text = copy.log.to_string();
    assert!(!text.contains("123456"), "{text}");
    assert!(!text.contains("abc"), "{text}");
}

#[test]
fn a_body_that_is_compressed_without_saying_so_is_dropped() {
    let content = json!({
        "size": 5,
        "mimeType": "image/svg+xml",
        "encoding": "base64",
        "text": base64(b"\x1f\x8b\x08\0\xff"),
    });
    let capture = har(json!({"/response/content": content}));
    let report = sanitize(capture, json!({})).report;
    assert_eq!(
        report["dropped_bodies"][0]["reason"],
        "it is compressed, and no header says so"
    );
}

#[test]
fn a_frame_of_stomp_is_text_in_spite_of_its_nul() {
    let frame =
        json!({"type": "send", "time": 1, "opcode": 1, "data": "CONNECT\npasscode:abc\n\n\0"});
    let capture = har(json!({"/_webSocketMessages": [frame]}));
    let copy = sanitize(capture, json!({}));
    assert_eq!(
        copy.log["entries"][0]["_webSocketMessages"][0]["data"],
        "CONNECT\npasscode:REDACTED-1\n\n\0"
    );
}

#[test]
fn a_name_can_be_made_secret_or_be_exempted() {
    let options = json!({"secret_names": ["X-Tenant"], "keep_names": ["csrf_token"]});
    check(
        &options,
        &[(
            "application/json",
            r#"{"xTenant": "«north»", "csrfToken": "abc"}"#,
            "named",
        )],
    );
}

#[test]
fn a_finding_has_its_place_and_no_value() {
    let capture = har(json!({
        "/request/url": "https://u:hunter22@shop.example/?id=c00kie-value#id_token=abc",
        "/request/headers": [
            header("Cookie", "sid=c00kie-value"),
            header("X-Goog-Api-Key", "k3y-value"),
        ],
        "/_webSocketMessages": [
            {
                "type": "send",
                "time": 1,
                "opcode": 2,
                "data": base64([&[0x0a, JWT.len() as u8], JWT.as_bytes()].concat()),
            },
        ],
        "/_vendor": {"k3y-value": {"session_token": "t0ken-value"}},
    }));
    let found = findings(&capture, &json!({}));
    let summarize = |finding: &Value| {
        let names = ["kind", "basis", "place", "name", "pointer"];
        names
            .map(|name| finding[name].as_str().unwrap_or("-"))
            .join(" ")
    };
    let summaries: Vec<_> = items(&found).iter().map(summarize).collect();
    assert_eq!(
        summaries,
        [
            "api-key name header X-Goog-Api-Key /request/headers/1/value",
            "api-key repeat other - /_vendor",
            "jwt shape message - /_webSocketMessages/0",
            "token name other session_token /_vendor/REDACTED-2/session_token",
            "token name url id_token /request/url",
            "userinfo position url - /request/url",
            "cookie position cookie sid /request/headers/0/value",
            "cookie repeat url id /request/url",
        ]
    );
    let viewed = view(&capture, json!({"kind": "secrets"})).unwrap();
    assert_eq!(
        viewed["normalized_result"]["coverage"]["total"], 7,
        "all but the cookie's repeat"
    );
    let outputs = json!([found, viewed]);
    for secret in ["hunter22", "c00kie", "k3y-value", "t0ken", JWT] {
        assert_hidden(&outputs, secret);
    }
}

#[test]
fn secrets_are_found_through_every_coding() {
    let wrapped = base64(json!({"password": "abc"}).to_string());
    let body = gzip(utf16le(&format!("<p>{wrapped}</p>")));
    let capture = flow_with_response(
        &[
            ("Content-Encoding", "gzip"),
            ("Content-Type", "text/html; charset=utf-16le"),
        ],
        &body,
    );
    let found = findings(capture, &json!({}));
    assert_eq!(found[0]["kind"], "password");
    assert_eq!(found[0]["encodings"], json!(["base64"]));
}
