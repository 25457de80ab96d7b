//! The forms in which a page or a server may write down a declared secret.
//!
//! A secret goes in, and each of its spellings comes out as bytes. Escapes and base64 are never among them, since the
//! search undoes those.

use afterwire_base::prelude::*;

/// Each spelling of `secret` once, in sorted order.
pub(super) fn spellings(secret: &str) -> Vec<Vec<u8>> {
    let trimmed = match secret.trim() {
        "" => secret,
        trimmed => trimmed,
    };
    let mut variants = vec![
        secret.to_owned(),
        trimmed.to_owned(),
        // As a form sends a line break.
        trimmed.replace('\n', "\r\n"),
        // As a CSV file has a quote.
        trimmed.replace('"', "\"\""),
    ];
    // As a server may store an email address.
    if trimmed.contains('@') {
        variants.push(trimmed.to_lowercase());
    }

    let mut spellings = Vec::new();
    for variant in variants {
        // As a form sends a space.
        let with_pluses = variant.replace(' ', "+");
        for text in [with_pluses, variant] {
            let (windows_1252, _, _) = encoding_rs::WINDOWS_1252.encode(&text);
            spellings.push(windows_1252.into_owned());
            spellings.push(javascript_latin_1(&text));
            spellings.push(text.into_bytes());
        }
    }
    spellings.push(hex::encode(trimmed).into_bytes());
    spellings.push(hex::encode_upper(trimmed).into_bytes());
    spellings.push(trimmed.encode_utf16().flat_map(u16::to_le_bytes).collect());
    spellings.push(trimmed.encode_utf16().flat_map(u16::to_be_bytes).collect());

    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

/// `text` as JavaScript's `btoa` and `escape` see it: `é` is the one byte E9, and `€`, which has none, is `%u20AC`.
fn javascript_latin_1(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for code_unit in text.encode_utf16() {
        match u8::try_from(code_unit) {
            Ok(byte) => bytes.push(byte),
            Err(_) => bytes.extend_from_slice(format!("%u{code_unit:04X}").as_bytes()),
        }
    }
    bytes
}
