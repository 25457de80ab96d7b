//! Reads a body's bytes as text, in the character set that they declare, and the other way round.
//!
//! Bytes and their media type go in. Text comes out, or nothing if the bytes are binary. A
//! character set is never guessed from the content: without a declaration it is UTF-8.

use afterwire_base::prelude::*;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::{MediaType, Problem};

/// How far into a document its markup may declare a character set.
const DECLARATION_BYTES: usize = 1024;

/// Bytes read as text.
pub struct Decoded<'b> {
    /// The text, without any byte order mark.
    pub text: Cow<'b, str>,
    /// The name of the character set that the bytes were read in, such as `UTF-8`.
    pub charset: &'static str,
    /// Set if some bytes had to be replaced.
    pub problem: Option<Problem>,
}

/// The text of a body, unless it is binary.
///
/// The character set is that of a byte order mark, or else of the media type, or else of the markup.
pub fn decode<'b>(bytes: &'b [u8], media_type: &MediaType) -> Option<Decoded<'b>> {
    let declared = declared_encoding(bytes, media_type).unwrap_or(UTF_8);
    if is_plainly_binary(bytes, declared) {
        return None;
    }
    let (text, encoding, is_lossy) = declared.decode(bytes);

    // A compressed or mislabelled body fails both tests. Text with a stray byte fails only one,
    // which is forgiven if the media type says that it is text.
    let is_binary = if claims_to_be_text(media_type) {
        is_lossy && has_control_bytes(text.as_bytes())
    } else {
        is_lossy || has_control_bytes(text.as_bytes())
    };
    if is_binary {
        return None;
    }
    Some(Decoded {
        text,
        charset: encoding.name(),
        problem: is_lossy.then(|| replacement_problem(bytes, encoding)),
    })
}

/// `text` in that character set, or `None` if it has a character that the set lacks.
pub(crate) fn encode(text: &str, charset: &'static Encoding) -> Option<Vec<u8>> {
    // `encoding_rs` reads UTF-16, and does not write it.
    if charset == UTF_16LE {
        return Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
    }
    if charset == UTF_16BE {
        return Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    let (bytes, _, has_unmappable) = charset.encode(text);
    if has_unmappable {
        // `iso-8859-1` means Windows-1252 to a browser, and one character a byte to other producers.
        return narrow(text).filter(|_| charset == encoding_rs::WINDOWS_1252);
    }
    Some(bytes.into_owned())
}

/// One byte for each character of `text`, as Latin-1 has it. `None` if one is above U+00FF.
pub(crate) fn narrow(text: &str) -> Option<Vec<u8>> {
    text.chars()
        .map(|character| u8::try_from(character).ok())
        .collect()
}

/// Whether `label` names a character set, as `utf-8` and `latin1` do.
pub(crate) fn is_label(label: &str) -> bool {
    Encoding::for_label(label.as_bytes()).is_some()
}

/// Whether `bytes` would be read as UTF-8, and are both invalid and have control bytes. That makes
/// them binary under any media type, and can be seen without decoding all of an image first.
fn is_plainly_binary(bytes: &[u8], declared: &'static Encoding) -> bool {
    let encoding = match Encoding::for_bom(bytes) {
        Some((from_byte_order_mark, _)) => from_byte_order_mark,
        None => declared,
    };
    encoding == UTF_8 && str::from_utf8(bytes).is_err() && has_control_bytes(bytes)
}

fn claims_to_be_text(media_type: &MediaType) -> bool {
    media_type.essence.starts_with("text/")
        || media_type.has_syntax("json")
        || media_type.has_syntax("xml")
}

/// Whether there is a byte below the space, other than white space (9 to 13) and escape (27).
fn has_control_bytes(bytes: &[u8]) -> bool {
    bytes
        .iter()
        .any(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31))
}

/// The problem for bytes that are not valid in `encoding`. Only for UTF-8 is the offset known.
fn replacement_problem(bytes: &[u8], encoding: &'static Encoding) -> Problem {
    let offset = if encoding == UTF_8 {
        Encoding::utf8_valid_up_to(bytes)
    } else {
        0
    };
    let charset = encoding.name();
    let reason = format!("bytes that are not {charset} were replaced, the first");
    Problem::new(reason, offset)
}

/// The character set that the media type names or, if it names none, the markup.
pub(super) fn declared_encoding(bytes: &[u8], media_type: &MediaType) -> Option<&'static Encoding> {
    let label = media_type
        .parameter("charset")
        .or_else(|| label_in_markup(bytes, media_type))?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The label in HTML's `<meta charset=…>` or in XML's `<?xml … encoding="…"?>`.
fn label_in_markup<'b>(bytes: &'b [u8], media_type: &MediaType) -> Option<&'b str> {
    let key: &[u8] = if media_type.has_syntax("html") {
        b"charset="
    } else if media_type.has_syntax("xml") {
        b"encoding="
    } else {
        return None;
    };
    let head = &bytes[..bytes.len().min(DECLARATION_BYTES)];
    let key_start = memchr::memmem::find(&head.to_ascii_lowercase(), key)?;
    let after_key = &head[key_start + key.len()..];

    let mut words = after_key.split(|byte| b"\"' />;?".contains(byte));
    let label = words.find(|word| !word.is_empty())?;
    let label = str::from_utf8(label).ok()?;
    // Markup that could be searched as ASCII is not UTF-16, whatever it says.
    let claims_utf_16 = label.to_ascii_lowercase().starts_with("utf-16");
    (!claims_utf_16).then_some(label)
}
