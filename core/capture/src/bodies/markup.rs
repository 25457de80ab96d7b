//! XML and HTML, indented.
//!
//! Markup goes in, and comes out with each tag on a line of its own. This only finds where tags
//! start and end. It builds no document, so it takes broken markup, and it never expands an entity
//! or loads anything.

use afterwire_base::limits;
use afterwire_base::prelude::*;

use super::decoder::{Fit, Payload, Rendering};
use crate::layers::Problem;

const HTML_DOCTYPE: &str = "<!doctype html";

/// The elements that a markup language treats specially.
struct Language {
    /// Those that have no end tag.
    void_elements: &'static [&'static str],
    /// Those whose content is not markup, or whose white space counts.
    verbatim_elements: &'static [&'static str],
}

const HTML: Language = Language {
    void_elements: &[
        "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source",
        "track", "wbr",
    ],
    verbatim_elements: &["script", "style", "pre", "textarea"],
};

const XML: Language = Language {
    void_elements: &[],
    verbatim_elements: &[],
};

/// A body suits if its media type says HTML, or if it starts with the doctype.
pub(super) fn fit_html(payload: Payload<'_>) -> Fit {
    let is_declared = payload.media_type.essence == "text/html";
    let has_doctype = payload
        .text
        .and_then(|text| text.trim_start().get(..HTML_DOCTYPE.len()))
        .is_some_and(|start| start.eq_ignore_ascii_case(HTML_DOCTYPE));
    Fit::declared_if(is_declared).or_guess_if(has_doctype)
}

/// A body suits if its media type says XML, or if it starts with `<?xml`.
pub(super) fn fit_xml(payload: Payload<'_>) -> Fit {
    let is_declared = payload.media_type.has_syntax("xml");
    let has_prolog = payload.text.is_some_and(|text| text.starts_with("<?xml"));
    Fit::declared_if(is_declared).or_guess_if(has_prolog)
}

pub(super) fn render_html(payload: Payload<'_>) -> Result<Rendering, Problem> {
    Ok(Rendering::Text(indent(payload.require_text()?, &HTML)))
}

pub(super) fn render_xml(payload: Payload<'_>) -> Result<Rendering, Problem> {
    Ok(Rendering::Text(indent(payload.require_text()?, &XML)))
}

/// Puts each tag, comment and text on a line, indented by the number of elements around it. An
/// element with only text in it, such as `<b>bold</b>`, stays in one piece.
fn indent(markup: &str, language: &Language) -> String {
    let mut output = String::new();
    let mut open_elements = Vec::new();
    let mut rest = markup;
    while !rest.is_empty() {
        let (token, after_token) = rest.split_at(token_length(rest));
        let mut line_length = token.len();
        let mut opened_element = None;

        if let Some(name) = end_tag_name(token) {
            close_element(&mut open_elements, name);
        } else if let Some(name) = start_tag_name(token) {
            if is_one_of(name, language.verbatim_elements) {
                line_length += verbatim_element_length(after_token, name);
            } else if let Some(length) = text_element_length(after_token, name) {
                line_length += length;
            } else if !is_one_of(name, language.void_elements)
                && open_elements.len() < limits::NESTING
            {
                opened_element = Some(name);
            }
        }

        let (line, after_line) = rest.split_at(line_length);
        push_line(&mut output, line.trim(), open_elements.len());
        // A start tag is not inside its own element, so that opens only now.
        open_elements.extend(opened_element);
        rest = after_line;
    }
    output
}

/// Closes the innermost open element of that name, and all that are open inside it, as HTML does.
/// A stray end tag closes nothing.
fn close_element(open_elements: &mut Vec<&str>, name: &str) {
    let innermost = open_elements
        .iter()
        .rposition(|open_name| open_name.eq_ignore_ascii_case(name));
    if let Some(depth) = innermost {
        open_elements.truncate(depth);
    }
}

/// Appends an indented line. Once the output is very large, it goes on without line breaks.
fn push_line(output: &mut String, line: &str, depth: usize) {
    if !line.is_empty() && !output.is_empty() && output.len() < limits::INDENTED_BYTES {
        output.push('\n');
        output.extend(core::iter::repeat_n("  ", depth));
    }
    output.push_str(line);
}

/// How much of `content`, which follows a start tag, is the rest of a verbatim element: all through
/// its end tag, or all there is if it has none.
fn verbatim_element_length(content: &str, name: &str) -> usize {
    let mut tag_starts = memchr::memchr_iter(b'<', content.as_bytes());
    tag_starts
        .find_map(|tag_start| end_of_end_tag(content, tag_start, name))
        .unwrap_or(content.len())
}

/// How much of `content`, which follows a start tag, is the rest of its element, if the very next
/// tag is the end tag.
fn text_element_length(content: &str, name: &str) -> Option<usize> {
    let tag_start = memchr::memchr(b'<', content.as_bytes())?;
    end_of_end_tag(content, tag_start, name)
}

/// The offset just after the tag at `tag_start`, if that is the end tag of `name`.
fn end_of_end_tag(markup: &str, tag_start: usize, name: &str) -> Option<usize> {
    let from_tag = &markup[tag_start..];
    let is_match = end_tag_name(from_tag)?.eq_ignore_ascii_case(name);
    is_match.then(|| tag_start + token_length(from_tag))
}

/// The length of the tag, comment, CDATA section or text that `markup` starts with. One that never
/// ends takes all of `markup`.
fn token_length(markup: &str) -> usize {
    let length_through = |ending: &str| markup.find(ending).map(|start| start + ending.len());
    let length = match markup.as_bytes() {
        [b'<', b'!', b'-', b'-', ..] => length_through("-->"),
        [b'<', b'!', b'[', ..] => length_through("]]>"),
        [b'<', second_byte, ..] if can_start_tag(*second_byte) => tag_length(markup),
        _ => text_length(markup),
    };
    length.unwrap_or(markup.len())
}

/// Whether a `<` before this byte starts a tag. In `a < b` it does not.
fn can_start_tag(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii() || b"/!?".contains(&byte)
}

/// The length of a text up to the next `<`. Its first character may be a `<` that starts no tag.
fn text_length(markup: &str) -> Option<usize> {
    let mut after_first = markup.char_indices().skip(1);
    let (offset, _) = after_first.find(|&(_, character)| character == '<')?;
    Some(offset)
}

/// The length of a tag through its `>`. One in a quoted value, as in `<a title="a>b">`, is skipped.
fn tag_length(markup: &str) -> Option<usize> {
    let mut open_quote = None;
    let mut previous_byte = b'<';
    for (offset, byte) in markup.bytes().enumerate() {
        match (open_quote, byte) {
            (None, b'>') => return Some(offset + 1),
            (None, b'"' | b'\'') if previous_byte == b'=' => open_quote = Some(byte),
            (Some(quote), _) if byte == quote => open_quote = None,
            _ => {}
        }
        previous_byte = byte;
    }
    None
}

/// The name in `token`, if it is a start tag that does not close itself as `<br/>` does.
fn start_tag_name(token: &str) -> Option<&str> {
    let tag = token.strip_prefix('<')?;
    let is_start_tag = tag.starts_with(char::is_alphabetic) && !tag.ends_with("/>");
    is_start_tag.then(|| leading_name(tag))
}

/// The name in the end tag that `markup` starts with, if it starts with one.
fn end_tag_name(markup: &str) -> Option<&str> {
    markup.strip_prefix("</").map(leading_name)
}

/// The element name that `text` starts with.
fn leading_name(text: &str) -> &str {
    let ends_name =
        |character: char| character.is_whitespace() || matches!(character, '>' | '/' | '<');
    text.split(ends_name).next().unwrap_or(text)
}

fn is_one_of(name: &str, names: &[&str]) -> bool {
    names
        .iter()
        .any(|candidate| candidate.eq_ignore_ascii_case(name))
}
