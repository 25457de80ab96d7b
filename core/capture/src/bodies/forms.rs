//! What HTML forms send.
//!
//! A body such as `a=1&b=two+words` goes in, and its fields come out decoded. They are never sorted
//! or merged.

use afterwire_base::prelude::*;
use encoding_rs::{Encoding, UTF_8};
use percent_encoding::percent_decode;

use super::decoder::{Fit, Payload, Rendering};
use super::multipart;
use crate::layers::{MediaType, Problem};

/// A body suits only if its media type says so.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    let is_declared = payload.media_type.essence == "application/x-www-form-urlencoded";
    // Clients send JSON and XML under this type when nobody has set another.
    Fit::declared_if(is_declared && !payload.starts_with_any(&['{', '[', '<']))
}

/// A line of `name = value` for each field.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    payload.require_text()?;
    let lines: String = url_encoded_fields(payload.bytes, payload.media_type)
        .map(|(name, value)| format!("{name} = {value}\n"))
        .collect();
    Ok(Rendering::Text(lines.trim_end_matches('\n').to_owned()))
}

/// The name of each field of a URL-encoded or multipart form, with its value unless it is a file.
/// A malformed multipart body has no fields.
pub fn form_fields(body: &[u8], media_type: &MediaType) -> Vec<(String, Option<String>)> {
    form_fields_and_files(body, media_type, &|_, _| None)
}

/// Words a file of a form, from its name and its content.
pub type DescribeFile<'d> = &'d dyn Fn(&str, &[u8]) -> Option<String>;

/// Like [`form_fields`], but the value of a file is what `describe_file` gives.
pub fn form_fields_and_files(
    body: &[u8],
    media_type: &MediaType,
    describe_file: DescribeFile<'_>,
) -> Vec<(String, Option<String>)> {
    if !multipart::is_multipart(media_type) {
        return url_encoded_fields(body, media_type)
            .map(|(name, value)| (name, Some(value)))
            .collect();
    }

    let mut fields = Vec::new();
    for part in multipart::parts(body, media_type).unwrap_or_default() {
        let Some(name) = part.disposition.parameter("name") else {
            continue;
        };
        let value = match part.disposition.parameter("filename") {
            Some(file_name) => describe_file(file_name, part.content),
            None => Some(String::from_utf8_lossy(part.content).into_owned()),
        };
        fields.push((name.to_owned(), value));
    }
    fields
}

/// The name and the value of each field.
///
/// The escapes stand for bytes in the form's character set, so this cannot be left to
/// `form_urlencoded`, which takes them for UTF-8.
fn url_encoded_fields(
    body: &[u8],
    media_type: &MediaType,
) -> impl Iterator<Item = (String, String)> {
    let charset = media_type
        .parameter("charset")
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .unwrap_or(UTF_8);
    body.split(|&byte| byte == b'&')
        .filter(|field| !field.is_empty())
        .map(move |field| {
            let mut halves = field.splitn(2, |&byte| byte == b'=');
            let name = halves.next().unwrap_or_default();
            let value = halves.next().unwrap_or_default();
            (unescape(name, charset), unescape(value, charset))
        })
}

/// Undoes `+` and `%xx`, and reads the resulting bytes in `charset`.
fn unescape(escaped: &[u8], charset: &'static Encoding) -> String {
    let with_spaces: Vec<_> = escaped
        .iter()
        .map(|&byte| if byte == b'+' { b' ' } else { byte })
        .collect();
    let bytes = Cow::from(percent_decode(&with_spaces));
    let (text, _is_lossy) = charset.decode_without_bom_handling(&bytes);
    text.into_owned()
}
