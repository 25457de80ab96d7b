//! Loops, mixed content, and pages in place of data.

use super::*;

fn circle(first: Call, second: Call) -> Vec<Call> {
    [first, second].into_iter().cycle().take(6).collect()
}

#[test]
fn what_keeps_a_loop_going_is_named() {
    let cases = [
        ("http://shop.test/a", "https://shop.test/a", "back to http"),
        (
            "https://shop.test/a",
            "https://www.shop.test/a",
            "two hosts",
        ),
        (
            "https://shop.test/a",
            "https://shop.test/a/",
            "trailing slash",
        ),
    ];
    for (one, other, words) in cases {
        diagnose(&circle(
            page(one).redirects(other),
            page(other).redirects(one),
        ))
        .are(&["error redirect-loop [0,1,2,3,4,5]"])
        .say(words);
    }
}

#[test]
fn a_loop_is_one_finding_under_its_cookie_whatever_the_filter() {
    let home = page("https://shop.test/home").redirects("/login");
    let login = page("https://shop.test/login")
        .redirects("/home")
        .gets("Set-Cookie: sid=1; SameSite=None");
    let mut visit = circle(home, login);
    visit.push(page("https://shop.test/home").fails("net::ERR_TOO_MANY_REDIRECTS"));
    diagnose(&visit).are(&["error cookie-rejected [0,1,2,3,4,5,6] > redirect-loop"]);
    diagnose_file(recorded_by("test", &visit), json!({"filter": "is:failed"}))
        .are(&["error cookie-rejected [1,6] > redirect-loop"]);
}

#[test]
fn a_loop_is_seen_although_each_turn_has_a_new_query() {
    let turn =
        |n: u32| page(&format!("https://shop.test/a?n={n}")).redirects(&format!("/a?n={}", n + 1));
    diagnose(&[turn(0), turn(1), turn(2)]).are(&["error redirect-loop? [0,1,2]"]);
}

#[test]
fn coming_back_from_a_sign_in_is_no_loop() {
    let save = || call("POST https://shop.test/a").redirects("/a");
    diagnose(&[
        page("https://shop.test/a").redirects("/login"),
        page("https://shop.test/login").redirects("/a"),
        page("https://shop.test/a"),
        save(),
        save(),
        save(),
    ])
    .are(&[]);
}

#[test]
fn http_under_a_secure_page_is_mixed_content_even_without_a_referer() {
    let in_tab = |call: Call| call.set("/pageref", "page_1");
    let secure = || in_tab(page("https://shop.test/"));
    let script = || in_tab(call("GET http://cdn.test/a.js"));
    diagnose(&[secure(), script().fails("mixed-content")]).are(&["error mixed-content [1]"]);
    diagnose(&[secure(), script().fails("")]).are(&["error mixed-content? [1]"]);
    diagnose(&[secure(), script()]).are(&["warning mixed-content [1]"]);
    diagnose(&[secure(), in_tab(call("GET http://localhost/a.js"))]).are(&[]);
    diagnose(&[secure(), in_tab(page("http://old.test/")), script()]).are(&[]);
}

#[test]
fn a_page_in_place_of_json_or_a_script_is_wrong_content() {
    let html =
        |call: Call| call.answers("text/html", "<!DOCTYPE html><title>Proxy sign in</title>");
    diagnose(&[html(
        call("GET https://shop.test/cart").sends("Accept: application/json"),
    )])
    .are(&["error wrong-content [0]"])
    .say("titled “Proxy sign in”");
    diagnose(&[html(
        call("GET https://shop.test/main").sends("Sec-Fetch-Dest: script"),
    )])
    .are(&["error wrong-content [0]"]);

    let fetch =
        |path: &str| call(&format!("GET https://shop.test{path}")).sends("Sec-Fetch-Dest: empty");
    diagnose(&[fetch("/cart").redirects("/login"), html(fetch("/login"))])
        .are(&["error wrong-content? [0,1]"]);
    diagnose(&[
        html(fetch("/partials/menu")),
        fetch("/api/cart").answers("text/html", "{}"),
    ])
    .are(&[]);
}

#[test]
fn a_later_visit_that_works_does_not_undo_a_loop() {
    let mut visit = circle(
        page("https://shop.test/a").redirects("/a/"),
        page("https://shop.test/a/").redirects("/a"),
    );
    visit.push(page("https://shop.test/a").during(600_000, 10));
    diagnose(&visit).are(&["error redirect-loop [0,1,2,3,4,5]"]);
}

#[test]
fn a_redirect_to_http_is_mixed_content_in_whatever_form_it_was_recorded() {
    let asks = |kind: &str| {
        call("GET https://shop.test/cart")
            .sends("Referer: https://shop.test/")
            .sends(&format!("Sec-Fetch-Dest: {kind}"))
    };
    let redirect = |kind| asks(kind).redirects("http://shop.test/cart/");
    let blocked = || call("GET http://shop.test/cart/").fails("mixed-content");

    diagnose(&[redirect("empty")]).are(&["warning mixed-content? [0]"]);
    diagnose(&[redirect("empty").set("/response/_error", "")]).are(&["error mixed-content? [0]"]);
    diagnose(&[redirect("empty"), blocked()])
        .are(&["error mixed-content [0,1]"])
        .say("The redirect of record 0");
    diagnose(&[asks("empty").fails(""), blocked()])
        .are(&["error mixed-content [0,1]"])
        .say("Likely record 0");

    diagnose(&[redirect("image")]).are(&[]);
    diagnose(&[redirect("empty"), call("GET https://shop.test/cart/")]).are(&[]);
}
