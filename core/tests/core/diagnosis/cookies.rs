use super::*;

fn sign_in(url: &str, cookie: &str) -> Call {
    call(&format!("POST {url}")).gets(&format!("Set-Cookie: {cookie}"))
}

fn refused(url: &str) -> Call {
    call(&format!("GET {url}")).status(401)
}

#[test]
fn a_cookie_that_a_browser_drops_explains_the_next_refusal() {
    let oversized = format!("sid={}", "a".repeat(4094));
    let cases = [
        ("sid=1; SameSite=None", "SameSite=None without Secure"),
        ("sid=1; Domain=other.example", "Domain=other.example"),
        ("sid=1; Domain=co.uk", "public suffix"),
        ("__Host-sid=1; Secure; Path=/app", "prefix __Host-"),
        ("__Secure-sid=1", "prefix __Secure-"),
        ("sid=1; Partitioned", "Partitioned"),
        (&oversized, "too large"),
    ];
    for (cookie, words) in cases {
        diagnose(&[
            sign_in("https://shop.co.uk/login", cookie),
            refused("https://shop.co.uk/me"),
        ])
        .are(&["error cookie-rejected [0,1] > client-error"])
        .say(words);
    }
}

#[test]
fn secure_needs_tls_except_on_the_machine_itself() {
    diagnose(&[sign_in("http://shop.test/login", "sid=1; Secure")])
        .are(&["warning cookie-rejected [0]"]);
    diagnose(&[sign_in("http://localhost/login", "sid=1; Secure")]).are(&[]);
}

#[test]
fn a_cookie_that_the_client_took_all_the_same_is_no_finding() {
    let later = call("GET https://shop.test/me").sends("Cookie: sid=abc");
    diagnose(&[
        sign_in("https://shop.test/login", "sid=abc; SameSite=None"),
        later,
    ])
    .are(&[]);
}

#[test]
fn the_attribute_that_kept_a_cookie_back_is_named() {
    let me = || refused("https://www.shop.test/me");
    let cases = [
        ("sid=1; Path=/auth", me(), "Path=/auth"),
        ("sid=1", me(), "Path=/auth"),
        (
            "sid=1; Path=/",
            refused("https://api.shop.test/me"),
            "has no Domain",
        ),
        (
            "sid=1; Path=/; Secure",
            refused("http://www.shop.test/me"),
            "It is Secure",
        ),
        (
            "sid=1; Path=/; Max-Age=5",
            me(),
            "expired at 2026-01-05T09:00:05Z",
        ),
        (
            "sid=1; Path=/; SameSite=Lax",
            me().sends("Sec-Fetch-Site: cross-site"),
            "SameSite=Lax",
        ),
    ];
    for (cookie, refusal, words) in cases {
        // Another host may know the user by other means.
        let doubt = if words.contains("Domain") { "?" } else { "" };
        diagnose(&[sign_in("https://www.shop.test/auth/login", cookie), refusal])
            .are(&[&format!(
                "error cookie-not-sent{doubt} [0,1] > client-error"
            )])
            .say(words);
    }
}

#[test]
fn a_call_to_another_origin_without_any_cookie_likely_left_out_credentials() {
    let refusal = refused("https://api.shop.test/me").sends("Referer: https://www.shop.test/");
    diagnose(&[sign_in("https://api.shop.test/login", "sid=1"), refusal])
        .are(&["error cookie-not-sent? [0,1] > client-error"])
        .say("withCredentials");
}

#[test]
fn a_refusal_is_not_put_down_to_a_cookie_that_had_no_part_in_it() {
    let login = |cookie| sign_in("https://shop.test/login", cookie);
    let me = || refused("https://shop.test/me");
    let provider = page("https://id.shop.test/auth?response_type=code");
    let visits = [
        [
            sign_in("https://id.shop.test/login", "sid=1; Path=/realm"),
            me(),
        ],
        [login("token=1"), me().sends("Cookie: theme=dark")],
        [provider.gets("Set-Cookie: AUTH_SESSION=1; Path=/"), me()],
        [
            page("https://www.shop.test/").gets("Set-Cookie: affinity=1; HttpOnly"),
            me(),
        ],
        [login("sid=1; Path=/old"), me().sends("X-Api-Key: abc")],
        [login("sid=1").gets("Set-Cookie: sid=; Max-Age=0"), me()],
        [
            login("sid=1; Path=/old"),
            me().sends("Authorization: Bearer abc"),
        ],
        [login("refresh_token=1; Path=/refresh"), me()],
        [login("theme=1; Path=/blog"), me().sends("Cookie: sid=1")],
        [login("sid=1"), me().sends("Cookie: sid=1")],
        [
            login("sid=1; Max-Age=1"),
            call("POST https://shop.test/login").status(401),
        ],
    ];
    for visit in visits {
        diagnose(&visit).are(&["error client-error [1]"]);
    }
}

#[test]
fn a_way_to_another_hosts_sign_in_misses_no_cookie() {
    diagnose(&[
        sign_in("https://id.shop.test/login", "sid=1"),
        page("https://app.shop.test/").redirects("https://id.shop.test/authorize"),
    ])
    .are(&[]);
}

#[test]
fn being_sent_back_to_sign_in_straight_after_it_is_put_down_to_the_cookie() {
    diagnose(&[
        sign_in("https://shop.test/login", "sid=1; Path=/login").redirects("/home"),
        page("https://shop.test/home").redirects("/login"),
        page("https://shop.test/login"),
    ])
    .are(&["error cookie-not-sent [0,1]"]);
}

#[test]
fn a_copy_without_attributes_gets_no_false_finding() {
    let visit = [sign_in(
        "https://shop.test/auth/login",
        "__Host-sid=abc; Path=/; Secure",
    )];
    let copy = export(recorded_by("test", &visit), json!({}));
    diagnose_file(json!({"log": copy.log}).to_string(), json!({})).are(&[]);
}

#[test]
fn a_browsers_verdict_is_put_in_plain_words_and_claims_no_more_than_it_says() {
    let verdict = |reason| json!([{"name": "sid", "reasons": [reason]}]);
    let me = || refused("https://api.shop.test/me");
    let login = call("POST https://api.shop.test/login");
    diagnose(&[
        login.set("/response/_blockedCookies", verdict("UserPreferences")),
        me(),
    ])
    .are(&["error cookie-rejected [0,1] > client-error"])
    .say("third-party cookies");
    diagnose(&[me().set("/request/_blockedCookies", verdict("DomainMismatch"))])
        .are(&["error cookie-not-sent? [0] > client-error"])
        .say("the cookie sid in calls to api.shop.test");
}
