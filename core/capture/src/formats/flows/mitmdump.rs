//! Reads flows as mitmproxy's own decoder saw them, from the reply of a `mitmdump` that the host ran.
//!
//! The reply goes in, and the same frames come out as from our own decoder. The flow file itself is
//! never read here. The reply has a line of JSON for each frame, and one more at the end:
//!
//! | Line | Means |
//! | --- | --- |
//! | `{offset, bytes, flow}` | A frame and its value |
//! | `{offset, bytes}` | A frame that did not decode |
//! | `{offset, error}` | No more frames: the file ended (`end`), is cut short (`cut`), or is broken |
//!
//! JSON cannot keep every value exactly, so in `flow` each one but null and the booleans is an array
//! that starts with its tnetstring type. `[",", "aGk="]` is the bytes `hi`, and
//! `["}", [";", "a"], ["#", "1"]]` is `{"a": 1}`.

use afterwire_base::json::{Item, Stream};
use afterwire_base::limits;
use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Value};
use afterwire_base::world::{File, World};

use super::frames::{self, Frame, FrameDecoder, VisitFrame};
use super::tnetstring;

/// Decodes mitmdump's reply. Its positions are offsets in the reply, not in the flow file.
pub(super) struct ReplyDecoder<'w> {
    reply: Stream<'w>,
    flow_file_bytes: u64,
}

impl<'w> ReplyDecoder<'w> {
    pub fn new(world: &'w dyn World, reply: File, flow_file_bytes: u64) -> Self {
        Self {
            reply: Stream::new(world, reply),
            flow_file_bytes,
        }
    }
}

impl FrameDecoder for ReplyDecoder<'_> {
    fn decode_at(&mut self, position: u64, visit: VisitFrame<'_>) -> Result<Option<u64>> {
        self.reply.seek(position);
        // The outer result is that of parsing the line as JSON, and the inner one that of using it.
        let parsed = self.reply.value(limits::EVIDENCE_NESTING, |line| {
            Ok(read_line(line, self.flow_file_bytes, visit))
        });
        let line = match parsed {
            Ok(outcome) => outcome?,
            // Malformed JSON is mitmdump's fault, and must not pass for a fault of the capture.
            Err(error) if error.code == Code::InvalidRequest => return Err(unreadable_reply()),
            Err(error) => return Err(error),
        };
        match line {
            Line::Frame => Ok(Some(self.reply.offset())),
            Line::EndOfFile => Ok(None),
        }
    }
}

/// What a line of the reply stood for.
enum Line {
    Frame,
    EndOfFile,
}

/// Gives `visit` the frame that `line` describes. The last line describes none, and is an error
/// unless the flow file ended cleanly.
fn read_line(line: Item<'_>, flow_file_bytes: u64, visit: VisitFrame<'_>) -> Result<Line> {
    let Item { value, arena, .. } = line;
    let offset = value.get("offset").as_u64().ok_or_else(unreadable_reply)?;
    let Some(bytes) = value.get("bytes").as_u64() else {
        let ending = value.get("error").text().ok_or_else(unreadable_reply)?;
        return match &*ending {
            "end" => Ok(Line::EndOfFile),
            "cut" => Err(frames::cut_short(offset, flow_file_bytes)),
            _ => Err(frames::missing_length(offset)),
        };
    };

    let flow = value
        .member("flow")
        .and_then(|tagged| untag(tagged, arena))
        .ok_or_else(|| frames::malformed(offset, "a malformed or too deeply nested flow"));
    visit(Frame {
        offset,
        bytes,
        value: flow,
        held_back: Vec::new(),
        arena,
    })?;
    Ok(Line::Frame)
}

/// Turns each `[type, …]` in `value` into what it stands for. Gives `None` if one is malformed.
fn untag<'a>(value: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
    let Value::Array([tag, payload @ ..]) = value else {
        return Some(value);
    };
    match &*tag.text()? {
        "," => {
            let base64 = payload.first()?.text()?;
            let bytes = base64_simd::STANDARD.decode_to_vec(&*base64).ok()?;
            Some(Value::Bytes(arena.alloc_slice_copy(&bytes)))
        }
        ";" => Some(Value::from(first_text(payload, arena)?)),
        "#" => tnetstring::parse_integer(first_text(payload, arena)?),
        "^" => tnetstring::parse_float(first_text(payload, arena)?),
        "]" => Some(Value::array(arena, untag_all(payload, arena)?)),
        "}" => tnetstring::dictionary(&untag_all(payload, arena)?, arena),
        _ => None,
    }
}

fn untag_all<'a>(items: &[Value<'a>], arena: &'a Arena) -> Option<Vec<Value<'a>>> {
    items.iter().map(|&item| untag(item, arena)).collect()
}

/// The text of the first of `items`, copied into the arena with its escapes resolved.
fn first_text<'a>(items: &[Value<'a>], arena: &'a Arena) -> Option<&'a str> {
    let text = items.first()?.text()?;
    Some(arena.alloc_str(&text))
}

fn unreadable_reply() -> Error {
    Error::new(
        Code::UnreadableOutput,
        "mitmdump's reply is incomplete or malformed",
        "Unset AFTERWIRE_MITMDUMP to use the built-in reader.",
    )
}
