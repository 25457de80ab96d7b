//! XML and HTML, indented.
//!
//! This only finds where tags start and end. It builds no document, so it takes broken markup, and it expands no
//! entity and loads nothing.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::{Fit, Payload, Rendering, fit_if};
use crate::layers::Problem;

/// HTML elements that have no end tag.
const VOID: &[&str] = &[
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track",
    "wbr",
];
/// HTML elements whose content is not markup, or whose white space counts.
const VERBATIM: &[&str] = &["script", "style", "pre", "textarea"];

pub(super) fn fits_html(payload: Payload<'_>) -> Fit {
    let start = payload.text.and_then(|text| text.trim_start().get(..14));
    fit_if(
        payload.media_type.essence == "text/html",
        start.is_some_and(|start| start.eq_ignore_ascii_case("<!doctype html")),
    )
}

pub(super) fn fits_xml(payload: Payload<'_>) -> Fit {
    fit_if(
        payload.media_type.has_syntax("xml"),
        payload.text.is_some_and(|text| text.starts_with("<?xml")),
    )
}

pub(super) fn html(payload: Payload<'_>) -> Result<Rendering, Problem> {
    Ok(Rendering::Text(indent(payload.as_text()?, true)))
}

pub(super) fn xml(payload: Payload<'_>) -> Result<Rendering, Problem> {
    Ok(Rendering::Text(indent(payload.as_text()?, false)))
}

fn indent(mut rest: &str, is_html: bool) -> String {
    let (mut lines, mut open) = (String::new(), Vec::<&str>::new());
    let is_among = |names: &[&str], name: &str| {
        is_html && names.iter().any(|known| known.eq_ignore_ascii_case(name))
    };
    while !rest.is_empty() {
        let mut length = token_length(rest);
        let token = &rest[..length];
        let mut opened = None;
        if let Some(name) = token.strip_prefix("</").map(tag_name) {
            // HTML lets an end tag close the elements inside it too.
            open.truncate(
                open.iter()
                    .rposition(|own| own.eq_ignore_ascii_case(name))
                    .unwrap_or(open.len()),
            );
        } else if let Some(name) = token
            .strip_prefix('<')
            .filter(|tag| tag.starts_with(char::is_alphabetic) && !tag.ends_with("/>"))
            .map(tag_name)
        {
            match whole_element(&rest[length..], name, is_among(VERBATIM, name)) {
                Some(more) => length += more,
                None => {
                    opened = (!is_among(VOID, name) && open.len() < limits::NESTING).then_some(name)
                }
            }
        }
        let line = rest[..length].trim();
        if !line.is_empty() && !lines.is_empty() && lines.len() < limits::INDENTED_BYTES {
            lines.push('\n');
            lines.extend(core::iter::repeat_n("  ", open.len()));
        }
        lines.push_str(line);
        open.extend(opened);
        rest = &rest[length..];
    }
    lines
}

/// The length of an element's content and end tag, if it is verbatim or only text, and so stays in one piece.
fn whole_element(content: &str, name: &str, is_verbatim: bool) -> Option<usize> {
    let ends_it = |&at: &usize| {
        content[at..]
            .strip_prefix("</")
            .is_some_and(|tag| tag_name(tag).eq_ignore_ascii_case(name))
    };
    let mut tags = memchr::memchr_iter(b'<', content.as_bytes());
    match is_verbatim {
        true => Some(
            tags.find(ends_it)
                .map_or(content.len(), |end| end + token_length(&content[end..])),
        ),
        false => tags
            .next()
            .filter(ends_it)
            .map(|end| end + token_length(&content[end..])),
    }
}

/// The length of the tag, comment or text that `markup` starts with.
fn token_length(markup: &str) -> usize {
    let through = |end: &str| markup.find(end).map(|at| at + end.len());
    let length = match markup.as_bytes() {
        [b'<', b'!', b'-', b'-', ..] => through("-->"),
        [b'<', b'!', b'[', ..] => through("]]>"),
        [b'<', next, ..]
            if next.is_ascii_alphabetic() || !next.is_ascii() || b"/!?".contains(next) =>
        {
            tag_length(markup)
        }
        _ => markup
            .char_indices()
            .skip(1)
            .find(|&(_, character)| character == '<')
            .map(|(at, _)| at),
    };
    length.unwrap_or(markup.len())
}

fn tag_length(tag: &str) -> Option<usize> {
    let (mut quote, mut previous) = (None, b'<');
    let end = tag.bytes().position(|byte| {
        match byte {
            b'"' | b'\'' if quote.is_none() && previous == b'=' => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        previous = byte;
        byte == b'>' && quote.is_none()
    });
    end.map(|end| end + 1)
}

fn tag_name(tag: &str) -> &str {
    tag.split(|c: char| c.is_whitespace() || matches!(c, '>' | '/' | '<'))
        .next()
        .unwrap_or(tag)
}
