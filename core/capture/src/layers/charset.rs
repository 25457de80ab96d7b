//! Bytes as text, in the character set that they declare.

use afterwire_base::prelude::*;
use encoding_rs::{Encoding, UTF_8};

use super::{MediaType, Problem};

/// Bytes read as text.
pub struct Decoded<'b> {
    pub text: Cow<'b, str>,
    pub charset: &'static str,
    /// Set if some bytes had to be replaced.
    pub problem: Option<Problem>,
}

/// The text of a body, unless it is binary.
pub fn decode<'b>(bytes: &'b [u8], media_type: &MediaType) -> Option<Decoded<'b>> {
    let label = media_type
        .parameter("charset")
        .or_else(|| declared_in_markup(bytes, media_type));
    let declared = label.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let has_controls = |bytes: &[u8]| {
        bytes
            .iter()
            .any(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a | 0x1c..=0x1f))
    };
    // The same verdict as below, without decoding all of an image first.
    let is_utf_8 = Encoding::for_bom(bytes)
        .map(|(own, _)| own)
        .or(declared)
        .is_none_or(|own| own == UTF_8);
    if is_utf_8 && str::from_utf8(bytes).is_err() && has_controls(bytes) {
        return None;
    }
    let (text, encoding, is_lossy) = declared.unwrap_or(UTF_8).decode(bytes);
    let claims_text = media_type.essence.starts_with("text/")
        || media_type.has_syntax("json")
        || media_type.has_syntax("xml");
    let has_controls = || has_controls(text.as_bytes());
    // A compressed or mislabelled body fails on both counts. Text with a stray byte fails on one.
    let is_binary = if claims_text {
        is_lossy && has_controls()
    } else {
        is_lossy || has_controls()
    };
    let problem = is_lossy.then(|| {
        let offset = if encoding == UTF_8 {
            Encoding::utf8_valid_up_to(bytes)
        } else {
            0
        };
        Problem::new(
            format!(
                "bytes that are not {} were replaced, the first",
                encoding.name()
            ),
            offset,
        )
    });
    (!is_binary).then_some(Decoded {
        text,
        charset: encoding.name(),
        problem,
    })
}

/// The label in `<?xml … encoding="…"?>` or `<meta charset=…>`, which must be within the first kibibyte.
fn declared_in_markup<'b>(bytes: &'b [u8], media_type: &MediaType) -> Option<&'b str> {
    let (_, key) = [("html", "charset="), ("xml", "encoding=")]
        .into_iter()
        .find(|(syntax, _)| media_type.has_syntax(syntax))?;
    let head = &bytes[..bytes.len().min(1024)];
    let start = memchr::memmem::find(&head.to_ascii_lowercase(), key.as_bytes())? + key.len();
    let label = head[start..]
        .split(|byte| b"\"' />;?".contains(byte))
        .find(|label| !label.is_empty())?;
    // Markup that could be searched as ASCII is not UTF-16, whatever it says.
    str::from_utf8(label)
        .ok()
        .filter(|label| !label.to_ascii_lowercase().starts_with("utf-16"))
}
