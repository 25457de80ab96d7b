//! The codings and charsets of a body: what comes out of them, and what the gate finds inside.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::support::{
    assert_contains, assert_hidden, base64, flow_with_body, flow_with_response, grpc_frame, gzip,
    har, header, inspect, inspect_first_record, inspect_strictly, saz_with_chunks,
    saz_with_websocket, sha256, show, sidecar,
};

/// What `show` makes of a response body with these headers.
fn shown_body(headers: &[(&str, &str)], bytes: &[u8]) -> Value {
    let mut record = show(flow_with_response(headers, bytes), 0);
    record["response"]["body"].take()
}

#[test]
fn a_body_that_only_starts_as_an_empty_stream_does_is_not_taken_for_empty() {
    for (coding, bytes) in [("br", &b"7 items"[..]), ("deflate", b"\x03\0 items")] {
        let shown = shown_body(&[("Content-Encoding", coding)], bytes);
        assert_eq!(shown["state"], "stored", "{coding}");
        assert_eq!(shown["decoded_bytes"], bytes.len(), "{coding}");
    }
    let empty = shown_body(&[("Content-Encoding", "br")], b"\x3b");
    assert_eq!(empty["state"], "decoded");
    assert_eq!(empty["text"], "");
}

#[test]
fn each_coding_is_undone_and_so_is_a_stack_of_them() {
    let mut zlib = ZlibEncoder::new(Vec::new(), Compression::fast());
    zlib.write_all(b"hello").unwrap();
    let mut raw_deflate = DeflateEncoder::new(Vec::new(), Compression::fast());
    raw_deflate.write_all(b"hello").unwrap();
    let skippable_zstd_frame = b"\x50\x2a\x4d\x18\x01\0\0\0-";
    let zstd = |bytes: &[u8]| compress_to_vec(bytes, CompressionLevel::Fastest);
    for (coding, bytes) in [
        ("GZIP", gzip("hello")),
        ("deflate", zlib.finish().unwrap()),
        ("deflate", raw_deflate.finish().unwrap()),
        ("gzip", [&gzip("hello")[..], b"\n"].concat()),
        (
            "zstd",
            [&skippable_zstd_frame[..], &zstd(b"hello")].concat(),
        ),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
        ("zstd", [zstd(b"hel"), zstd(b"lo")].concat()),
        ("gzip, identity, zstd", zstd(&gzip("hello"))),
    ] {
        let shown = shown_body(&[("Content-Encoding", coding)], &bytes);
        assert_eq!(shown["text"], "hello", "{coding}");
        assert_eq!(shown["bytes"], json!(bytes.len()), "{coding}");
    }
}

#[test]
fn chunks_are_joined_and_their_trailers_shown() {
    let capture = saz_with_chunks(b"2;ext=1\r\nhe\r\n3\r\nllo\r\n0\r\nExpires: never\r\n\r\n");
    let response = &show(capture, 0)["response"];
    assert_eq!(response["body"]["text"], "hello");
    assert_eq!(response["trailers"], json!([header("Expires", "never")]));

    let not_chunked = saz_with_chunks(b"{\"not\": \"chunked\"}\n");
    assert_eq!(show(not_chunked, 0)["response"]["body"]["decoder"], "json");
}

#[test]
fn a_body_that_does_not_decode_is_shown_as_stored_with_the_reason_and_the_offset() {
    let cut = &show(saz_with_chunks(b"2\r\nhe\r\n400\r\nllo"), 0)["response"]["body"];
    assert_eq!(cut["state"], "stored");
    assert_eq!(cut["text"], "2\r\nhe\r\n400\r\nllo");
    assert_eq!(cut["problem"]["offset"], 7);
    for (coding, reason) in [
        ("gzip", "corrupt"),
        ("br", "corrupt"),
        ("zstd", "corrupt"),
        ("compress", "not supported"),
    ] {
        let shown = shown_body(&[("Content-Encoding", coding)], b"plain after all");
        assert_eq!(shown["state"], "stored");
        assert_eq!(shown["text"], "plain after all");
        assert_contains(&shown["problem"]["reason"], reason);
    }
}

#[test]
fn a_decompression_bomb_stops_at_the_limit() {
    let headers = [("Content-Encoding", "gzip, gzip")];
    let bomb = gzip(gzip(vec![0; 1 << 20]).repeat(4000));
    assert_contains(&shown_body(&headers, &bomb)["problem"]["reason"], "limit");

    // A body that cannot be searched for a declared value is taken to have it.
    let result = inspect_first_record(
        flow_with_response(&headers, &bomb),
        json!({"sensitive_values": ["SECRET"]}),
    );
    let field = sidecar(&result["records"][0], "binary_fields", "/response/content");
    assert_eq!(field["state"], "redacted");
}

#[test]
fn a_har_body_is_taken_as_decoded_unless_it_plainly_is_not() {
    for (coding, bytes) in [
        ("gzip", b"hello".to_vec()),
        ("gzip", gzip("hello")),
        ("br", b"hello".to_vec()),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
    ] {
        let changes = json!({
            "/response/headers": [header("content-encoding", coding)],
            "/response/content/text": base64(bytes),
            "/response/content/encoding": "base64",
        });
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
        assert_eq!(
            shown_body(&[("Content-Type", content_type)], bytes)["text"],
            text
        );
    }
    assert_eq!(
        shown_body(&[("Content-Type", "text/plain")], b"ab\xff")["problem"]["offset"],
        2
    );
}

#[test]
fn decompress_adds_a_sidecar_and_leaves_the_stored_bytes() {
    let capture = flow_with_response(&[("Content-Encoding", "gzip")], &gzip("hello"));
    let evidence = inspect(&capture, json!({"decompress": true})).unwrap();
    let record = &evidence["normalized_result"]["records"][0];
    let decoded = sidecar(record, "decoded_bodies", "/response/content");
    assert_eq!(decoded["text"], "hello");
    assert_eq!(decoded["sha256"], sha256("hello"));
    assert_eq!(decoded["codings"][0], "gzip");
    assert_eq!(
        record["binary_fields"],
        inspect_strictly(&capture).unwrap()["records"][0]["binary_fields"]
    );
}

#[test]
fn a_declared_value_is_found_inside_every_layer() {
    // A WebSocket client XORs its payload with a key of four bytes, here `mask`.
    let masked: Vec<_> = b"SECRET"
        .iter()
        .zip(b"mask".iter().cycle())
        .map(|(byte, mask)| byte ^ mask)
        .collect();
    for (capture, value) in [
        (
            flow_with_response(&[("Content-Encoding", "gzip")], &gzip("a SECRET")),
            "SECRET",
        ),
        (
            flow_with_body("text/plain; charset=latin1", b"caf\xe9"),
            "café",
        ),
        (
            flow_with_body(
                "application/grpc-web-text",
                base64(grpc_frame(0, b"\x0a\x06SECRET")).as_bytes(),
            ),
            "SECRET",
        ),
        (
            flow_with_response(
                &[
                    ("Content-Type", "application/grpc"),
                    ("grpc-encoding", "gzip"),
                ],
                &grpc_frame(1, &gzip("\x0a\x06SECRET")),
            ),
            "SECRET",
        ),
        (
            flow_with_body(
                "application/grpc",
                grpc_frame(1, &gzip("a SECRET")).split_last().unwrap().1,
            ),
            "SECRET",
        ),
        (
            saz_with_chunks(b"3\r\nSEC\r\n3\r\nRET\r\n0\r\n\r\n"),
            "SECRET",
        ),
        (
            saz_with_websocket(&[("Request", &[b"\x81\x86mask", &masked[..]].concat())]),
            "SECRET",
        ),
    ] {
        let arguments = json!({"sensitive_values": [value], "decompress": true});
        let record = &inspect_first_record(&capture, arguments)["records"][0];
        assert_eq!(
            record["redactions"][0]["reason"],
            "explicit-sensitive-value"
        );
        assert_hidden(record, value);
    }
}
