//! Builds an entry's list of WebSocket messages or of server-sent events, as Chromium writes it.
//!
//! Invariant: a message that a proxy dropped is never written, since a HAR cannot say that it did not
//! arrive.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Member, Value, object};
use afterwire_capture::exchange::{
    Conversation, ConversationItem, Datagram, DatagramKind, Delivery, ServerEvent, Side,
};
use afterwire_capture::formats::{Format, har};
use afterwire_capture::rows;

use super::convert;
use super::entry::EntryBuilder;
use crate::search::places::TextLocation;
use crate::search::{Edited, OpenedBody, Place};

/// Why a dropped message is not in the copy.
const NOT_DELIVERED: &str = "it is a WebSocket message that the proxy did not deliver";

/// The opcode that Chromium gives a failure.
const FAILURE_OPCODE: f64 = -1.0;

impl<'a> EntryBuilder<'_, 'a> {
    /// The member of the entry that has its messages.
    pub(super) fn messages_member(&self) -> &'static str {
        match Conversation::path(self.record) {
            [name] if self.record.format() == Format::Har => name,
            _ => har::WEBSOCKET_MEMBER,
        }
    }

    /// Builds the list that takes the place of `original`, or `None` if there is none to write.
    pub(super) fn build_messages(&mut self, original: Value<'a>) -> Option<Value<'a>> {
        let member = self.messages_member();
        let mut list = Vec::with_capacity(original.items().len());
        for item in Conversation::of(self.record).items {
            let pointer = format!("/{member}/{}/data", list.len());
            let built = match item {
                ConversationItem::Message(_, delivery) if delivery.is_dropped => {
                    self.drop_reasons.push(NOT_DELIVERED);
                    continue;
                }
                ConversationItem::Message(datagram, delivery) => {
                    self.build_datagram(datagram, delivery, original.at(list.len()), &pointer)
                }
                ConversationItem::Event(event) => self.build_event(event, &pointer),
                ConversationItem::Failure { time, reason } => object!(self.record.arena, {
                    "type": "error",
                    "time": self.seconds(time.as_deref()),
                    "opcode": convert::number(FAILURE_OPCODE, self.record.arena),
                    "data": self.scrubbed(&reason, &TextLocation::new(&pointer, None, Place::Other)),
                }),
            };
            list.push(built);
        }
        let has_list = !list.is_empty() || matches!(original, Value::Array(_));
        has_list.then(|| Value::Array(self.record.arena.alloc_slice_copy(&list)))
    }

    /// A message that cannot be checked for secrets stays in the list, with empty `data`.
    fn build_datagram(
        &mut self,
        datagram: Datagram<'a>,
        delivery: Delivery,
        original: Value<'a>,
        pointer: &str,
    ) -> Value<'a> {
        let arena = self.record.arena;
        let location = TextLocation::new(pointer, Some(datagram.side), Place::Message);
        let opened = OpenedBody::from_datagram(datagram.content);
        let edited = self.scrub_body(&opened, &location);
        // A copy of each of very many messages would double the memory.
        if matches!(edited, Edited::Same) && har::is_in_chromiums_form(original) {
            return original;
        }

        let payload = payload(opened, edited);
        let data = if datagram.kind == DatagramKind::Text {
            Value::string(arena, &String::from_utf8_lossy(&payload))
        } else {
            Value::base64(arena, &payload)
        };
        let direction = match datagram.side {
            Side::Request => "send",
            Side::Response => "receive",
        };
        let members = [
            Member::new("type", direction),
            Member::new("time", self.seconds(datagram.time.as_deref())),
            Member::new("opcode", Value::integer(arena, datagram.kind.opcode())),
            Member::new("data", data),
        ];
        let injected = delivery
            .is_injected
            .then(|| Member::new(har::INJECTED_MEMBER, true));
        Value::object(arena, members.into_iter().chain(injected))
    }

    fn build_event(&mut self, event: ServerEvent<'a>, pointer: &str) -> Value<'a> {
        let arena = self.record.arena;
        let location = TextLocation::new(pointer, Some(Side::Response), Place::Message);
        let name = self.scrubbed(&event.name, &location);
        let id = self.scrubbed(&event.id.unwrap_or_default(), &location);
        let opened = OpenedBody::from_datagram(event.data);
        let edited = self.scrub_body(&opened, &location);
        object!(arena, {
            "time": self.seconds(event.time.as_deref()),
            "eventName": name,
            "eventId": id,
            "data": Value::string(arena, &String::from_utf8_lossy(&payload(opened, edited))),
        })
    }

    /// `text` as a string, with placeholders for any secrets.
    fn scrubbed(&self, text: &str, location: &TextLocation<'_>) -> Value<'a> {
        let scrubbed = self.scrub_text(text.as_bytes(), location);
        let bytes = scrubbed.as_deref().unwrap_or(text.as_bytes());
        Value::string(self.record.arena, &String::from_utf8_lossy(bytes))
    }

    /// A time in ISO 8601 as seconds since 1970, or 0 if it is unknown.
    fn seconds(&self, time: Option<&str>) -> Value<'a> {
        let milliseconds = time.and_then(rows::iso_time_to_ms).unwrap_or(0.0);
        // Whole microseconds divide without a stray last digit. `f64::round` needs `std`.
        let microseconds = (milliseconds * 1e3 + 0.5) as i64;
        convert::number(microseconds as f64 / 1e6, self.record.arena)
    }
}

/// What is written of a payload after sanitizing has `edited` it.
fn payload(opened: OpenedBody<'_>, edited: Edited) -> Cow<'_, [u8]> {
    match edited {
        Edited::Same => opened.bytes.unwrap_or_default(),
        Edited::Changed(bytes) => bytes.into(),
        Edited::Unchecked(_) => Cow::default(),
    }
}
