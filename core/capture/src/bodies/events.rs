//! Server-sent events.
//!
//! A `text/event-stream` goes in, and a paragraph for each event comes out. No field is ever left
//! out, not even a comment.

use afterwire_base::prelude::*;

use super::decoder::{Fit, Payload, Rendering};
use super::json::validate_and_indent;
use crate::layers::Problem;

/// A body suits only if its media type says so.
pub(super) fn fit(payload: Payload<'_>) -> Fit {
    Fit::declared_if(payload.media_type.essence == "text/event-stream")
}

/// The events, with a blank line between them.
pub(super) fn render(payload: Payload<'_>) -> Result<Rendering, Problem> {
    // A line may end in CRLF, LF or CR, and a blank line ends an event.
    let text = payload.require_text()?;
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let events: Vec<_> = text
        .split("\n\n")
        .filter(|event| !event.trim().is_empty())
        .map(render_event)
        .collect();
    Ok(Rendering::Text(events.join("\n\n")))
}

/// A heading such as `event: update · id: 7`, and under it the `data` lines joined. Data that is
/// JSON is indented.
fn render_event(event: &str) -> String {
    let mut heading_fields = Vec::new();
    let mut data_lines = Vec::new();
    for line in event.lines().filter(|line| !line.is_empty()) {
        let (name, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.strip_prefix(' ').unwrap_or(value);
        if name == "data" {
            data_lines.push(value);
        } else {
            heading_fields.push(format!("{name}: {value}"));
        }
    }

    let heading = heading_fields.join(" · ");
    let data = data_lines.join("\n");
    let data = validate_and_indent(&data).unwrap_or(data);
    format!("{heading}\n{data}").trim().to_owned()
}
