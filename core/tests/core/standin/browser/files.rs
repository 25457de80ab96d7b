//! Byte ranges, cache busters and recorded 304s.

use afterwire_core::serving::Provenance;
use serde_json::json;

use super::{case, served_with, text};
use crate::standin::{App, parsed, served};

#[track_caller]
fn check_range(app: &mut App, path: &str, range: &str, expected: (u16, &str, &str)) {
    let answer = app.fetch_with(&format!("GET {path}"), &[("range", range)]);
    let content_range = answer.header("content-range").unwrap_or_default();
    assert_eq!((answer.status, content_range, &*text(&answer)), expected);
}

#[test]
fn parts_make_a_file_of_which_any_range_is_served() {
    let (mut app, horn) = (case("byte-ranges"), "/media/horn.mp3");
    let whole = "AAAAAAAAAABBBBBBBBBBCCCCCCCCCC";
    assert_eq!(app.sure_text("GET /media/horn.mp3"), whole);
    check_range(
        &mut app,
        horn,
        "bytes=8-21",
        (206, "bytes 8-21/30", "AABBBBBBBBBBCC"),
    );
    check_range(&mut app, horn, "bytes=28-99", (206, "bytes 28-29/30", "CC"));
    check_range(&mut app, horn, "bytes=-3", (206, "bytes 27-29/30", "CCC"));
    check_range(&mut app, horn, "bytes=0-", (206, "bytes 0-29/30", whole));
    check_range(&mut app, horn, "bytes=30-", (416, "bytes */30", ""));
    check_range(&mut app, horn, "bytes=5-2", (200, "", whole));
}

#[test]
fn a_file_with_a_gap_is_served_up_to_it() {
    let mut app = served(
        "GET /film -> 206 abcd | Content-Range: bytes 0-3/20 | Content-Type: video/mp4
         GET /film -> 206 cdef | Content-Range: bytes 2-5/20 | Content-Type: video/mp4
         GET /notes.txt -> one two",
    );
    check_range(
        &mut app,
        "/film",
        "bytes=1-",
        (206, "bytes 1-5/20", "bcdef"),
    );
    assert_eq!(
        app.fetch_with("GET /film", &[("range", "bytes=6-")]).status,
        501
    );
    assert_eq!(app.fetch("GET /film").status, 501);
    check_range(
        &mut app,
        "/notes.txt",
        "bytes=4-",
        (206, "bytes 4-6/7", "two"),
    );
}

#[test]
fn a_time_or_a_random_number_under_any_name_decides_no_match() {
    // The visit began at 1767603600.
    let mut app = served(
        "GET /books?zq=1767603600123 -> [{id:1},{id:2}]
         GET /books/1?zq=1767603610456 -> {id:1}
         GET /news?lang=en&r=0.8273645519 -> news
         GET /logo?x=k3x9q2 -> logo
         GET /logo?x=7fh2ka -> logo
         GET /plain?1767603650000 -> plain",
    );
    assert_eq!(
        app.sure_text("GET /books/2?zq=1900000000000"),
        r#"{"id":2}"#
    );
    assert_eq!(app.sure_text("GET /news?r=0.11122233344&lang=en"), "news");
    assert_eq!(
        app.fetch("GET /news?r=0.11122233344&lang=de")
            .source
            .map(|source| source == Provenance::Replay),
        Some(false)
    );
    assert_eq!(app.sure_text("GET /logo?x=zzabcq"), "logo");
    assert_eq!(app.sure_text("GET /plain?1900000000000"), "plain");
    assert_eq!(app.sure_text("GET /plain?nocache=1900000000000"), "plain");
}

#[test]
fn a_time_or_a_number_that_may_select_gets_no_sure_answer() {
    let mut app = served(
        "GET /log?since=1767603600 -> none
         GET /parcel?n=4711001 -> here
         GET /parcel?n=4711002 -> there
         GET /a.js?v=83749201 -> a() | Content-Type: text/javascript",
    );
    for call in ["GET /log?since=1700000000", "GET /parcel?n=4711003"] {
        let source = app.fetch(call).source.unwrap();
        assert!(
            [Provenance::Estimate, Provenance::Refused].contains(&source),
            "{call}"
        );
    }
    let script = app.fetch("GET /a.js?v=11112222");
    assert_eq!(
        (&*text(&script), script.source),
        ("a()", Some(Provenance::Estimate))
    );
}

#[test]
fn a_recorded_304_is_the_body_that_it_confirmed() {
    let mut app = served_with(
        r#"GET /a.css?v=1 -> a{} | Content-Type: text/css | ETag: "a"
           GET /a.css?v=2 -> 304 | ETag: W/"a"
           GET /copy.css -> 304 | ETag: "a"
           GET /a.css?v=3 -> 304 | ETag: "other"
           GET /settings -> 304
           GET /books -> [{id:1}]
           POST /books/1/notes {a:1} -> {}
           GET /books -> 304"#,
        |entries| {
            entries[4]["response"]["content"] =
                json!({"size": 7, "mimeType": "application/json", "text": "{\"a\":1}"});
        },
    );
    for path in ["/a.css?v=2", "/copy.css"] {
        assert_eq!(app.sure_text(&format!("GET {path}")), "a{}");
        assert_eq!(
            app.fetch(&format!("GET {path}")).header("content-type"),
            Some("text/css")
        );
    }
    assert_eq!(
        parsed(&app.fetch("GET /a.css?v=3"))["error"]["reason"],
        "not-recorded"
    );
    assert_eq!(app.sure_text("GET /settings"), r#"{"a":1}"#);
    app.fetch("POST /books/1/notes {a:1}");
    assert_eq!(app.sure_text("GET /books"), r#"[{"id":1}]"#);
}
