//! A credential in the trailers inside a body: under each coding, by each name for it, in each format.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use zip::CompressionMethod;

use super::leaks;
use super::outputs::Reach;
use crate::support::{base64, flow_with_response, grpc_frame, gzip, har, header, saz, zip_archive};

type Coding = fn(&[u8]) -> Vec<u8>;
type Headers<'h> = &'h [(&'h str, &'h str)];
/// Makes a capture of a response with these headers and this body.
type Format = fn(Headers<'_>, &[u8]) -> Vec<u8>;

const CODINGS: &[(&str, Coding)] = &[
    ("nothing", <[u8]>::to_vec),
    ("gzip", |bytes| gzip(bytes)),
    ("gzip twice", |bytes| gzip(gzip(bytes))),
    ("zlib", zlib),
    ("raw deflate", raw_deflate),
    ("brotli", brotli),
    ("zstd", |bytes| {
        compress_to_vec(bytes, CompressionLevel::Fastest)
    }),
    ("base64", |bytes| base64(bytes).into()),
    ("hex", |bytes| hex::encode(bytes).into()),
    ("a cipher", |bytes| {
        bytes.iter().map(|byte| byte ^ 0xa5).collect()
    }),
];

/// What a header may say, rightly or not.
const CODING_NAMES: &[&str] = &["identity", "gzip", "deflate", "br", "zstd", "x-gz9"];

const FORMATS: &[(&str, Format)] = &[
    ("a flow", flow_with_response),
    ("a SAZ", session),
    ("a chunked SAZ", chunked_session),
    ("a HAR, in base64", |headers, body| {
        har_with_content(headers, json!({"encoding": "base64", "text": base64(body)}))
    }),
    ("a HAR, as Latin-1", |headers, body| {
        let text = String::from_iter(body.iter().copied().map(char::from));
        har_with_content(headers, json!({"text": text}))
    }),
    ("a HAR, as UTF-8", |headers, body| {
        har_with_content(headers, json!({"text": String::from_utf8_lossy(body)}))
    }),
    ("a zipped HAR", |headers, body| {
        let har = har_with_content(headers, json!({"_file": "a.dat"}));
        zip_archive(
            &[("a.har", &har), ("a.dat", body)],
            CompressionMethod::Stored,
        )
    }),
];

/// Of so many captures, one goes through every output, and the others through those that copy a body.
const FULL_CHECK_ODDS: u32 = 16;

/// A protocol that sends its trailers in the body.
#[derive(Clone, Copy, Debug)]
enum Protocol {
    GrpcWeb,
    GrpcWebText,
    Connect,
}

/// What a coding is put on.
#[derive(Clone, Copy, Debug)]
enum Layer {
    Body,
    Trailers,
}

impl Protocol {
    fn media_type(self) -> &'static str {
        match self {
            Self::GrpcWeb => "application/grpc-web+proto",
            Self::GrpcWebText => "application/grpc-web-text",
            Self::Connect => "application/connect+proto",
        }
    }

    fn coding_header(self, layer: Layer) -> &'static str {
        match (layer, self) {
            (Layer::Body, _) => "Content-Encoding",
            (Layer::Trailers, Self::GrpcWeb | Self::GrpcWebText) => "grpc-encoding",
            (Layer::Trailers, Self::Connect) => "connect-content-encoding",
        }
    }

    /// One message, and trailers that set a cookie.
    fn body(self, secret: &str, layer: Layer, coding: Coding) -> Vec<u8> {
        let (flags, trailers) = match self {
            Self::GrpcWeb | Self::GrpcWebText => (
                0x80,
                format!("grpc-status: 0\r\nset-cookie: a={secret}\r\n"),
            ),
            Self::Connect => {
                let end = json!({"metadata": {"set-cookie": [format!("a={secret}")]}});
                (0x02, end.to_string())
            }
        };
        let last_frame = match layer {
            Layer::Body => grpc_frame(flags, trailers.as_bytes()),
            Layer::Trailers => grpc_frame(flags | 1, &coding(trailers.as_bytes())),
        };
        let mut body = [grpc_frame(0, b"\x08\x07"), last_frame].concat();
        if matches!(self, Self::GrpcWebText) {
            body = base64(body).into();
        }
        match layer {
            Layer::Body => coding(&body),
            Layer::Trailers => body,
        }
    }
}

fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn raw_deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// One uncompressed meta-block, and an empty last one (RFC 7932, section 9.2).
fn brotli(bytes: &[u8]) -> Vec<u8> {
    const IS_UNCOMPRESSED: u32 = 1 << 20;
    let head = IS_UNCOMPRESSED | (bytes.len() as u32 - 1) << 4;
    [&head.to_le_bytes()[..3], bytes, b"\x03"].concat()
}

fn session(headers: Headers<'_>, body: &[u8]) -> Vec<u8> {
    let lines = headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"));
    let head = format!("HTTP/1.1 200 OK\r\n{}\r\n", String::from_iter(lines));
    saz(&[
        (
            "raw/1_c.txt",
            b"GET https://shop.example/items HTTP/1.1\r\n\r\n",
        ),
        ("raw/1_s.txt", &[head.as_bytes(), body].concat()),
    ])
}

/// The chunks are so short that every name and value is split among them.
fn chunked_session(headers: Headers<'_>, body: &[u8]) -> Vec<u8> {
    let mut chunks = Vec::new();
    for chunk in body.chunks(5) {
        chunks.extend(format!("{}\r\n", chunk.len()).bytes());
        chunks.extend(chunk);
        chunks.extend(b"\r\n");
    }
    chunks.extend(b"0\r\n\r\n");
    session(
        &[headers, &[("Transfer-Encoding", "chunked")]].concat(),
        &chunks,
    )
}

fn har_with_content(headers: Headers<'_>, mut content: Value) -> Vec<u8> {
    content["size"] = json!(-1);
    content["mimeType"] = json!(headers[0].1);
    let headers = Vec::from_iter(headers.iter().map(|&(name, value)| header(name, value)));
    har(json!({"/response/headers": headers, "/response/content": content})).into()
}

#[track_caller]
fn check(protocol: Protocol, layer: Layer) {
    let mut random = fastrand::Rng::with_seed(19);
    let mut failures = Vec::new();
    for &(coding_label, coding) in CODINGS {
        for name in CODING_NAMES {
            for (format_label, format) in FORMATS {
                let headers = [
                    ("Content-Type", protocol.media_type()),
                    (protocol.coding_header(layer), name),
                ];
                let plant = |secret: &str| format(&headers, &protocol.body(secret, layer, coding));
                let reach = match random.u32(..FULL_CHECK_ODDS) {
                    0 => Reach::Everything,
                    _ => Reach::Copies,
                };
                if let Some(leak) = leaks(&mut random, reach, &plant).first() {
                    failures.push(format!(
                        "{coding_label} called {name} in {format_label}: {leak}"
                    ));
                }
            }
        }
    }
    assert!(
        failures.is_empty(),
        "{protocol:?}, {layer:?}:\n{}",
        failures.join("\n")
    );
}

#[test]
fn no_output_depends_on_the_trailers_of_grpc_web() {
    check(Protocol::GrpcWeb, Layer::Body);
    check(Protocol::GrpcWeb, Layer::Trailers);
}

#[test]
fn no_output_depends_on_the_trailers_of_grpc_web_in_base64() {
    check(Protocol::GrpcWebText, Layer::Body);
    check(Protocol::GrpcWebText, Layer::Trailers);
}

#[test]
fn no_output_depends_on_the_metadata_of_a_connect_stream() {
    check(Protocol::Connect, Layer::Body);
    check(Protocol::Connect, Layer::Trailers);
}

#[test]
fn no_output_depends_on_the_trailers_after_chunks() {
    let mut random = fastrand::Rng::with_seed(19);
    for &(coding_label, coding) in CODINGS {
        for name in CODING_NAMES {
            let content = coding(b"the same in both");
            let plant = |secret: &str| {
                let size_line = format!("{:x}\r\n", content.len());
                let ending = format!("\r\n0\r\nSet-Cookie: a={secret}\r\n\r\n");
                let headers = [
                    ("Content-Encoding", *name),
                    ("Transfer-Encoding", "chunked"),
                ];
                session(
                    &headers,
                    &[size_line.as_bytes(), &content, ending.as_bytes()].concat(),
                )
            };
            let leaks = leaks(&mut random, Reach::Everything, &plant);
            assert!(leaks.is_empty(), "{coding_label} called {name}: {leaks:#?}");
        }
    }
}
