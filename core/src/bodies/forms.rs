//! What HTML forms send.

use memchr::memmem;

use super::{Fit, Payload, Rendering, fit_if, read_part};
use crate::layers::{MediaType, Problem, field_lines};
use crate::prelude::*;

pub(super) fn fits_form(payload: Payload<'_>) -> Fit {
    // Clients send JSON under this type when nobody has set another.
    fit_if(
        payload.media_type.essence == "application/x-www-form-urlencoded"
            && !payload.starts_with(&['{', '[', '<']),
        false,
    )
}

pub(super) fn form(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let fields = form_urlencoded::parse(payload.as_text()?.as_bytes())
        .map(|(name, value)| format!("{name} = {value}"));
    Ok(Rendering::Text(fields.collect::<Vec<_>>().join("\n")))
}

pub(super) fn fits_multipart(payload: Payload<'_>) -> Fit {
    fit_if(payload.media_type.essence.starts_with("multipart/"), false)
}

/// Each part under a heading, read as its own type says.
pub(super) fn multipart(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let boundary = payload
        .media_type
        .parameter("boundary")
        .ok_or(Problem::new("a multipart type without a boundary", 0))?;
    let (body, delimiter) = (payload.bytes, format!("--{boundary}"));
    let at_line_starts =
        memmem::find_iter(body, delimiter.as_bytes()).filter(|&at| at == 0 || body[at - 1] == b'\n');
    let delimiters: Vec<_> = at_line_starts.collect();
    if !delimiters.last().is_some_and(|&last| body[last + delimiter.len()..].starts_with(b"--")) {
        return Err(Problem::new("the closing boundary is missing", body.len()));
    }
    let parts = delimiters.windows(2).map(|pair| {
        part(&body[pair[0] + delimiter.len()..pair[1]])
            .ok_or(Problem::new("a part without a blank line", pair[0]))
    });
    Ok(Rendering::Text(parts.collect::<Result<Vec<_>, _>>()?.join("\n")))
}

/// `bytes` runs from the end of one delimiter to the start of the next.
fn part(bytes: &[u8]) -> Option<String> {
    let blank_line = |line: &'static [u8]| memmem::find(bytes, line).map(|at| (at, at + line.len()));
    let (head_end, start) = [blank_line(b"\n\r\n"), blank_line(b"\n\n")].into_iter().flatten().min()?;
    let content = bytes[start..]
        .strip_suffix(b"\n")
        .map_or(&bytes[start..], |content| content.strip_suffix(b"\r").unwrap_or(content));
    let header = |name: &str| {
        let field = field_lines(&bytes[..head_end])
            .flatten()
            .find(|(own, _)| own.eq_ignore_ascii_case(name.as_bytes()));
        field.map(|(_, value)| MediaType::parse(&String::from_utf8_lossy(value))).unwrap_or_default()
    };
    let (disposition, media_type) = (header("content-disposition"), header("content-type"));
    let names = [disposition.parameter("name"), disposition.parameter("filename"), Some(&media_type.essence)];
    let heading: Vec<_> = names.into_iter().flatten().filter(|name| !name.is_empty()).collect();
    // A multipart inside another is left as it is, which bounds the depth.
    let media_type =
        if media_type.essence.starts_with("multipart/") { &MediaType::default() } else { &media_type };
    let lines: String = read_part(content, media_type).lines().map(|line| format!("\n  {line}")).collect();
    Some(format!("-- {}{lines}", heading.join(" · ")))
}
