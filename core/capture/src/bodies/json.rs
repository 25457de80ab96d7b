//! JSON, as one document or as one document a line.
//!
//! Text goes in, and the same text comes out indented. Only white space changes: no number, string
//! or key is ever respelled or reordered.

use afterwire_base::prelude::*;
use afterwire_base::{json, limits};
use serde::de::IgnoredAny;

use super::decoder::{Fit, Payload, Rendering};
use crate::layers::Problem;

/// How the media types for one document a line end, as `application/x-ndjson` does.
const LINES_TYPE_ENDINGS: &[&str] = &["ndjson", "jsonl", "jsonlines"];

/// A body suits if its media type says JSON, or if it starts like an object or an array.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    let is_declared = payload.media_type.has_syntax("json");
    Fit::declared_if(is_declared).or_guess_if(payload.starts_with_any(&['{', '[']))
}

/// The document, indented.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let indented = validate_and_indent(payload.require_text()?)?;
    Ok(Rendering::Json(indented))
}

/// A body suits if its media type says JSON lines, or if it plainly has an object a line.
pub(super) fn fit_lines(payload: Payload<'_>) -> Fit {
    let essence = &payload.media_type.essence;
    let is_declared = LINES_TYPE_ENDINGS
        .iter()
        .any(|ending| essence.ends_with(ending));
    if is_declared {
        return Fit::Declared;
    }
    // Many servers stream lines under the type of one document, so this must outrank that type.
    match payload.text {
        Some(text) if text.starts_with('{') && text.contains("}\n{") => Fit::Specific,
        _ => Fit::No,
    }
}

/// Indents each line that is not blank as a document of its own.
pub(super) fn render_lines(payload: Payload<'_>) -> Result<Rendering, Problem> {
    let mut documents = Vec::new();
    let mut line_start = 0;
    for line in payload.require_text()?.split_inclusive('\n') {
        if !line.trim().is_empty() {
            let document = validate_and_indent(line.trim_end())
                .map_err(|problem| Problem::new(problem.reason, line_start + problem.offset))?;
            documents.push(document);
        }
        line_start += line.len();
    }
    Ok(Rendering::Text(documents.join("\n")))
}

/// Indents text that may not be JSON. If it is not, the problem says where in `text` it goes wrong.
pub(super) fn validate_and_indent(text: &str) -> Result<String, Problem> {
    match serde_json::from_str::<IgnoredAny>(text) {
        Ok(_) => Ok(indent(text)),
        Err(error) => Err(Problem::new("invalid JSON", error_offset(text, &error))),
    }
}

/// The offset in `text` of an error, which serde_json gives as a line and a column, each from 1.
fn error_offset(text: &str, error: &serde_json::Error) -> usize {
    let earlier_line_count = error.line().saturating_sub(1);
    let earlier_lines = text.split_inclusive('\n').take(earlier_line_count);
    let line_start: usize = earlier_lines.map(str::len).sum();
    if error.is_eof() {
        // The column is that of the last byte, and the fault is just after it.
        line_start + error.column()
    } else {
        line_start + error.column().saturating_sub(1)
    }
}

/// Indents valid JSON text. Every token stays as it is spelled, which a parser's output would not.
pub fn indent(json: &str) -> String {
    let mut output = String::with_capacity(json.len() * 2);
    let mut depth = 0_usize;
    let mut rest = json.trim();
    while let Some(first_byte) = rest.bytes().next() {
        let (token, after_token) = rest.split_at(token_length(rest));
        rest = after_token.trim_ascii_start();
        match first_byte {
            // An empty object or array stays on one line.
            b'{' | b'[' if rest.starts_with(['}', ']']) => {
                let (closing, after_closing) = rest.split_at(1);
                output.push_str(token);
                output.push_str(closing);
                rest = after_closing.trim_ascii_start();
            }
            b'{' | b'[' => {
                depth += 1;
                output.push_str(token);
                start_line(&mut output, depth);
            }
            b',' => {
                output.push_str(token);
                start_line(&mut output, depth);
            }
            b'}' | b']' => {
                depth = depth.saturating_sub(1);
                start_line(&mut output, depth);
                output.push_str(token);
            }
            b':' => output.push_str(": "),
            _ => output.push_str(token),
        }
    }
    output
}

/// Starts an indented line, unless the output is so large already that it must go on without.
fn start_line(output: &mut String, depth: usize) {
    if output.len() < limits::INDENTED_BYTES {
        output.push('\n');
        output.extend(core::iter::repeat_n("  ", depth.min(limits::NESTING)));
    }
}

/// The length of the string, number, word or punctuation mark that `text` starts with.
fn token_length(text: &str) -> usize {
    if text.starts_with('"') {
        return json::string_length(text.as_bytes()).unwrap_or(text.len());
    }
    let is_delimiter =
        |character: char| "{}[],:".contains(character) || character.is_ascii_whitespace();
    let length = text.find(is_delimiter).unwrap_or(text.len());
    // A punctuation mark is a token by itself.
    length.max(1)
}
