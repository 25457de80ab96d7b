//! Gets frames back from a body that a HAR's producer has decoded as text.
//!
//! Browsers do that to any type that ends in `+json`, and sometimes to others. Text goes in, and the
//! bytes that it may have been come out. They are inferred, and never evidence of what was sent.

use afterwire_base::prelude::*;
use serde::de::IgnoredAny;

use super::charset;
use super::grpc::{self, Framing, HEADER_BYTES};

/// What the flag of gRPC-web's trailers becomes in Latin-1, in Windows-1252 and in UTF-8.
const TRAILERS_FLAG_AS_TEXT: [char; 3] = ['\u{80}', '€', char::REPLACEMENT_CHARACTER];

/// How many characters a frame's length may have become. UTF-8 makes one of up to three of its bytes.
const LENGTH_CHARACTERS: [usize; 3] = [4, 3, 2];

/// Undoes one way in which a producer may have made text of frames, if that can be done.
type Reversal = fn(&str, Framing) -> Option<Vec<u8>>;

/// The readings of `text` that are whole frames, the likeliest first.
pub fn frames_from_text(text: &str, framing: Framing) -> impl Iterator<Item = Vec<u8>> {
    let readings: [Reversal; 3] = [
        |text, _| from_utf_8(text),
        |text, _| charset::narrow(text),
        around_json,
    ];
    readings
        .into_iter()
        .filter_map(move |read| read(text, framing))
        .filter(move |bytes| grpc::frames(bytes, framing).all(|frame| frame.is_ok()))
}

fn from_utf_8(text: &str) -> Option<Vec<u8>> {
    // U+FFFD stands where a UTF-8 decoder dropped bytes.
    let is_lossless = !text.contains(char::REPLACEMENT_CHARACTER);
    is_lossless.then(|| text.as_bytes().to_vec())
}

/// Frames the messages anew, if they are JSON objects. Their lengths may be lost, since a byte from
/// 128 up is no UTF-8, but JSON shows by itself where it ends.
fn around_json(text: &str, framing: Framing) -> Option<Vec<u8>> {
    if framing == Framing::Raw {
        return None;
    }
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some(flag) = rest.chars().next() {
        if TRAILERS_FLAG_AS_TEXT.contains(&flag) {
            let trailers = skip_characters(rest, HEADER_BYTES)?;
            bytes.extend(grpc::encode_frame(grpc::TRAILERS, trailers.as_bytes()));
            break;
        }
        let flags = u8::try_from(flag).ok()?;
        let (message, after_message) = LENGTH_CHARACTERS
            .into_iter()
            .find_map(|length| split_json_object(skip_characters(rest, 1 + length)?))?;
        bytes.extend(grpc::encode_frame(flags, message.as_bytes()));
        rest = after_message;
    }
    Some(bytes)
}

fn skip_characters(text: &str, count: usize) -> Option<&str> {
    let mut characters = text.chars();
    characters.nth(count - 1)?;
    Some(characters.as_str())
}

/// The JSON object at the start of `text`, and what follows it and any white space.
fn split_json_object(text: &str) -> Option<(&str, &str)> {
    if !text.starts_with('{') {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let (object, rest) = text.split_at(values.byte_offset());
    Some((object, rest.trim_ascii_start()))
}
