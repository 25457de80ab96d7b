//! The end of the report of `sanitize`: what looks random and was kept.

use serde_json::{Value, json};

use crate::support::{
    assert_hidden, column, entry, har, har_with_entries, header, items, sanitize,
};

const RANDOM: &str = "q7Xk29fLm3Zp81vTc4Rw";

fn body(media_type: &str, text: &str) -> Value {
    json!({"/response/content/mimeType": media_type, "/response/content/text": text.replace('§', RANDOM)})
}

/// Holds that the one leftover has that option, and that the option replaces it.
#[track_caller]
fn check(changes: Value, arguments: Value, option: &str) {
    let capture = har(changes);
    let copy = sanitize(&capture, arguments);
    assert_hidden(&copy.report, RANDOM);
    let leftovers = &copy.report["leftovers"]["items"];
    assert_eq!(column(leftovers, "option"), json!([option]), "{capture}");

    let arguments = match option.split([' ', ',']).collect::<Vec<_>>()[..] {
        ["--secret-name", name, ..] => json!({"options": {"secret_names": [name]}}),
        _ => json!({"sensitive_values": [RANDOM]}),
    };
    let copy = sanitize(&capture, arguments);
    assert_hidden(&copy.log, RANDOM);
    assert_eq!(copy.report["leftovers"]["items"], json!([]));
}

#[test]
fn the_option_that_is_named_replaces_the_value() {
    const BY_NAME: &str = "--secret-name ref";
    const BY_VALUE: &str = "--sensitive-value TEXT";

    let url = |rest: &str| json!({"/request/url": format!("https://a.test{}", rest.replace('§', RANDOM))});
    for (changes, option) in [
        (url("/?ref=§&a=1"), BY_NAME),
        (url("/?a%5Bref%5D=§"), "--secret-name a_ref"),
        (url("/files/§/raw"), BY_VALUE),
        (
            json!({"/request/headers": [header("ref", RANDOM)]}),
            BY_NAME,
        ),
        (body("application/json", r#"{"ref":"§"}"#), BY_NAME),
        (body("application/json", r#"{"ref": "v1.§"}"#), BY_NAME),
        (body("application/json", r#"{"ref":["a","§"]}"#), BY_NAME),
        (
            body("application/json", r#"[{"name":"ref","value":"§"}]"#),
            BY_NAME,
        ),
        (body("application/json", r#"{"§":1}"#), BY_VALUE),
        (
            body("text/html", r#"<input name="ref" value="§">"#),
            BY_NAME,
        ),
        (body("text/xml", "<ref>§</ref>"), BY_NAME),
        (body("text/plain", "Quote § when you call."), BY_VALUE),
        (body("text/javascript", "init({ref:'§'})"), BY_NAME),
    ] {
        check(changes, json!({}), option);
    }
}

#[test]
fn what_was_kept_on_request_is_listed() {
    let arguments = json!({"options": {"keep_names": ["ref"]}});
    let cookie = json!({"/request/headers": [header("Cookie", format!("a=; ref={RANDOM}"))]});
    check(cookie, arguments, "--secret-name ref, without --keep ref");
}

#[test]
fn words_dates_and_what_was_replaced_are_not_listed() {
    let text = r#"{"a":"getElementsByTagName","b":"2026-01-05T09:00:00Z","c":"/api/v1/books/12/reviews","token":"§"}"#;
    let copy = sanitize(har(body("application/json", text)), json!({}));
    assert_eq!(copy.report["leftovers"], json!({"items": [], "omitted": 0}));
}

#[test]
fn places_are_grouped_and_bounded_and_ids_come_last() {
    let answer = |index: usize| {
        let text = format!(r#"{{"id":"§{index}","ref":"{index}§"}}"#);
        entry(body("application/json", &text))
    };
    let copy = sanitize(har_with_entries(&[0, 1, 2].map(answer)), json!({}));
    let leftovers = &copy.report["leftovers"]["items"];
    assert_eq!(column(leftovers, "name"), json!(["ref", "id"]));
    assert_eq!(column(leftovers, "values"), json!([3, 3]));
    assert_eq!(leftovers[0]["record_ordinals"], json!([0, 1, 2]));

    let members = Vec::from_iter((0..250).map(|index| format!(r#""m{index}":"§""#)));
    let text = format!("{{{}}}", members.join(","));
    let copy = sanitize(har(body("application/json", &text)), json!({}));
    assert_eq!(items(&copy.report["leftovers"]["items"]).len(), 200);
    assert_eq!(copy.report["leftovers"]["omitted"], 50);
}
