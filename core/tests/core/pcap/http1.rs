//! The framing of HTTP/1.

use serde_json::json;

use super::{GET, OK, assert_unread, body, read, unread_kinds};
use crate::support::{ACK, FIN, Peer, Talk, assert_contains, assert_hidden};

#[test]
fn a_body_without_a_length_ends_when_the_server_closes() {
    let mut talk = Talk::open();
    talk.client("GET /a HTTP/1.0\n\n")
        .server("HTTP/1.0 200\n\nhel")
        .server("lo");
    assert_contains(
        &read(&talk).show(0)["limitations"][0],
        "The capture ends before",
    );

    let shown = read(talk.send(Peer::Server, FIN | ACK, b"")).show(0);
    assert_eq!((body(&shown), &shown["limitations"]), ("hello", &json!([])));
    assert_eq!(shown["url"], "http://10.0.0.2:80/a");
}

#[test]
fn a_lost_response_does_not_shift_the_later_ones() {
    let mut talk = Talk::open();
    talk.client(GET).server(OK).missed();
    talk.client(GET.replace("/a", "/b"))
        .server(OK.replace("200", "404"));
    let recording = read(&talk);
    assert_eq!(
        recording.lines(),
        ["GET http://shop.test/a null", "GET http://shop.test/b 404"]
    );
    assert_eq!(unread_kinds(&recording), [(0, "gap".to_owned())]);
}

#[test]
fn a_response_whose_request_came_before_the_capture_is_kept() {
    let recording = read(Talk::under_way().server(OK).client(GET).server(OK));
    assert_eq!(recording.lines(), ["? ? 200", "GET http://shop.test/a 200"]);
    assert_unread(&recording, "started-earlier");
}

#[test]
fn after_a_refused_upgrade_or_upload_the_connection_goes_on_as_before() {
    let refusal = "HTTP/1.1 417 No\r\nContent-Length: 0\r\n\r\n";
    for headers in [
        "Upgrade: other",
        "Expect: 100-continue\r\nContent-Length: 900",
    ] {
        let request = format!("PUT /b HTTP/1.1\r\nHost: shop.test\r\n{headers}\r\n\r\n");
        let recording = read(
            Talk::open()
                .client(request)
                .server(refusal)
                .client(GET)
                .server(OK),
        );
        assert_eq!(
            recording.lines(),
            ["PUT http://shop.test/b 417", "GET http://shop.test/a 200"]
        );
    }
}

#[test]
fn credentials_are_taken_out_of_every_part_of_a_head() {
    let request = "GET http://me:SECRET@shop.test/ HTTP/1.1\r\nHost: me:SECRET@shop.test\r\n\
        Cookie: a=1;\r\n b=SECRET\r\nAuthorization : Bearer SECRET\r\n\r\n";
    let response = "HTTP/1.1 103 Hints\r\nSet-Cookie: a=SECRET\r\n\r\n\
        HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nSet-Cookie: a=SECRET\r\n\r\n";
    let mut talk = Talk::open();
    talk.client(request).server(response);
    talk.client("CONNECT me:SECRET@shop.test:443 HTTP/1.1\r\n\r\n")
        .server("HTTP/1.1 200 OK\r\n\r\n");
    talk.client("a protocol with a SECRET");
    let inspected = read(&talk).inspect();
    assert_eq!(inspected["records"].as_array().unwrap().len(), 3);
    assert_hidden(&inspected, "SECRET");
}

#[test]
fn a_malformed_chunk_cuts_its_body_and_spares_the_next_call() {
    let chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\nxyz\r\n";
    let recording = read(
        Talk::open()
            .client(GET)
            .server(chunked)
            .client(GET)
            .server(OK),
    );
    assert_eq!(unread_kinds(&recording), [(0, "malformed".to_owned())]);
    assert_contains(&recording.show(0)["response"]["body"]["missing"], "cut");
    assert_eq!(body(&recording.show(1)), "hello");
}

#[test]
fn a_websocket_keeps_its_messages_before_a_gap_and_says_that_more_came() {
    let mut talk = Talk::open();
    talk.client("GET /live HTTP/1.1\r\nHost: shop.test\r\nUpgrade: websocket\r\n\r\n");
    talk.server(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\n\r\n\x81\x02hi");
    talk.server(b"\x81\x04lost")
        .missed()
        .server(b"\x81\x05later");
    let shown = read(&talk).show(0);
    assert_eq!(shown["url"], "ws://shop.test/live");
    assert_eq!(shown["messages"].as_array().unwrap().len(), 1);
    assert_contains(
        &json!(shown["limitations"].to_string()),
        "The server's messages end early",
    );
}

#[test]
fn a_capture_that_starts_inside_a_body_has_the_next_call_whole() {
    let mut talk = Talk::under_way();
    talk.server(r#""the end of a body"}"#)
        .client(GET)
        .server(OK);
    assert_eq!(read(&talk).lines()[1], "GET http://shop.test/a 200");
}

#[test]
fn a_body_that_is_sent_despite_a_refusal_is_read() {
    let mut talk = Talk::open();
    talk.client("PUT /b HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    talk.server("HTTP/1.1 401 No\r\nContent-Length: 0\r\n\r\n")
        .client("hi");
    assert_eq!(read(&talk).show(0)["request"]["body"]["text"], "hi");
}

#[test]
fn a_tunnel_whose_request_is_missing_does_not_become_a_body() {
    let mut talk = Talk::under_way();
    talk.server("HTTP/1.1 200 Connection established\r\n\r\n");
    talk.server("HTTP/1.1 204 Inside\r\nSet-Cookie: a=SECRET\r\n\r\n");
    assert_contains(
        &read(&talk).show(0)["response"]["body"]["missing"],
        "unknown",
    );
}
