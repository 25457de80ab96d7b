//! Putting the streams of TCP back together.

use serde_json::json;

use super::{GET, OK, assert_unread, body, read};
use crate::support::{ACK, FIN, Peer, RESET, SYN, Talk, assert_contains};

#[test]
fn segments_that_overlap_and_come_in_any_order_give_each_byte_once() {
    let mut talk = Talk::open();
    talk.client(GET);
    let start = talk.sequences[1];
    for range in [40..OK.len(), 10..30, 25..42, 0..12, 0..OK.len()] {
        talk.sequences[1] = start + range.start as u32;
        talk.server(&OK[range]);
    }
    let recording = read(&talk);
    assert_eq!(recording.lines(), ["GET http://shop.test/a 200"]);
    assert_eq!(body(&recording.show(0)), "hello");
}

#[test]
fn a_response_that_is_captured_before_its_request_waits_for_it() {
    let mut talk = Talk::open();
    talk.client(GET).server(OK).frames.frames.swap(3, 4);
    assert_eq!(read(&talk).lines(), ["GET http://shop.test/a 200"]);
}

#[test]
fn one_byte_a_segment_reads_the_same() {
    let mut talk = Talk::open();
    GET.bytes().for_each(|byte| _ = talk.client([byte]));
    OK.bytes().for_each(|byte| _ = talk.server([byte]));
    let shown = read(&talk).show(0);
    assert_eq!(body(&shown), "hello");
    assert_eq!(
        shown["connection"]["frames"]["request"],
        json!([4, 3 + GET.len()])
    );
}

#[test]
fn a_port_that_is_used_again_is_another_connection_and_a_late_segment_is_none() {
    let mut talk = Talk::open();
    talk.client(GET).server(OK);
    let response = talk.frames.frames[4].bytes.clone();
    talk.send(Peer::Client, FIN | ACK, b"")
        .send(Peer::Server, FIN | ACK, b"");
    talk.frames.push(response);
    talk.sequences = [1, 2];
    talk.shake_hands().client(GET).server(OK);
    let recording = read(&talk);
    assert_eq!(recording.lines().len(), 2);
    assert_eq!(recording.show(1)["connection"]["number"], 1);
}

#[test]
fn a_reset_fails_only_the_call_that_is_under_way() {
    let mut idle = Talk::open();
    idle.client(GET).server(OK).send(Peer::Server, RESET, b"");
    assert_eq!(read(&idle).findings(), [""; 0]);

    let mut waiting = Talk::open();
    waiting.client(GET).send(Peer::Server, RESET, b"");
    assert_eq!(
        read(&waiting).show(0)["error"],
        "connection reset by the server"
    );
}

#[test]
fn a_syn_that_is_never_answered_has_timed_out() {
    let mut talk = Talk::under_way();
    for _ in 0..3 {
        talk.sequences[0] = 1;
        talk.send(Peer::Client, SYN, b"");
    }
    let recording = read(&talk);
    assert_eq!(recording.lines(), ["TCP tcp://10.0.0.2:80 null"]);
    assert_contains(&json!(recording.findings()[0]), "timed out");
}

#[test]
fn a_capture_of_one_direction_has_the_requests_and_blames_no_server() {
    let mut talk = Talk::open();
    talk.client(GET)
        .server(OK)
        .missed()
        .client(GET)
        .server(OK)
        .missed()
        .client("");
    let recording = read(&talk);
    assert_eq!(recording.lines(), ["GET http://shop.test/a null"; 2]);
    assert_unread(&recording, "gap");
    assert!(
        recording
            .findings()
            .iter()
            .all(|finding| finding.starts_with("capture-incomplete"))
    );
}

#[test]
fn connections_past_the_limit_of_memory_are_let_go_with_a_warning() {
    let mut talk = Talk::under_way();
    for port in 1024..30_000 {
        talk.client_port = port;
        talk.send(Peer::Client, SYN, b"");
    }
    talk.client_port = 50_000;
    talk.shake_hands().client(GET).server(OK);
    let recording = read(&talk);
    assert_eq!(recording.lines(), ["GET http://shop.test/a 200"]);
    assert_contains(
        &recording.inspect()["warnings"][0],
        "connections not followed to the end",
    );
}

#[test]
fn a_hello_that_gets_no_answer_is_a_failure_and_an_unused_connection_is_none() {
    let hello = b"\x16\x03\x01\0\x06\x01\0\0\x02\x03\x03";
    let mut closed = Talk::open();
    closed.client(hello).send(Peer::Server, FIN | ACK, b"");
    assert_eq!(
        read(&closed).show(0)["error"],
        "connection closed by the server"
    );

    let mut silent = Talk::open();
    silent.client(hello).send(Peer::Client, RESET, b"");
    assert_eq!(read(&silent).lines(), [""; 0]);
    silent.frames.frames.last_mut().unwrap().time += 10_000_000;
    assert_contains(&read(&silent).show(0)["error"], "timed out");

    assert_eq!(
        read(Talk::open().send(Peer::Server, RESET, b"")).lines(),
        [""; 0]
    );
}

#[test]
fn a_reset_that_did_not_end_the_connection_hides_nothing() {
    let mut retried = Talk::under_way();
    retried
        .send(Peer::Client, SYN, b"")
        .send(Peer::Server, RESET | ACK, b"");
    retried.sequences[0] -= 1;
    retried.shake_hands().client(GET).server(OK);
    assert_eq!(read(&retried).lines()[1], "GET http://shop.test/a 200");

    let mut forged = Talk::open();
    forged.client(GET).sequences[1] += 1 << 30;
    forged.send(Peer::Server, RESET, b"").sequences[1] -= 1 << 30;
    assert_eq!(
        read(forged.server(OK)).lines(),
        ["GET http://shop.test/a 200"]
    );
}

#[test]
fn a_fin_that_is_not_in_the_capture_is_no_gap() {
    let mut talk = Talk::open();
    talk.client(GET)
        .server(OK)
        .send(Peer::Server, FIN | ACK, b"")
        .missed();
    assert_eq!(
        read(talk.send(Peer::Client, FIN | ACK, b"")).lines().len(),
        1
    );
}
