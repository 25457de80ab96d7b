//! What HTML forms send.

use core::ops::Range;

use afterwire_base::prelude::*;
use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;
use percent_encoding::percent_decode;

use super::{Fit, Payload, Rendering, fit_if, read_part};
use crate::layers::{MediaType, Problem, field_lines};

pub(super) fn fits_form(payload: Payload<'_>) -> Fit {
    // Clients send JSON under this type when nobody has set another.
    fit_if(
        payload.media_type.essence == "application/x-www-form-urlencoded"
            && !payload.starts_with(&['{', '[', '<']),
        false,
    )
}

pub(super) fn form(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let lines = encoded_fields(payload.bytes, payload.media_type)
        .map(|(name, value)| format!("{name} = {value}\n"));
    let lines: String = payload.as_text().map(|_| lines.collect())?;
    Ok(Rendering::Text(lines.trim_end_matches('\n').to_owned()))
}

/// The escapes stand for bytes of the form's character set, which `form_urlencoded` would take for UTF-8.
fn encoded_fields(body: &[u8], media_type: &MediaType) -> impl Iterator<Item = (String, String)> {
    let charset = media_type
        .parameter("charset")
        .and_then(|label| Encoding::for_label(label.as_bytes()))
        .unwrap_or(UTF_8);
    let decode = move |text: &[u8]| {
        let spaced: Vec<_> = text
            .iter()
            .map(|&byte| if byte == b'+' { b' ' } else { byte })
            .collect();
        charset
            .decode_without_bom_handling(&Cow::from(percent_decode(&spaced)))
            .0
            .into_owned()
    };
    body.split(|&byte| byte == b'&')
        .filter(|field| !field.is_empty())
        .map(move |field| {
            let mut halves = field.splitn(2, |&byte| byte == b'=').map(decode);
            (
                halves.next().unwrap_or_default(),
                halves.next().unwrap_or_default(),
            )
        })
}

pub(super) fn fits_multipart(payload: Payload<'_>) -> Fit {
    fit_if(payload.media_type.essence.starts_with("multipart/"), false)
}

/// Each part under a heading, read as its own type says.
pub(super) fn multipart(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let parts = parts(payload.bytes, payload.media_type)?.into_iter().map(
        |Part {
             disposition,
             media_type,
             content,
         }| {
            let names = [
                disposition.parameter("name"),
                disposition.parameter("filename"),
                Some(&media_type.essence),
            ];
            let heading: Vec<_> = names
                .into_iter()
                .flatten()
                .filter(|name| !name.is_empty())
                .collect();
            // A multipart inside another is left as it is, which bounds the depth.
            let media_type = if media_type.essence.starts_with("multipart/") {
                &MediaType::default()
            } else {
                &media_type
            };
            let lines: String = read_part(content, media_type)
                .lines()
                .map(|line| format!("\n  {line}"))
                .collect();
            format!("-- {}{lines}", heading.join(" · "))
        },
    );
    Ok(Rendering::Text(parts.collect::<Vec<_>>().join("\n")))
}

/// The name of each field of a form of either kind, with its value unless it is a file.
pub fn form_fields(body: &[u8], media_type: &MediaType) -> Vec<(String, Option<String>)> {
    if !media_type.essence.starts_with("multipart/") {
        return encoded_fields(body, media_type)
            .map(|(name, value)| (name, Some(value)))
            .collect();
    }
    let field = |Part {
                     disposition,
                     content,
                     ..
                 }: Part<'_>| {
        let value = disposition
            .parameter("filename")
            .is_none()
            .then(|| String::from_utf8_lossy(content).into_owned());
        Some((disposition.parameter("name")?.to_owned(), value))
    };
    parts(body, media_type)
        .into_iter()
        .flatten()
        .filter_map(field)
        .collect()
}

/// Where the content of each part is, and its type, unless the body is malformed.
pub fn multipart_contents(
    body: &[u8],
    media_type: &MediaType,
) -> Option<Vec<(Range<usize>, MediaType)>> {
    let located = |Part {
                       media_type,
                       content,
                       ..
                   }: Part<'_>| {
        let start = content.as_ptr().addr() - body.as_ptr().addr();
        (start..start + content.len(), media_type)
    };
    Some(
        parts(body, media_type)
            .ok()?
            .into_iter()
            .map(located)
            .collect(),
    )
}

struct Part<'b> {
    /// `Content-Disposition` has the syntax of a media type.
    disposition: MediaType,
    media_type: MediaType,
    content: &'b [u8],
}

fn parts<'b>(body: &'b [u8], media_type: &MediaType) -> Result<Vec<Part<'b>>, Problem> {
    let boundary = media_type
        .parameter("boundary")
        .ok_or(Problem::new("a multipart type without a boundary", 0))?;
    let delimiter = format!("--{boundary}");
    let at_line_starts = memmem::find_iter(body, delimiter.as_bytes())
        .filter(|&at| at == 0 || body[at - 1] == b'\n');
    let delimiters: Vec<_> = at_line_starts.collect();
    if !delimiters
        .last()
        .is_some_and(|&last| body[last + delimiter.len()..].starts_with(b"--"))
    {
        return Err(Problem::new("the closing boundary is missing", body.len()));
    }
    let between = |pair: &[usize]| {
        part(&body[pair[0] + delimiter.len()..pair[1]])
            .ok_or(Problem::new("a part without a blank line", pair[0]))
    };
    delimiters.windows(2).map(between).collect()
}

/// `bytes` runs from the end of one delimiter to the start of the next.
fn part(bytes: &[u8]) -> Option<Part<'_>> {
    let blank_line =
        |line: &'static [u8]| memmem::find(bytes, line).map(|at| (at, at + line.len()));
    let (head_end, start) = [blank_line(b"\n\r\n"), blank_line(b"\n\n")]
        .into_iter()
        .flatten()
        .min()?;
    let content = bytes[start..]
        .strip_suffix(b"\n")
        .map_or(&bytes[start..], |content| {
            content.strip_suffix(b"\r").unwrap_or(content)
        });
    let header = |name: &str| {
        let field = field_lines(&bytes[..head_end])
            .flatten()
            .find(|(own, _)| own.eq_ignore_ascii_case(name.as_bytes()));
        field
            .map(|(_, value)| MediaType::parse(&String::from_utf8_lossy(value)))
            .unwrap_or_default()
    };
    Some(Part {
        disposition: header("content-disposition"),
        media_type: header("content-type"),
        content,
    })
}
