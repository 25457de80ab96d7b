//! Reads a redacted record that was rebuilt from pieces as an [`Exchange`].
//!
//! A connection that gave no exchange has its protocol for a method and its server for a URL, as in
//! `TLS tls://example.com:443`, and no request or response.

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;

use crate::exchange::{
    Content, Conversation, ConversationItem, Datagram, DatagramKind, Delivery, Exchange, Fields,
    Message, Side, Timings, measured_ms, nonempty_text,
};
use crate::formats::definition::Traffic;
use crate::layers::{Storage, StoredBody};

/// The traffic of every format that is rebuilt from pieces.
pub(in crate::formats) struct Rebuilt;

impl Traffic for Rebuilt {
    fn exchange<'a>(&self, record: Value<'a>) -> Exchange<'a> {
        let connection = record.get("connection");
        let any_protocol = Exchange {
            started: record.get("started").text(),
            time_ms: measured_ms(record.get("time_ms")),
            timings: Some(Timings {
                source: record.get("timings"),
                phase: |timings, phase| measured_ms(timings.get(phase)),
            }),
            server: server_ip(connection),
            error: nonempty_text(record.get("error")),
            unread: record.get("unread"),
            ..Exchange::default()
        };
        if let Some(protocol) = connection.member("protocol") {
            return Exchange {
                method: protocol.text(),
                url: connection.get("url").text(),
                is_other_protocol: true,
                ..any_protocol
            };
        }

        let request = record.get("request");
        let response = record.get("response");
        Exchange {
            method: nonempty_text(request.get("method")),
            url: request.get("url").text(),
            status: response.get("status").as_u64(),
            reason: nonempty_text(response.get("reason")),
            request: message(record, Side::Request),
            response: message(record, Side::Response),
            ..any_protocol
        }
    }

    fn conversation_path(&self, _record: Value<'_>) -> &'static [&'static str] {
        &["messages"]
    }

    fn conversation<'a>(&self, record: Value<'a>) -> Conversation<'a> {
        Conversation {
            limitation: record.get("missing_messages").text().map(Cow::into_owned),
            ..Conversation::from_list(record.get("messages"), conversation_item)
        }
    }
}

/// `::1` for the server `[::1]:443`.
fn server_ip(connection: Value<'_>) -> Option<Cow<'_, str>> {
    let address = connection.get("server").text()?;
    let (ip, _port) = address.rsplit_once(':')?;
    Some(ip.trim_matches(['[', ']']).to_owned().into())
}

fn message(record: Value<'_>, side: Side) -> Option<Message<'_>> {
    let message @ Value::Object(_) = record.get(side.name()) else {
        return None;
    };
    Some(Message {
        version: nonempty_text(message.get("version")),
        trailers: Fields(message.get("trailers")),
        ..Message::new(side, stored_body(message))
    })
}

pub(super) fn stored_body(message: Value<'_>) -> StoredBody<'_> {
    StoredBody {
        // It has the `size` of a body that was not recorded, as a HAR's `content` does.
        har_content: message.get("measured"),
        ..StoredBody::from_member(message, &["body"], Storage::Dechunked)
    }
}

fn conversation_item(message: Value<'_>) -> ConversationItem<'_> {
    let is_from_client = message.get("from_client").as_bool() == Some(true);
    let datagram = Datagram {
        side: Side::from_is_client(is_from_client),
        time: message.get("time").text(),
        kind: DatagramKind::from_opcode(message.get("opcode").as_u64()),
        content: Content::from_payload(message.get("payload")),
    };
    ConversationItem::Message(datagram, Delivery::default())
}
