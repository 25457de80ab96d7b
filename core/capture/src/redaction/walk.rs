//! Walks a record to the positions that its format lists, and redacts what it finds there.
//!
//! A position and a value go in. An edited copy of the value comes out, or `None` if there is
//! nothing to change. What no position leads to is never looked at.

use afterwire_base::tree::Value;

use super::declared::exclusion_mark;
use super::redactor::{Edit, Redactor};
use crate::layers::{compression, websocket};
use crate::positions::Position;

/// The WebSocket opcode of a binary message, whose data Chromium writes in base64.
const BINARY_OPCODE: u64 = 2;

impl<'a> Redactor<'_, 'a> {
    /// Redacts everything in `value` that `position` leads to.
    pub(super) fn redact_at(&self, position: &Position, value: Value<'a>) -> Edit<'a> {
        match position {
            Position::In(by_name) => self.edit_member_values(value, |member| {
                let (_, position) = by_name.iter().find(|(name, _)| member.is(name))?;
                self.redact_at(position, member.value)
            }),
            Position::Each(position) => {
                value.edit_items(self.arena, |item| self.redact_at(position, item))
            }
            Position::All(positions) => self.redact_at_all(positions, value),
            Position::Chosen(choose_position) => self.redact_at(choose_position(value), value),
            Position::Frame(frame_type, position) => {
                if may_be_frame_of_type(value, frame_type) {
                    self.redact_at(position, value)
                } else {
                    None
                }
            }
            Position::Headers | Position::Cookies | Position::As(_) | Position::Secret
                if self.gate.reveals_credentials() =>
            {
                None
            }
            Position::Headers => self.redact_headers(value),
            Position::Cookies => self.redact_cookies(value),
            Position::As(header) => self.redact_header_value(*header, value),
            Position::Secret if matches!(value, Value::Array(_)) => {
                value.edit_items(self.arena, |item| self.redact_secret(item))
            }
            Position::Secret => self.redact_secret(value),
            Position::Body(find_body) => self.redact_body(value, find_body(value)),
            // These two hold no credential, but may hide a declared value from a plain search.
            Position::WebSocketLog | Position::Base64(_) if self.gate.declared.is_empty() => None,
            Position::WebSocketLog => self.redact_websocket_log(value),
            Position::Base64(name) => self.redact_base64_member(value, name),
        }
    }

    /// Applies each position in turn, to what the ones before it have left.
    fn redact_at_all(&self, positions: &[&Position], value: Value<'a>) -> Edit<'a> {
        let mut edited = None;
        for position in positions {
            let current = edited.unwrap_or(value);
            edited = self.redact_at(position, current).or(edited);
        }
        edited
    }

    /// Excludes the member `name` of `object`, if it is base64 of bytes that hold a declared value.
    ///
    /// Any base64 counts: either alphabet, with or without padding and white space.
    fn redact_base64_member(&self, object: Value<'a>, name: &str) -> Edit<'a> {
        let encoding = object.get("encoding").text();
        let is_base64 = encoding.is_some_and(|encoding| encoding.eq_ignore_ascii_case("base64"))
            || object.get("opcode").as_u64() == Some(BINARY_OPCODE);
        if !is_base64 {
            return None;
        }
        let value = object.get(name);
        let Value::Text(base64) = value else {
            return None;
        };

        let in_standard_alphabet = base64.get().replace('-', "+").replace('_', "/");
        let bytes = base64_simd::forgiving_decode_to_vec(in_standard_alphabet.as_bytes()).ok()?;
        if !self.gate.declared.is_in(bytes) {
            return None;
        }
        let mark = exclusion_mark(value).into_value(self.arena);
        object.replace(self.arena, &[name], mark)
    }

    /// Excludes Fiddler's log of WebSocket frames, if a message in it holds a declared value.
    ///
    /// The log has the frames as they were on the wire: masked, fragmented and perhaps deflated.
    fn redact_websocket_log(&self, log: Value<'a>) -> Edit<'a> {
        let Value::Bytes(bytes) = log else {
            return None;
        };
        let (messages, problem) = websocket::messages(bytes);
        let has_declared = messages
            .iter()
            .any(|message| self.gate.declared.is_in(&message.payload));
        // What lies past the inflation limit cannot be searched, so it counts as holding one.
        let is_unsearched = problem.as_ref().is_some_and(compression::is_too_large);
        (has_declared || is_unsearched).then(|| exclusion_mark(log).into_value(self.arena))
    }
}

/// Whether a qlog frame has a `frame_type` that ends in `expected`, or has none to rule it out.
///
/// The ending is compared so that multipath's `path_new_connection_id` counts as
/// `new_connection_id`.
fn may_be_frame_of_type(frame: Value<'_>, expected: &str) -> bool {
    let frame_type = frame.get("frame_type").text();
    frame_type.is_none_or(|frame_type| frame_type.to_ascii_lowercase().ends_with(expected))
}
