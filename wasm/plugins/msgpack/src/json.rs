//! Writes MessagePack and CBOR values as JSON text.
//!
//! The text is put together directly, which keeps the order and the repeats of a map's keys. What
//! JSON has no form for becomes an object with one `$` member:
//!
//! | Value | JSON |
//! | --- | --- |
//! | bytes, or a string that is not UTF-8 | `{"$base64":"/w=="}` |
//! | NaN or an infinity | `{"$float":"NaN"}` |
//! | MessagePack's extension of type 1 | `{"$ext1":"/w=="}` |
//! | CBOR's tag 1 | `{"$tag1":0}` |

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

/// A MessagePack value as JSON.
pub(crate) fn from_msgpack(value: &rmpv::Value) -> String {
    use rmpv::Value;
    match value {
        Value::Nil => "null".to_owned(),
        Value::Boolean(boolean) => boolean.to_string(),
        Value::Integer(number) => number.to_string(),
        Value::F32(number) => {
            // By way of its text, so that 0.1 does not become 0.10000000149011612.
            let widened: f64 = number.to_string().parse().unwrap_or_default();
            float(widened)
        }
        Value::F64(number) => float(*number),
        Value::String(text) => match text.as_str() {
            Some(utf8) => string(utf8),
            None => binary(text.as_bytes()),
        },
        Value::Binary(bytes) => binary(bytes),
        Value::Array(items) => array(items.iter().map(from_msgpack)),
        Value::Map(pairs) => {
            let members = pairs
                .iter()
                .map(|(key, value)| member(&from_msgpack(key), &from_msgpack(value)));
            object(members)
        }
        Value::Ext(ext_type, bytes) => wrapped(&format!("ext{ext_type}"), &base64_string(bytes)),
    }
}

/// A CBOR value as JSON.
pub(crate) fn from_cbor(value: &ciborium::Value) -> String {
    use ciborium::Value;
    match value {
        Value::Bool(boolean) => boolean.to_string(),
        Value::Integer(number) => i128::from(*number).to_string(),
        Value::Float(number) => float(*number),
        Value::Text(text) => string(text),
        Value::Bytes(bytes) => binary(bytes),
        Value::Array(items) => array(items.iter().map(from_cbor)),
        Value::Map(pairs) => {
            let members = pairs
                .iter()
                .map(|(key, value)| member(&from_cbor(key), &from_cbor(value)));
            object(members)
        }
        Value::Tag(tag, content) => wrapped(&format!("tag{tag}"), &from_cbor(content)),
        // `Null`, and any variant that ciborium adds.
        _ => "null".to_owned(),
    }
}

/// An array of items that are JSON already.
pub(crate) fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

fn object(members: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(members).join(","))
}

/// `key:value`. A key that is no string is put into one: the number 1 becomes `"1"`.
fn member(key_json: &str, value_json: &str) -> String {
    if key_json.starts_with('"') {
        format!("{key_json}:{value_json}")
    } else {
        format!("{}:{value_json}", string(key_json))
    }
}

fn string(text: &str) -> String {
    json!(text).to_string()
}

fn float(number: f64) -> String {
    if number.is_finite() {
        json!(number).to_string()
    } else {
        wrapped("float", &format!("\"{number}\""))
    }
}

fn binary(bytes: &[u8]) -> String {
    wrapped("base64", &base64_string(bytes))
}

fn base64_string(bytes: &[u8]) -> String {
    string(&BASE64_STANDARD.encode(bytes))
}

/// `{"$name":value}`.
fn wrapped(name: &str, value_json: &str) -> String {
    format!("{{\"${name}\":{value_json}}}")
}
