//! Secrets that no list of names has: what gives them away, and what stays beside them.

use serde_json::{Value, json};

use crate::notation::call;
use crate::support::{
    Memory, assert_hidden, base64, changed, column, har_with_entries, header, items, read_fixture,
    sanitize,
};

const FORM: &str = "application/x-www-form-urlencoded";

macro_rules! case {
    ($name:literal) => {
        include_str!(concat!("../../../fixtures/cases/sharing/", $name))
    };
}

/// `text` with `«»` for each placeholder, and for each stretch between `«` and `»`.
fn blanked(text: &str) -> String {
    let mut blanked = String::new();
    for (index, piece) in text.split(['«', '»']).enumerate() {
        blanked.push_str(if index % 2 == 0 { piece } else { "«»" });
    }
    let mut pieces = blanked.split("REDACTED-");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| {
        text + "«»" + piece.trim_start_matches(|digit: char| digit.is_ascii_digit())
    })
}

/// The URL, the headers, the parameters and the bodies of an entry.
fn texts_of(entry: &Value) -> String {
    let pointers = [
        "/request/url",
        "/request/headers",
        "/request/postData/text",
        "/request/postData/params",
        "/response/headers",
        "/response/content/text",
    ];
    let texts = pointers.map(|pointer| entry.pointer(pointer));
    blanked(&json!(texts).to_string())
}

/// Checks that `sanitize` replaces just what `calls` have between `«` and `»`, and that no secret is found in the copy.
#[track_caller]
fn check_with(options: &Value, calls: &[Value]) {
    let capture = har_with_entries(calls).replace(['«', '»'], "");
    let copy = sanitize(capture, json!({"options": options}));
    for (entry, expected) in items(&copy.log["entries"]).iter().zip(calls) {
        assert_eq!(texts_of(entry), texts_of(expected));
    }
    let again = sanitize(
        json!({"log": copy.log}).to_string(),
        json!({"options": options}),
    );
    assert_eq!(again.report["secrets"]["values"], 0, "{}", again.report);
}

#[track_caller]
fn check(calls: &[Value]) {
    check_with(&json!({}), calls);
}

/// Checks each line of the notation as a capture of its own.
#[track_caller]
fn check_each(lines: &[&str]) {
    for line in lines {
        check(&[call(line)]);
    }
}

fn page(path: &str, html: &str) -> Value {
    let changes = json!({"/response/content/mimeType": "text/html"});
    changed(call(&format!("GET {path} -> {html}")), changes)
}

fn post(path: &str, media_type: &str, text: &str) -> Value {
    let changes = json!({"/request/postData": {"mimeType": media_type, "text": text}});
    changed(call(&format!("POST {path}")), changes)
}

fn sending(call: Value, name: &str, value: &str) -> Value {
    changed(call, json!({"/request/headers": [header(name, value)]}))
}

fn setting(call: Value, cookie: &str) -> Value {
    changed(
        call,
        json!({"/response/headers": [header("Set-Cookie", cookie)]}),
    )
}

#[test]
fn what_is_typed_into_a_password_field_goes_whatever_the_field_is_called() {
    let form = page(
        "/a/start",
        r#"<form method=POST action="step"><input name=f1><INPUT data-x="a>b" name='f2' type=Password></form>"#,
    );
    let mut posted = post("/a/step", FORM, "f1=ann&f2=«red+fox%21»");
    posted["request"]["postData"]["params"] =
        json!([header("f1", "ann"), header("f2", "«red+fox%21»")]);
    let echo = call(r#"GET /debug -> {"last": "«red fox!»"}"#);
    check(&[form.clone(), posted.clone(), echo.clone()]);
    check(&[echo, posted, form.clone()]);

    let multipart = "--b\r\nContent-Disposition: form-data; name=\"f2\"\r\n\r\n«fox»\r\n--b--\r\n";
    check(&[
        form,
        post("/a/step", "multipart/form-data; boundary=b", multipart),
    ]);
}

#[test]
fn a_password_fields_name_means_nothing_in_other_calls() {
    check(&[
        page("/", r#"<input id="p" autocomplete="current-password">"#),
        call("GET /list?p=2"),
        call(r#"POST /api/go <- {"p": "«fox»"}"#),
        call(r#"POST /api/go <- {"p": "«owl»"}"#),
        call(r#"POST /api/draw <- {"p": "left"}"#),
    ]);
    check(&[
        page("/door", "<form><input type=password name=q></form>"),
        call("GET /door?q=«fox»"),
        call("GET /search?q=fox"),
    ]);
}

#[test]
fn a_password_field_may_be_drawn_by_a_framework() {
    let script = call(r#"GET /a.js -> jsx("input",{type:"password",name:"zz"})"#);
    for source in [
        changed(
            script,
            json!({"/response/content/mimeType": "text/javascript"}),
        ),
        call(r#"GET /a -> {"html": "<input name=\"zz\" type=\"password\">"}"#),
        page("/", r#"<input type="password" v-model="form.zz">"#),
        page("/", r#"<input type="password" name="user[zz]">"#),
    ] {
        let calls = [source, call(r#"POST /b <- {"user": {"zz": "«fox»"}}"#)];
        check_with(&json!({"keep_names": ["zz"]}), &calls);
    }
}

#[test]
fn a_message_may_sign_in() {
    let sent = |data: &str| json!({"type": "send", "time": 1, "opcode": 1, "data": data});
    let messages = [
        sent(r#"{"type":"auth","data":"k3x9q2mz7hd04bw1c8v5n6"}"#),
        sent(r#"42["login",{"user":"ann","word":"sesame"}]"#),
        sent(r#"{"type":"say","word":"hello"}"#),
    ];
    let socket = changed(
        call("GET /ws 101"),
        json!({"/_webSocketMessages": messages}),
    );
    let copy = sanitize(har_with_entries(&[socket]), json!({}));
    assert_eq!(
        column(&copy.log["entries"][0]["_webSocketMessages"], "data"),
        json!([
            r#"{"type":"auth","data":"REDACTED-1"}"#,
            r#"42["login",{"user":"ann","word":"REDACTED-2"}]"#,
            r#"{"type":"say","word":"hello"}"#,
        ])
    );
}

#[test]
fn a_sign_in_loses_its_secret_and_keeps_its_user_and_settings() {
    check_each(&[
        r#"POST /login 401 <- {"user": "annabelle", "word": "«sesame»", "locale": "en-GB", "stay": true}"#,
        r#"POST /users/sign_in <- {"a": "annabelle", "b": "«open sesame»"}"#,
        r#"POST /login <- {"email": "ann@shop.example", "password": "«x»", "plan": "standard", "device_id": "9f8e7d6c5b4a39281706f5e4"}"#,
        r#"POST /login <- {"password": "«x»", "execution": "«e1s1K9x7Qw3Er5Ty7Ui9Op1»"}"#,
        r#"POST /login/2fa <- {"code": "«482913»", "country_code": "0044", "password": "«x»"}"#,
        r#"POST /login <- {"a": "ann", "b": "«Hunter22!»", "c": "north", "d": "east", "e": "west"}"#,
        r#"POST /login <- ["annabelle", "«Hunter22!»"]"#,
        r#"POST /rpc <- {"who": "ann", "magic": "«sesame»"} -> {"token": "«abc»"}"#,
        r#"POST /login <- {"user": "ann"} -> {"t": "«k3x9q2mz7hd04bw1c8v5n6»", "id": "9f8e7d6c5b4a39281706f5e4"}"#,
    ]);
    check(&[setting(
        post("/go", FORM, "x=ann&y=«hunter22»"),
        "sid=«k3x9q2mz»",
    )]);
    check(&[post(
        "/logon",
        "text/xml",
        "<r><Who>annabelle</Who><a:Word>«sesame»</a:Word></r>",
    )]);
}

#[test]
fn a_call_that_only_gets_a_cookie_or_has_a_like_path_is_no_sign_in() {
    let add_to_basket = call(r#"POST /basket <- {"item": "blue-shirt-2", "size": "large"}"#);
    let renewed = call(r#"POST /notes <- {"name": "a", "text": "Release2026"}"#);
    check(&[setting(add_to_basket, "session=«k3x9q2mz»")]);
    check(&[setting(
        sending(renewed, "Cookie", "session=«a»"),
        "session=«b»",
    )]);
    check_each(&[r#"POST /sessions <- {"name": "Keynote", "room": "Hall4East"}"#]);
}

#[test]
fn a_graphql_variable_is_as_secret_as_its_argument() {
    check_each(&[
        r#"POST /graphql <- {"query": "mutation($a:String,$b:String){enter(name:$a\npw: $b){ok}}", "variables": {"a": "ann", "b": "«fox»"}}"#,
    ]);
}

#[test]
fn what_a_server_issued_is_a_token_once_it_is_sent_back_as_one() {
    let issue = call(
        r#"GET /boot -> {"a": "«k3x9q2mz7hd04bw1»", "b": "«ab12cd»", "c": "7hd04bw1k3x9q2mz", "d": "«q2mz7hd04bw1k3x9»"}"#,
    );
    check(&[
        issue,
        sending(call("GET /a"), "X-Shop-Ctx", "v1 «k3x9q2mz7hd04bw1»"),
        sending(call("GET /b"), "Authorization", "Bearer «ab12cd»"),
        sending(call("GET /c"), "X-Basket-Id", "7hd04bw1k3x9q2mz"),
        sending(call("GET /c"), "If-None-Match", "7hd04bw1k3x9q2mz"),
        sending(
            call("GET /d"),
            "Sec-WebSocket-Protocol",
            "chat, «q2mz7hd04bw1k3x9»",
        ),
        sending(call("GET /e"), "X-Shop-Ctx", "never1issued2by3anyone"),
    ]);
}

#[test]
fn a_finding_by_context_says_so() {
    let capture = har_with_entries(&[call(r#"POST /login <- {"user": "ann", "word": "sesame"}"#)]);
    let found = Memory::with_input(capture)
        .call("secrets", json!({}))
        .unwrap();
    assert_eq!(column(&found["items"], "basis"), json!(["context"]));
    assert_eq!(column(&found["items"], "name"), json!(["word"]));
}

#[test]
fn a_vague_name_needs_a_long_random_value() {
    check_each(&[
        r#"GET /a -> {"key": "«9944b09199c62bcf9418ad846dd0e4bb»", "access": "«Zk3jd8Hs72kLmQp0aXc9vB»"}"#,
        r#"GET /a -> {"id": "9944b09199c62bcf9418ad846dd0e4bb", "key": "9944b09199c62bcf9418ad846dd0e4bb"}"#,
        r#"GET /a -> [{"key": "123e4567-e89b-12d3-a456-426614174000"}, {"key": "settings.accountDetails.title2"}]"#,
        r#"GET /a -> [{"key": "9944b09199c62bcf9418ad846dd0e4bb.png"}, {"cache_key": "9944b09199c62bcf9418ad846dd0e4bb"}]"#,
    ]);
}

#[test]
fn names_are_known_by_their_words_short_forms_and_translations() {
    let secret_names = [
        "txtPWD",
        "userpass",
        "loginpwd",
        "PSWDConfirm",
        "password_current",
        "mot_de_passe",
        "contraseña",
        "contrase\\u00f1a",
        "Kennwort",
        "hasło",
        "новый_пароль",
        "登录密码",
        "APIKey",
        "smsCode",
        "2fa_code",
    ];
    for name in secret_names {
        check_each(&[&format!(r#"POST /a <- {{"{name}": "«48291x»"}}"#)]);
    }
    for name in [
        "bypass",
        "compass",
        "impasse",
        "stopword",
        "password_policy",
        "has_password",
    ] {
        check_each(&[&format!(r#"POST /a <- {{"{name}": "strict"}}"#)]);
    }
    check(&[post(
        "/a",
        FORM,
        "user%5BplainPassword%5D%5Bfirst%5D=«fox»&a=1",
    )]);
    check(&[post("/a", FORM, "contrase%F1a=«fox»")]);
    check_each(&[r#"PATCH /a <- [{"op": "replace", "path": "/password", "value": "«fox»"}]"#]);
    check(&[post("/a", "text/plain", "password=«a;b»&a=1")]);
}

#[test]
fn a_passphrase_goes_and_a_label_a_complaint_a_count_or_a_cursor_stays() {
    check_each(&[
        r#"POST /a <- {"password": "«Forgot your password?»"}"#,
        r#"GET /a -> {"password": "«Token of my love»", "pwd": "«my password is long»", "pw": "«Sunshine»"}"#,
        r#"GET /a -> {"password": "Mot de passe", "newPassword": "Neues Passwort", "pwd": "请输入密码", "token": "Jeton"}"#,
        r#"GET /a -> {"password": ["This field is required."], "apiKey": "Your API key", "secret": "{{ secret }}"}"#,
        r#"GET /a -> {"password": "Password must have 8 letters", "pass": 12, "cost_per_token": 0.002}"#,
        r#"GET /a -> {"wrongPassword": "That is not right", "token": "USDC", "api_key": "****abcd", "boarding_pass": "12A"}"#,
        r#"GET /a -> {"tickets": {"cursor": "YXJyYXljb25uZWN0aW9uOjA1MTI="}}"#,
        r#"GET /a?$skiptoken=k3x9q2mz7hd04bw1 -> {"nextForwardToken": "k3x9q2mz7hd04bw1"}"#,
    ]);
}

#[test]
fn a_secret_that_a_script_passes_beside_its_name_goes() {
    let script = r#"<script>x.setRequestHeader('X-CSRF-Token', '«k3x9q2mz7hd04bw1»');f(["password","email"])</script>"#;
    check(&[page("/", script)]);
    let script = call(r#"GET /a.js -> a={password:"«Sunfl0wer!x»"};b={password:"newPassword2"}"#);
    check(&[changed(
        script,
        json!({"/response/content/mimeType": "text/javascript"}),
    )]);
}

#[test]
fn each_part_of_a_compound_cookie_counts() {
    let cookies = r#"wp=«annabelle%7C1767603600%7Ck3x9q2mz7hd04bw1»; b=«v=2&t=7hd04bw1k3x9q2mz--q2mz7hd04bw1k3x9»"#;
    let echo = r#"GET /a -> ["annabelle", 1767603600, "«k3x9q2mz7hd04bw1»", "«7hd04bw1k3x9q2mz»", "«q2mz7hd04bw1k3x9»"]"#;
    check(&[sending(call(echo), "Cookie", cookies)]);

    let echo = call(r#"GET /a -> "«fsxwwnkvdsoqzdymxvlrozitey»""#);
    check(&[sending(
        echo,
        "Authorization",
        "Bearer «7|fsxwwnkvdsoqzdymxvlrozitey»",
    )]);

    let wrapped = base64(r#"{"user": "annabelle", "s": "k3x9q2mz7hd04bw1c8v5n6"}"#);
    let echo = call(r#"GET /a -> ["annabelle", "«k3x9q2mz7hd04bw1c8v5n6»"]"#);
    check(&[sending(echo, "Cookie", &format!("a=«base64-{wrapped}»"))]);
}

#[test]
fn the_keys_of_known_issuers_go_also_from_a_path() {
    let body = "k3x9Q2mz7hD04bw1".repeat(3);
    let hex = "9944b09199c62bcf".repeat(2);
    // In parts, so that no scanner takes this file for a leak.
    let keys = [
        ["ghp_", &body].concat(),
        ["lin_api_", &body].concat(),
        ["dp.st.", &body].concat(),
        ["7012345678:AA", &body[..33]].concat(),
        ["M", &body[..23], ".", &body[..6], ".", &body[..27]].concat(),
        ["SK", &hex].concat(),
        [&hex, "-us12"].concat(),
        ["EAA", &body, &body].concat(),
        ["1//0", &body].concat(),
        ["v4.local.", &body].concat(),
        ["pat", &body[..14], ".", &hex, &hex].concat(),
    ];
    for key in keys {
        check_each(&[&format!("GET /v1/«{key}»/status")]);
    }
    check_each(&[
        &format!("GET /files/backup-«ghp_{body}».txt"),
        &format!("GET /reset-password/«{body}»"),
        &format!("POST https://hooks.slack.com/services/T1/B2/«{body}»"),
        &format!("GET /(S(«{body}»))/a"),
        &format!("GET /a/00D5g000004ABcD!«{body}»"),
        &format!("GET /commits/{hex}"),
    ]);
}

#[test]
fn a_kept_name_waives_neither_a_shape_nor_a_repeat() {
    let calls = [
        call(r#"POST /login <- {"password": "«hunter22»"} -> {"token": "«hunter22»"}"#),
        call("GET /a?token=page2"),
        sending(
            call("GET /a"),
            "Cookie",
            "token=«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhZGEifQ.c2ln»",
        ),
        call(r#"POST /login <- {"user": "ann", "shop": "north"}"#),
    ];
    check_with(&json!({"keep_names": ["token", "shop"]}), &calls);
}

#[test]
fn no_password_is_left_under_any_name() {
    let copy = sanitize(case!("password-names.har"), json!({}));
    for secret in [
        "LEAK",
        "is long",
        "horse",
        "my love",
        "123456789",
        "482913",
        "771204",
        "44b09199",
        "semi",
    ] {
        assert_hidden(&copy.log, secret);
    }
    let first = &copy.log["entries"][0]["request"]["postData"]["text"];
    assert_eq!(first, r#"{"user": "ann", "password": "REDACTED-1"}"#);
}

#[test]
fn a_jwt_goes_from_under_a_kept_name() {
    let options = json!({"options": {"keep_names": ["token"]}});
    let copy = sanitize(case!("kept-name-and-jwt.har"), options);
    assert_hidden(&copy.log, "eyJ");
    assert_hidden(&copy.log, "Hunter2");
    let url = &copy.log["entries"][1]["request"]["url"];
    assert_eq!(url, "https://app.example.test/items?token=page2");
}

#[test]
fn no_token_is_left_in_a_path() {
    let copy = sanitize(case!("token-in-path.har"), json!({}));
    for secret in [
        "AAmadeup", "AAsecond", "MADEUP0A", "eyJ", "5ea15ea1", "PHNhbWxw", "eider",
    ] {
        assert_hidden(&copy.log, secret);
    }
    let url = &copy.log["entries"][0]["request"]["url"];
    assert_eq!(url, "https://bots.chat.example/botREDACTED-1/getMe");
}

#[test]
fn labels_cursors_counts_and_code_stay() {
    let capture = case!("labels-and-cursors.har");
    let original: Value = serde_json::from_str(capture).unwrap();
    let copy = sanitize(capture, json!({}));
    let originals = items(&original["log"]["entries"]);
    for (entry, original) in items(&copy.log["entries"]).iter().zip(originals) {
        // The one secret among them.
        let expected = texts_of(original).replace("auk-3307-madeup-access", "«»");
        assert_eq!(texts_of(entry), expected);
    }
}

#[test]
fn nothing_secret_is_left_of_a_login() {
    let copy = sanitize(case!("login.har"), json!({}));
    for secret in [
        "c7Qw3Er5",
        "Tr0ub4dor",
        "s8f3k2j9",
        "at9Xk27P",
        "rt5Hd83J",
        "eyJ",
        "Y2xpZW50",
    ] {
        assert_hidden(&copy.log, secret);
    }
    assert!(copy.log.to_string().contains("username=ann%40example.test"));
}

#[test]
fn a_trace_says_whether_it_searched_credentials() {
    let world = Memory::with_input(case!("login.har"));
    let trace = |reveal: bool| {
        let arguments = json!({"value": "at9Xk27PqLm40ZrT8vWb3Ny6", "reveal": reveal});
        let trail = world.call("trace", arguments).unwrap();
        let mut ordinals = items(&column(&trail["items"], "ordinal")).to_vec();
        ordinals.dedup();
        json!([trail["credentials_searched"], ordinals])
    };
    assert_eq!(trace(false), json!([false, [1, 4, 6, 8]]));
    assert_eq!(trace(true), json!([true, [1, 2, 3, 4, 5, 6, 8]]));
}

#[test]
fn a_key_that_is_base64_of_a_path_stays() {
    let read = r#"POST /v3/kv/range <- {"key":"L3NlbnNvcnMvYmVyZ2VuL2JyaWRnZQ=="}"#;
    check(&[call(read)]);
}

#[test]
fn a_replaced_cookie_in_a_streams_trailers_is_not_found_again() {
    let copy = sanitize(read_fixture("cases/reading/connect-stream.har"), json!({}));
    let again = Memory::with_input(json!({"log": copy.log}).to_string());
    assert_eq!(again.call("secrets", json!({})).unwrap()["values"], 0);
}
