//! What QUIC and HTTP/3 allow, and the recorded clients do not do.

use serde_json::json;

use super::{assert_unread, body};
use crate::recorded::Recording;
use crate::support::Peer::{Client, Server};
use crate::support::{QuicTalk, column, http3_frame, http3_request, http3_response, stream_frame};

fn read(talk: &QuicTalk) -> Recording {
    Recording::new(talk.pcapng())
}

fn asked() -> QuicTalk {
    let mut talk = QuicTalk::open();
    talk.send(Client, &stream_frame(0, 0, true, &http3_request()));
    talk
}

fn answer(text: &[u8]) -> Vec<u8> {
    [http3_response(), http3_frame(0, text)].concat()
}

#[test]
fn a_client_that_moves_to_another_port_keeps_its_connection() {
    let mut talk = asked();
    talk.client_port += 1;
    talk.send(Server, &stream_frame(0, 0, true, &answer(b"hello")));
    let recording = read(&talk);
    assert_eq!(recording.lines(), ["GET https://shop.test/ 200"]);
    assert_eq!(body(&recording.show(0)), "hello");
}

#[test]
fn datagrams_that_were_captured_as_one_are_taken_apart() {
    let text = "x".repeat(3000);
    let stream = answer(text.as_bytes());
    let mut talk = asked();
    let mut joined = Vec::new();
    for (index, part) in stream.chunks(1200).enumerate() {
        joined.extend(talk.packet(
            Server,
            &stream_frame(0, index * 1200, part.len() < 1200, part),
        ));
    }
    assert_eq!(
        body(&read(talk.send_datagram(Server, &joined)).show(0)),
        text
    );
}

#[test]
fn headers_wait_for_the_entries_that_they_refer_to() {
    let mut talk = asked();
    // The status 200, and the first entry of the dynamic table.
    let response = [http3_frame(1, b"\x02\0\xd9\x80"), http3_frame(0, b"hello")].concat();
    talk.send(Server, &stream_frame(0, 0, true, &response));
    assert_unread(&read(&talk), "malformed");

    // The encoder sets the table's size and adds `x: y`, and only then does the client allow 220 bytes.
    talk.send(
        Server,
        &stream_frame(7, 0, false, b"\x02\x3f\xbd\x01\x41x\x01y"),
    );
    talk.send(
        Client,
        &stream_frame(2, 0, false, b"\0\x04\x03\x01\x40\xdc"),
    );
    let shown = read(&talk).show(0);
    assert_eq!(column(&shown["response"]["headers"], "value"), json!(["y"]));
    assert_eq!(body(&shown), "hello");
}

#[test]
fn a_close_with_an_error_fails_the_calls_that_are_under_way() {
    let shown = read(asked().send(Server, b"\x1d\x41\x02\0")).show(0);
    assert_eq!(shown["error"], "HTTP/3 error 0x102 from the server");
}

#[test]
fn an_unknown_frame_is_said_to_hide_what_follows_it() {
    assert_unread(&read(asked().send(Server, b"\x3f")), "malformed");
}
