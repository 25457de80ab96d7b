//! The diagnosis as a whole: what it says of the capture, what it never says, and its forms.

use super::*;

const LOGIN_LOOP: &str = include_str!("../../../../fixtures/cases/diagnosis/login-loop.har");

fn markdown(calls: &[Call]) -> String {
    let world = Memory::with_input(recorded_by("test", calls));
    let report = world.run("diagnose", &json!({"capture_path": PATH, "markdown": true}));
    String::from_utf8(report.unwrap()).unwrap()
}

#[test]
fn a_real_visit_with_four_faults_has_four_findings() {
    let redirects = json!(Vec::from_iter(7..27));
    diagnose_file(LOGIN_LOOP, json!({})).are(&[
        "error cors-blocked? [1,2,3]",
        "error token-expired [4] > client-error",
        "error error-in-success [5]",
        &format!("error cookie-rejected {redirects} > redirect-loop"),
    ]);
}

#[test]
fn a_filter_chooses_the_calls_but_not_where_their_cause_is() {
    let visit = [
        call("POST https://shop.test/login").gets("Set-Cookie: sid=1; Path=/old"),
        call("GET https://shop.test/me").status(401),
        call("GET https://shop.test/cart").status(500),
    ];
    let Findings(diagnosis) =
        diagnose_file(recorded_by("test", &visit), json!({"filter": "path:/me"}))
            .are(&["error cookie-not-sent [0,1] > client-error"]);
    assert_eq!([&diagnosis["calls"], &diagnosis["failed"]], [1, 1]);
}

#[test]
fn a_secret_that_a_server_echoes_or_a_url_holds_is_not_repeated() {
    let refusal = |message: &str| {
        let request = call("POST https://shop.test/pay?key=PlantedInQuery1")
            .sends("Cookie: sid=PlantedCookie7");
        let request = request.posts("application/json", r#"{"password":"PlantedPass9"}"#);
        request
            .status(400)
            .answers_json(json!({"message": message}))
    };
    let late = format!("{} PlantedCookie7", "x".repeat(230));
    for message in [
        "No session PlantedCookie7",
        "PlantedPass9 is wrong",
        "Unknown Planted0f3a9c77e1b2d4",
        "token=Planted5x7",
        &late,
    ] {
        diagnose(&[refusal(message)])
            .are(&["error client-error [0]"])
            .never_say("Planted");
    }
}

#[test]
fn the_secrets_of_a_sign_in_are_left_out_of_other_calls_however_large_the_capture() {
    let login = call("POST https://shop.test/login")
        .posts("application/json", r#"{"password":"Planted-pass9."}"#);
    let echo = call("GET https://shop.test/me")
        .status(500)
        .answers("text/plain", "No user with Planted-pass9.");
    let film = call("GET https://shop.test/film").answers("video/mp4", &"a".repeat(9 << 20));
    diagnose(&[login.clone(), echo.clone()]).say("“No user with REDACTED-1”");
    diagnose(&[login, film, echo]).say("“No user with REDACTED-1”");
}

#[test]
fn a_secret_is_replaced_before_its_quote_is_shortened() {
    let key = "Planted/K7MDENG/bPxRfiCY0EXAMPLEKEY1";
    let refusal = call("GET https://shop.test/me").sends(&format!("Authorization: Bearer {key}"));
    diagnose(&[refusal
        .status(401)
        .answers("text/plain", &format!("Bad key {key}"))])
    .never_say("Planted");
}

#[test]
fn captured_text_stays_text_in_a_report() {
    let message = "![x](http://evil.test/a) <img> *b* @team \u{1b}[2J `c`";
    let report = markdown(&[call("GET https://shop.test/a")
        .status(500)
        .answers_json(json!({"message": message}))]);
    let expected = r"“`![x](http://evil.test/a`) \<img\> \*b\* `@team` \\u{1b}\[2J \`c\`”";
    assert!(report.contains(expected), "{report}");
}

#[test]
fn what_the_recorder_left_out_is_said() {
    let get = || call("GET https://shop.test/a");
    let bodiless = get().set(
        "/response/content",
        json!({"size": 90, "mimeType": "text/plain"}),
    );
    let cases = [
        (recorded_by("test", &[]), "has no calls"),
        (
            recorded_by("test", &[get().set("/response/headers", json!([]))]),
            "no values of response headers",
        ),
        (
            recorded_by("test", &[bodiless.status(500)]),
            "no response bodies",
        ),
        (
            recorded_by("WebInspector", &[get().status(401)]),
            "Chrome took them out",
        ),
        (
            recorded_by("Fiddler", &[call("CONNECT bank.test:443")]),
            "opened a tunnel",
        ),
        (LOGIN_LOOP[..LOGIN_LOOP.len() / 2].to_owned(), "cut short"),
    ];
    for (capture, words) in cases {
        diagnose_file(capture, json!({}))
            .say("capture-incomplete")
            .say(words);
    }
}

#[test]
fn a_qlog_is_refused_for_having_no_calls() {
    let error = Memory::with_input(qlog(&[]))
        .call("diagnose", json!({}))
        .unwrap_err();
    assert!(error.to_string().contains("no HTTP calls"), "{error}");
}

#[test]
fn a_finding_counts_the_calls_beyond_those_that_it_cites() {
    let tunnels = Vec::from_iter((0..150).map(|_| call("CONNECT bank.test:443")));
    diagnose_file(recorded_by("Fiddler", &tunnels), json!({}))
        .say("capture-incomplete")
        .say("150 ");
}
