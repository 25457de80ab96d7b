//! Codings and frames: what comes out of them, and what the gate finds inside.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::support::*;

fn body(headers: &[(&str, &str)], bytes: &[u8]) -> Value {
    show(answering(headers, bytes), 0)["response"]["body"].take()
}

fn chunked(chunks: &[u8]) -> Vec<u8> {
    saz(&[(
        "raw/1_s.txt",
        &[
            b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
            chunks,
        ]
        .concat(),
    )])
}

#[test]
fn each_coding_is_undone_and_so_is_a_stack_of_them() {
    let (mut zlib, mut bare) = (
        ZlibEncoder::new(Vec::new(), Compression::fast()),
        DeflateEncoder::new(Vec::new(), Compression::fast()),
    );
    zlib.write_all(b"hello")
        .and(bare.write_all(b"hello"))
        .unwrap();
    let zstd = |bytes: &[u8]| compress_to_vec(bytes, CompressionLevel::Fastest);
    for (coding, bytes) in [
        ("GZIP", gzip("hello")),
        ("deflate", zlib.finish().unwrap()),
        ("deflate", bare.finish().unwrap()),
        ("gzip", [&gzip("hello")[..], b"\n"].concat()),
        (
            "zstd",
            [&b"\x50\x2a\x4d\x18\x01\0\0\0-"[..], &zstd(b"hello")].concat(),
        ),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
        ("zstd", [zstd(b"hel"), zstd(b"lo")].concat()),
        ("gzip, identity, zstd", zstd(&gzip("hello"))),
    ] {
        let shown = body(&[("Content-Encoding", coding)], &bytes);
        assert_eq!(
            (&shown["text"], &shown["bytes"]),
            (&json!("hello"), &json!(bytes.len())),
            "{coding}"
        );
    }
}

#[test]
fn chunks_are_joined_and_their_trailers_shown() {
    let response = &show(
        chunked(b"2;ext=1\r\nhe\r\n3\r\nllo\r\n0\r\nExpires: never\r\n\r\n"),
        0,
    )["response"];
    assert_eq!(
        (&response["body"]["text"], &response["trailers"]),
        (&json!("hello"), &json!([header("Expires", "never")]))
    );
    assert_eq!(
        show(chunked(b"{\"not\": \"chunked\"}\n"), 0)["response"]["body"]["decoder"],
        "json"
    );
}

#[test]
fn a_body_that_does_not_decode_is_shown_as_stored_with_the_reason_and_the_offset() {
    let cut = &show(chunked(b"2\r\nhe\r\n400\r\nllo"), 0)["response"]["body"];
    assert_eq!(
        (&cut["state"], &cut["text"], &cut["problem"]["offset"]),
        (&json!("stored"), &json!("2\r\nhe\r\n400\r\nllo"), &json!(7))
    );
    for (coding, reason) in [
        ("gzip", "corrupt"),
        ("br", "corrupt"),
        ("zstd", "corrupt"),
        ("compress", "not supported"),
    ] {
        let shown = body(&[("Content-Encoding", coding)], b"plain after all");
        assert_eq!(
            [&shown["state"], &shown["text"]],
            ["stored", "plain after all"]
        );
        assert!(
            shown["problem"]["reason"]
                .as_str()
                .unwrap()
                .contains(reason)
        );
    }
}

#[test]
fn a_bomb_stops_at_the_limit() {
    let bomb = gzip(gzip(vec![0; 1 << 20]).repeat(4000));
    assert!(
        body(&[("Content-Encoding", "gzip, gzip")], &bomb)["problem"]["reason"]
            .as_str()
            .unwrap()
            .contains("limit")
    );
    let unchecked = selected(
        answering(&[("Content-Encoding", "gzip, gzip")], &bomb),
        json!({"sensitive_values": ["SECRET"]}),
    );
    assert_eq!(
        sidecar(
            &unchecked["records"][0],
            "binary_fields",
            "/response/content"
        )["state"],
        "redacted"
    );
}

#[test]
fn a_har_body_is_taken_as_decoded_unless_it_plainly_is_not() {
    for (coding, bytes) in [
        ("gzip", b"hello".to_vec()),
        ("gzip", gzip("hello")),
        ("br", b"hello".to_vec()),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
    ] {
        let changes = json!({"/response/headers": [header("content-encoding", coding)], "/response/content/text": base64(bytes), "/response/content/encoding": "base64"});
        assert_eq!(show(har(changes), 0)["response"]["body"]["text"], "hello");
    }
}

#[test]
fn a_declared_charset_is_read() {
    for (content_type, bytes, text) in [
        (
            "text/plain; charset=Shift_JIS",
            &b"\x93\x8c\x8b\x9e"[..],
            "東京",
        ),
        ("text/plain; charset=\"latin1\"", b"caf\xe9", "café"),
        ("text/plain", b"\xff\xfeh\0i\0", "hi"),
        (
            "text/html",
            b"<meta charset=\"koi8-r\">\xc4\xc1",
            "<meta charset=\"koi8-r\">да",
        ),
    ] {
        assert_eq!(body(&[("Content-Type", content_type)], bytes)["text"], text);
    }
    assert_eq!(
        body(&[("Content-Type", "text/plain")], b"ab\xff")["problem"]["offset"],
        2
    );
}

#[test]
fn decompress_adds_a_sidecar_and_leaves_the_stored_bytes() {
    let capture = answering(&[("Content-Encoding", "gzip")], &gzip("hello"));
    let record =
        &inspect(&capture, json!({"decompress": true})).unwrap()["normalized_result"]["records"][0];
    let decoded = sidecar(record, "decoded_bodies", "/response/content");
    assert_eq!(
        [&decoded["text"], &decoded["sha256"], &decoded["codings"][0]],
        ["hello", &sha256("hello"), "gzip"]
    );
    assert_eq!(
        record["binary_fields"],
        strict(&capture).unwrap()["records"][0]["binary_fields"]
    );
}

const DATA: &[u8] = b"\0\0\0\0\x02\x08\x07";
const TRAILERS: &[u8] = b"grpc-status: 0\r\nSet-Cookie: a=SECRET\r\n";

fn leaking() -> Vec<u8> {
    [DATA, &grpc_frame(0x80, TRAILERS)].concat()
}

#[test]
fn a_trailer_credential_costs_the_body_and_its_digest_through_any_layer() {
    let web = ("Content-Type", "application/grpc-web");
    let text = ("Content-Type", "application/grpc-web-text");
    let in_har = |mime_type: &str, text: String| {
        har(json!({"/response/content": {"size": 0, "mimeType": mime_type, "text": text}}))
            .into_bytes()
    };
    for capture in [
        answering(&[web], &leaking()),
        answering(&[web], &leaking()[..leaking().len() - 1]),
        answering(
            &[web],
            &[
                DATA,
                &grpc_frame(0x80, b"Location: https://u:SECRET@a.example/\r\n"),
            ]
            .concat(),
        ),
        answering(&[web, ("Content-Encoding", "gzip")], &gzip(leaking())),
        answering(
            &[web, ("Content-Encoding", "gzip")],
            &gzip(leaking())[..gzip(leaking()).len() - 4],
        ),
        answering(
            &[web, ("grpc-encoding", "gzip")],
            &[DATA, &grpc_frame(0x81, &gzip(TRAILERS))].concat(),
        ),
        answering(
            &[("Content-Type", "application/grpc; a=\"open")],
            &leaking(),
        ),
        answering(
            &[("Content-Type", "text/plain"), text],
            base64(leaking()).as_bytes(),
        ),
        answering(
            &[text],
            format!("{}!{}", base64(DATA), base64(grpc_frame(0x80, TRAILERS))).as_bytes(),
        ),
        answering(
            &[web, ("Content-Encoding", "gzip, unknown")],
            &gzip(leaking()),
        ),
        answering(
            &[web],
            &[DATA, &grpc_frame(0x80, b"a: 1\rauthorization: SECRET")].concat(),
        ),
        answering(
            &[web],
            &[
                DATA,
                &grpc_frame(0x80, &[&b"a:\n".repeat(2000), TRAILERS].concat()),
            ]
            .concat(),
        ),
        in_har(
            "application/grpc-web",
            String::from_utf8_lossy(&[&leaking(), DATA].concat()).into_owned(),
        ),
        in_har(
            "application/grpc-web",
            "\u{80}\0\0\0\"location: https://u:SECRET@a.example/".to_owned(),
        ),
        in_har("application/grpc-web-text", base64(leaking())),
        in_har(
            "application/grpc-web",
            String::from_utf8_lossy(&leaking()).into_owned(),
        ),
        chunked(b"2\r\nhi\r\n0\r\nSet-Cookie: a=SECRET\r\n\r\n"),
    ] {
        let record = &lenient(&capture)["records"][0];
        assert_eq!(record["redactions"][0]["reason"], "transport-credential");
        assert!(
            sidecar(
                record,
                "binary_fields",
                record["redactions"][0]["pointer"].as_str().unwrap()
            )["sha256"]
                .is_null()
        );
        let decoded = selected(
            &capture,
            json!({"decompress": true, "protobuf": {"framing": "raw"}}),
        );
        let without_types = selected(
            &capture,
            json!({"sensitive_values": ["grpc-web", "Content-Encoding"]}),
        );
        assert_hidden(
            &json!([record, decoded, without_types, show(&capture, 0)]),
            "SECRET",
        );
        assert!([decoded, without_types].iter().all(|result| {
            result["records"][0]
                .get("protobuf")
                .is_none_or(|facts| facts["fields"] == json!([]))
        }));
    }
}

#[test]
fn show_gives_the_data_frames_of_such_a_body_and_its_other_trailers() {
    for (content_type, bytes) in [
        ("application/grpc-web", leaking()),
        ("application/grpc-web-text", base64(leaking()).into()),
    ] {
        let world = Memory::with(answering(&[("Content-Type", content_type)], &bytes));
        let response = &world.call("show", json!({"ordinal": 0})).unwrap()["response"];
        assert_eq!(response["messages"], json!([{"1": 7}]));
        assert_eq!(
            [
                &response["trailers"][0]["value"],
                &response["trailers"][1]["redacted"]
            ],
            [&json!("0"), &json!(true)]
        );
        assert_eq!(
            world
                .run(
                    "show",
                    &json!({"capture_path": PATH, "ordinal": 0, "body": "response"})
                )
                .unwrap(),
            DATA
        );
        assert_eq!(
            world
                .call("show", json!({"ordinal": 0, "reveal": true}))
                .unwrap()["response"]["trailers"][1]["value"],
            "a=SECRET"
        );
    }
}

#[test]
fn a_chosen_framing_is_searched_too() {
    let capture = answering(&[], base64(leaking()).as_bytes());
    let protobuf = json!({"framing": "grpc-web-text"});
    let shown = Memory::with(&capture)
        .call("show", json!({"ordinal": 0, "protobuf": protobuf}))
        .unwrap();
    assert_hidden(
        &json!([selected(&capture, json!({"protobuf": protobuf})), shown]),
        "SECRET",
    );
}

#[test]
fn a_message_that_only_looks_like_a_trailer_is_kept() {
    let message = grpc_frame(0, b"\x0a\x0bcookie: a=1");
    let trailers = grpc_frame(
        0x80,
        b"grpc-message: no authorization: header\r\nx-takes-cookie: yes\r\n",
    );
    for body in [&message[..], &message[..message.len() - 1], &trailers] {
        assert_eq!(
            strict(answering(&[("Content-Type", "application/grpc-web")], body)).unwrap()["records"]
                [0]["redactions"],
            json!([])
        );
    }
}

#[test]
fn a_declared_value_is_found_inside_every_layer() {
    let masked: Vec<_> = b"SECRET"
        .iter()
        .zip(b"mask".iter().cycle())
        .map(|(byte, mask)| byte ^ mask)
        .collect();
    for (capture, value) in [
        (
            answering(&[("Content-Encoding", "gzip")], &gzip("a SECRET")),
            "SECRET",
        ),
        (
            answering(
                &[("Content-Type", "text/plain; charset=latin1")],
                b"caf\xe9",
            ),
            "café",
        ),
        (
            answering(
                &[("Content-Type", "application/grpc-web-text")],
                base64(grpc_frame(0, b"\x0a\x06SECRET")).as_bytes(),
            ),
            "SECRET",
        ),
        (
            answering(
                &[
                    ("Content-Type", "application/grpc"),
                    ("grpc-encoding", "gzip"),
                ],
                &grpc_frame(1, &gzip("\x0a\x06SECRET")),
            ),
            "SECRET",
        ),
        (
            answering(
                &[("Content-Type", "application/grpc")],
                grpc_frame(1, &gzip("a SECRET")).split_last().unwrap().1,
            ),
            "SECRET",
        ),
        (chunked(b"3\r\nSEC\r\n3\r\nRET\r\n0\r\n\r\n"), "SECRET"),
        (
            socket(&[("Request", &[b"\x81\x86mask", &masked[..]].concat())]),
            "SECRET",
        ),
    ] {
        let record = &selected(
            &capture,
            json!({"sensitive_values": [value], "decompress": true}),
        )["records"][0];
        assert_eq!(
            record["redactions"][0]["reason"],
            "explicit-sensitive-value"
        );
        assert_hidden(record, value);
    }
}

/// A Fiddler session whose WebSocket log has these entries.
fn socket(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let entry = |&(side, frames): &(&str, &[u8])| {
        let head = format!(
            "\r\n{side}-Length: {}\r\nID: 1\r\nDoneRead: 2026-01-05T09:00:00Z\r\n\r\n",
            frames.len()
        );
        [head.as_bytes(), frames].concat()
    };
    saz(&[(
        "raw/1_w.txt",
        &entries.iter().flat_map(entry).collect::<Vec<_>>(),
    )])
}

fn conversation(capture: impl AsRef<[u8]>) -> Vec<String> {
    let line = |message: &Value| {
        let payload = &message["payload"];
        let content = payload["text"]
            .as_str()
            .or(payload["rendering"]["content"].as_str())
            .unwrap();
        [&message["direction"], &message["kind"], &message["time"]]
            .map(|part| part.as_str().unwrap())
            .join(" ")
            + " "
            + content
    };
    show(capture, 0)["messages"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

#[test]
fn fiddlers_frames_are_unmasked_joined_and_inflated() {
    // The examples of RFC 6455, section 5.7, and of RFC 7692, section 7.2.3.2.
    let capture = socket(&[
        ("Request", b"\x81\x85\x37\xfa\x21\x3d\x7f\x9f\x4d\x51\x58"),
        ("Response", b"\x01\x03Hel\x89\x01p"),
        ("Response", b"\x80\x02lo"),
        ("Response", b"\xc1\x07\xf2\x48\xcd\xc9\xc9\x07\x00"),
        ("Response", b"\xc1\x05\xf2\x00\x11\x00\x00"),
        ("Response", b"\x88\x05\x03\xe8bye"),
    ]);
    let at = "2026-01-05T09:00:00Z";
    let expected = [
        "sent text @ Hello",
        "received ping @ p",
        "received text @ Hello",
        "received text @ Hello",
        "received text @ Hello",
        "received close @ 1000 bye",
    ];
    assert_eq!(
        conversation(capture),
        expected.map(|line| line.replace('@', at))
    );
}

#[test]
fn a_broken_frame_costs_only_the_messages_from_it_on() {
    let shown = show(
        socket(&[
            ("Response", b"\x81\x01a"),
            ("Response", b"\x81\x7f\xff\xff\xff\xff\xff\xff\xff\xff"),
        ]),
        0,
    );
    assert_eq!(shown["messages"].as_array().unwrap().len(), 1);
    assert!(
        shown["limitations"][0]
            .as_str()
            .unwrap()
            .contains("cut short at byte")
    );
}

#[test]
fn messages_read_alike_from_a_har_and_from_flows() {
    let expected = [
        "sent text 2026-01-05T09:00:00Z hi",
        "received binary 2026-01-05T09:00:00.5Z ho",
    ];
    let in_har = json!([{"type": "send", "opcode": 1, "time": 1767603600, "data": "hi"}, {"type": "receive", "opcode": 2, "time": 1767603600500u64, "data": "aG8="}]);
    assert_eq!(
        conversation(har(json!({"/_webSocketMessages": in_har}))),
        expected
    );
    let in_flow = json!([
        [1, true, "b:hi", 1767603600, false],
        [2, false, "b:ho", 1767603600.5, false]
    ]);
    assert_eq!(
        conversation(flow(json!({"/websocket": {"messages": in_flow}}))),
        expected
    );
    assert_eq!(
        conversation(flow(json!({"/type": "websocket", "/messages": in_flow}))),
        expected
    );
    assert_eq!(
        conversation(flow(
            json!({"/type": "tcp", "/messages": [[true, "b:hi", 1767603600]]})
        )),
        ["sent raw 2026-01-05T09:00:00Z hi"]
    );
}

#[test]
fn a_final_deflate_block_ends_neither_a_message_nor_the_context() {
    let hello = b"\xf3\x48\xcd\xc9\xc9\x07\0";
    let frames = [
        b"\xc1\x0f",
        &hello[..],
        hello,
        b"\0",
        b"\xc1\x05\xf2\0\x11\0\0",
    ]
    .concat();
    let texts = conversation(socket(&[("Response", &frames)]));
    assert!(
        texts[0].ends_with(" HelloHello") && texts[1].ends_with(" Hello"),
        "{texts:?}"
    );
}
