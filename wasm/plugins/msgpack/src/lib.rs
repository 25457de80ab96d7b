//! MessagePack and CBOR bodies, as JSON. What JSON has no form for is an object with one `$` member.

use afterwire_plugin::{Decoder, Fit, Rendering};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

/// Afterwire shows no deeper tree.
const DEPTH: usize = 60;

/// The tag by which CBOR may announce itself.
const SELF_DESCRIBED: [u8; 3] = [0xd9, 0xd9, 0xf7];

struct Binary;

afterwire_plugin::decoder!(Binary);

impl Decoder for Binary {
    fn fits(content_type: &str, head: &[u8]) -> Fit {
        // A map whose first key is a short string starts no text.
        let is_map = matches!(
            head,
            [0x81..=0x8f, 0xa1..=0xbf, ..] | [0xa1..=0xb7, 0x61..=0x77, ..]
        );
        // A server's error page may keep the type of the answer that it replaces.
        let is_text = head.len() > 1
            && head
                .iter()
                .all(|own| own.is_ascii_graphic() || own.is_ascii_whitespace());
        match content_type {
            _ if is_text && matches!(head[0], b'{' | b'[' | b'<') => Fit::No,
            _ if content_type.contains("msgpack") || content_type.contains("cbor") => Fit::Declared,
            "" | "application/octet-stream" if is_map || head.starts_with(&SELF_DESCRIBED) => {
                Fit::Guess
            }
            _ => Fit::No,
        }
    }

    fn decode(content_type: &str, body: &[u8]) -> Result<Rendering, String> {
        let is_cbor = content_type.contains("cbor")
            || (!content_type.contains("msgpack") && body.first() >= Some(&0xa0));
        let (mut rest, mut values) = (
            body.strip_prefix(&SELF_DESCRIBED)
                .filter(|_| is_cbor)
                .unwrap_or(body),
            Vec::new(),
        );
        while !rest.is_empty() {
            let (start, name) = (
                body.len() - rest.len(),
                if is_cbor { "CBOR" } else { "MessagePack" },
            );
            let value = match is_cbor {
                true => ciborium::de::from_reader_with_recursion_limit(&mut rest, DEPTH)
                    .ok()
                    .map(|own| cbor(&own)),
                // It counts each level twice.
                false => rmpv::decode::read_value_with_max_depth(&mut rest, 2 * DEPTH)
                    .ok()
                    .map(|own| msgpack(&own)),
            };
            values.push(value.ok_or_else(|| {
                format!("the {name} value at byte {start} is malformed, cut short or too deep")
            })?);
        }
        // Several values in a row are a stream.
        Ok(Rendering::Json(if values.len() == 1 {
            values.remove(0)
        } else {
            list(values)
        }))
    }
}

// These give JSON text, which keeps the order and the repeats of a map's keys.

fn msgpack(value: &rmpv::Value) -> String {
    use rmpv::Value;
    match value {
        Value::Nil | Value::Boolean(_) | Value::Integer(_) => {
            value.to_string().replace("nil", "null")
        }
        Value::F32(number) => float(number.to_string().parse().unwrap_or_default()),
        Value::F64(number) => float(*number),
        Value::String(text) => text
            .as_str()
            .map_or_else(|| bytes(text.as_bytes()), |own| json!(own).to_string()),
        Value::Binary(own) => bytes(own),
        Value::Array(items) => list(items.iter().map(msgpack)),
        Value::Map(pairs) => map(pairs
            .iter()
            .map(|(key, value)| (msgpack(key), msgpack(value)))),
        Value::Ext(kind, own) => marked(
            &format!("ext{kind}"),
            &json!(BASE64_STANDARD.encode(own)).to_string(),
        ),
    }
}

fn cbor(value: &ciborium::Value) -> String {
    use ciborium::Value;
    match value {
        Value::Bool(is_true) => is_true.to_string(),
        Value::Integer(number) => i128::from(*number).to_string(),
        Value::Float(number) => float(*number),
        Value::Text(text) => json!(text).to_string(),
        Value::Bytes(own) => bytes(own),
        Value::Array(items) => list(items.iter().map(cbor)),
        Value::Map(pairs) => map(pairs.iter().map(|(key, value)| (cbor(key), cbor(value)))),
        Value::Tag(tag, own) => marked(&format!("tag{tag}"), &cbor(own)),
        _ => "null".to_owned(),
    }
}

fn float(number: f64) -> String {
    if number.is_finite() {
        json!(number).to_string()
    } else {
        marked("float", &format!("\"{number}\""))
    }
}

fn bytes(bytes: &[u8]) -> String {
    marked("base64", &json!(BASE64_STANDARD.encode(bytes)).to_string())
}

fn marked(name: &str, value: &str) -> String {
    format!("{{\"${name}\":{value}}}")
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

/// A key that is no string is spelled as one.
fn map(pairs: impl Iterator<Item = (String, String)>) -> String {
    let members = pairs.map(|(key, value)| {
        if key.starts_with('"') {
            format!("{key}:{value}")
        } else {
            format!("{}:{value}", json!(key))
        }
    });
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decoded(content_type: &str, body: &[u8]) -> String {
        match Binary::decode(content_type, body) {
            Ok(Rendering::Json(text) | Rendering::Text(text)) | Err(text) => text,
        }
    }

    #[test]
    fn both_formats_keep_their_order_and_what_json_lacks() {
        assert_eq!(
            decoded(
                "application/msgpack",
                b"\x83\xa1b\xc0\x01\xc4\x01\xff\xa1a\xcf\xff\xff\xff\xff\xff\xff\xff\xff"
            ),
            r#"{"b":null,"1":{"$base64":"/w=="},"a":18446744073709551615}"#
        );
        assert_eq!(
            decoded(
                "application/cbor",
                b"\xa2\x61b\xc1\x01\x61a\x82\xf9\x7e\x00\x20"
            ),
            r#"{"b":{"$tag1":1},"a":[{"$float":"NaN"},-1]}"#
        );
        assert_eq!(decoded("application/x-msgpack", b"\x01\xc3"), "[1,true]");
    }

    #[test]
    fn an_undeclared_map_is_guessed_and_a_fault_has_its_place() {
        assert_eq!(
            [&b"\x81\xa1a\x01"[..], b"\xa1\x61a\x01"]
                .map(|own| (Binary::fits("", own), decoded("", own))),
            [(); 2].map(|()| (Fit::Guess, r#"{"a":1}"#.to_owned()))
        );
        assert_eq!(Binary::fits("", b"{}"), Fit::No);
        assert!(decoded("application/msgpack", b"\x01\x92\x01").contains("at byte 1"));
        assert!(decoded("application/cbor", &[0x81; 100_000]).contains("too deep"));
    }
}
