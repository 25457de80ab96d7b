//! The targets for the decoders of bodies. Each puts its input into the response of a flow file.

use super::input::{join_input, split_input};
use crate::checks::check_capture;
use crate::support::{base64, flow_with_response, grpc_frame, gzip};

/// Fields 1 to 6: a varint, a string, a nested message that is cut short, a fixed32, a group and a fixed64.
const PROTOBUF_MESSAGE: &[u8] = b"\x08\x96\x01\
    \x12\x02hi\
    \x1a\x03\x08\x01\x10\
    \x25\0\0\x80\x3f\
    \x2b\x08\x01\x2c\
    \x31\0\0\0\0\0\0\0\x01";

// The flags in the first byte of a gRPC frame.
const PLAIN_FRAME: u8 = 0;
const COMPRESSED_FRAME: u8 = 1;
const TRAILER_FRAME: u8 = 0x80;

/// A message with each wire type.
pub fn protobuf_seeds() -> Vec<Vec<u8>> {
    vec![PROTOBUF_MESSAGE.into()]
}

/// Reads the input as a plain protobuf body.
pub fn run_protobuf(input: &[u8]) {
    check_capture(&flow_with_response(
        &[("content-type", "application/protobuf")],
        input,
    ));
}

/// A body with each kind of frame, as gRPC, gRPC-web and gRPC-web in base64.
pub fn grpc_seeds() -> Vec<Vec<u8>> {
    let frames = [
        grpc_frame(PLAIN_FRAME, PROTOBUF_MESSAGE),
        grpc_frame(COMPRESSED_FRAME, &gzip(PROTOBUF_MESSAGE)),
        grpc_frame(TRAILER_FRAME, b"grpc-status: 0\r\ncookie: a=b\r\n"),
    ]
    .concat();
    vec![
        join_input("application/grpc", &frames),
        join_input("application/grpc-web+proto", &frames),
        join_input("application/grpc-web-text", base64(&frames)),
    ]
}

/// Reads the input as a media type and a body, whose compressed frames are said to be gzip.
pub fn run_grpc(input: &[u8]) {
    let (media_type, body) = split_input(input);
    let media_type = String::from_utf8_lossy(media_type);
    check_capture(&flow_with_response(
        &[("content-type", &media_type), ("grpc-encoding", "gzip")],
        body,
    ));
}

/// A multipart form, a URL-encoded form, an event stream and a page, each with its media type.
pub fn mime_seeds() -> Vec<Vec<u8>> {
    let multipart = "--b\r\n\
        Content-Disposition: form-data; name=\"password\"\r\n\
        Content-Type: application/json\r\n\
        \r\n\
        {\"a\":1}\r\n\
        --b--\r\n";
    let page = "<p a=\"b\">&amp;<input name=csrf_token value=YWJjZGVmMTIzNDU2></p>";
    vec![
        join_input("multipart/form-data; boundary=\"b\"", multipart),
        join_input(
            "application/x-www-form-urlencoded; charset=iso-8859-1",
            "a=%e9&token=abcdef123456",
        ),
        join_input("text/event-stream", "event: a\ndata: {}\n\n"),
        join_input("text/html; charset=utf-8", page),
    ]
}

/// Reads the input as a media type and a body.
pub fn run_mime(input: &[u8]) {
    let (media_type, body) = split_input(input);
    let media_type = String::from_utf8_lossy(media_type);
    check_capture(&flow_with_response(&[("content-type", &media_type)], body));
}
