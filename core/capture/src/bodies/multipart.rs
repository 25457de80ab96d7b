//! Multipart bodies, such as a form with a file in it.
//!
//! A body and its boundary go in, and its parts come out, borrowed from it. A multipart body inside
//! a part is never opened, which bounds the depth.

use core::ops::Range;

use afterwire_base::prelude::*;
use memchr::memmem;

use super::decoder::{Fit, Payload, Rendering};
use crate::layers::{MediaType, Problem, charset, field_lines};

pub(super) fn is_multipart(media_type: &MediaType) -> bool {
    media_type.essence.starts_with("multipart/")
}

/// A body suits only if its media type says so.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    Fit::declared_if(is_multipart(payload.media_type))
}

/// Each part under a heading, laid out as its own type says.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let parts = parts(payload.bytes, payload.media_type)?;
    let rendered: Vec<_> = parts.iter().map(Part::render).collect();
    Ok(Rendering::Text(rendered.join("\n")))
}

/// Where in `body` the content of each part is, and its type, unless the body is malformed.
pub fn multipart_contents(
    body: &[u8],
    media_type: &MediaType,
) -> Option<Vec<(Range<usize>, MediaType)>> {
    let mut contents = Vec::new();
    for part in parts(body, media_type).ok()? {
        // The content is a subslice of the body.
        let start = part.content.as_ptr().addr() - body.as_ptr().addr();
        contents.push((start..start + part.content.len(), part.media_type));
    }
    Some(contents)
}

/// Splits `body` at each line that starts with `--` and the media type's boundary.
pub(super) fn parts<'b>(body: &'b [u8], media_type: &MediaType) -> Result<Vec<Part<'b>>, Problem> {
    let Some(boundary) = media_type.parameter("boundary") else {
        return Err(Problem::new("a multipart type without a boundary", 0));
    };
    let delimiter = format!("--{boundary}");
    let starts_line = |&offset: &usize| offset == 0 || body[offset - 1] == b'\n';
    let delimiter_offsets: Vec<_> = memmem::find_iter(body, delimiter.as_bytes())
        .filter(starts_line)
        .collect();

    // The last delimiter has two more hyphens after it.
    let is_closed = delimiter_offsets
        .last()
        .is_some_and(|&last| body[last + delimiter.len()..].starts_with(b"--"));
    if !is_closed {
        return Err(Problem::new("the closing boundary is missing", body.len()));
    }

    let mut parts = Vec::new();
    for neighbours in delimiter_offsets.windows(2) {
        let opening = neighbours[0];
        let next = neighbours[1];
        match Part::parse(&body[opening + delimiter.len()..next]) {
            Some(part) => parts.push(part),
            None => return Err(Problem::new("a part without a blank line", opening)),
        }
    }
    Ok(parts)
}

/// One part of a multipart body.
pub(super) struct Part<'b> {
    /// Its `Content-Disposition`, which has the syntax of a media type: `form-data; name="a"`.
    pub disposition: MediaType,
    /// Its `Content-Type`.
    pub media_type: MediaType,
    pub content: &'b [u8],
}

impl<'b> Part<'b> {
    /// Reads what lies between two delimiters: header lines, a blank line and the content.
    fn parse(bytes: &'b [u8]) -> Option<Self> {
        let blank_line = find_blank_line(bytes)?;
        let head = &bytes[..blank_line.start];
        Some(Self {
            disposition: parse_header(head, "content-disposition"),
            media_type: parse_header(head, "content-type"),
            // The line break before a delimiter belongs to the delimiter.
            content: strip_line_break(&bytes[blank_line.end..]),
        })
    }

    /// A heading such as `-- photo · cat.png · image/png`, and under it the content, indented.
    fn render(&self) -> String {
        let labels = [
            self.disposition.parameter("name"),
            self.disposition.parameter("filename"),
            Some(&self.media_type.essence),
        ];
        let labels: Vec<_> = labels
            .into_iter()
            .flatten()
            .filter(|label| !label.is_empty())
            .collect();

        let mut rendered = format!("-- {}", labels.join(" · "));
        for line in self.render_content().lines() {
            rendered.push_str("\n  ");
            rendered.push_str(line);
        }
        rendered
    }

    /// The content, laid out by the built-in decoder that suits it best.
    fn render_content(&self) -> String {
        // Without its type, a nested multipart body is left as it is.
        let media_type = if is_multipart(&self.media_type) {
            &MediaType::default()
        } else {
            &self.media_type
        };
        let decoded = charset::decode(self.content, media_type);
        let payload = Payload {
            bytes: self.content,
            text: decoded.as_ref().map(|decoded| &*decoded.text),
            media_type,
        };
        match super::read(payload, &[]).rendering {
            Some(Rendering::Text(text) | Rendering::Json(text)) => text,
            None => payload.text.unwrap_or_default().to_owned(),
        }
    }
}

/// The first blank line in `bytes`, with the LF before it. Lines may end in CRLF or in LF alone.
fn find_blank_line(bytes: &[u8]) -> Option<Range<usize>> {
    let find = |pattern: &[u8]| {
        let start = memmem::find(bytes, pattern)?;
        Some(start..start + pattern.len())
    };
    let candidates = [find(b"\n\r\n"), find(b"\n\n")];
    candidates
        .into_iter()
        .flatten()
        .min_by_key(|blank_line| blank_line.start)
}

/// `bytes` without one final CRLF or LF.
fn strip_line_break(bytes: &[u8]) -> &[u8] {
    match bytes {
        [line @ .., b'\r', b'\n'] | [line @ .., b'\n'] => line,
        _ => bytes,
    }
}

/// The first header of that name in a part's head, read as a media type. Empty if there is none.
fn parse_header(head: &[u8], wanted: &str) -> MediaType {
    let mut fields = field_lines(head).flatten();
    match fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted.as_bytes())) {
        Some((_, value)) => MediaType::parse(&String::from_utf8_lossy(value)),
        None => MediaType::default(),
    }
}
