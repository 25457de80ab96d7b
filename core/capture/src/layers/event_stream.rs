//! Splits a `text/event-stream` into its events, by the rules of the HTML standard.
//!
//! ```text
//! event: docked
//! id: 7
//! data: {"boat":
//! data: "Skua"}
//! ```
//!
//! A blank line ends an event, and its `data` lines are joined with line feeds. Reading never fails:
//! a line that means nothing is passed over, as a browser does.

use core::ops::Range;

use afterwire_base::prelude::*;

use super::MediaType;

/// The type of an event that has no `event` line.
pub const DEFAULT_NAME: &str = "message";

/// Whether a body of that type is a stream of events.
pub fn is_declared_by(media_type: &MediaType) -> bool {
    media_type.essence == "text/event-stream"
}

/// One event of a stream.
pub struct Event<'t> {
    /// Its type.
    pub name: &'t str,
    /// The last id that the stream has set, in this event or before it. Empty if there is none.
    pub id: &'t str,
    /// Its `data` lines, joined.
    pub data: String,
    /// Whether the blank line came. A client never gets an event that the stream ends inside.
    pub is_finished: bool,
}

/// The events of `stream`. A paragraph without `data`, such as a comment, is none.
pub fn events(stream: &str) -> impl Iterator<Item = Event<'_>> {
    let mut lines = lines(stream);
    let mut id = "";
    core::iter::from_fn(move || {
        let mut name = "";
        let mut data_lines = Vec::new();
        let mut is_finished = false;
        for (_, line) in lines.by_ref() {
            match split_field(line) {
                _ if line.is_empty() && data_lines.is_empty() => name = "",
                _ if line.is_empty() => {
                    is_finished = true;
                    break;
                }
                ("event", value) => name = value,
                ("data", value) => data_lines.push(value),
                ("id", value) if !value.contains('\0') => id = value,
                _ => {}
            }
        }
        (!data_lines.is_empty()).then(|| Event {
            name: if name.is_empty() { DEFAULT_NAME } else { name },
            id,
            data: data_lines.join("\n"),
            is_finished,
        })
    })
}

/// Each run of `data` lines in `stream`: where it is, without its last line break, and its joined data.
pub fn data_runs(stream: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    let is_data = |(_, line): &(usize, &str)| split_field(line).0 == "data";
    let mut lines = lines(stream).peekable();
    core::iter::from_fn(move || {
        let (start, first_line) = lines.find(is_data)?;
        let mut end = start + first_line.len();
        let mut data = split_field(first_line).1.to_owned();
        while let Some((offset, line)) = lines.next_if(is_data) {
            end = offset + line.len();
            data.push('\n');
            data.push_str(split_field(line).1);
        }
        Some((start..end, data))
    })
}

/// The `data` lines for `data`, without a last line break.
pub fn encode_data(data: &str) -> String {
    format!("data: {}", data.replace('\n', "\ndata: "))
}

/// The name and the value of a line. One space after the colon is not a part of the value.
fn split_field(line: &str) -> (&str, &str) {
    let (name, value) = line.split_once(':').unwrap_or((line, ""));
    (name, value.strip_prefix(' ').unwrap_or(value))
}

/// Each line with its offset. A line may end in CRLF, LF or CR.
fn lines(stream: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = stream.strip_prefix('\u{feff}').unwrap_or(stream);
    core::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let offset = stream.len() - rest.len();
        let length = memchr::memchr2(b'\r', b'\n', rest.as_bytes()).unwrap_or(rest.len());
        let (line, from_break) = rest.split_at(length);
        let break_length = if from_break.starts_with("\r\n") { 2 } else { 1 };
        rest = from_break.get(break_length..).unwrap_or_default();
        Some((offset, line))
    })
}
