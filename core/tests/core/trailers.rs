//! Credentials in the trailers inside a body, as gRPC-Web and the chunked coding have them.

use serde_json::json;

use crate::support::{
    Memory, PATH, assert_hidden, base64, flow_with_body, flow_with_response, grpc_frame, gzip, har,
    inspect_first_record, inspect_leniently, inspect_strictly, saz_with_chunks, show, sidecar,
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
