use super::*;

fn me(authorization: &str) -> Call {
    call("GET https://api.test/me").sends(&format!("Authorization: {authorization}"))
}

fn bearer(claims: &Value) -> Call {
    me(&format!("Bearer {}", jwt(claims)))
}

#[test]
fn refusals_of_one_expired_token_are_one_finding() {
    let stale = bearer(&json!({"exp": START - 7200})).status(401);
    diagnose(&[
        stale.clone(),
        stale.set("/request/url", "https://api.test/orders"),
    ])
    .are(&["error token-expired [0,1] > client-error > client-error"])
    .say("expired at 2026-01-05T07:00:00Z, 2 hours before record 0");
}

#[test]
fn a_token_in_a_cookie_or_before_its_time_counts_too() {
    let cookie = format!("Cookie: access={}", jwt(&json!({"exp": START - 1})));
    diagnose(&[call("GET https://api.test/me").sends(&cookie).status(401)])
        .are(&["error token-expired [0] > client-error"])
        .say("the cookie access");
    diagnose(&[bearer(&json!({"nbf": START + 600})).status(401)])
        .are(&["error token-expired [0] > client-error"])
        .say("too early");
}

#[test]
fn the_servers_clock_has_the_last_word() {
    let refusal = |date| bearer(&json!({"exp": START + 60})).status(401).gets(date);
    diagnose(&[refusal("Date: Mon, 05 Jan 2026 10:00:00 GMT")])
        .are(&["error token-expired [0] > client-error"])
        .say("59 minutes behind the server's");
    diagnose(&[refusal("Date: Mon, 05 Jan 2026 09:00:00 GMT")]).are(&["error client-error [0]"]);
}

#[test]
fn a_token_that_was_renewed_or_accepted_is_only_a_warning() {
    let stale = bearer(&json!({"exp": START - 3600}));
    diagnose(&[
        stale.clone().status(401),
        bearer(&json!({"exp": START + 3600})),
    ])
    .are(&["warning token-expired [0] > client-error"]);
    diagnose(&[stale])
        .are(&["warning token-expired [0]"])
        .say("answered all the same");
}

#[test]
fn a_blank_in_place_of_a_credential_is_named() {
    let anonymous = || call("GET https://api.test/me");
    let cases = [
        (me("Bearer undefined"), "“undefined”"),
        (me("Bearer"), "it is empty"),
        (me("null"), "“null”"),
        (
            me("Basic dW5kZWZpbmVkOnVuZGVmaW5lZA=="),
            "Authorization Basic",
        ),
        (anonymous().sends("X-Api-Key: undefined"), "X-Api-Key"),
        (anonymous().sends("Cookie: session=null"), "cookie session"),
    ];
    for (call, words) in cases {
        diagnose(&[call.status(401)])
            .are(&["error credential-malformed [0] > client-error"])
            .say(words);
    }
    diagnose(&[me("Bearer null")]).are(&["warning credential-malformed [0]"]);
    diagnose(&[anonymous().sends("Cookie: theme=null").status(401)])
        .are(&["error client-error [0]"]);
}

#[test]
fn an_old_token_beside_a_session_does_not_explain_a_403() {
    let cookies = format!(
        "Cookie: sessionid=abc; chat={}",
        jwt(&json!({"exp": START - 1}))
    );
    let call = || call("GET https://api.test/admin").sends(&cookies);
    diagnose(&[call().status(403)]).are(&["error client-error [0]"]);
    diagnose(&[call().status(401)]).are(&["error token-expired? [0] > client-error"]);
}

#[test]
fn a_token_in_a_query_counts_and_is_not_shown() {
    let token = jwt(&json!({"exp": START - 1}));
    diagnose(&[call(&format!("GET wss://api.test/hub?access_token={token}")).status(401)])
        .are(&["error token-expired [0] > client-error"])
        .never_say("eyJ");
}
