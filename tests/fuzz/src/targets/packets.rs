//! The targets for the parsers of packet captures and NetLogs.
//!
//! No fuzzer finds a tag of TLS, so what is encrypted is reached in other ways: HTTP over plain TCP, and
//! the frames of QUIC in packets that are sealed here.

use serde_json::json;

use crate::checks::check_capture;
use crate::support::{
    ACK, FIN, HTTP2_PREFACE, Peer, QuicTalk, RESET, Talk, hpack, http2_frame, http3_frame,
    http3_request, http3_response, secrets_block, stream_frame,
};

// An input is a list of steps. Each has a byte of these flags, a byte of its length, and its bytes.
const FROM_SERVER: u8 = 0x01;
const IS_MISSED: u8 = 0x02;
const COMES_EARLY: u8 = 0x04;
const IS_LAST: u8 = 0x08;
const IS_RESET: u8 = 0x10;

fn script(steps: &[(u8, &[u8])]) -> Vec<u8> {
    steps
        .iter()
        .flat_map(|(flags, bytes)| [&[*flags, bytes.len() as u8], *bytes].concat())
        .collect()
}

fn steps(mut input: &[u8]) -> impl Iterator<Item = (u8, Peer, &[u8])> {
    std::iter::from_fn(move || {
        let (&[flags, length], rest) = input.split_first_chunk()?;
        let (bytes, rest) = rest.split_at(rest.len().min(length.into()));
        input = rest;
        let sender = if flags & FROM_SERVER == 0 {
            Peer::Client
        } else {
            Peer::Server
        };
        Some((flags, sender, bytes))
    })
}

fn tcp_talk(input: &[u8]) -> Talk {
    let mut talk = Talk::open();
    for (flags, sender, bytes) in steps(input) {
        let tcp_flags = match (flags & IS_LAST, flags & IS_RESET) {
            (0, 0) => ACK,
            (_, 0) => ACK | FIN,
            _ => RESET,
        };
        talk.send(sender, tcp_flags, bytes);
        let frames = &mut talk.frames.frames;
        let last = frames.len() - 1;
        if flags & IS_MISSED != 0 {
            frames.pop();
        } else if flags & COMES_EARLY != 0 {
            frames.swap(last, last - 1);
        }
    }
    talk
}

/// Whole files of both kinds.
pub fn pcap_seeds() -> Vec<Vec<u8>> {
    let frames = tcp_talk(&tcp_seeds()[0]).frames;
    vec![
        frames.pcap(),
        frames.big_endian_pcap(),
        frames.pcapng(),
        QuicTalk::open().pcapng(),
    ]
}

pub fn run_file(input: &[u8]) {
    check_capture(input);
}

/// HTTP/1 with chunks, a tunnel with a WebSocket, HTTP/2, and a handshake of TLS.
pub fn tcp_seeds() -> Vec<Vec<u8>> {
    let request = hpack(&[
        (":method", "POST"),
        (":authority", "a"),
        (":path", "/"),
        ("cookie", "a=1"),
    ]);
    let client_hello = [
        &b"\x16\x03\x01\0\x39\x01\0\0\x35\x03\x03"[..],
        &[7; 32],
        b"\0\0\x02\xc0\x2f\x01\0\0\x0a\0\0\0\x06\0\x04\0\0\x01a",
    ]
    .concat();
    let server_hello = [
        &b"\x16\x03\x03\0\x2a\x02\0\0\x26\x03\x03"[..],
        &[8; 32],
        b"\0\xc0\x2f\0",
    ]
    .concat();
    vec![
        script(&[
            (0, b"POST /a HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nxHEAD / HTTP/1.1\r\n\r\n"),
            (1, b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n"),
            (1, b"hi\r\n0\r\nA: b\r\n\r\nHTTP/1.1 304 No\r\n\r\n"),
        ]),
        script(&[
            (0, b"CONNECT a:80 HTTP/1.1\r\n\r\nGET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n"),
            (1, b"HTTP/1.1 200 OK\r\n\r\nHTTP/1.1 101 OK\r\nUpgrade: websocket\r\n\r\n\x01\x01a\x80\x01b"),
            (IS_LAST, b"\xc1\x84\0\0\0\0\xca\xc8\x04\0"),
        ]),
        script(&[
            (0, HTTP2_PREFACE),
            (0, &http2_frame(1, 4, 1, &request)),
            (0, &http2_frame(0, 9, 1, b"\x01a\0")),
            (1, &http2_frame(1, 4, 1, b"\x88\x40\x01a\x01b")),
            (1, &http2_frame(0, 0, 1, b"hi")),
            (1, &http2_frame(1, 5, 1, b"\xbe")),
        ]),
        script(&[
            (0, &client_hello),
            (1, &server_hello),
            (0, b"\x14\x03\x03\0\x01\x01\x17\x03\x03\0\x1a01234567890123456789012345"),
            (1, b"\x15\x03\x03\0\x02\x02\x28"),
        ]),
    ]
}

/// Reads the steps as the segments of a connection, for whose hello there are secrets.
pub fn run_tcp(input: &[u8]) {
    let labels = [
        "CLIENT_RANDOM",
        "CLIENT_EARLY_TRAFFIC_SECRET",
        "CLIENT_TRAFFIC_SECRET_0",
        "SERVER_TRAFFIC_SECRET_0",
    ];
    let key_log = labels
        .map(|label| format!("{label} {} {}\n", "07".repeat(32), "09".repeat(48)))
        .concat();
    check_capture(
        &[
            tcp_talk(input).frames.pcapng(),
            secrets_block(key_log.as_bytes()),
        ]
        .concat(),
    );
}

pub fn quic_seeds() -> Vec<Vec<u8>> {
    let response = [
        http3_response(),
        http3_frame(0, b"hi"),
        http3_frame(1, b"\x02\0\x80"),
    ]
    .concat();
    vec![script(&[
        (0, &stream_frame(2, 0, false, b"\0\x04\x03\x01\x40\xdc")),
        (0, &stream_frame(0, 0, true, &http3_request())),
        (1, b"\x02\x01\0\x01\0\0\0\x05\0\x01\x10\x01"),
        (1, &stream_frame(0, 0, true, &response)),
        (1, &stream_frame(7, 0, false, b"\x02\x3f\xbd\x01\x41x\x01y")),
        (0, b"\x1d\x41\0\0"),
    ])]
}

/// Reads each step as the frames of one packet.
pub fn run_quic(input: &[u8]) {
    let mut talk = QuicTalk::open();
    for (_, sender, frames) in steps(input) {
        talk.send(sender, frames);
    }
    check_capture(&talk.pcapng());
}

pub fn netlog_seeds() -> Vec<Vec<u8>> {
    let dependency = |id| json!({"source_dependency": {"id": id}});
    let events = [
        (
            "URL_REQUEST_START_JOB",
            1,
            1,
            json!({"method": "POST", "url": "ws://a/#b", "upload_id": "0"}),
        ),
        ("SOCKET_POOL_BOUND_TO_SOCKET", 2, 0, dependency(3)),
        ("HTTP_STREAM_REQUEST_BOUND_TO_JOB", 1, 0, dependency(2)),
        ("HTTP_TRANSACTION_SEND_REQUEST", 1, 1, json!({})),
        (
            "HTTP_TRANSACTION_SEND_REQUEST_HEADERS",
            1,
            0,
            json!({"headers": ["Content-Length: 1"]}),
        ),
        ("SOCKET_BYTES_SENT", 3, 0, json!({"bytes": "DQoNCoEBYQ=="})),
        (
            "HTTP_TRANSACTION_READ_RESPONSE_HEADERS",
            1,
            0,
            json!({"headers": ["HTTP/1.1 101 OK", "A: b"]}),
        ),
        (
            "URL_REQUEST_JOB_FILTERED_BYTES_READ",
            1,
            0,
            json!({"byte_count": 1, "bytes": "YQ=="}),
        ),
        ("REQUEST_ALIVE", 1, 2, json!({"net_error": -3})),
    ];
    let mut log = json!({"constants": {"timeTickOffset": "1", "netError": {"ERR_ABORTED": -3}}});
    let mut list = Vec::new();
    for (number, (name, source, phase, params)) in events.into_iter().enumerate() {
        log["constants"]["logEventTypes"][name] = number.into();
        list.push(json!({"type": number, "source": {"id": source}, "phase": phase, "time": "5", "params": params}));
    }
    log["events"] = list.into();
    vec![log.to_string().into()]
}
