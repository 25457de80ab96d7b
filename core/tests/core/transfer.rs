//! Bytes on the wire and decoded bytes, as each producer lets them be told.

use serde_json::{Value, json};

use crate::support::{
    ABSENT, Memory, entry, flow, flow_with_response, gzip, har, har_with_entries, header, matching,
    saz, show,
};

fn stats(capture: impl AsRef<[u8]>) -> Value {
    let world = Memory::with_input(capture);
    world.call("stats", json!({})).unwrap()
}

/// The sizes of a capture of one call, as in `300+ 2`: transferred, with `+` if in part, and decoded.
fn sizes(capture: impl AsRef<[u8]>) -> String {
    let stats = stats(capture);
    let plus = if stats["transferred_partial"] == 1 {
        "+"
    } else {
        ""
    };
    format!(
        "{}{plus} {}",
        stats["transferred_bytes"], stats["decoded_bytes"]
    )
}

/// `changes` are made to an entry with a head of 100 bytes and the body `[]`.
#[track_caller]
fn check_har(mut changes: Value, expected: &str) {
    let members = changes.as_object_mut().unwrap();
    members.entry("/response/headersSize").or_insert(json!(100));
    assert_eq!(sizes(har(changes)), expected);
}

#[test]
fn a_har_gives_its_transfer_size_or_else_its_head_and_its_body() {
    check_har(json!({"/response/_transferSize": 57}), "57 2");
    check_har(json!({"/response/_transferSize": -1}), "102 2");
    check_har(json!({"/response/headersSize": -1}), "2+ 2");
    check_har(json!({"/response/bodySize": -1}), "null 2");
}

#[test]
fn what_the_browser_answered_itself_transfers_nothing_and_is_still_decoded() {
    for changes in [
        json!({"/_fromCache": "disk"}),
        json!({"/_fetchType": "Memory Cache"}),
        json!({"/response/_fetchedViaServiceWorker": true}),
        json!({"/request/url": "data:application/json,[]"}),
        // Firefox, in its two ways.
        json!({"/time": 0, "/timings": {}}),
        json!({"/time": 0, "/response/headersSize": 0}),
        // Playwright.
        json!({"/response/_transferSize": 0, "/response/bodySize": -100}),
    ] {
        check_har(changes, "0 2");
    }
}

#[test]
fn a_handshake_that_chrome_gives_no_transfer_is_not_from_the_cache() {
    let chrome = include_str!("../../../fixtures/cases/reading/chrome-156.har");
    assert!(show(chrome, 18)["transferred_bytes"].as_u64() > Some(0));
    assert_eq!(matching(chrome, "is:websocket is:from-cache"), [0; 0]);
}

#[test]
fn a_304_transfers_only_its_head() {
    let cached = json!({"size": 9000, "mimeType": "text/css"});
    check_har(
        json!({"/response/status": 304, "/response/bodySize": 3000, "/response/content": cached}),
        "100 9000",
    );
}

#[test]
fn a_redirect_whose_body_was_not_kept_is_empty_if_none_was_sent() {
    let unkept = json!({"size": -1, "mimeType": "x-unknown"});
    check_har(
        json!({"/response/status": 302, "/response/bodySize": 0, "/response/content": unkept}),
        "100 0",
    );
}

#[test]
fn a_tunnel_transferred_none_of_what_fiddler_says_of_it() {
    let head = "HTTP/1.1 200 Connection Established\r\n\r\n";
    let capture = saz(&[
        ("raw/1_c.txt", b"CONNECT shop.example:443 HTTP/1.1\r\n\r\n"),
        ("raw/1_s.txt", format!("{head}This is a tunnel.").as_bytes()),
    ]);
    assert_eq!(stats(capture)["transferred_bytes"], head.len());
}

#[test]
fn the_known_miscounts_of_producers_are_set_right() {
    // Firefox counts the head into the body.
    check_har(
        json!({"/_securityState": "secure", "/response/bodySize": 102}),
        "102 2",
    );
    // WebPageTest gives the compressed length as the size.
    check_har(
        json!({
            "/_bytesIn": "60",
            "/_objectSizeUncompressed": 500,
            "/response/bodySize": 40,
            "/response/content": {"size": 40, "mimeType": "text/css"},
        }),
        "60 500",
    );
    // Internet Explorer gives the decoded length as the body's.
    let coding = header("Content-Encoding", "gzip");
    let length = header("Content-Length", "1,022");
    check_har(json!({"/response/headers": [coding, length]}), "1122 2");
    check_har(json!({"/response/headers": [coding]}), "null 2");
}

#[test]
fn a_body_that_is_cut_or_missing_has_the_size_that_is_declared() {
    check_har(
        json!({"/response/content": {"size": 900, "mimeType": "text/plain", "text": "ab"}}),
        "102 900",
    );
    check_har(
        json!({"/response/content/text": ABSENT, "/response/content/size": -1}),
        "102 null",
    );
}

#[test]
fn sizes_that_are_unknown_are_counted_and_the_released_sum_stays() {
    let capture = har_with_entries(&[
        entry(json!({"/response/_transferSize": 300})),
        entry(json!({})),
        entry(json!({
            "/response/bodySize": -1,
            "/response/content": {"size": -1, "mimeType": "text/css"},
        })),
    ]);
    let stats = stats(&capture);
    for group in [&stats, &stats["hosts"][0], &stats["endpoints"][0]] {
        assert_eq!(group["bytes"], 4);
        assert_eq!(group["transferred_bytes"], 302);
        assert_eq!(group["transferred_partial"], 1);
        assert_eq!(group["transferred_unknown"], 1);
        assert_eq!(group["decoded_bytes"], 4);
        assert_eq!(group["decoded_unknown"], 1);
    }
    assert_eq!(matching(&capture, "transferred:<1k"), [0, 1]);
    assert_eq!(matching(&capture, "transferred-larger-than:300"), [0]);
    assert_eq!(show(&capture, 0)["transferred_bytes"], 300);
    assert_eq!(show(&capture, 1)["transferred_partly"], true);
    assert_eq!(show(&capture, 2).get("transferred_bytes"), None);
}

#[test]
fn a_fiddler_session_transferred_what_it_stores() {
    let body = gzip("a".repeat(5000));
    let head = "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n";
    let chunk_size = format!("{:x}\r\n", body.len());
    let response = [
        head.as_bytes(),
        chunk_size.as_bytes(),
        &body,
        b"\r\n0\r\n\r\n",
    ]
    .concat();
    let capture = saz(&[("raw/1_s.txt", &response)]);
    assert_eq!(sizes(capture), format!("{} 5000", response.len()));
}

#[test]
fn a_flow_transferred_its_compressed_body_and_a_head_that_may_be_unknown() {
    let body = gzip("a".repeat(5000));
    let head = "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n";
    assert_eq!(
        sizes(flow_with_response(&[("Content-Encoding", "gzip")], &body)),
        format!("{} 5000", head.len() + body.len())
    );
    let corrupt = flow_with_response(&[("Content-Encoding", "gzip")], b"no");
    assert_eq!(sizes(corrupt), format!("{} null", head.len() + 2));
    let http2 = flow(json!({"/response/http_version": "b:HTTP/2.0"}));
    assert_eq!(sizes(http2), "2+ 2");
    assert_eq!(sizes(flow(json!({"/response/content": null}))), "null null");
}

#[test]
fn the_length_of_a_credential_is_in_no_count() {
    let with_cookie = |cookie| sizes(flow_with_response(&[("Set-Cookie", cookie)], b"[]"));
    assert_eq!(with_cookie("sid=a"), "35+ 2");
    assert_eq!(with_cookie("sid=much-longer-than-that"), "35+ 2");
}

#[test]
fn past_the_budget_for_inflation_gzip_states_its_length_and_other_codings_are_unknown() {
    const LENGTH: usize = 17 << 20;
    let large = flow_with_response(&[("Content-Encoding", "gzip")], &gzip(vec![b'a'; LENGTH]));
    // A stored block of the two bytes `[]`.
    let deflated = flow_with_response(&[("Content-Encoding", "deflate")], b"\x01\x02\0\xfd\xff[]");
    let stats = stats([&deflated[..], &large, &large, &large, &deflated].concat());
    assert_eq!(stats["decoded_bytes"], 2 + 3 * LENGTH);
    assert_eq!(stats["decoded_unknown"], 1);
}
