//! Credentials in the trailers inside a body, as gRPC-Web and the chunked coding have them.

use std::io::Write;

use flate2::Compression;
use flate2::write::DeflateEncoder;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::json;

use crate::support::{
    Memory, PATH, assert_hidden, base64, flow_with_body, flow_with_response, grpc_frame, gzip, har,
    header, inspect_first_record, inspect_leniently, inspect_strictly, saz, saz_with_chunks, show,
    sidecar,
};

/// A gRPC frame of the message `{1: 7}`.
const DATA_FRAME: &[u8] = b"\0\0\0\0\x02\x08\x07";

/// The payload of a trailer frame that sets a cookie.
const TRAILERS: &[u8] = b"grpc-status: 0\r\nSet-Cookie: a=SECRET\r\n";

/// A gRPC-Web body of one message, and then trailers that set a cookie.
fn body_with_cookie() -> Vec<u8> {
    [DATA_FRAME, &grpc_frame(0x80, TRAILERS)].concat()
}

/// Captures of one record each, with `SECRET` as a credential in a trailer inside the response body.
fn captures_with_a_trailer_credential() -> Vec<Vec<u8>> {
    let web = ("Content-Type", "application/grpc-web");
    let web_text = ("Content-Type", "application/grpc-web-text");
    let in_har = |mime_type: &str, text: String| {
        har(json!({"/response/content": {"size": 0, "mimeType": mime_type, "text": text}}))
            .into_bytes()
    };
    vec![
        flow_with_response(&[web], &body_with_cookie()),
        flow_with_response(&[web], &body_with_cookie()[..body_with_cookie().len() - 1]),
        flow_with_response(
            &[web],
            &[
                DATA_FRAME,
                &grpc_frame(0x80, b"Location: https://u:SECRET@a.example/\r\n"),
            ]
            .concat(),
        ),
        flow_with_response(
            &[web, ("Content-Encoding", "gzip")],
            &gzip(body_with_cookie()),
        ),
        flow_with_response(
            &[web, ("Content-Encoding", "gzip")],
            &gzip(body_with_cookie())[..gzip(body_with_cookie()).len() - 4],
        ),
        flow_with_response(
            &[web, ("grpc-encoding", "gzip")],
            &[DATA_FRAME, &grpc_frame(0x81, &gzip(TRAILERS))].concat(),
        ),
        flow_with_body("application/grpc; a=\"open", &body_with_cookie()),
        flow_with_response(
            &[("Content-Type", "text/plain"), web_text],
            base64(body_with_cookie()).as_bytes(),
        ),
        flow_with_response(
            &[web_text],
            format!(
                "{}!{}",
                base64(DATA_FRAME),
                base64(grpc_frame(0x80, TRAILERS))
            )
            .as_bytes(),
        ),
        flow_with_response(
            &[web, ("Content-Encoding", "gzip, unknown")],
            &gzip(body_with_cookie()),
        ),
        flow_with_response(
            &[web],
            &[
                DATA_FRAME,
                &grpc_frame(0x80, b"a: 1\rauthorization: SECRET"),
            ]
            .concat(),
        ),
        flow_with_response(
            &[web],
            &[
                DATA_FRAME,
                &grpc_frame(0x80, &[&b"a:\n".repeat(2000), TRAILERS].concat()),
            ]
            .concat(),
        ),
        in_har(
            "application/grpc-web",
            String::from_utf8_lossy(&[&body_with_cookie(), DATA_FRAME].concat()).into_owned(),
        ),
        in_har(
            "application/grpc-web",
            "\u{80}\0\0\0\"location: https://u:SECRET@a.example/".to_owned(),
        ),
        in_har("application/grpc-web-text", base64(body_with_cookie())),
        in_har(
            "application/grpc-web",
            String::from_utf8_lossy(&body_with_cookie()).into_owned(),
        ),
        saz_with_chunks(b"2\r\nhi\r\n0\r\nSet-Cookie: a=SECRET\r\n\r\n"),
    ]
}

#[test]
fn a_trailer_credential_removes_the_body_and_its_digest_through_any_layer() {
    for capture in captures_with_a_trailer_credential() {
        let record = &inspect_leniently(&capture)["records"][0];
        let redaction = &record["redactions"][0];
        assert_eq!(redaction["reason"], "transport-credential");
        let body_pointer = redaction["pointer"].as_str().unwrap();
        assert!(sidecar(record, "binary_fields", body_pointer)["sha256"].is_null());

        let decoded = inspect_first_record(
            &capture,
            json!({"decompress": true, "protobuf": {"framing": "raw"}}),
        );
        let without_types = inspect_first_record(
            &capture,
            json!({"sensitive_values": ["grpc-web", "Content-Encoding"]}),
        );
        let outputs = json!([record, decoded, without_types, show(&capture, 0)]);
        assert_hidden(&outputs, "SECRET");
        for result in [decoded, without_types] {
            if let Some(facts) = result["records"][0].get("protobuf") {
                assert_eq!(facts["fields"], json!([]));
            }
        }
    }
}

#[test]
fn show_leaves_out_only_the_credential_of_a_grpc_web_body() {
    for (content_type, bytes) in [
        ("application/grpc-web", body_with_cookie()),
        (
            "application/grpc-web-text",
            base64(body_with_cookie()).into(),
        ),
    ] {
        let world = Memory::with_input(flow_with_body(content_type, &bytes));
        let response = &world.call("show", json!({"ordinal": 0})).unwrap()["response"];
        assert_eq!(response["messages"], json!([{"1": 7}]));
        assert_eq!(response["trailers"][0]["value"], "0");
        assert_eq!(response["trailers"][1]["redacted"], true);

        let body_request = json!({"capture_path": PATH, "ordinal": 0, "body": "response"});
        assert_eq!(world.run("show", &body_request).unwrap(), DATA_FRAME);

        let revealed = world
            .call("show", json!({"ordinal": 0, "reveal": true}))
            .unwrap();
        assert_eq!(revealed["response"]["trailers"][1]["value"], "a=SECRET");
    }
}

#[test]
fn each_trailer_of_a_body_in_base64_is_shown_once() {
    for media_type in ["application/grpc-web-text", "application/grpc-web"] {
        let content =
            json!({"size": 0, "mimeType": media_type, "text": base64(body_with_cookie())});
        let shown = show(har(json!({"/response/content": content})), 0);
        let trailers = shown["response"]["trailers"].as_array().unwrap();
        assert_eq!(trailers.len(), 2, "{media_type}");
    }
}

#[test]
fn a_trailer_credential_is_found_under_a_framing_that_the_caller_chose() {
    let capture = flow_with_response(&[], base64(body_with_cookie()).as_bytes());
    let protobuf = json!({"framing": "grpc-web-text"});
    let shown = Memory::with_input(&capture)
        .call("show", json!({"ordinal": 0, "protobuf": protobuf}))
        .unwrap();
    let result = inspect_first_record(&capture, json!({"protobuf": protobuf}));
    assert_hidden(&json!([result, shown]), "SECRET");
}

#[test]
fn a_message_that_only_looks_like_a_trailer_is_kept() {
    let message = grpc_frame(0, b"\x0a\x0bcookie: a=1");
    let trailers = grpc_frame(
        0x80,
        b"grpc-message: no authorization: header\r\nx-takes-cookie: yes\r\n",
    );
    for body in [&message[..], &message[..message.len() - 1], &trailers] {
        let result = inspect_strictly(flow_with_body("application/grpc-web", body)).unwrap();
        assert_eq!(result["records"][0]["redactions"], json!([]));
    }
}

/// Asserts that Evidence and `show` have nothing of the response's body.
#[track_caller]
fn assert_body_is_excluded(capture: &[u8], case: &str) {
    let record = &inspect_leniently(capture)["records"][0];
    assert_eq!(
        record["redactions"][0]["reason"], "transport-credential",
        "{case}"
    );
    let shown = show(capture, 0);
    assert_hidden(&json!([record, shown]), "SECRET");
    // What came before the trailers may be shown, and has no more bytes than that one frame.
    let shown_bytes = shown["response"]["body"]["decoded_bytes"]
        .as_u64()
        .unwrap_or(0);
    assert!(shown_bytes <= DATA_FRAME.len() as u64, "{case}");
}

#[test]
fn a_trailer_credential_is_excluded_whatever_its_coding_is_called() {
    let mut raw_deflate = DeflateEncoder::new(Vec::new(), Compression::best());
    raw_deflate.write_all(&body_with_cookie()).unwrap();
    let codings = [
        ("gzip", gzip(body_with_cookie())),
        ("deflate", raw_deflate.finish().unwrap()),
        (
            "zstd",
            compress_to_vec(&*body_with_cookie(), CompressionLevel::Fastest),
        ),
        ("base64", base64(body_with_cookie()).into_bytes()),
        (
            "base64 of gzip",
            base64(gzip(body_with_cookie())).into_bytes(),
        ),
    ];
    for (coding, bytes) in codings {
        for media_type in ["application/grpc-web+proto", "application/grpc-web-text"] {
            for name in ["gzip", "deflate", "br", "zstd", "identity", "x-gz9"] {
                let case = format!("{coding} called {name}, as {media_type}");
                let headers = [("Content-Type", media_type), ("Content-Encoding", name)];
                assert_body_is_excluded(&flow_with_response(&headers, &bytes), &case);

                let head = format!(
                    "HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Encoding: {name}\r\n\r\n"
                );
                let session = saz(&[
                    ("raw/1_c.txt", b"POST http://a.example/ HTTP/1.1\r\n\r\n"),
                    ("raw/1_s.txt", &[head.as_bytes(), &bytes].concat()),
                ]);
                assert_body_is_excluded(&session, &case);

                let entry = har(json!({
                    "/response/headers": [header("Content-Encoding", name)],
                    "/response/content": {"size": 0, "mimeType": media_type, "encoding": "base64", "text": base64(&bytes)},
                }));
                assert_body_is_excluded(entry.as_bytes(), &case);
            }
        }
    }
}

#[test]
fn trailers_that_are_compressed_without_their_flag_or_cut_short_exclude_the_body() {
    let unflagged = grpc_frame(0x80, &gzip(TRAILERS));
    let flagged = grpc_frame(0x81, &gzip(TRAILERS));
    for frame in [&unflagged[..], &flagged[..flagged.len() - 1]] {
        let capture = flow_with_body("application/grpc-web", &[DATA_FRAME, frame].concat());
        assert_body_is_excluded(&capture, "a trailers frame");
    }
}

#[test]
fn a_compressed_grpc_web_body_that_the_producer_made_text_of_is_excluded() {
    let latin1: String = gzip(body_with_cookie())
        .into_iter()
        .map(char::from)
        .collect();
    let content = json!({"size": 0, "mimeType": "application/grpc-web", "text": latin1});
    assert_body_is_excluded(
        har(json!({"/response/content": content})).as_bytes(),
        "Latin-1",
    );
}

#[test]
fn an_error_page_under_a_grpc_web_type_is_kept() {
    for media_type in ["application/grpc-web", "application/grpc-web-text"] {
        for page in [
            "Unauthorized",
            "upstream connect error or disconnect\n",
            "<h1>502 Bad Gateway</h1>",
        ] {
            let result = inspect_strictly(flow_with_body(media_type, page.as_bytes())).unwrap();
            assert_eq!(result["records"][0]["redactions"], json!([]), "{page}");
        }
    }
}
