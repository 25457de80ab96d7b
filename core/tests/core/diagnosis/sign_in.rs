use super::*;

const FORM: &str = "application/x-www-form-urlencoded";
const AUTHORIZE: &str = "https://id.test/authorize?client_id=shop&response_type=code";

fn token_request(status: u64, error: &str) -> Call {
    let request =
        call("POST https://id.test/oauth/token").posts(FORM, "grant_type=authorization_code");
    request.status(status).answers_json(json!({"error": error}))
}

fn saml_response(status: &str) -> Call {
    let xml = format!(
        r#"<p:Response><p:Status><p:StatusCode Value="urn:oasis:names:tc:SAML:2.0:status:{status}"/></p:Status></p:Response>"#
    );
    let encoded = base64(xml).replace('+', "%2B");
    call("POST https://shop.test/acs").posts(FORM, &format!("SAMLResponse={encoded}"))
}

#[test]
fn an_error_in_a_redirect_and_its_callback_is_one_finding() {
    let callback =
        "https://shop.test/callback?error=access_denied&error_description=Not+assigned&state=1";
    diagnose(&[page(AUTHORIZE).redirects(callback), page(callback)])
        .are(&["error sign-in-failed [0,1]"])
        .say("at the authorization request")
        .say("“access_denied”")
        .say("“Not assigned”");
}

#[test]
fn a_token_requests_error_is_named_under_any_status() {
    diagnose(&[token_request(400, "invalid_grant")])
        .are(&["error sign-in-failed [0] > client-error"])
        .say("at the token request")
        .never_say("REDACTED");
    diagnose(&[token_request(200, "bad_verification_code")]).are(&["error sign-in-failed [0]"]);
}

#[test]
fn a_providers_error_page_gives_its_code() {
    let refusal = page(AUTHORIZE)
        .status(400)
        .answers("text/html", "<p>Error: redirect_uri_mismatch</p>");
    diagnose(&[refusal])
        .are(&["error sign-in-failed [0] > client-error"])
        .say("not registered");
}

#[test]
fn saml_fails_by_its_status_or_at_the_application() {
    diagnose(&[saml_response("AuthnFailed")])
        .are(&["error sign-in-failed [0]"])
        .say("“AuthnFailed”");
    diagnose(&[saml_response("Success").status(403)])
        .are(&["error sign-in-failed [0] > client-error"])
        .say("check of the assertion");
    diagnose(&[saml_response("Success")]).are(&[]);
}

#[test]
fn a_silent_attempt_is_a_warning_and_any_other_parameter_named_error_is_nothing() {
    diagnose(&[page(AUTHORIZE).redirects("https://shop.test/#error=login_required&state=1")])
        .are(&["warning sign-in-failed [0]"]);
    diagnose(&[page("https://shop.test/logs?error=disk")]).are(&[]);
}

#[test]
fn a_frameworks_or_a_providers_own_error_page_ends_a_sign_in() {
    let callback = || page("https://shop.test/login/oauth2/code/id?code=a&state=b");
    let cases = [
        (
            callback().redirects("/login?error"),
            "a redirect to an error page",
        ),
        (
            callback().redirects("/auth/failure?message=csrf_detected"),
            "“csrf_detected”",
        ),
        (
            page(AUTHORIZE)
                .redirects("/signin/oauth/error?authError=ChVyZWRpcmVjdF91cmlfbWlzbWF0Y2g"),
            "not registered",
        ),
        (
            page(AUTHORIZE).answers("text/html", "<p>AADSTS50011: No such URI.</p>"),
            "“AADSTS50011”",
        ),
    ];
    for (call, words) in cases {
        diagnose(&[call])
            .are(&["error sign-in-failed [0]"])
            .say(words);
    }
    diagnose(&[
        callback().redirects("/home"),
        page("https://shop.test/search?error=timeout&state=CA"),
    ])
    .are(&[]);
}

#[test]
fn a_sign_in_that_starts_over_after_each_posted_form_is_a_loop() {
    let callback = call("POST https://shop.test/oidc")
        .sends("Sec-Fetch-Mode: navigate")
        .posts(FORM, "code=a&state=b");
    let round = [
        callback.redirects("/"),
        page("https://shop.test/").redirects(AUTHORIZE),
        page(AUTHORIZE),
    ];
    let rounds = |count: usize| Vec::from_iter(round.iter().cloned().cycle().take(3 * count));
    diagnose(&rounds(3)).are(&["error sign-in-failed? [1,4,7]"]);
    diagnose(&rounds(2)).are(&[]);
}
