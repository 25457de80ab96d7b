//! A copy that `sanitize --keep-claims` makes has the findings of its original.

use super::*;

/// The findings as text, without the numbers of placeholders, which count from the start of each run.
fn findings_text(capture: impl AsRef<[u8]>) -> String {
    let text = format!("{:#}", diagnose_file(capture, json!({})).0["findings"]);
    let pieces = text.split("REDACTED-");
    let without_numbers = pieces.map(|piece| piece.trim_start_matches(char::is_numeric));
    Vec::from_iter(without_numbers).join("REDACTED")
}

fn copy_with_claims(capture: impl AsRef<[u8]>) -> String {
    json!({"log": sanitize(capture, json!({"keep_claims": true})).log}).to_string()
}

#[track_caller]
pub fn assert_copy_has_same_findings(capture: impl AsRef<[u8]>) {
    let original = findings_text(&capture);
    let copied = findings_text(copy_with_claims(&capture));
    assert!(original == copied, "{original}\nbecame\n{copied}");
}

#[test]
fn a_recorded_login_loop_is_explained_alike() {
    let capture = include_str!("../../../../fixtures/cases/diagnosis/login-loop.har");
    assert!(findings_text(capture).contains("cookie-rejected"));
    assert_copy_has_same_findings(capture);
    assert_copy_has_same_findings(copy_with_claims(capture));
}

#[test]
fn a_copy_names_what_recorded_the_traffic() {
    let recorder =
        |capture: &[u8]| sanitize(capture, json!({})).log["_originalCreator"]["name"].take();
    assert_eq!(recorder(&flow(json!({}))), "mitmproxy");
    let copy = copy_with_claims(recorded_by("Playwright", &[page("https://app.test/")]));
    assert_eq!(recorder(copy.as_bytes()), "Playwright");
}

#[test]
fn the_times_that_a_copy_must_fill_in_are_no_findings() {
    let untimed = call("GET https://app.test/items").set("/time", 5000);
    let mut entry = untimed.entry;
    for unknown in ["startedDateTime", "timings"] {
        entry.as_object_mut().unwrap().remove(unknown);
    }
    let capture = har_with_entries(&vec![entry; 4]);
    assert_eq!(findings_text(&capture), "[]");
    assert_copy_has_same_findings(capture);
}
