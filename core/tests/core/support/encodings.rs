//! Encoders that are independent of the core, to make its inputs and its expected outputs.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// A JSON Web Token with these claims.
pub fn jwt(claims: &Value) -> String {
    let encode = |part: &str| base64_simd::URL_SAFE_NO_PAD.encode_to_string(part);
    let parts = [
        r#"{"alg":"HS256"}"#,
        &claims.to_string(),
        "signature-made-up4411",
    ];
    parts.map(encode).join(".")
}

/// Standard base64, with padding.
pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64_simd::STANDARD.encode_to_string(bytes)
}

/// The SHA-256 digest, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The bytes as one gzip member.
pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

/// A ZIP archive with these names and contents, in this order.
pub fn zip_archive(members: &[(&str, &[u8])], method: CompressionMethod) -> Vec<u8> {
    let options = SimpleFileOptions::default().compression_method(method);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, options).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Little-endian UTF-16, with no byte order mark.
pub fn utf16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Little-endian UTF-16 after a byte order mark, as Windows PowerShell saves a file.
pub fn utf16_with_bom(text: &str) -> Vec<u8> {
    utf16le(&format!("\u{feff}{text}"))
}

/// A gRPC frame. In `flags`, 1 says that the payload is compressed, and 0x80 that it is trailers.
pub fn grpc_frame(flags: u8, payload: &[u8]) -> Vec<u8> {
    let length = (payload.len() as u32).to_be_bytes();
    [&[flags], &length[..], payload].concat()
}

/// `bytes`, with each `old` replaced by `new`, which must be as long.
pub fn patched(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    let offsets: Vec<usize> = memchr::memmem::find_iter(&bytes, old).collect();
    for offset in offsets {
        bytes[offset..offset + old.len()].copy_from_slice(new);
    }
    bytes
}

/// A value as a tnetstring, the encoding of mitmproxy's flow files.
///
/// JSON has no bytes, so a string's prefix says what it stands for:
///
/// | String | Stands for | Is written as |
/// | --- | --- | --- |
/// | `hi` | text | `2:hi;` |
/// | `b:hi` | bytes | `2:hi,` |
/// | `x:6869` | bytes, in hexadecimal | `2:hi,` |
/// | `raw:9:hi` | itself, to make malformed input | `9:hi` |
pub fn tnetstring(value: &Value) -> Vec<u8> {
    let (payload, tag): (Vec<u8>, u8) = match value {
        Value::Null => (Vec::new(), b'~'),
        Value::Bool(value) => (value.to_string().into(), b'!'),
        Value::Number(number) if number.is_f64() => (number.to_string().into(), b'^'),
        Value::Number(number) => (number.to_string().into(), b'#'),
        Value::String(text) => match text.split_once(':') {
            Some(("raw", raw)) => return raw.into(),
            Some(("b", bytes)) => (bytes.into(), b','),
            Some(("x", digits)) => (hex::decode(digits).unwrap(), b','),
            _ => (text.clone().into(), b';'),
        },
        Value::Array(items) => (items.iter().flat_map(tnetstring).collect(), b']'),
        Value::Object(members) => {
            let mut payload = Vec::new();
            for (name, value) in members {
                payload.extend(tnetstring(&json!(name)));
                payload.extend(tnetstring(value));
            }
            (payload, b'}')
        }
    };
    [format!("{}:", payload.len()).into(), payload, vec![tag]].concat()
}
