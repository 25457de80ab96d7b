//! Builds one HAR entry from a record, with its bodies decoded and, if asked, its secrets replaced.
//!
//! Invariant: texts are scrubbed in the order of the entry's members, because placeholders are
//! numbered by first appearance. When sanitizing, a body that cannot be checked is dropped, never
//! copied.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value, object};
use afterwire_capture::exchange::{Conversation, Datagram, DatagramKind, Exchange, Message, Side};
use afterwire_capture::formats::Format;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows;

use super::{Sanitizing, body, convert};
use crate::search::places::TextLocation;
use crate::search::{Edited, OpenedBody, Place};

/// Builds the entry for one record.
pub(super) struct EntryBuilder<'b, 'a> {
    record: &'b Record<'a>,
    exchange: &'b Exchange<'a>,
    sanitizing: Option<Sanitizing<'b>>,
    /// The reason for each body or message that was dropped.
    pub drop_reasons: Vec<&'static str>,
}

/// A request's `postData` or a response's `content`, ready to be written.
struct BuiltBody<'a> {
    object: Value<'a>,
    /// The body's length in bytes, if secrets were replaced in it.
    new_length: Option<usize>,
}

impl<'b, 'a> EntryBuilder<'b, 'a> {
    /// `exchange` is that of `record`.
    pub fn new(
        record: &'b Record<'a>,
        exchange: &'b Exchange<'a>,
        sanitizing: Option<Sanitizing<'b>>,
    ) -> Self {
        Self {
            record,
            exchange,
            sanitizing,
            drop_reasons: Vec::new(),
        }
    }

    /// The entry. It may still lack members that HAR requires.
    pub fn build(&mut self) -> Value<'a> {
        let arena = self.record.arena;
        let exchange = self.exchange;
        let original = if self.record.format() == Format::Har {
            self.record.reported
        } else {
            convert::entry(exchange, arena)
        };

        let root = TextLocation::new("", None, Place::Other);
        let mut members = Vec::with_capacity(original.members().len());
        for &member in original.members() {
            let name = member.name.get();
            let message = match &*name {
                "request" => exchange.request.as_ref(),
                "response" => exchange.response.as_ref(),
                _ => None,
            };
            if let Some(message) = message {
                let value = self.build_message(member.value, message);
                members.push(Member { value, ..member });
            } else if name == "_webSocketMessages" {
                if let Some(value) = self.build_websocket_messages() {
                    members.push(Member { value, ..member });
                }
            } else {
                members.push(self.scrub_member(member, &root));
            }
        }
        Value::object(arena, members)
    }

    /// Builds `request` or `response` from the `original` object of that name.
    fn build_message(&mut self, original: Value<'a>, message: &Message<'a>) -> Value<'a> {
        let arena = self.record.arena;
        let side = message.body.side();
        let pointer = match side {
            Side::Request => "/request",
            Side::Response => "/response",
        };
        let location = TextLocation::new(pointer, Some(side), Place::Other);

        let mut members = Vec::with_capacity(original.members().len());
        let mut new_length = None;
        for mut member in original.members().iter().copied() {
            if member.is(body::member_name(side)) && matches!(member.value, Value::Object(_)) {
                let body = self.build_body(member.value, message);
                member.value = body.object;
                new_length = body.new_length;
                members.push(member);
                continue;
            }
            if member.is("headers") && !is_list_of_pairs(member.value) {
                member.value = convert::fields(message.headers, arena);
            }
            members.push(self.scrub_member(member, &location));
        }

        let built = Value::object(arena, members);
        match new_length {
            Some(length) => with_body_length(built, length, arena),
            None => built,
        }
    }

    /// Builds `postData` or `content` from the `original` object of that name.
    fn build_body(&mut self, original: Value<'a>, message: &Message<'a>) -> BuiltBody<'a> {
        let arena = self.record.arena;
        let side = message.body.side();
        let pointer = match side {
            Side::Request => "/request/postData",
            Side::Response => "/response/content",
        };
        let opened = OpenedBody::from_body(message.body);
        let text_pointer = format!("{pointer}/text");
        let edited = self.scrub_body(
            &opened,
            &TextLocation::new(&text_pointer, Some(side), Place::Body),
        );
        let mut content = body::content_members(original, side, &opened, &edited, arena);

        let location = TextLocation::new(pointer, Some(side), Place::Body);
        let mut members = Vec::new();
        for &member in original.members() {
            let is_obsolete = match &*member.name.get() {
                "text" | "encoding" => true,
                // These are digests of the original body, from which a password could be guessed.
                "_file" | "_sha1" => opened.bytes.is_some(),
                // The fields of a form are dropped with it.
                "params" => matches!(edited, Edited::Unchecked(_)),
                name => content.iter().any(|new_member| new_member.is(name)),
            };
            if !is_obsolete {
                members.push(self.scrub_member(member, &location));
            }
        }

        // HAR lets `params` stand alone, but mitmproxy's reader needs `text`.
        if side == Side::Request && !content.iter().any(|member| member.is("text")) {
            let text = body::text_from_params(&members, &opened.media_type);
            content.push(Member::new("text", Value::string(arena, &text)));
        }
        BuiltBody {
            object: Value::object(arena, members.into_iter().chain(content)),
            new_length: match &edited {
                Edited::Changed(bytes) => Some(bytes.len()),
                Edited::Same | Edited::Unchecked(_) => None,
            },
        }
    }

    /// Builds Chrome's `_webSocketMessages`, or `None` if the record has no messages.
    fn build_websocket_messages(&mut self) -> Option<Value<'a>> {
        let datagrams = Conversation::of(self.record).messages;
        if datagrams.is_empty() {
            return None;
        }
        let mut messages = Vec::with_capacity(datagrams.len());
        for (index, datagram) in datagrams.into_iter().enumerate() {
            messages.push(self.build_websocket_message(index, datagram));
        }
        Some(Value::array(self.record.arena, messages))
    }

    /// A message that is dropped stays in the list, with empty `data`.
    fn build_websocket_message(&mut self, index: usize, datagram: Datagram<'a>) -> Value<'a> {
        let arena = self.record.arena;
        let pointer = format!("/_webSocketMessages/{index}/data");
        let location = TextLocation::new(&pointer, Some(datagram.side), Place::Message);
        let opened = OpenedBody::from_datagram(datagram.content);
        let payload = match self.scrub_body(&opened, &location) {
            Edited::Same => opened.bytes.unwrap_or_default(),
            Edited::Changed(bytes) => bytes.into(),
            Edited::Unchecked(_) => Cow::default(),
        };

        let direction = match datagram.side {
            Side::Request => "send",
            Side::Response => "receive",
        };
        let milliseconds = datagram.time.as_deref().and_then(rows::iso_time_to_ms);
        let seconds = milliseconds.unwrap_or(0.0) / 1e3;
        let data = if datagram.kind == DatagramKind::Text {
            Value::string(arena, &String::from_utf8_lossy(&payload))
        } else {
            Value::base64(arena, &payload)
        };
        object!(arena, {
            "type": direction,
            "time": convert::number(seconds, arena),
            "opcode": Value::integer(arena, datagram.kind.opcode()),
            "data": data,
        })
    }

    /// Replaces the secrets in a body, or notes why it must be dropped. Unless sanitizing, every
    /// body stays the same.
    fn scrub_body(&mut self, body: &OpenedBody<'_>, location: &TextLocation<'_>) -> Edited {
        let Some(Sanitizing { dropped_types, .. }) = self.sanitizing else {
            return Edited::Same;
        };
        let media_type = &body.media_type.essence;
        let is_unwanted = dropped_types.iter().any(|part| media_type.contains(part));
        let has_content = body.bytes.as_ref().is_some_and(|bytes| !bytes.is_empty());
        let edited = if is_unwanted && has_content {
            Edited::Unchecked("bodies of its type were not wanted")
        } else {
            location.edit_body(body, &mut |text, location| self.scrub_text(text, location))
        };
        if let Edited::Unchecked(reason) = edited {
            self.drop_reasons.push(reason);
        }
        edited
    }

    /// A member of the object at `parent`, with text for its redaction marks and, if sanitizing,
    /// placeholders for its secrets.
    fn scrub_member(&self, member: Member<'a>, parent: &TextLocation<'_>) -> Member<'a> {
        let scrub = &mut |text: &[u8], location: &TextLocation<'_>| self.scrub_text(text, location);
        let scrubbed = parent.edit_member(member, None, self.record.arena, scrub);
        scrubbed.unwrap_or(member)
    }

    /// `text` with placeholders for its secrets, or `None` if it is to stay as it is.
    fn scrub_text(&self, text: &[u8], location: &TextLocation<'_>) -> Option<Vec<u8>> {
        let survey = self.sanitizing?.survey;
        survey.scrub(Some(self.record.ordinal), text, location)
    }
}

/// Whether `headers` has items, and each is a `{"name": …, "value": …}` with a single value. Some
/// producers write a map, lines, or a list of values in its place.
fn is_list_of_pairs(headers: Value<'_>) -> bool {
    let is_pair = |header: &Value<'_>| {
        header.member("name").is_some() && !matches!(header.get("value"), Value::Array(_))
    };
    !headers.items().is_empty() && headers.items().iter().all(is_pair)
}

/// A request or a response with `length` as its `bodySize` and its `Content-Length`, where it has
/// them. The old length would be wrong, and would give away how long a secret was.
fn with_body_length<'a>(mut message: Value<'a>, length: usize, arena: &'a Arena) -> Value<'a> {
    let length = Value::integer(arena, length as u64);
    message = message
        .replace(arena, &["bodySize"], length)
        .unwrap_or(message);

    let new_headers = message.get("headers").edit_items(arena, |header| {
        let name = header.get("name").text()?;
        if !name.eq_ignore_ascii_case("content-length") {
            return None;
        }
        header.replace(arena, &["value"], length)
    });
    match new_headers {
        Some(headers) => message
            .replace(arena, &["headers"], headers)
            .unwrap_or(message),
        None => message,
    }
}
