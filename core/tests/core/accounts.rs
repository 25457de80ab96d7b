//! The account of a body: whole, cut, unknown or absent, alike on every surface.

use afterwire_core::world::Destination;
use serde_json::{Value, json};

use crate::standin::App;
use crate::support::{
    ABSENT, Memory, PATH, assert_contains, assert_hidden, base64, export, flow, flow_with_response,
    grpc_frame, gzip, har, header, inspect, inspect_strictly, sanitize, saz, saz_with_chunks, show,
};

const CHROME: &str = include_str!("../../../fixtures/cases/reading/chrome-156.har");
const PLAYWRIGHT: &str = include_str!("../../../fixtures/cases/reading/playwright-1.66.har");
const BINARY: &str = include_str!("../../../fixtures/cases/reading/binary-request-bodies.har");
const FORMS: &str = include_str!("../../../fixtures/cases/reading/curl-form-params-only.har");
const HEADERS: &str = include_str!("../../../fixtures/cases/reading/curl-headers.har");

const MIB: usize = 1 << 20;

/// What `show --body` writes, or its error.
fn saved(capture: impl AsRef<[u8]>, ordinal: u64, side: &str) -> Result<Vec<u8>, Value> {
    let arguments = json!({"capture_path": PATH, "ordinal": ordinal, "body": side});
    Memory::with_input(capture).run("show", &arguments)
}

fn curl(capture: impl AsRef<[u8]>, ordinal: u64) -> String {
    let arguments = json!({"capture_path": PATH, "ordinal": ordinal, "curl": true});
    String::from_utf8(Memory::with_input(capture).run("show", &arguments).unwrap()).unwrap()
}

/// The HAR that `export` or `sanitize` writes.
fn copied(operation: &str, capture: impl AsRef<[u8]>) -> Vec<u8> {
    let world = Memory::with_input(capture);
    world.call(operation, json!({})).unwrap();
    world.written(Destination::File)
}

/// Checks the account of a body in the capture, in its Evidence, and in both kinds of copy.
#[track_caller]
fn check(capture: impl AsRef<[u8]>, ordinal: u64, side: &str, expected: &str) {
    let evidence = inspect(&capture, json!({"validation": "lenient"})).unwrap();
    let sources = [
        ("capture", capture.as_ref().to_vec()),
        ("Evidence", evidence.to_string().into_bytes()),
        ("export", copied("export", &capture)),
        ("sanitized copy", copied("sanitize", &capture)),
    ];
    for (name, source) in sources {
        let account = &show(source, ordinal)[side]["body"]["account"];
        // What cannot be searched for secrets is dropped from a sanitized copy.
        let is_dropped = name == "sanitized copy"
            && account == "unknown"
            && sanitize(&capture, json!({})).report["dropped_bodies"] != json!([]);
        assert!(account == expected || is_dropped, "{account} in the {name}");
    }
}

/// A HAR whose response is `text`, of a body that is said to have had `size` bytes.
fn har_with_text(text: &str, size: usize, headers: &[Value]) -> String {
    let content = json!({"mimeType": "text/plain", "text": text, "size": size});
    har(json!({"/response/content": content, "/response/headers": headers}))
}

fn served(capture: impl AsRef<[u8]>) -> App {
    App::open(Memory::with_input(capture), None, false).unwrap()
}

#[test]
fn a_request_of_one_character_a_byte_is_its_bytes_if_its_length_says_so() {
    let bytes = b"\x01\x02\xc8\xff\x00\x07";
    check(CHROME, 5, "request", "whole");
    assert_eq!(show(CHROME, 5)["request"]["body"]["bytes"], 6);
    assert_eq!(saved(CHROME, 5, "request").unwrap(), bytes);
    assert_eq!(
        saved(copied("export", CHROME), 5, "request").unwrap(),
        bytes
    );
    assert!(curl(CHROME, 5).starts_with(r"printf '\001\002\310\377\000\007' |"));

    let in_utf8 = har(json!({
        "/request/headers": [header("Content-Length", "5")],
        "/request/postData": {"mimeType": "text/plain", "text": "café"},
    }));
    assert_eq!(saved(in_utf8, 0, "request").unwrap(), "café".as_bytes());
}

#[test]
fn a_lost_request_body_is_unknown_on_every_surface() {
    let cases = [
        (PLAYWRIGHT, 5, "not recorded"),
        (PLAYWRIGHT, 7, "lost some of its bytes"),
        (PLAYWRIGHT, 8, "not recorded"),
        (BINARY, 1, "lost some of its bytes"),
    ];
    for (capture, ordinal, reason) in cases {
        check(capture, ordinal, "request", "unknown");
        let body = &show(capture, ordinal)["request"]["body"];
        assert_eq!(body["state"], "unknown");
        assert_eq!(body["text"], Value::Null);
        assert_contains(&body["missing"], reason);
        assert_contains(
            &saved(capture, ordinal, "request").unwrap_err()["message"],
            reason,
        );

        let command = curl(capture, ordinal);
        assert!(
            command.starts_with("# The request body is unknown"),
            "{command}"
        );
        assert!(command.ends_with("--data-binary @- < MISSING-REQUEST-BODY\n"));
    }

    let copy = export(PLAYWRIGHT, json!({}));
    let request = &copy.log["entries"][5]["request"];
    assert_eq!(request["postData"], Value::Null);
    assert_eq!(
        request["comment"],
        "The body is unknown: it was not recorded."
    );
    let incomplete = &copy.report["incomplete_bodies"];
    assert_eq!(incomplete[0]["record_ordinals"], json!([5, 6, 8, 11, 15]));
    assert_eq!(incomplete[1]["record_ordinals"], json!([7]));
}

#[test]
fn a_replacement_character_that_was_really_sent_loses_nothing() {
    let capture = har(json!({
        "/request/headers": [header("Content-Length", "4")],
        "/request/postData": {"mimeType": "application/octet-stream", "text": "a\u{fffd}"},
    }));
    check(capture, 0, "request", "whole");
}

#[test]
fn a_request_body_in_base64_is_read_and_sanitized_wherever_it_is() {
    assert_eq!(saved(BINARY, 0, "request").unwrap(), b"\0\xff\xfe\x80AB");
    let copy = copied("export", BINARY);
    assert_eq!(saved(copy, 0, "request").unwrap(), b"\0\xff\xfe\x80AB");

    let form = base64("user=ida&password=tern-6140-madeup-pass");
    let in_extension = har(json!({
        "/request/headers": [header("Content-Type", "application/x-www-form-urlencoded")],
        "/request/_content": {"text": form, "size": 39, "encoding": "base64"},
    }));
    for (capture, ordinal) in [(BINARY, 2), (&in_extension, 0)] {
        let found = Memory::with_input(capture)
            .call("secrets", json!({}))
            .unwrap();
        assert_eq!(found["items"][0]["record_ordinals"], json!([ordinal]));
        assert_hidden(&sanitize(capture, json!({})).log, &form);
        let sent = saved(copied("sanitize", capture), ordinal, "request").unwrap();
        assert_eq!(sent, b"user=ida&password=REDACTED-1");
    }
}

#[test]
fn a_body_past_firefoxs_limit_is_cut_and_never_served() {
    let lines = "0123456\n".repeat(MIB / 8);
    for size in [MIB + 1, 2 * MIB] {
        let capture = har_with_text(&lines, size, &[header("Content-Encoding", "gzip")]);
        let body = &show(&capture, 0)["response"]["body"];
        assert_eq!(body["account"], "cut");
        assert_eq!(body["whole_bytes"], size);
        assert_contains(&body["missing"], &format!("{MIB} of its {size} bytes"));

        let answer = served(&capture).send("GET /items");
        assert!(String::from_utf8_lossy(&answer.body).contains("its body is cut"));
    }
}

#[test]
fn a_cut_body_stays_cut_when_its_secrets_are_replaced() {
    let capture = har_with_text("password=tern-6140-madeup-pass&rest=", 1036, &[]);
    check(&capture, 0, "response", "cut");
    let copy = sanitize(&capture, json!({}));
    let content = &copy.log["entries"][0]["response"]["content"];
    assert_eq!(content["text"], "password=REDACTED-1&rest=");
    assert_eq!(content["size"], 1025);
    assert_contains(&content["comment"], "only a part");
    assert_eq!(copy.report["incomplete_bodies"][0]["count"], 1);
}

#[test]
fn a_length_that_counts_something_else_shows_no_cut() {
    let gzip = header("Content-Encoding", "gzip");
    let utf16 = header("Content-Type", "text/plain; charset=utf-16le");
    let captures = [
        // A byte order mark, lines that ended in CRLF, and UTF-16 with and without a header.
        har_with_text("abcdef", 9, &[]),
        har_with_text("a\nb\nc\nd\ne\n", 15, &[]),
        har_with_text("abcdefgh", 16, &[utf16]),
        har_with_text("abcdefgh", 18, &[]),
        // JSON that a tool has scrubbed.
        har_with_text(r#"{"a": "x"}"#, 400, &[]),
        // Compressed bytes, in the header and in the size.
        har_with_text("a", 1, &[gzip.clone(), header("Content-Length", "21")]),
        har(json!({
            "/response/headers": [gzip],
            "/response/bodySize": 21,
            "/response/content": {"mimeType": "text/plain", "text": "a", "size": 21},
        })),
        // The digits of base64.
        har(json!({
            "/response/content": {"mimeType": "", "text": "YWJj", "encoding": "base64", "size": 4},
        })),
    ];
    for capture in captures {
        let body = &show(&capture, 0)["response"]["body"];
        assert_eq!(body["account"], "whole", "{capture}");
    }
}

#[test]
fn a_message_that_http_gives_no_body_has_none_whatever_its_length() {
    let no_content = |changes: Value| {
        let mut changes = changes;
        changes["/response/headers"] = json!([header("Content-Length", "371")]);
        changes["/response/content"] = json!({"mimeType": "text/plain", "size": 0, "text": ""});
        har(changes)
    };
    check(
        no_content(json!({"/request/method": "HEAD"})),
        0,
        "response",
        "absent",
    );
    check(
        no_content(json!({"/response/status": 304})),
        0,
        "response",
        "absent",
    );
    check(no_content(json!({})), 0, "response", "unknown");
    check(har(json!({})), 0, "request", "absent");
    check(har_with_text("", 0, &[]), 0, "response", "whole");
}

#[test]
fn a_proxys_body_is_held_against_its_framing() {
    let fiddler = |response: &str, flags: &str| {
        let metadata = format!(r#"<Session BitFlags="{flags}"/>"#);
        saz(&[
            ("raw/1_c.txt", b"GET https://shop.example/ HTTP/1.1\r\n\r\n"),
            (
                "raw/1_s.txt",
                format!("HTTP/1.1 200 OK\r\n{response}").as_bytes(),
            ),
            ("raw/1_m.xml", metadata.as_bytes()),
        ])
    };
    let cases = [
        (fiddler("Content-Length: 3\r\n\r\nabc", "0"), "whole"),
        (fiddler("Content-Length: 4\r\n\r\nabc", "0"), "cut"),
        (fiddler("Content-Length: 4\r\n\r\n", "0"), "unknown"),
        (fiddler("\r\n", "20040"), "unknown"),
        (saz_with_chunks(b"3\r\nabc\r\n0\r\n\r\n"), "whole"),
        (saz_with_chunks(b"3\r\nabc\r\n"), "cut"),
        (saz_with_chunks(b"400\r\nabc"), "cut"),
        (
            flow_with_response(&[("Content-Length", "4")], b"abc"),
            "cut",
        ),
        (flow(json!({"/response/content": null})), "unknown"),
    ];
    for (capture, expected) in cases {
        check(capture, 0, "response", expected);
    }
    check(
        flow(json!({"/request/content": null})),
        0,
        "request",
        "unknown",
    );
}

#[test]
fn a_body_that_there_never_was_is_not_said_to_be_missing() {
    check(CHROME, 18, "response", "absent");
    assert_eq!(show(CHROME, 18)["limitations"], json!([]));
}

#[test]
fn a_stream_of_events_with_a_size_of_0_is_not_empty() {
    let capture = include_str!("../../../fixtures/cases/replay/event-source.har");
    check(capture, 1, "response", "unknown");
    assert_contains(
        &saved(capture, 1, "response").unwrap_err()["message"],
        "not recorded",
    );
}

#[test]
fn a_side_file_is_named() {
    let capture =
        har(json!({"/response/content/text": ABSENT, "/response/content/_file": "5d0c.json"}));
    check(&capture, 0, "response", "unknown");
    let body = &show(&capture, 0)["response"]["body"];
    assert_contains(&body["missing"], "side file");
    assert_contains(&body["notes"][0], "5d0c.json");
}

#[test]
fn text_is_served_in_the_character_set_that_its_header_names() {
    for capture in [CHROME, PLAYWRIGHT] {
        assert_eq!(
            served(capture).send("GET /api/latin").body,
            b"caf\xe9 cr\xe8me"
        );
    }
}

#[test]
fn text_that_its_character_set_cannot_spell_is_served_only_if_a_length_shows_utf_8() {
    let latin1 = [header("Content-Type", "text/plain; charset=iso-8859-1")];
    let mislabelled = har_with_text("日本", 6, &latin1);
    check(&mislabelled, 0, "response", "whole");
    assert_eq!(
        served(mislabelled).send("GET /items").body,
        "日本".as_bytes()
    );

    // It was sent as Shift JIS, and the browser's user chose that.
    let transcoded = har_with_text("日本", 4, &latin1);
    check(&transcoded, 0, "response", "unknown");
    let body = &show(&transcoded, 0)["response"]["body"];
    assert_eq!(body["text"], "日本");
    assert_contains(&body["missing"], "character set cannot spell");
    assert_eq!(
        saved(&transcoded, 0, "response").unwrap(),
        "日本".as_bytes()
    );
    assert_eq!(served(transcoded).send("GET /items").status, 501);
}

#[test]
fn curl_builds_a_form_from_its_fields_and_escapes_each_once() {
    assert!(curl(FORMS, 0).ends_with("--data-raw 'title=fish+%26+chips&sum=1%2B1%3D2'\n"));
    assert!(curl(FORMS, 1).ends_with("--data-raw 'mail=ida%40mail.example&town=North+Quay'\n"));
    let parts = "--Zz9\r\nContent-Disposition: form-data; name=\"caption\"\r\n\r\n@dawn\r\n\
        --Zz9\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\n\
        Content-Type: text/plain\r\n\r\nabc\r\n--Zz9--\r\n";
    assert_eq!(
        saved(copied("export", FORMS), 2, "request").unwrap(),
        parts.as_bytes()
    );
    assert!(curl(FORMS, 2).contains(r"\015\012@dawn\015\012"));

    let without_file = har(json!({"/request/postData": {
        "mimeType": "multipart/form-data; boundary=b",
        "params": [{"name": "photo", "fileName": "a.png"}],
    }}));
    assert!(curl(&without_file, 0).starts_with("# The request body is unknown"));
    check(without_file, 0, "request", "unknown");
}

#[test]
fn curl_keeps_an_empty_body_and_a_refusal_of_compression_and_joins_cookies() {
    assert!(curl(HEADERS, 0).ends_with("--data-raw ''\n"));
    assert!(curl(HEADERS, 1).contains("heron"));
    assert!(curl(HEADERS, 2).contains("--header 'Accept-Encoding: identity'"));
    assert!(!curl(HEADERS, 2).contains("--compressed"));
    assert!(curl(HEADERS, 3).ends_with("--header 'cookie: a=REDACTED; b=REDACTED'\n"));
}

#[test]
fn a_character_set_in_the_place_of_an_encoding_leaves_the_text_the_body() {
    let capture = include_str!("../../../fixtures/cases/reading/charset-in-content-encoding.har");
    check(capture, 0, "response", "whole");
    assert_eq!(show(capture, 0)["response"]["body"]["decoder"], "json");
    let deviations = &inspect_strictly(capture).unwrap()["deviations"];
    assert_eq!(deviations[0]["rule"], "content.encoding:charset");
    let content = &export(capture, json!({})).log["entries"][0]["response"]["content"];
    assert_eq!(content["encoding"], Value::Null);
}

#[test]
fn a_body_that_could_not_be_checked_is_not_said_to_hold_a_credential() {
    let trailers = grpc_frame(0x80, b"grpc-status: 0\r\n");
    let headers = [
        ("Content-Type", "application/grpc-web"),
        ("Content-Encoding", "x-gz9"),
    ];
    let capture = flow_with_response(&headers, &gzip(trailers));
    let evidence = inspect(&capture, json!({})).unwrap().to_string();
    for source in [&capture[..], evidence.as_bytes()] {
        let body = &show(source, 0)["response"]["body"];
        assert_eq!(body["state"], "excluded");
        assert_contains(&body["missing"], "could not be checked");
    }
    let dropped = &sanitize(&capture, json!({})).report["dropped_bodies"][0];
    assert_contains(&dropped["reason"], "could not be checked");
}

#[test]
fn compressed_trailers_are_found_in_text_of_one_character_a_byte() {
    let frames = [
        grpc_frame(0, b"\x08\x01"),
        grpc_frame(0x81, &gzip("set-cookie: id=SECRET\r\n")),
    ];
    let text: String = frames.concat().into_iter().map(char::from).collect();
    let content = json!({"mimeType": "application/grpc-web", "size": 0, "text": text});
    let body = &show(har(json!({"/response/content": content})), 0)["response"]["body"];
    assert_eq!(body["state"], "excluded");
    assert_contains(&body["missing"], "holds a credential");
}

#[test]
fn trace_names_the_calls_that_it_could_not_search_in_full() {
    let world = Memory::with_input(BINARY);
    let trail = world.call("trace", json!({"value": "nowhere"})).unwrap();
    assert_eq!(
        trail["unsearched"],
        json!({"count": 1, "record_ordinals": [1]})
    );
}
