//! A decoder that shows MessagePack and CBOR bodies as JSON.
//!
//! A body with several values in a row becomes an array. An error gives an offset in the body, and
//! never quotes it.

mod json;

use afterwire_plugin::{Decoder, Fit, Rendering};

/// Afterwire shows no deeper tree.
const MAX_DEPTH: usize = 60;

/// The tag by which CBOR may announce itself.
const SELF_DESCRIBED_CBOR: [u8; 3] = [0xd9, 0xd9, 0xf7];

/// The first byte of a CBOR map is at least this. That of a small MessagePack map is less.
const FIRST_CBOR_MAP_BYTE: u8 = 0xa0;

struct BinaryJson;

afterwire_plugin::decoder!(BinaryJson);

impl Decoder for BinaryJson {
    fn fits(content_type: &str, head: &[u8]) -> Fit {
        // A server's error page may keep the type of the answer that it replaces.
        if looks_like_json_or_markup(head) {
            return Fit::No;
        }
        if Format::from_content_type(content_type).is_some() {
            return Fit::Declared;
        }
        let is_untyped = matches!(content_type, "" | "application/octet-stream");
        if is_untyped && (starts_with_small_map(head) || head.starts_with(&SELF_DESCRIBED_CBOR)) {
            return Fit::Guess;
        }
        Fit::No
    }

    fn decode(content_type: &str, body: &[u8]) -> Result<Rendering, String> {
        let format = Format::from_content_type(content_type).unwrap_or_else(|| Format::guess(body));
        let mut rest = match format {
            Format::Cbor => body.strip_prefix(&SELF_DESCRIBED_CBOR).unwrap_or(body),
            Format::MessagePack => body,
        };

        let mut values = Vec::new();
        while !rest.is_empty() {
            let offset = body.len() - rest.len();
            let Some(value) = format.read_as_json(&mut rest) else {
                let name = format.name();
                return Err(format!(
                    "the {name} value at byte {offset} is malformed, cut short or too deep"
                ));
            };
            values.push(value);
        }

        let json = if values.len() == 1 {
            values.remove(0)
        } else {
            json::array(values)
        };
        Ok(Rendering::Json(json))
    }
}

#[derive(Clone, Copy)]
enum Format {
    MessagePack,
    Cbor,
}

impl Format {
    fn from_content_type(content_type: &str) -> Option<Self> {
        if content_type.contains("cbor") {
            Some(Self::Cbor)
        } else if content_type.contains("msgpack") {
            Some(Self::MessagePack)
        } else {
            None
        }
    }

    /// Tells the two apart in a body that starts with a small map, or with CBOR's own tag.
    fn guess(body: &[u8]) -> Self {
        match body.first() {
            Some(&byte) if byte >= FIRST_CBOR_MAP_BYTE => Self::Cbor,
            _ => Self::MessagePack,
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::MessagePack => "MessagePack",
            Self::Cbor => "CBOR",
        }
    }

    /// Takes one value off the start of `input`.
    fn read_as_json(self, input: &mut &[u8]) -> Option<String> {
        match self {
            Self::MessagePack => {
                // rmpv counts each level twice.
                let value = rmpv::decode::read_value_with_max_depth(input, 2 * MAX_DEPTH).ok()?;
                Some(json::from_msgpack(&value))
            }
            Self::Cbor => {
                let value =
                    ciborium::de::from_reader_with_recursion_limit(input, MAX_DEPTH).ok()?;
                Some(json::from_cbor(&value))
            }
        }
    }
}

/// Whether a body is ASCII text that opens as JSON, HTML or XML does.
///
/// One byte alone is not enough: `{` is also the MessagePack for 123.
fn looks_like_json_or_markup(head: &[u8]) -> bool {
    let is_text = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    matches!(head, [b'{' | b'[' | b'<', _, ..]) && head.iter().all(is_text)
}

/// Whether a body starts with a small map whose first key is a short string. No UTF-8 text does.
fn starts_with_small_map(head: &[u8]) -> bool {
    // A map of 1 to 15 pairs, and a string of 1 to 31 bytes.
    let is_msgpack = matches!(head, [0x81..=0x8f, 0xa1..=0xbf, ..]);
    // A map of 1 to 23 pairs, and a string of 1 to 23 bytes.
    let is_cbor = matches!(head, [0xa1..=0xb7, 0x61..=0x77, ..]);
    is_msgpack || is_cbor
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rendering or the error.
    fn decoded(content_type: &str, body: &[u8]) -> String {
        match BinaryJson::decode(content_type, body) {
            Ok(Rendering::Json(text) | Rendering::Text(text)) | Err(text) => text,
        }
    }

    #[test]
    fn both_formats_keep_their_order_and_what_json_lacks() {
        let msgpack = b"\x83\xa1b\xc0\x01\xc4\x01\xff\xa1a\xcf\xff\xff\xff\xff\xff\xff\xff\xff";
        assert_eq!(
            decoded("application/msgpack", msgpack),
            r#"{"b":null,"1":{"$base64":"/w=="},"a":18446744073709551615}"#
        );
        let cbor = b"\xa2\x61b\xc1\x01\x61a\x82\xf9\x7e\x00\x20";
        assert_eq!(
            decoded("application/cbor", cbor),
            r#"{"b":{"$tag1":1},"a":[{"$float":"NaN"},-1]}"#
        );
        assert_eq!(decoded("application/x-msgpack", b"\x01\xc3"), "[1,true]");
    }

    #[test]
    fn an_undeclared_map_is_guessed_and_a_fault_has_its_place() {
        let msgpack = b"\x81\xa1a\x01";
        let cbor = b"\xa1\x61a\x01";
        for body in [msgpack, cbor] {
            assert_eq!(BinaryJson::fits("", body), Fit::Guess);
            assert_eq!(decoded("", body), r#"{"a":1}"#);
        }
        assert_eq!(BinaryJson::fits("", b"{}"), Fit::No);
        assert!(decoded("application/msgpack", b"\x01\x92\x01").contains("at byte 1"));
        assert!(decoded("application/cbor", &[0x81; 100_000]).contains("too deep"));
    }
}
